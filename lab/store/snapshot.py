"""A run's weights at one moment. It names them, so that what is computed from them can be kept."""

from datetime import datetime
from typing import NamedTuple

from lab.errors import Refusal
from lab.store.run import Run


class Outdated(Refusal):
    """A better epoch has replaced the weights that were asked for."""


class Snapshot(NamedTuple):
    run: Run
    created: datetime  # tells apart two runs that have had the same folder
    epoch: int  # 0 before training

    @classmethod
    def best_of(cls, run: Run) -> "Snapshot":
        best = run.summary().best
        return cls(run, run.header.created, best["epoch"] if best else run.best_weights()[0])
