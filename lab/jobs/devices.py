"""The GPUs that training can use or, if there are none, why."""

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

from lab.errors import Refusal
from lab.jobs.processes import has_gpu_driver

_QUERY = ("--query-gpu=index,uuid,memory.total,name", "--format=csv,noheader,nounits")
_CUDA_PACKAGES = {"tensorflow": "tensorflow[and-cuda]", "jax": "jax[cuda12]"}


class Gpu(NamedTuple):
    id: str  # as CUDA_VISIBLE_DEVICES names it
    name: str = "GPU"
    memory: int = 0  # bytes; 0 if the driver does not say


class Devices(NamedTuple):
    gpus: list[Gpu]
    why_none: str | None = None

    def allowed_by(self, device: str) -> list[Gpu]:
        """The GPUs that a run with this `training.device` may take. None means the CPU."""
        kind, _, number = device.partition(":")
        if kind == "gpu" and not self.gpus:
            raise Refusal(f"training.device is {device}, but no GPU was found. {self.why_none}")
        if number and int(number) >= len(self.gpus):
            raise Refusal(f"training.device is {device}, but the last is gpu:{len(self.gpus) - 1}.")
        if kind == "cpu":
            return []
        return [self.gpus[int(number)]] if number else self.gpus


def find_devices(backend: str) -> Devices:
    """With a driver, this takes a few seconds: only the backend can say what it can use."""
    if why := obstacle():
        return Devices([], why)
    try:
        listed = _listed()
    except Refusal as refusal:
        return Devices([], str(refusal))
    with ProcessPoolExecutor(1, get_context("spawn")) as probe:
        counting = probe.submit(_count, backend)
        if error := counting.exception():
            return Devices([], f"{backend} failed while it looked for one: {error!r:.200}")
    if not (count := counting.result()):
        names = ", ".join(gpu.name for gpu in listed.values())
        return Devices(
            [],
            f"The driver lists {names}, but {backend} cannot use it. Its CUDA libraries are "
            f'missing, or newer than the driver. Try: pip install "{_CUDA_PACKAGES[backend]}"',
        )
    ids = _visible() or [gpu.id for gpu in listed.values()]

    def described(id: str) -> Gpu:
        same = (gpu for uuid, gpu in listed.items() if gpu.id == id or uuid.startswith(id))
        return next(same, Gpu(id))._replace(id=id)

    return Devices(list(map(described, ids[:count])))


def obstacle() -> str | None:
    """What rules out any GPU, as far as can be told at once."""
    if sys.platform == "darwin":
        return "LayerLab uses NVIDIA GPUs, which macOS does not support."
    if not has_gpu_driver():
        return "There is no NVIDIA driver: nvidia-smi is not on the PATH."
    if sys.platform == "win32":
        return "On Windows, TensorFlow and JAX reach a GPU only inside WSL2."
    if _visible()[:1] in ([""], ["-1"]):
        return f'CUDA_VISIBLE_DEVICES is "{_visible()[0]}", which hides every GPU. Unset it.'
    return None


def _visible() -> list[str]:
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return [] if named is None else named.replace(" ", "").split(",")


def _listed() -> dict[str, Gpu]:
    """By UUID."""
    try:
        answer = subprocess.run(["nvidia-smi", *_QUERY], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal(f"The NVIDIA driver does not answer: {error}") from None
    if answer.returncode or not answer.stdout.strip():
        said = " ".join((answer.stdout + answer.stderr).split())[:200] or "nothing"
        raise Refusal(f"The NVIDIA driver lists no GPU. nvidia-smi says: {said}")
    rows = (row for line in answer.stdout.splitlines() if len(row := line.split(", ", 3)) == 4)
    return {
        uuid: Gpu(index, name, int(mebibytes) * 2**20 if mebibytes.isdigit() else 0)
        for index, uuid, mebibytes, name in rows
    }


def _count(name: str) -> int:
    """In a process of its own, as it takes hold of the GPUs."""
    os.environ |= {"KERAS_BACKEND": name, "TF_CPP_MIN_LOG_LEVEL": "3"}
    from lab.backends import backend

    backend.configure(threads=1)
    return backend.gpu_count()
