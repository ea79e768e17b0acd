"""The workers, and the cores, memory and GPUs that they share."""

from collections.abc import Collection
from dataclasses import dataclass

import psutil

from lab.jobs.devices import Devices, Gpu, find_devices
from lab.jobs.worker import Job, Seat, Worker
from lab.plan import core_count
from lab.recipe import MARGIN

_BYTES_PER_WORKER = 1_000_000_000  # Keras and its backend; on a GPU, CUDA and its libraries
_MOST_PER_GPU = 4
_SMALL = 0.25  # of a GPU's memory. A larger run keeps the GPU busy by itself.
_THREADS_BESIDE_A_GPU = 2


def _need(memory: int) -> float:
    return MARGIN * memory + _BYTES_PER_WORKER


@dataclass
class Pool:
    workers: list[Worker]
    cores: int
    devices: Devices
    memory: int

    @classmethod
    def for_this_machine(cls, backend: str) -> "Pool":
        return cls([Worker()], core_count(), find_devices(backend), psutil.virtual_memory().total)

    @property
    def busy(self) -> list[Worker]:
        return [worker for worker in self.workers if worker.job]

    def free_seat(self, threads: int, memory: int, gpus: list[Gpu]) -> Seat | None:
        """Room for a job: on the least busy of these GPUs or, given none, on idle cores."""
        taken = [(w.seat, w.job.memory) for w in self.workers if w.job and w.seat]
        if taken and sum(map(_need, [memory, *(size for _, size in taken)])) > self.memory:
            return None
        if not gpus:
            used = sum(seat.threads for seat, _ in taken if not seat.gpu)
            return Seat(threads, None) if not used or used + threads <= self.cores else None
        loads = {gpu: [size for seat, size in taken if seat.gpu == gpu] for gpu in gpus}

        def has_room(gpu: Gpu) -> bool:
            are_small = all(_need(size) <= _SMALL * gpu.memory for size in (memory, *loads[gpu]))
            has_core = len(taken) < self.cores
            return not loads[gpu] or (are_small and has_core and len(loads[gpu]) < _MOST_PER_GPU)

        gpu = min(filter(has_room, gpus), key=lambda gpu: len(loads[gpu]), default=None)
        return gpu and Seat(min(self.cores, _THREADS_BESIDE_A_GPU), gpu)

    def shapes_at(self, seat: Seat) -> Collection[str]:
        """Those compiled by the worker that would take this seat."""
        return next((w.shapes for w in self.workers if not w.job and w.seat == seat), ())

    @property
    def shapes(self) -> set[str]:
        return {shape for worker in self.workers for shape in worker.shapes}

    def start(self, seat: Seat, job: Job) -> None:
        """Prefer a worker that has had this seat, as it may hold the compiled step."""
        idle = [worker for worker in self.workers if not worker.job]
        if gpu := seat.gpu:  # a worker never gives a GPU's memory back
            limit, here = _SMALL * gpu.memory, [w for w in idle if w.seat == seat]
            for worker in here:
                shares = len(here) > 1 or _need(job.memory) <= limit
                if shares and _need(max(worker.largest, job.memory)) > limit:
                    self.remove(worker)
                    idle.remove(worker)
        suitable = [w for wanted in (seat, None) for w in idle if w.seat == wanted]
        if not suitable:
            if idle and len(self.workers) > max(self.cores, len(self.devices.gpus)):
                self.remove(idle[0])
            suitable = [Worker()]
            self.workers += suitable
        suitable[0].start(seat, job)

    def remove(self, worker: Worker) -> None:
        worker.retire()
        self.workers.remove(worker)
