"""The facts about a run that the rules weigh. None of them comes from the test split."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from lab.architecture import Analysis
from lab.diagnosis.layers import Mover, Probe, fastest
from lab.experiment import Experiment
from lab.layers import Layer
from lab.store import Run, RunSummary
from lab.tasks import task_named
from lab.tasks.base import VALIDATION

_REACHES_GOAL = 0.95  # of the way to a score that is known to be within reach


@dataclass(frozen=True)
class Evidence:
    run: Run
    summary: RunSummary

    @cached_property
    def experiment(self) -> Experiment:
        return self.run.experiment

    @cached_property
    def analysis(self) -> Analysis:
        return self.run.analysis()

    def layers_with(self, setting: str) -> list[Layer]:
        """The model's layers and blocks that have this setting, with the network's filled in."""
        return [x for x in self.experiment.model.settled_layers if hasattr(x, setting)]

    @property
    def diverged(self) -> bool:
        return self.summary.status.fault == "diverged"

    @cached_property
    def _probes(self) -> list[Probe]:
        records = self.run.probes()
        return [Probe(record) for record in (*records[:1], *records[-1:])]

    @property
    def start(self) -> Probe | None:
        """The layers before the first step."""
        return self._probes[0] if self._probes else None

    @property
    def end(self) -> Probe | None:
        return self._probes[-1] if self._probes and not self.diverged else None

    @cached_property
    def mover(self) -> Mover:
        return fastest(self.experiment, self.start)

    @property
    def metric(self) -> str:
        """The task's main score, unless the objective is a fairer form of it."""
        task = task_named(self.experiment.task)
        chosen = self.summary.header.objective.name.removeprefix(VALIDATION)
        return chosen if chosen in task.split_metrics else task.main

    def skill(self, score: float, metric: str | None = None) -> float:
        """0 at the baseline, and 1 at a perfect score."""
        task, metric = task_named(self.experiment.task), metric or self.metric
        return task.skill(metric, score, self.summary.status.baseline[metric])

    @property
    def clean(self) -> dict[str, float] | None:
        """The kept model's scores on training examples, without dropout."""
        checkup = self.summary.status.checkup
        return checkup.train if checkup else None

    def noise(self, name: str) -> float:
        checkup = self.summary.status.checkup
        return checkup.noise.get(name, 0) if checkup else 0

    @property
    def fits_poorly(self) -> bool:
        best = self.summary.best
        if self.diverged or not best:
            return self.diverged
        # The best showing counts: dropout lowers the running scores, and the kept epoch can be
        # an early one.
        showings = (best, self.clean or best, self.summary.history[-1])
        if min(scores["loss"] for scores in showings) > self.summary.status.baseline["loss"]:
            return True
        skills = [self.skill(scores[self.metric]) for scores in showings if self.metric in scores]
        skill = max(skills, default=1)
        goal = self.experiment.training.goal
        return skill < (
            _REACHES_GOAL * self.skill(goal) if goal else task_named(self.experiment.task).fits_well
        )

    @property
    def held_out(self) -> float | None:
        """The kept model's main score on validation."""
        return (self.summary.best or {}).get(VALIDATION + self.metric)

    @property
    def bridge(self) -> float | None:
        """The same on extra data that was held out: like the training data, but unseen."""
        checkup = self.summary.status.checkup
        return checkup.bridge.get(self.metric) if checkup else None

    @property
    def unseen(self) -> float | None:
        """The better of those two. What it lacks of the training score is variance alone."""
        scores = [score for score in (self.held_out, self.bridge) if score is not None]
        return max(scores, key=self.skill, default=None)

    @property
    def gap(self) -> float:
        """How much more skill the kept model has on training examples than on unseen ones."""
        if self.clean is None or self.unseen is None:
            return 0
        return self.skill(self.clean[self.metric]) - self.skill(self.unseen)

    @property
    def last_gap(self) -> float:
        """The same in the last epoch, by the running score, which understates it."""
        last = self.summary.history[-1]
        if self.metric not in last or self.held_out is None or self.bridge is not None:
            return 0
        return self.skill(last[self.metric]) - self.skill(last[VALIDATION + self.metric])

    def curve(self, name: str) -> list[float]:
        return [row[name] for row in self.summary.history if name in row]

    @property
    def last_quarter(self) -> int:
        """In epochs."""
        return max(1, len(self.summary.history) // 4)

    def late_fall(self, name: str) -> float:
        """The share by which a loss fell, from the quarter before the last to the last."""
        values, span = self.curve(name), self.last_quarter
        before = values[-2 * span : -span]
        return 1 - fmean(values[-span:]) / fmean(before) if any(before) else 0
