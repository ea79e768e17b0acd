"""The small files that describe a run or a sweep."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel

from lab.experiment.parts import Dimensions
from lab.plan import Plan
from lab.tasks import Objective

FORMAT = 1


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    STOPPED = "stopped"
    PRUNED = "pruned"
    FAILED = "failed"
    INTERRUPTED = "interrupted"

    @property
    def is_active(self) -> bool:
        return self in (State.QUEUED, State.RUNNING)


class Origin(BaseModel, frozen=True):
    """The run that another was made from."""

    id: str
    created: datetime  # in another workspace, the same id is another run's
    change: str | None = None  # the diagnosis's suggestion that it tries


class Group(BaseModel, frozen=True):
    """Runs of one experiment that differ only in their seed, or in their fold."""

    key: str
    kind: Literal["seeds", "folds"]


class Entrant(BaseModel, frozen=True):
    """A trial that is trained again on fresh seeds, to confirm it."""

    trial: int | None  # None for the sweep's starting experiment
    group: Group
    runs: tuple[str, ...]


class Header(BaseModel, frozen=True):
    """Written by whoever submits, resumes or annotates."""

    format: int = FORMAT
    name: str
    created: datetime
    objective: Objective
    planned: int  # epochs, or trials
    values: dict[str, Any] | None = None  # a trial's sample
    round: int = 1  # that a trial was drawn in
    costs: dict[str, int] = {}  # a trial's parameters and MACs
    cluster: str | None = None  # the scheduler that a sweep's trials go to
    entrants: tuple[Entrant, ...] = ()  # of a sweep's last confirmation
    origin: Origin | None = None
    group: Group | None = None
    tags: tuple[str, ...] = ()
    note: str = ""


class Checkup(BaseModel, frozen=True):
    """What the diagnosis needs besides the curves."""

    train: dict[str, float]  # the kept model on training examples, without dropout
    noise: dict[str, float]  # the standard error of each validation score
    held_out: int  # how many examples validate
    bridge: dict[str, float] = {}  # on the held-out part of any extra data
    bridge_noise: dict[str, float] = {}


class Status(BaseModel, frozen=True):
    """Written by the process that holds the lock."""

    state: State
    error: str | None = None
    activity: str | None = None  # what it does now, if that is not training
    ending: str | None = None  # why it was done before its last epoch
    fault: Literal["diverged", "memory"] | None = None
    smaller_batch: int | None = None  # that should fit, if memory ran out
    pid: int | None = None
    resumes: int = 0
    plan: Plan | None = None
    steps_per_epoch: int | None = None
    versions: dict[str, str] = {}
    baseline: dict[str, float] = {}  # on the validation split, if there is one
    checkup: Checkup | None = None
    seconds: float = 0  # that a sweep has run for
    rejected: dict[str, int] = {}  # a sweep's impossible samples: reason → count
    later_rounds: tuple[Dimensions, ...] = ()  # a sweep's spaces after its experiment's own
    workers: int | None = None  # in a sweep's cluster
    worker: str | None = None  # the address of the one that a trial went to
