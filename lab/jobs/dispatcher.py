"""The process that takes entries from the queue and gives them to workers. It loads no Keras."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait

from lab.errors import Refusal
from lab.jobs.pool import Pool
from lab.jobs.queue import Queue, recipe_in
from lab.jobs.service import Service
from lab.jobs.sweeping import Sweeping
from lab.jobs.worker import Job, Seat, Worker
from lab.plan import choose_plan
from lab.recipe import Recipe
from lab.store import Entry, Recorder, Run, State, Sweep

_POLL_SECONDS = 0.04


class Dispatcher:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.queue = Queue(service.workspace, service.backend)
        self.pool = Pool.for_this_machine()
        self.waiting: dict[str, Job] = {}
        self.sweeps: dict[str, Sweeping] = {}

    def serve(self) -> None:
        last_busy = time.time()
        try:
            while not self.service.should_exit(last_busy, lambda: bool(self.queue.ids())):
                self._admit()
                self._start_runs()
                self._advance_sweeps()
                self._listen()
                if self.pool.busy:
                    last_busy = time.time()
        finally:
            for worker in self.pool.workers:
                worker.retire()

    def _admit(self) -> None:
        """A run stays in the queue until it has started, so a crash here cannot lose it."""
        at_work = {worker.job.run.id for worker in self.pool.workers if worker.job}
        for id in self.queue.ids():
            if id in self.waiting or id in at_work:
                continue
            with suppress(Refusal):  # deleted while it waited
                entry = self.service.workspace.find(id)
                with self._failing(entry):
                    if entry.status.state is not State.QUEUED:
                        pass
                    elif isinstance(entry, Sweep):
                        self.sweeps[id] = Sweeping(entry)
                    else:
                        recipe = recipe_in(entry.workspace, entry.experiment)
                        self.waiting[id] = self._job(entry, recipe, self.pool.cores)
            if id not in self.waiting:
                self.queue.remove(id)

    def _job(self, run: Run, recipe: Recipe, cores: int) -> Job:
        plan = choose_plan(recipe, self.service.backend, bool(self.pool.gpus), cores)
        return Job(run, plan, recipe.total_memory)

    def _start_runs(self) -> None:
        """In the order submitted: a run that needs every core is not overtaken."""
        for id, job in list(self.waiting.items()):
            if job.run.is_active:
                if not (seat := self.pool.free_seat(job.plan.threads, job.memory)):
                    return
                self.pool.start(seat, job)
            del self.waiting[id]

    def _advance_sweeps(self) -> None:
        """Trials take the seats that runs leave, so a long sweep never holds a run up."""
        for id, sweeping in list(self.sweeps.items()):
            with self._failing(sweeping.sweep):
                cores = self.pool.cores // min(self.pool.size, sweeping.search.trials) or 1
                while not self.waiting and (seat := self.pool.free_seat(cores, sweeping.memory)):
                    if not (trial := sweeping.next_trial()):
                        break
                    job = self._job(*trial, cores)
                    job = job._replace(prunable=sweeping.search.prune, digest=sweeping.digest)
                    self.pool.start(seat if seat.gpu else Seat(job.plan.threads, None), job)
                if sweeping.is_over:
                    self.sweeps.pop(id).finish()

    def _listen(self) -> None:
        ready = wait([worker.connection for worker in self.pool.workers], _POLL_SECONDS)
        for worker in [worker for worker in self.pool.workers if worker.connection in ready]:
            try:
                message = worker.connection.recv()
            except (EOFError, OSError):
                self._bury(worker)
                message = None
            if worker.job is None:
                continue
            run = worker.job.run
            sweeping = self.sweeps.get(run.sweep or "")
            if message:
                worker.send(sweeping is not None and sweeping.should_prune(run, *message))
                continue
            worker.job = None
            if sweeping:
                sweeping.trial_ended(run)

    def _bury(self, worker: Worker) -> None:
        worker.process.join(5)
        code = worker.process.exitcode
        self.pool.remove(worker)
        if worker.job is None:
            return
        if worker.job.run.summary().state in (State.QUEUED, State.INTERRUPTED):
            if code and code > 0:
                cause = f"its worker crashed. {self.service.file('log')} has the details."
                _end(worker.job.run, State.FAILED, cause)
            else:
                cause = "its worker was killed, by someone or for want of memory."
                _end(worker.job.run, State.INTERRUPTED, cause)

    @contextmanager
    def _failing(self, entry: Entry) -> Iterator[None]:
        """An error here fails this entry alone, and the queue goes on."""
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            if sweeping := self.sweeps.pop(entry.id, None):
                sweeping.abandon()
            _end(entry, State.FAILED, str(error) if isinstance(error, Refusal) else repr(error))


def _end(entry: Entry, state: State, cause: str) -> None:
    # It may be deleted or damaged, or the disk may be full.
    with suppress(OSError, ValueError), Recorder(entry) as recorder:
        recorder.finish(state, cause)


def serve(service: Service) -> None:
    Dispatcher(service).serve()
