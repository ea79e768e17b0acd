"""The warm process that answers questions about kept models, so none waits behind training."""

import json
import os
import secrets
import threading
import time
import traceback
from importlib import import_module
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import Any

import numpy as np

from lab.data.examples import Array, Progress
from lab.errors import Refusal
from lab.jobs.service import Service
from lab.plan import chosen_backend, core_count
from lab.portable.batch import quietly
from lab.results import LayerView
from lab.store import Run, Workspace
from lab.store.files import replacing

# The sets of scores that `evaluate` gives, and their titles.
SCORED = {
    "metrics": "network",
    "with_crops": "with crops",
    "linear_baseline": "linear",
    "baseline": "trivial",
}
_BYTES_PER_QUESTION, _MACS_PER_QUESTION = 2**24, 2 * 10**11


def view_layer(run: Run, layer: str, example: Array) -> LayerView:
    view: LayerView = _ask(run.workspace, "view_layer", run, layer, example)
    return view


def evaluate(
    run: Run, source: str | None = None, part: str = "test", crops: bool = False
) -> dict[str, Any]:
    """Score the kept model on a part of its data, or on another source."""
    result: dict[str, Any] = _ask(run.workspace, "evaluate", run, source, part, crops)
    return result


def outputs(run: Run, x: Array, crops: bool = False, progress: Progress = quietly) -> Array:
    """Probabilities, or numbers in the targets' units."""
    size = min(_BYTES_PER_QUESTION // x[0].nbytes, _MACS_PER_QUESTION // run.analysis().macs) + 1
    parts = []
    for start in range(0, len(x), size):
        progress(start, len(x))
        parts.append(_ask(run.workspace, "outputs", run, x[start : start + size], crops))
    return np.concatenate(parts)


def save_model(run: Run, path: Path) -> None:
    _ask(run.workspace, "save_model", run, path)


def warm_up(workspace: Workspace) -> Service:
    service = Service(workspace, "inspector", chosen_backend())
    service.wake()
    return service


def _ask(workspace: Workspace, question: str, *arguments: Any) -> Any:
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


def serve(service: Service) -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"  # the GPUs' memory is for training
    import_module("lab.jobs.loading")
    from lab.backends import backend
    from lab.engine import evaluation, inspection

    backend.configure(core_count())
    key = secrets.token_hex(32)
    answering = threading.Lock()

    def answer(connection: Connection) -> None:
        question, arguments = connection.recv()
        try:
            reply = getattr(evaluation if question == "evaluate" else inspection, question)(
                *arguments
            )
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
