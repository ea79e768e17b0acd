"""Reaching a Dask scheduler, and finding the workers that can train."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import Future
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from lab.errors import Refusal

Client = Any
_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER = 8, 3
_ADDRESS = re.compile(r"(?:(tcp|tls)://)?([\w.-]+|\[[\da-f:]+\]):(\d{1,5})/?")
_LOOPBACK = re.compile(r"localhost|127(\.\d{1,3}){3}|\[::1\]")


def checked_address(given: str) -> str:
    match = _ADDRESS.fullmatch(given.strip().lower())
    if not match or int(match[3]) >= 2**16:
        raise Refusal(f'"{given:.80}" is no scheduler\'s address. One reads as tls://host:8786.')
    scheme, host, port = match.groups("tcp")
    if scheme == "tcp" and not _LOOPBACK.fullmatch(host):
        raise Refusal(
            f"tcp://{host}:{port} would send your data unencrypted, and run whatever answers. Use "
            "tls://, or an SSH tunnel to 127.0.0.1."
        )
    return f"{scheme}://{host}:{port}"


def connect(address: str) -> Client:
    if find_spec("distributed") is None:
        raise Refusal('a cluster needs Dask. Install it with: pip install "layerlab[cluster]"')
    import dask
    from distributed import Client, Security

    dask.config.refresh()  # a dispatcher may be older than the TLS settings
    address = checked_address(address)
    try:
        security = Security(require_encryption=address.startswith("tls"))
        if security.require_encryption and not (security.tls_ca_file and security.tls_client_cert):
            raise Refusal(
                f"{address} needs TLS files. In Dask's configuration, set ca-file, client.cert and "
                "client.key under distributed.comm.tls."
            )
        options = {"set_as_default": False, "direct_to_workers": False, "name": "layerlab"}
        return Client(address, timeout=_SECONDS_TO_CONNECT, security=security, **options)
    except Refusal:
        raise
    except Exception as error:  # Dask raises many kinds
        cause = error.__cause__ or error
        raise Refusal(f"no Dask scheduler could be reached at {address}: {cause!s:.200}") from None


def ask(client: Client, worker: str, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """Call a function there without waiting, as a worker that lost its power never answers."""
    call = client.run(function, *arguments, workers=[worker], asynchronous=True)
    return asyncio.run_coroutine_threadsafe(call, client.loop.asyncio_loop)


def faults(client: Client, workers: list[str]) -> dict[str, str | None]:
    """What keeps each of these workers from training, if anything."""
    ours, found = version("layerlab"), {}
    for worker in workers:
        try:
            theirs = ask(client, worker, version, "layerlab").result(_SECONDS_TO_ANSWER)[worker]
        except ImportError:
            theirs = None
        except Exception:  # silent or gone, so not counted
            continue
        has = f"LayerLab {theirs}" if theirs else "no LayerLab"
        found[worker] = None if theirs == ours else f"has {has}. Install LayerLab {ours} there."
    return found


def require_usable(address: str) -> None:
    """A cluster with no worker yet will do: a batch system may start them later."""
    with connect(address) as client:
        found = faults(client, list(client.nthreads()))
    if found and all(found.values()):
        raise Refusal("the worker at {} {}".format(*found.popitem()))
