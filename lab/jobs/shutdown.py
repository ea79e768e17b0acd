"""Ending a workspace's background processes."""

import time
from contextlib import suppress

import psutil

from lab.jobs.service import Service
from lab.plan import BACKENDS
from lab.store import State, Workspace


def shut_down(workspace: Workspace) -> int:
    """End the workspace's processes, and count them. What was running becomes `interrupted`."""
    processes: list[psutil.Process] = []
    for backend in BACKENDS:
        for name in ("dispatcher", "inspector"):
            if process := Service(workspace, name, backend).process():
                with suppress(psutil.NoSuchProcess):
                    process.suspend()  # so that it starts no worker meanwhile
                    processes += [process, *process.children(recursive=True)]
    trials = [trial for sweep in workspace.sweeps() for trial in sweep.trials()]
    for run in (*workspace.runs(), *trials):  # a worker outlives a dispatcher that was killed
        if (status := run.summary().status).state is State.RUNNING:
            with suppress(psutil.NoSuchProcess):
                if "multiprocessing" in " ".join(psutil.Process(status.pid).cmdline()):
                    processes.append(psutil.Process(status.pid))
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    deadline = time.monotonic() + 10
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)
    return len(set(processes))


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False
