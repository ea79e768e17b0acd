"""The warm process that answers questions about kept models, so none waits behind training."""

import json
import os
import secrets
import threading
import time
import traceback
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from typing import Any

from lab.data.examples import Array
from lab.errors import Refusal
from lab.jobs.service import Service
from lab.plan import chosen_backend, core_count
from lab.results import LayerView
from lab.store import Run, Workspace
from lab.store.files import replacing


def view_layer(run: Run, layer: str, example: Array) -> LayerView:
    view: LayerView = _ask(run.workspace, "view_layer", run, layer, example)
    return view


def evaluate(run: Run, source: str | None = None) -> dict[str, Any]:
    """Score the kept model on its test split, or on another source."""
    result: dict[str, Any] = _ask(run.workspace, "evaluate", run, source)
    return result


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
    from lab.backends import backend
    from lab.engine import inspection

    backend.configure(core_count())
    key = secrets.token_hex(32)
    answering = threading.Lock()

    def answer(connection: Connection) -> None:
        question, arguments = connection.recv()
        try:
            reply = getattr(inspection, question)(*arguments)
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
