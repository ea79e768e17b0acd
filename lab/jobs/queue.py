"""Submitting runs and sweeps, and following them."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, overload

from lab.architecture.memory import Scenario
from lab.data import Progress, anchored
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.jobs.cluster.connection import checked_address, require_usable
from lab.jobs.devices import Devices, obstacle
from lab.jobs.service import Service
from lab.plan import BACKENDS, chosen_backend
from lab.recipe import Recipe, calculate, dataset_of, prepare, require_memory, training_memory
from lab.store import Entry, Run, RunSummary, State, Sweep, SweepSummary, Workspace
from lab.store.borrowing import with_borrowed
from lab.store.records import Group, Origin
from lab.store.workspace import number_in
from lab.sweeps.space import checked_search
from lab.weights import pretrained_in, vectors_for, weights_path, with_vectors_in

E = TypeVar("E", Run, Sweep)


class Queue:
    """A folder with an empty file for each entry that waits. Each backend has its own."""

    def __init__(self, workspace: Workspace, backend: str) -> None:
        self.dispatcher = Service(workspace, "dispatcher", backend)
        self._folder = self.dispatcher.file("queue")

    def add(self, id: str) -> None:
        self._folder.mkdir(exist_ok=True)
        (self._folder / id).touch()
        self.dispatcher.wake()

    def remove(self, id: str) -> None:
        (self._folder / id).unlink(missing_ok=True)

    def ids(self) -> list[str]:
        try:
            return sorted(os.listdir(self._folder), key=number_in)
        except FileNotFoundError:
            return []


def submit_run(
    workspace: Workspace,
    experiment: Experiment,
    progress: Progress | None = None,
    group: Group | None = None,
    change: str | None = None,
    backend: str | None = None,
) -> Run:
    """Check the experiment, and queue it. Raises Refusal, leaving no run, if it cannot train.

    `change` names the diagnosis's suggestion that it tries on its parent.
    """
    origin = None
    with suppress(Refusal):  # it has no parent, or no longer
        parent = workspace.find(experiment.parent or "")
        origin = Origin(id=parent.id, created=parent.summary().header.created, change=change)
    planned = experiment.training.epochs
    return _submit(
        workspace, Run, experiment, planned, progress, backend, origin=origin, group=group
    )


def submit_sweep(
    workspace: Workspace,
    experiment: Experiment,
    progress: Progress | None = None,
    cluster: str | None = None,
) -> Sweep:
    """Given the address of a Dask scheduler as `cluster`, the trials run on its workers."""
    trials = checked_search(experiment).trials
    return _submit(workspace, Sweep, experiment, trials, progress, cluster=reachable(cluster))


def reachable(cluster: str | None) -> str | None:
    if cluster is None:
        return None
    require_usable(address := checked_address(cluster))
    return address


def _submit(
    workspace: Workspace,
    kind: type[E],
    experiment: Experiment,
    planned: int,
    progress: Progress | None,
    backend: str | None = None,
    **header: Any,
) -> E:
    queue = Queue(workspace, backend or chosen_backend())
    if not header.get("cluster") and (why := obstacle()):
        Devices([], why).allowed_by(experiment.training.device)
    if experiment.model.input and (analysis := calculate(experiment, None)).is_complete:
        # Before any data is read. Its size, unknown yet, may cap the batch.
        scenario = Scenario.of(experiment.training)._replace(batch_size=1)
        require_memory(training_memory(analysis, scenario))
    recipe = recipe_in(workspace, anchored(experiment, Path.cwd()), progress)
    for layer in pretrained_in(recipe.experiment):
        weights_path(layer)
    for pair in with_vectors_in(recipe.experiment, recipe.dataset.card):
        vectors_for(*pair)
    entry = workspace.reserve(kind)
    entry.create(recipe.experiment, recipe.objective, planned, **header)
    queue.add(entry.id)
    return entry


def recipe_in(
    workspace: Workspace, experiment: Experiment, progress: Progress | None = None
) -> Recipe:
    experiment = with_borrowed(workspace, experiment)
    return prepare(experiment, dataset_of(experiment, workspace.cache, progress))


def warm_up(workspace: Workspace) -> None:
    """Have a worker ready, so that the next run starts at once."""
    Queue(workspace, chosen_backend()).dispatcher.wake()


def _unserved(workspace: Workspace) -> list[Queue]:
    queues = (Queue(workspace, backend) for backend in BACKENDS)
    return [queue for queue in queues if queue.ids() and not queue.dispatcher.process()]


def is_stranded(entry: Entry) -> bool:
    """Whether it waits for a dispatcher that was shut down, or has crashed."""
    queues = _unserved(entry.workspace)
    return any(entry.id in queue.ids() for queue in queues) and entry.status.state is State.QUEUED


def carry_on(workspace: Workspace) -> None:
    """Restart the work on anything that is stranded."""
    for queue in _unserved(workspace):
        queue.dispatcher.wake()


@overload
def follow(entry: Run) -> Iterator[RunSummary]: ...
@overload
def follow(entry: Sweep) -> Iterator[SweepSummary]: ...
def follow(entry: Run | Sweep) -> Iterator[RunSummary | SweepSummary]:
    """Summaries a few times a second. The last is final, unless the entry is stranded."""
    while True:
        started = time.perf_counter()
        yield (summary := entry.summary())
        if not summary.state.is_active or is_stranded(entry):
            return
        # Watching a large sweep must not take a core from it.
        pause = max(0.25, 50 * (time.perf_counter() - started))
        while time.perf_counter() - started < pause and entry.is_active:
            time.sleep(0.05)
