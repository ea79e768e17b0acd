"""How worker processes come into being."""

import multiprocessing
import shutil
import sys
from functools import cache
from typing import Any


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
