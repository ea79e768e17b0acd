"""Learning-rate schedules. Each is a factor on the optimiser's rate.

A factor depends only on the position in the run and on the scores so far. So a schedule has no
state that resuming could lose, and runs that differ in it share one compiled step.
"""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from lab.settings import Variant, about

Floats = NDArray[np.float64]


def _factor(help: str, low: float, high: float) -> Any:
    return about(help, gt=0, le=1, search={"low": low, "high": high})


class Schedule(Variant):
    kind = "schedule"
    types: ClassVar[dict[str, Any]] = {}

    def factors(self, done: Floats, epochs: int, stale: Sequence[int]) -> Floats:
        """For steps taken after `done` epochs, fractions included, in a run of `epochs`.

        `stale` has, for each finished epoch, how many had passed since the last improvement.
        """
        return np.ones_like(done)

    def outliving(self, epochs: int) -> Self:
        """The schedule for a run of `epochs` that is given another length. Its past stays."""
        return self


@Schedule.register
class Constant(Schedule):
    """The same rate throughout."""


@Schedule.register
class StepDecay(Schedule):
    """Cuts the rate every few epochs: α·factor^⌊epochs done / every⌋."""

    factor: Annotated[float, _factor("What each cut multiplies the rate by.", 0.1, 0.7)] = 0.5
    every: Annotated[int, about("Epochs between cuts.", ge=1, search={"low": 2, "high": 10})] = 5

    def factors(self, done: Floats, epochs: int, stale: Sequence[int]) -> Floats:
        return self.factor ** np.floor(done / self.every)


@Schedule.register
class ExponentialDecay(Schedule):
    """Shrinks the rate smoothly: α·factor^(epochs done)."""

    factor: Annotated[float, _factor("What an epoch multiplies the rate by.", 0.7, 1)] = 0.9

    def factors(self, done: Floats, epochs: int, stale: Sequence[int]) -> Floats:
        return self.factor**done


@Schedule.register
class InverseTimeDecay(Schedule):
    """Shrinks the rate ever more slowly: α/(1 + decay·epochs done)."""

    decay: Annotated[
        float,
        about("1 halves the rate in one epoch.", ge=0, search={"low": 0.05, "high": 1}),
    ] = 0.2

    def factors(self, done: Floats, epochs: int, stale: Sequence[int]) -> Floats:
        return 1 / (1 + self.decay * done)


@Schedule.register
class CosineDecay(Schedule):
    """Climbs from 0 during a warm-up, then follows half a cosine down to the last epoch."""

    warmup: Annotated[
        float, about("Epochs of climbing from 0.", ge=0, search={"low": 0, "high": 3})
    ] = 1.0
    floor: Annotated[float, about("The share of the rate left at the end.", ge=0, le=1)] = 0.0
    restarts: Annotated[
        tuple[PositiveInt, ...] | None,
        about("Epochs after which a descent ends, and another begins.", show="rare"),
    ] = None

    def factors(self, done: Floats, epochs: int, stale: Sequence[int]) -> Floats:
        ends = sorted({*(self.restarts or ())})
        edges = np.array([0, *ends, *[epochs] * (epochs > max(ends, default=0))], float)
        edges[0] = warmup = min(self.warmup, edges[1])
        descent = np.searchsorted(edges, done, "right").clip(1, len(edges) - 1)
        start, end = edges[descent - 1], edges[descent]
        cosine = (1 + np.cos(np.pi * (done - start) / np.maximum(end - start, 1e-9))) / 2
        climb = done / max(warmup, 1e-9)
        return np.where(done < warmup, climb, self.floor + (1 - self.floor) * cosine)

    def outliving(self, epochs: int) -> Self:
        ends = self.restarts or ()
        return self.but(restarts=(*ends, epochs)) if epochs > max(ends, default=0) else self


@Schedule.register
class ReduceOnPlateau(Schedule):
    """Cuts the rate whenever the score that early stopping watches has stalled."""

    factor: Annotated[float, _factor("What each cut multiplies the rate by.", 0.1, 0.7)] = 0.5
    patience: Annotated[int, about("Epochs without a better score before a cut.", ge=1)] = 3

    def factors(self, done: Floats, epochs: int, stale: Sequence[int]) -> Floats:
        waits = np.array([0, *stale])
        cuts = np.cumsum((waits > 0) & (waits % self.patience == 0))
        factors: Floats = self.factor ** cuts[done.astype(int).clip(max=len(stale))]
        return factors
