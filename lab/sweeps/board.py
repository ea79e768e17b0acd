"""A sweep's trials as columns of numbers, which its analyses and charts are made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np

from lab.data.examples import Array
from lab.experiment.parts import Dimensions
from lab.store import RunSummary, State, Sweep, SweepSummary
from lab.sweeps.axes import Axis

SCORE, ORDER, EPOCH, CURVE = "score", "order", "epoch", "curve"
FEWEST_LEADERS = 3  # to narrow round
COSTS = {"params": "parameters", "macs": "MACs", "seconds": "training time"}
Selection = Mapping[str, Sequence[float]]  # by column: the lowest and highest place


@dataclass(frozen=True)
class Board:
    """Each array has a value for each trial: NaN for a setting that had no effect in it."""

    trials: list[RunSummary]
    rounds: list[Dimensions]

    @classmethod
    def of(cls, sweep: Sweep, summary: SweepSummary | None = None) -> "Board":
        trials = (summary or sweep.summary()).trials
        return cls(trials, sweep.rounds())  # in this order, each trial's round is among them

    @cached_property
    def axes(self) -> dict[str, Axis]:
        spaces = self.rounds
        return {p: Axis.spanning([x[p] for x in spaces]) for p in spaces[0]}

    @cached_property
    def columns(self) -> dict[str, Array]:
        """Places: a setting's on its axis, and a cost's logarithm."""
        samples = [trial.header.values or {} for trial in self.trials]
        columns: dict[str, Sequence[float | None]] = {
            path: [axis.place(values[path]) if path in values else None for values in samples]
            for path, axis in self.axes.items()
        }
        columns[SCORE] = [None if x.state is State.FAILED else x.score for x in self.trials]
        arrays = {name: np.array(column, float) for name, column in columns.items()}
        starts = [trial.header.created.timestamp() for trial in self.trials]
        arrays[ORDER] = 1.0 + np.argsort(np.argsort(starts, kind="stable"))
        for name in COSTS:
            costs = np.array([_cost(trial, name) or None for trial in self.trials], float)
            arrays[name] = np.log10(costs)
        return arrays

    def are(self, *states: State) -> Array:
        return np.array([trial.state in states for trial in self.trials], bool)

    @property
    def sign(self) -> int:
        """Turns a score into a merit, and back."""
        return -1 if self.trials and self.trials[0].header.objective.direction == "min" else 1

    @cached_property
    def merits(self) -> Array:
        """What each trial reached or, if it was pruned, would probably have reached.

        A pruned trial is credited with the median gain that finished trials made after the same
        epoch. Its own early score would exaggerate whatever got it pruned, and leaving it out would
        hide that. A run that diverged is worst, and an unfinished one is NaN.
        """
        merits = np.where(
            self.are(State.DONE, State.PRUNED), self.sign * self.columns[SCORE], np.nan
        )
        finished = [x for x in self.trials if x.state is State.DONE and x.best]
        curves = [
            np.maximum.accumulate([*map(x.header.objective.merit, x.history)]) for x in finished
        ]
        ceiling, gains = max((curve[-1] for curve in curves), default=np.inf), {}
        for index in np.flatnonzero(self.are(State.PRUNED)):
            if (epoch := len(self.trials[index].history)) not in gains:
                later = [curve[-1] - curve[epoch - 1] for curve in curves if len(curve) >= epoch]
                gains[epoch] = median(later or [0])
            merits[index] = min(merits[index] + gains[epoch], np.nextafter(ceiling, -np.inf))
        merits[[trial.status.fault == "diverged" for trial in self.trials]] = -np.inf
        return merits

    @cached_property
    def judged(self) -> Array:
        """The indices of the trials that have a merit, the best first."""
        known = np.flatnonzero(~np.isnan(self.merits))
        return known[np.argsort(-self.merits[known], kind="stable")]

    @property
    def can_narrow(self) -> bool:
        return int(np.isfinite(self.merits).sum()) >= FEWEST_LEADERS

    def selected(self, selection: Selection) -> Array:
        """Which trials lie in every range. A curve counts if it has a point in its box."""
        chosen = np.ones(len(self.trials), bool)
        for name, (low, high) in selection.items():
            if name in self.columns:
                unused = self.axes[name].unused if name in self.axes else np.nan
                places = np.nan_to_num(self.columns[name], nan=unused)
                chosen &= (places >= low) & (places <= high)
        if CURVE in selection:
            (first, last), (low, high) = selection[EPOCH], selection[CURVE]
            for index in np.flatnonzero(chosen):
                trial = self.trials[index]
                rows = (row for row in trial.history if first <= row["epoch"] <= last)
                chosen[index] = any(low <= row[trial.header.objective.name] <= high for row in rows)
        return chosen

    def pareto_front(self, cost: str) -> list[int]:
        """The finished trials that no other beats at the same cost or less, the cheapest first."""
        costs, merits, front = self.columns[cost], self.merits, list[int]()
        finished = np.flatnonzero(self.are(State.DONE) & ~np.isnan(costs + merits))
        for index in sorted(finished.tolist(), key=lambda index: (costs[index], -merits[index])):
            if not front or merits[index] > merits[front[-1]]:
                front.append(index)
        return front


def _cost(trial: RunSummary, name: str) -> float | None:
    if name != "seconds":
        return trial.header.costs.get(name)
    # Only the first trial of a shape compiles its step, in its first epoch.
    seconds = [row["seconds"] for row in trial.history]
    return sum(seconds[1:]) * len(seconds) / len(seconds[1:]) if seconds[1:] else sum(seconds)
