"""The process that takes entries from the queue and gives them to workers. It loads no Keras."""

import math
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait

from lab.errors import Refusal
from lab.jobs.cluster.crew import Crew
from lab.jobs.pool import Pool
from lab.jobs.queue import Queue, recipe_in
from lab.jobs.service import Service
from lab.jobs.sweeping import Sweeping
from lab.jobs.worker import Job, Seat, Worker
from lab.plan import choose_plan
from lab.recipe import Recipe
from lab.store import Entry, Recorder, Run, State, Sweep

_POLL_SECONDS = 0.04
_COMPILATIONS_PER_WORKER = 20
_UNWRITABLE = (OSError, ValueError)  # it may be deleted or damaged, or the disk may be full


class Dispatcher:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.queue = Queue(service.workspace, service.backend)
        self.pool = Pool.for_this_machine(service.backend)
        self.waiting: dict[str, Job] = {}
        self.sweeps: dict[str, Sweeping] = {}
        self.crews: dict[str, Crew] = {}  # of the sweeps that are on a cluster

    def serve(self) -> None:
        last_busy = time.time()
        try:
            while not self.service.should_exit(last_busy, lambda: bool(self.queue.ids())):
                self._admit()
                self._start_runs()
                self._advance_sweeps()
                self._listen()
                if self.pool.busy or self.sweeps:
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
            try:
                entry = self.service.workspace.find(id)
            except Refusal:  # deleted while it waited
                self.queue.remove(id)
                continue
            is_over = False
            with self._failing(entry):
                if entry.status.state is not State.QUEUED:
                    is_over = True
                elif isinstance(entry, Sweep):
                    self.sweeps[id] = sweeping = Sweeping(entry)
                    if address := entry.header.cluster:
                        self.crews[id] = Crew(address, self.service.backend, sweeping.should_prune)
                else:
                    recipe = recipe_in(entry.workspace, entry.experiment)
                    self.waiting[id] = self._job(entry, recipe, self.pool.cores)
            if id not in self.waiting:
                self.queue.remove(id)
                if is_over and entry.summary().state is State.QUEUED:
                    self.queue.add(id)  # it was resumed just now

    def _job(self, run: Run, recipe: Recipe, cores: int, epochs: float = math.inf) -> Job:
        """A run that is resumed keeps its plan, unless its GPU is gone."""
        gpus = self.pool.devices.allowed_by(recipe.experiment.training.device)
        status = run.status
        if not (plan := status.plan) or (plan.device == "gpu" and not gpus):
            plan = choose_plan(recipe, self.service.backend, bool(gpus), cores, epochs)
        gpus = gpus if plan.device == "gpu" else []
        return Job(run, plan, recipe.total_memory, gpus, status.resumes, recipe.shape)

    def _start_runs(self) -> None:
        """In the order submitted: a run that needs every core is not overtaken."""
        for id, job in list(self.waiting.items()):
            if job.run.is_active and job.run.status.resumes == job.resumes:
                if not (seat := self.pool.free_seat(job.plan.threads, job.memory, job.gpus)):
                    return
                self.pool.start(seat, job)
            del self.waiting[id]

    def _advance_sweeps(self) -> None:
        for id, sweeping in list(self.sweeps.items()):
            with self._failing(sweeping.sweep):
                crew = self.crews.get(id)
                if crew and crew.trouble:
                    cause = f"{crew.trouble} The trials so far are kept: resume it."
                    self._close(sweeping.sweep, State.INTERRUPTED, cause)
                    continue
                if crew:
                    self._send_trials(sweeping, crew)
                else:
                    self._seat_trials(sweeping)
                if not sweeping.advance():
                    sweeping.finish()
                    self._forget(id)

    def _seat_trials(self, sweeping: Sweeping) -> None:
        """Trials take the seats that runs leave, so a long sweep never holds a run up."""
        pool, gpus = self.pool, self.pool.devices.allowed_by(sweeping.device)
        cores = pool.cores // min(pool.cores, sweeping.search.trials)
        while not self.waiting and (seat := pool.free_seat(cores, sweeping.memory, gpus)):
            if not (trial := sweeping.next_trial(pool.shapes_at(seat), pool.shapes)):
                break
            job = self._job(trial.run, trial.recipe, cores, trial.epochs_per_shape)
            job = job._replace(rungs=trial.rungs, digest=trial.recipe.dataset.examples.digest)
            pool.start(seat if job.gpus else Seat(job.plan.threads, None), job)

    def _send_trials(self, sweeping: Sweeping, crew: Crew) -> None:
        for run, is_lost in crew.ended():
            (sweeping.trial_lost if is_lost else sweeping.trial_ended)(run)
        if crew.workers is not None and len(crew.workers) != sweeping.recorder.status.workers:
            sweeping.recorder.update(workers=len(crew.workers))
        for worker in crew.idle():
            elsewhere = {shape for shapes in crew.shapes.values() for shape in shapes}
            if not (trial := sweeping.next_trial(crew.shapes[worker], elsewhere)):
                break
            crew.start(worker, trial)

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
            job, run = worker.job, worker.job.run
            sweeping = self.sweeps.get(run.sweep or "")
            if message:
                worker.send(sweeping is not None and sweeping.should_prune(run, *message))
                continue
            worker.job = None
            if worker in self.pool.workers:
                self._release(worker, job)
            if sweeping:
                sweeping.trial_ended(run)

    def _release(self, worker: Worker, job: Job) -> None:
        status = job.run.summary().status
        # A backend never gives back what it took before it ran out, nor all of a compiled step.
        if status.fault == "memory" or worker.compilations >= _COMPILATIONS_PER_WORKER:
            self.pool.remove(worker)
        elif status.state is State.QUEUED and status.resumes == job.resumes:
            time.sleep(1)  # the disk had no room to record its start, so it is tried again

    def _bury(self, worker: Worker) -> None:
        worker.process.join(5)
        code = worker.process.exitcode
        self.pool.remove(worker)
        if worker.job is None:
            return
        state, cause = State.INTERRUPTED, "its worker was killed, by someone or for want of memory."
        if code and code > 0:
            state, cause = State.FAILED, f"its worker crashed. {self.service.file('log')} says why."
        with suppress(*_UNWRITABLE), Recorder(worker.job.run) as recorder:
            status = recorder.status
            is_unsettled = status.state in (State.QUEUED, State.INTERRUPTED)
            if is_unsettled and status.resumes == worker.job.resumes:
                recorder.finish(state, cause)

    @contextmanager
    def _failing(self, entry: Entry) -> Iterator[None]:
        """An error here fails this entry alone, and the queue goes on."""
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            cause = str(error) if isinstance(error, Refusal) else repr(error)
            self._close(entry, State.FAILED, cause)

    def _close(self, entry: Entry, state: State, cause: str) -> None:
        self._forget(entry.id)
        with suppress(*_UNWRITABLE), Recorder(entry) as recorder:
            recorder.finish(state, cause)

    def _forget(self, id: str) -> None:
        if sweeping := self.sweeps.pop(id, None):
            sweeping.abandon()
        if crew := self.crews.pop(id, None):
            crew.close()


def serve(service: Service) -> None:
    Dispatcher(service).serve()
