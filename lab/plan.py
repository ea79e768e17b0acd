"""Choosing how to run a model: no one way is fastest for all of them."""

import math
import os
from importlib.util import find_spec
from typing import Literal

import psutil
from pydantic import BaseModel

from lab.errors import Refusal, unknown
from lab.layers.recurrent import Recurrent
from lab.recipe import Recipe

BACKENDS = ("tensorflow", "jax")
# The work in a step that pays for one more thread. With less, handing it over costs more than it
# saves. Convolutions divide among threads better than a recurrent layer's small products do.
_MACS_PER_THREAD, _SLIDING_MACS_PER_THREAD = 120_000_000, 60_000_000
_SLIDING_MACS_FOR_TWO_THREADS, _SPARSE_MACS_FOR_TWO_THREADS = 30_000_000, 20_000_000
SHAPES_KEPT = 8  # compiled steps in a worker
# XLA takes about a second longer to compile. It wins that back in about so many steps.
_STEPS_TO_REPAY_XLA, _RECURRENT_STEPS_TO_REPAY_XLA = 4000, 1200


class Plan(BaseModel, frozen=True):
    """The same seed and plan give the same run, on a CPU."""

    backend: str
    device: Literal["cpu", "gpu"]
    threads: int
    xla: bool
    compiled_loop: bool  # many steps per call; otherwise Python calls a compiled step

    def __str__(self) -> str:
        threads = f"{self.threads} thread{'s' * (self.threads > 1)}"
        place = "GPU" if self.device == "gpu" else f"CPU, {threads}"
        return f"{self.backend} on {place}{', XLA' * self.xla}"


def chosen_backend() -> str:
    name = os.environ.get("KERAS_BACKEND") or BACKENDS[0]
    if name not in BACKENDS:
        raise Refusal(f"KERAS_BACKEND: {unknown('backend', name, BACKENDS)}")
    return installed(name)


def installed(backend: str) -> str:
    if find_spec(backend) is None:
        raise Refusal(f"this needs the backend {backend}, which is not installed.")
    return backend


def core_count() -> int:
    """Physical cores that this process may use: two threads on one core gain next to nothing."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, psutil.cpu_count(logical=False) or allowed or 1)


def choose_plan(
    recipe: Recipe, backend: str, gpu: bool, cores: int, epochs: float = math.inf
) -> Plan:
    """`epochs` is how many its compiled step will serve, if they are known to be few."""
    layers = [row.applied for row in recipe.analysis.rows]
    is_recurrent = any(isinstance(layer, Recurrent) for layer in layers)
    is_sparse = bool(recipe.task.looked_up)  # without XLA, each step would copy its tables
    if gpu:
        # TensorFlow's cuDNN recurrent kernels cannot run under XLA.
        xla = backend == "jax" or not is_recurrent
        return Plan(backend=backend, device="gpu", threads=cores, xla=xla, compiled_loop=True)
    # On a CPU, XLA speeds up dense and recurrent layers, but its convolutions are slower than
    # TensorFlow's, and many times slower inside a loop.
    slides = any(layer.slides for layer in layers)
    per_thread = _SLIDING_MACS_PER_THREAD if slides else _MACS_PER_THREAD
    work = recipe.analysis.in_training.macs * recipe.batch_size
    for_two = _SPARSE_MACS_FOR_TWO_THREADS if is_sparse else _SLIDING_MACS_FOR_TWO_THREADS
    threads = 1 + max(work // per_thread, (slides or is_sparse) and work >= for_two)
    least = _RECURRENT_STEPS_TO_REPAY_XLA if is_recurrent else _STEPS_TO_REPAY_XLA
    repays = not slides and epochs * recipe.steps_per_epoch >= least
    return Plan(
        backend=backend,
        device="cpu",
        threads=min(cores, threads),
        xla=backend == "jax" or is_sparse or repays,
        compiled_loop=backend == "tensorflow" or not slides,
    )
