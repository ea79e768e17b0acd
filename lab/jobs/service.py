"""A workspace's background process: it starts on demand, outlives its starter, and exits idle."""

import os
import platform
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from lab.store import Workspace

IDLE_SECONDS = 300
_ENVIRONMENT = {
    "TF_CPP_MIN_LOG_LEVEL": "2",
    "CUDA_DEVICE_ORDER": "PCI_BUS_ID",  # so that GPUs are numbered as nvidia-smi lists them
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would hand each step's tensors back to the system, and fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**28),
    "MALLOC_TRIM_THRESHOLD_": str(2**29),
}
if platform.machine().lower() in ("x86_64", "amd64"):
    # TensorFlow turns oneDNN on by itself only for AVX-512. With AVX2, LeNet is 4× slower without.
    _ENVIRONMENT["TF_ENABLE_ONEDNN_OPTS"] = "1"


def worker_options(backend: str) -> dict[str, Any]:
    return {
        "cwd": Path(__file__).parents[2],  # this very `lab`, and no module of the user's
        "env": {**_ENVIRONMENT, **os.environ, "KERAS_BACKEND": backend},
    }


@dataclass(frozen=True)
class Service:
    workspace: Workspace
    name: str
    backend: str

    def file(self, suffix: str) -> Path:
        return self.workspace.root / ".private" / f"{self.name}-{self.backend}.{suffix}"

    @property
    def _arguments(self) -> list[str]:
        return ["-m", "lab.jobs", self.name, self.backend, str(self.workspace.root)]

    def process(self) -> psutil.Process | None:
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(int(self.file("pid").read_text()))
            if process.cmdline()[-len(self._arguments) :] == self._arguments:  # ids are reused
                return process
        return None

    def wake(self) -> None:
        """Start it unless it runs, and put off its idle exit."""
        self.workspace.private_folder()
        with FileLock(self.file("lock"), poll_interval=0.005):
            if self.process():
                self.file("pid").touch()
                return
            self.file("address").unlink(missing_ok=True)
            self.file("pid").write_text(str(self._start()))

    def _start(self) -> int:
        detached: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
            detached = {"creationflags": flags}
        with self.file("log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, *self._arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **worker_options(self.backend),
                **detached,
            )
        threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie
        return process.pid

    def should_exit(self, last_busy: float, has_work: Callable[[], bool]) -> bool:
        """For the service itself to ask. After a yes, the next `wake` starts a new process."""

        def verdict() -> str:
            try:
                noted, woken = self.file("pid").read_text(), self.file("pid").stat().st_mtime
            except FileNotFoundError:
                return "replaced"
            # On Windows, a virtual environment's launcher is the process that was started.
            if noted not in (str(os.getpid()), str(os.getppid())):
                return "replaced"
            return "idle" if time.time() - max(last_busy, woken) > IDLE_SECONDS else "needed"

        if verdict() == "needed":
            return False
        if not self.file("log").exists():  # the workspace was deleted
            return True
        with FileLock(self.file("lock")):
            if verdict() == "idle" and not has_work():
                self.file("pid").unlink()
            return verdict() == "replaced"
