"""A worker process, and the dispatcher's handle on it."""

import os
from collections import deque
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import NamedTuple

from lab.jobs.devices import Gpu
from lab.jobs.processes import worker_context
from lab.plan import SHAPES_KEPT, Plan
from lab.recipe import Recipe
from lab.store import Run


class Trial(NamedTuple):
    run: Run
    recipe: Recipe
    rungs: frozenset[int]  # the epochs after which it may be pruned
    epochs_per_shape: float  # that its compiled step will probably serve
    least_merit: float  # with which it could be among those that keep their weights


class Job(NamedTuple):
    run: Run
    plan: Plan
    memory: int  # bytes
    gpus: list[Gpu]  # that it may take
    resumes: int = 0  # how often the run had been resumed when this was made
    shape: str = ""
    rungs: frozenset[int] = frozenset()
    digest: str | None = None  # of the data that a trial must train on


class Seat(NamedTuple):
    """What a process fixes with its first computation, and cannot change after it."""

    threads: int
    gpu: Gpu | None


class Worker:
    """Sends (seat, job). Hears (epoch, merit), to be answered with "prune?", or None at the end."""

    def __init__(self) -> None:
        context = worker_context()
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(theirs,))
        self.process.start()
        theirs.close()
        self.seat: Seat | None = None
        self.job: Job | None = None
        self.largest = 0  # the memory of its largest job so far
        self.shapes: deque[str] = deque(maxlen=SHAPES_KEPT)  # that it has compiled
        self.compilations = 0

    def start(self, seat: Seat, job: Job) -> None:
        self.seat, self.job, self.largest = seat, job, max(self.largest, job.memory)
        if job.shape not in self.shapes:
            self.shapes.append(job.shape)
            self.compilations += 1
        self.send((seat, job))

    def send(self, message: object) -> None:
        with suppress(OSError):  # if it has died, the next read says so
            self.connection.send(message)

    def retire(self) -> None:
        self.connection.close()
        self.process.kill()
        self.process.join()


def _work(connection: Connection) -> None:
    import_module("lab.jobs.loading")
    from lab.backends import backend
    from lab.engine.training import train_run

    def should_prune(epoch: int, merit: float) -> bool:
        if epoch not in job.rungs:
            return False
        try:
            connection.send((epoch, merit))
            return bool(connection.recv())
        except (EOFError, OSError):  # no dispatcher, so no sweep: finish the trial
            return False

    seated = False
    with suppress(EOFError, ConnectionError):
        while True:
            seat, job = connection.recv()
            if not seated:
                os.environ["CUDA_VISIBLE_DEVICES"] = seat.gpu.id if seat.gpu else "-1"
                backend.configure(seat.threads)
                seated = True
            room = seat.gpu and seat.gpu.memory
            with suppress(OSError):  # the run was deleted, or the disk has no room for its status
                train_run(job.run, job.plan, should_prune, job.digest, room)
            connection.send(None)
