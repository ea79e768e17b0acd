"""The workers, and the cores, memory and GPUs that they share."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import psutil

from lab.jobs.processes import has_gpu_driver, worker_context
from lab.jobs.worker import Job, Seat, Worker, usable_gpus
from lab.plan import core_count

_BYTES_PER_WORKER = 1_000_000_000  # Keras and its backend


def find_gpus() -> list[str]:
    if not has_gpu_driver():
        return []
    with ProcessPoolExecutor(1, worker_context()) as probe:
        found = probe.submit(usable_gpus)
        return [] if found.exception() else found.result()


@dataclass
class Pool:
    workers: list[Worker]
    cores: int
    gpus: list[str]
    memory: int

    @classmethod
    def for_this_machine(cls) -> "Pool":
        return cls([Worker()], core_count(), find_gpus(), psutil.virtual_memory().total)

    @property
    def size(self) -> int:
        return len(self.gpus) or self.cores

    @property
    def busy(self) -> list[Worker]:
        return [worker for worker in self.workers if worker.job]

    def free_seat(self, threads: int, memory: int) -> Seat | None:
        """Room for a job: its memory, and a GPU to itself or else enough idle cores."""
        taken = [worker.seat for worker in self.busy if worker.seat]
        sizes = [memory, *(worker.job.memory for worker in self.workers if worker.job)]
        # Twice, as a job's own figure is a lower bound.
        is_crowded = taken and sum(2 * size + _BYTES_PER_WORKER for size in sizes) > self.memory
        if is_crowded or len(taken) >= self.size:
            return None
        if self.gpus:
            in_use = {seat.gpu for seat in taken}
            gpu = next(gpu for gpu in self.gpus if gpu not in in_use)
            return Seat(max(1, self.cores // self.size), gpu)
        has_room = sum(seat.threads for seat in taken) + threads <= self.cores
        return Seat(threads, None) if has_room else None

    def start(self, seat: Seat, job: Job) -> None:
        """Prefer a worker that has had this seat, as it may hold the compiled step."""
        idle = [worker for worker in self.workers if not worker.job]
        suitable = [w for wanted in (seat, None) for w in idle if w.seat == wanted]
        if not suitable:
            if len(self.workers) > self.size:
                self.remove(idle[0])
            suitable = [Worker()]
            self.workers += suitable
        suitable[0].start(seat, job)

    def remove(self, worker: Worker) -> None:
        worker.retire()
        self.workers.remove(worker)
