"""The warm process that answers questions about kept models, so none waits behind training."""

import json
import os
import secrets
import threading
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from math import prod
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import Any

import numpy as np

from lab.architecture import Analysis
from lab.data.examples import Array, Progress
from lab.errors import Refusal
from lab.jobs.service import Service
from lab.plan import chosen_backend, core_count
from lab.portable.batch import quietly
from lab.portable.decoding import Decoding
from lab.store import Run, Workspace
from lab.store.files import replacing

# The sets of scores that `evaluate` gives, and their titles.
_SCORED = {
    "metrics": "network",
    "with_crops": "with crops",
    "greedy": "greedy",
    "linear_baseline": "linear",
    "ngram_baseline": "n-gram",
    "baseline": "trivial",
}
_BYTES_PER_QUESTION, _MACS_PER_QUESTION = 2**24, 10**10
_FEWEST, _MOST = 16, 4096  # examples in a question
_ANSWERERS = (
    "kept",
    "answering",
    "evaluation",
    "inspection",
    "searching",
    "slopes",
)  # in lab.engine


def evaluate(
    run: Run, source: str | None = None, part: str = "test", crops: bool = False, **options: Any
) -> dict[str, Any]:
    """Score the kept model on a part of its data, or on another source. `options` decode."""
    how = Decoding.given(run.card.encoding, **options)
    result: dict[str, Any] = ask(run.workspace, "evaluate", run, source, part, crops, how)
    return result


def side_by_side(result: dict[str, Any]) -> dict[str, dict[str, float | None]]:
    """An evaluation's scores, each for the network and for whatever it is compared with."""
    titles = _SCORED | ({"metrics": f"beam of {result['beam']}"} if "greedy" in result else {})
    columns = {title: result[key] for key, title in titles.items() if result.get(key)}
    return {name: {k: x.get(name) for k, x in columns.items()} for name in result["metrics"]}


def outputs(
    run: Run,
    x: Array,
    crops: bool = False,
    progress: Progress = quietly,
    how: Decoding | None = None,
) -> Array:
    """Probabilities, numbers in the targets' units, or decoded answers."""
    return in_parts(
        lambda part: ask(run.workspace, "outputs", run, x[part], crops, how or Decoding()),
        len(x),
        run.analysis(),
        progress,
    )


def in_parts(
    answer: Callable[[slice], Array], count: int, analysis: Analysis, progress: Progress
) -> Array:
    """Many examples go as many questions, so that progress shows and other askers get a turn."""
    fitting = _BYTES_PER_QUESTION // (4 * prod(analysis.input_shape))
    most = max(_FEWEST, min(fitting, _MACS_PER_QUESTION // analysis.in_training.macs, _MOST))
    size, parts = 2 ** (most.bit_length() - 1), []
    for start in range(0, count, size):
        progress(start, count)
        parts.append(answer(slice(start, start + size)))
    return np.concatenate(parts)


def save_model(run: Run, path: Path) -> None:
    ask(run.workspace, "save_model", run, path)


def warm_up(workspace: Workspace) -> Service:
    service = Service(workspace, "inspector", chosen_backend())
    service.wake()
    return service


def ask(workspace: Workspace, question: str, *arguments: Any) -> Any:
    """`question` names a function of the engine."""
    service = warm_up(workspace)
    ended = Refusal(f"the inspecting process ended. {service.file('log')} may say why.")
    while not service.file("address").exists():
        time.sleep(0.02)
        if not service.process():
            raise ended
    address, key = json.loads(service.file("address").read_bytes())
    try:
        with Client(address, authkey=key.encode()) as connection:
            connection.send((question, arguments))
            answer = connection.recv()
    except (EOFError, OSError):
        raise ended from None
    if isinstance(answer, Refusal):
        raise answer
    return answer


def _answerers() -> list[Any]:
    return [import_module(f"lab.engine.{name}") for name in _ANSWERERS]


def answer_to(question: str, *arguments: Any) -> Any:
    """In this process, which so loads Keras."""
    return next(getattr(x, question) for x in _answerers() if hasattr(x, question))(*arguments)


def serve(service: Service) -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # the GPUs' memory is for training
    import_module("lab.jobs.loading")
    from lab.backends import backend

    _answerers()
    backend.configure(core_count())
    key = secrets.token_hex(32)
    answering = threading.Lock()

    def answer(connection: Connection) -> None:
        question, arguments = connection.recv()
        try:
            reply = answer_to(question, *arguments)
        except Refusal as refusal:
            reply = refusal
        except Exception as error:
            traceback.print_exc()
            reply = Refusal(f"the kept model cannot be used: {error!r:.300}")
        connection.send(reply)

    def accept(listener: Listener) -> None:
        while True:
            try:
                with listener.accept() as connection, answering:
                    answer(connection)
            except (EOFError, ConnectionError, AuthenticationError):
                continue  # the asker left, or was not the owner

    # A Unix socket or a named pipe, never a port. The key is in a folder that only the owner reads.
    with Listener(authkey=key.encode(), backlog=16) as listener:
        with replacing(service.file("address")) as partial:
            partial.write_text(json.dumps([listener.address, key]))
        threading.Thread(target=accept, args=(listener,), daemon=True).start()
        while not service.should_exit(0, answering.locked):
            time.sleep(1)
