"""How a service's process starts: `python -m lab.jobs NAME BACKEND WORKSPACE`."""

import sys
from importlib import import_module
from pathlib import Path

from lab.jobs.processes import give_way, worker_context

name, backend, root = sys.argv[1:]
if name == "dispatcher":
    give_way()
    worker_context()  # Keras loads there while the rest loads here

from lab.jobs.service import Service  # noqa: E402
from lab.store import Workspace  # noqa: E402

import_module(f"lab.jobs.{name}").serve(Service(Workspace(Path(root)), name, backend))
