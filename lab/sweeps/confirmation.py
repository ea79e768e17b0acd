"""Whether a sweep's leaders beat its starting experiment on fresh seeds, or only got lucky."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean, variance
from typing import Any, Literal, NamedTuple

from lab.errors import Refusal
from lab.store import RunSummary, State, Sweep
from lab.store.catalogue import listed
from lab.store.records import Entrant
from lab.tasks import Objective

_RISK = 0.05
Verdict = Literal["really better", "within noise", "really worse"]


class Interval(NamedTuple):
    mean: float
    margin: float

    def __str__(self) -> str:
        return f"{self.mean:.4f} ± {self.margin:.4f}"


def _interval(mean: float, squared_error: float, freedom: float, risk: float) -> Interval:
    from scipy.special import stdtrit

    return Interval(mean, float(stdtrit(freedom, 1 - risk / 2)) * math.sqrt(squared_error))


def mean_of(scores: Sequence[float]) -> Interval:
    return _interval(fmean(scores), variance(scores) / len(scores), len(scores) - 1, _RISK)


def difference(
    scores: Sequence[float], start: Sequence[float], rivals: int = 1, examples: int | None = None
) -> Interval:
    """Welch's interval. The risk of a false verdict is shared among the rivals.

    A share of so many `examples` gets the least error that choosing them could add: seeds cannot
    show that a gain of one example is luck, as every seed may gain the same one.
    """
    gain = fmean(scores) - fmean(start)
    parts = [(variance(each) / len(each), len(each) - 1) for each in (scores, start)]
    total = sum(part for part, _ in parts) + (abs(gain) / examples if examples else 0)
    unsure = sum(part**2 / freedom for part, freedom in parts)
    return _interval(gain, total, total**2 / unsure if unsure else 1e9, _RISK / rivals)


@dataclass(frozen=True)
class Standing:
    trial: str | None  # None for the starting experiment
    runs: list[RunSummary]
    mean: Interval | None
    gain: Interval | None = None  # in score, over the starting experiment
    verdict: Verdict | None = None

    @property
    def failures(self) -> int:
        return sum(run.state is State.FAILED for run in self.runs)

    @property
    def cells(self) -> list[str]:
        """Who it is, its runs, its mean, its gain and the verdict."""
        runs = f"{len(scores_of(self.runs))}" + f", {self.failures} failed" * bool(self.failures)
        gain = f"{self.gain.mean:+.4f} ± {self.gain.margin:.4f}" if self.gain else "–"
        return [self.trial or "the start", runs, str(self.mean or "–"), gain, self.verdict or ""]

    def to_json(self) -> dict[str, Any]:
        return {
            "trial": self.trial,
            "runs": [run.id for run in self.runs],
            "scores": scores_of(self.runs),
            "failed": self.failures,
            "score": self.mean and self.mean._asdict(),
            "difference": self.gain and self.gain._asdict(),
            "verdict": self.verdict,
        }


def scores_of(runs: Sequence[RunSummary]) -> list[float]:
    return [run.score for run in runs if run.state is State.DONE and run.score is not None]


@dataclass(frozen=True)
class Confirmation:
    objective: Objective
    standings: list[Standing]  # the starting experiment first

    @classmethod
    def of(cls, sweep: Sweep) -> "Confirmation | None":
        header = sweep.header
        groups = [_runs(sweep, entrant) for entrant in header.entrants]
        if not any(groups):
            return None
        is_over = not any(run.state.is_active for runs in groups for run in runs)
        start, standings = scores_of(groups[0]), list[Standing]()
        checkups = (run.status.checkup for run in groups[0] if header.objective.direction == "max")
        examples = next((checkup.held_out for checkup in checkups if checkup), None)
        for entrant, runs in zip(header.entrants, groups, strict=True):
            scores, gain, verdict = scores_of(runs), None, None
            if standings and is_over and min(len(scores), len(start)) > 1:
                gain = difference(scores, start, len(groups) - 1, examples)
                verdict = _verdict(gain, header.objective)
            mean = mean_of(scores) if len(scores) > 1 else None
            trial = f"{sweep.id}.{entrant.trial}" if entrant.trial else None
            standings.append(Standing(trial, runs, mean, gain, verdict))
        return cls(header.objective, standings)

    @property
    def runs(self) -> list[RunSummary]:
        return [run for standing in self.standings for run in standing.runs]

    @property
    def is_active(self) -> bool:
        return any(run.state.is_active for run in self.runs)

    @property
    def leader(self) -> Standing | None:
        """Of the trials that are really better, or else of all, the one that gains most."""

        def strength(each: Standing) -> tuple[bool, float]:
            merit = self.objective.merit({self.objective.name: each.gain and each.gain.mean})
            return each.verdict == "really better", merit

        return max((each for each in self.standings if each.gain), key=strength, default=None)

    @property
    def conclusion(self) -> str:
        if self.is_active:
            ended = sum(not run.state.is_active for run in self.runs)
            return f"{ended} of {len(self.runs)} runs on fresh seeds have ended."
        if not ((best := self.leader) and (gain := best.gain)):
            return "Too few runs finished to compare. Each side needs two."
        figures = f"{self.objective.name} differs by {gain.mean:+.4f} ± {gain.margin:.4f}"
        figures += f", but {best.failures} of its runs failed" * bool(best.failures)
        if best.verdict == "within noise":
            return f"The win is within noise. For the best, {best.trial}, {figures}."
        return f"{best.trial} is {best.verdict} than the starting experiment: {figures}."

    def to_json(self) -> dict[str, Any]:
        start, *trials = (standing.to_json() for standing in self.standings)
        return {"conclusion": self.conclusion, "start": start, "trials": trials}


def _verdict(gain: Interval, objective: Objective) -> Verdict:
    if abs(gain.mean) <= gain.margin:
        return "within noise"
    return "really better" if objective.merit({objective.name: gain.mean}) > 0 else "really worse"


def _runs(sweep: Sweep, entrant: Entrant) -> list[RunSummary]:
    """Those that are still there. In another workspace, the same ids are other runs'."""
    runs = []
    for id in entrant.runs:
        with suppress(Refusal):
            runs.append(listed(sweep.workspace.find_run(id)).summary)
    return [run for run in runs if run.header.group == entrant.group]
