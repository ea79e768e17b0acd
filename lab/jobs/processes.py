"""How worker processes come into being."""

import multiprocessing
import shutil
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

_NICENESS = 8


def has_gpu_driver() -> bool:
    return shutil.which("nvidia-smi") is not None


@cache
def worker_context() -> Any:
    """Where it is safe, workers are forked from a parent that has Keras loaded but unused.

    They then start at once, and each can still choose its own threads. CUDA, macOS and Windows
    need fresh processes.
    """
    if sys.platform != "linux" or has_gpu_driver():
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(["lab.jobs.loading", "lab.jobs.worker"])
    forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def give_way() -> None:
    """Put this service and its workers below the pages, which so stay quick during training."""
    with suppress(psutil.AccessDenied):  # it is lower already
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", _NICENESS))
    with suppress(OSError):  # Linux may share the cores by session first, and a service has its own
        Path("/proc/self/autogroup").write_text(str(_NICENESS))
