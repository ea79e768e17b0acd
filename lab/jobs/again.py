"""More of a run: its rest, further epochs, other seeds, folds, or a change."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Literal

from filelock import Timeout

from lab.diagnosis.report import Diagnosis
from lab.errors import Refusal
from lab.experiment import Experiment, with_values
from lab.experiment.data import MAX_FOLDS
from lab.experiment.training import MAX_SEED
from lab.jobs.queue import Queue, recipe_in, submit_run
from lab.plan import chosen_backend, installed
from lab.store import Entry, Recorder, Run, State
from lab.store.records import Group, Status
from lab.store.saving import read_checkpoint


def obstacle_to_resuming(run: Run, status: Status) -> str | None:
    if run.sweep:
        return "is a trial, and trials keep no checkpoint. Resume its sweep, or clone it."
    if status.state.is_active:
        return f"is {status.state} already."
    if status.fault == "diverged":
        return "diverged, and would again. Its diagnosis suggests a change."
    if run.has_model and not run.has_checkpoint:
        return "has no checkpoint. Clone it, and train that."
    return None


def resume(run: Run, more_epochs: int | None = None) -> None:
    """Queue the rest of a run or, instead of that, this many epochs past its last."""
    if run.has_checkpoint and not run.is_active:  # each refuses what has changed or is damaged
        run.dataset()
        run.history()
        read_checkpoint(run.checkpoint_file)
    with requeuing(run, backend_of(run)) as recorder:
        status = recorder.status
        if obstacle := obstacle_to_resuming(run, status):
            raise Refusal(f"{run.id} {obstacle}")
        if more_epochs is not None:
            run.replan(*_extended(run, more_epochs))
            run.amend(group=None)  # it is no longer the same experiment as the others
        elif status.state is State.DONE:
            raise Refusal(f"{run.id} is done. To train it further, say how many more epochs.")


@contextmanager
def requeuing(entry: Entry, backend: str) -> Iterator[Recorder[Entry]]:
    """Holds the lock meanwhile. The entry is queued, unless something is raised."""
    try:
        with Recorder(entry, patience=2) as recorder:
            if recorder.status.state.is_active:
                raise Refusal(f"{entry.id} is queued already.")
            yield recorder
            recorder.requeue()
    except FileNotFoundError:
        raise Refusal(f"{entry.id} was deleted.") from None
    except Timeout:
        raise Refusal(f"{entry.id} is running already.") from None
    Queue(entry.workspace, backend).add(entry.id)


def backend_of(run: Run) -> str:
    plan = run.summary().status.plan
    return installed(plan.backend) if plan else chosen_backend()


def try_change(diagnosis: Diagnosis, number: int) -> Run:
    """Start the run that the finding with this number, from 1, offers."""
    run, (experiment, change) = diagnosis.run, diagnosis.proposal(number)
    run.dataset()  # on changed data, the runs could not be compared
    return submit_run(run.workspace, experiment, change=change, backend=backend_of(run))


def _extended(run: Run, more: int) -> tuple[Experiment, int]:
    if more < 1:
        raise Refusal(f"the number of further epochs must be 1 or more; got {more}.")
    experiment, epochs = run.experiment, len(run.history()) + more
    training = experiment.training.lasting(epochs).model_dump()
    return with_values(experiment, {"training": training}), epochs


def repeat(run: Run, kind: Literal["seeds", "folds"], count: int) -> list[Run]:
    """A group of runs like this one. Among seeds, the run itself counts if it can."""
    if not 2 <= count <= MAX_FOLDS:
        raise Refusal(f"the number of {kind} must be from 2 to {MAX_FOLDS}; got {count}.")
    original, group = run.experiment, Group(key=secrets.token_hex(4), kind=kind)
    changes: list[dict[str, int]]
    if kind == "folds":
        changes = [{"data.split.folds": count, "data.split.fold": n + 1} for n in range(count)]
    else:
        seeds = ((original.training.seed + n) % (MAX_SEED + 1) for n in range(count))
        changes = [{"training.seed": seed} for seed in seeds]
    is_whole = run.is_active or run.status.state is State.DONE
    joins = kind == "seeds" and is_whole and not (run.sweep or run.header.group)
    experiments = [with_values(original, {**each, "parent": run.id}) for each in changes[joins:]]
    if run.has_model:
        run.dataset()  # on changed data, the runs could not be compared
    for experiment in experiments:  # all of them, or none
        recipe_in(run.workspace, experiment)
    submit = partial(submit_run, run.workspace, group=group, backend=backend_of(run))
    if joins:
        run.amend(group=group)
    return [*[run] * joins, *map(submit, experiments)]
