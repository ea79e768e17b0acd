"""Reading a sweep: a folder of trials, each of them a run."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lab.experiment import Experiment
from lab.experiment.parts import MAX_TRIALS
from lab.store.entry import Entry, Summary
from lab.store.records import State
from lab.store.run import Run, RunSummary


@dataclass(frozen=True)
class SweepSummary(Summary):
    trials: list[RunSummary]

    @cached_property
    def ranked(self) -> list[RunSummary]:
        return ranked(self.trials)

    @property
    def best(self) -> RunSummary | None:
        return next(filter(_counts, self.ranked), None)

    @property
    def score(self) -> float | None:
        return self.best.score if self.best else None

    @property
    def trials_done(self) -> int:
        return sum(not trial.state.is_active for trial in self.trials)

    @property
    def progress(self) -> float:
        running = sum(trial.progress for trial in self.trials if trial.state.is_active)
        return (self.trials_done + running) / self.header.planned

    @property
    def progress_text(self) -> str:
        if self.state is State.DONE:  # a small space may have ended it early
            return f"{self.trials_done} trials"
        return f"{self.trials_done} of {self.header.planned} trials"

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "best": self.best and self.best.id,
            "ending": self.status.ending,
            "rejected": self.status.rejected,
            "trials": [trial.to_json() for trial in self.trials],
        }


def ranked(trials: list[RunSummary]) -> list[RunSummary]:
    """By the score of each trial's best epoch, then by number. Failures come last."""

    def place(trial: RunSummary) -> tuple[bool, float, int]:
        number = int(trial.id.rpartition(".")[2])
        return not _counts(trial), -trial.header.objective.merit(trial.best or {}), number

    return sorted(trials, key=place)


def _counts(trial: RunSummary) -> bool:
    return trial.best is not None and trial.state is not State.FAILED


@dataclass(frozen=True)
class Sweep(Entry):
    header_file = "sweep.json"

    @property
    def experiment(self) -> Experiment:
        stored = super().experiment
        if stored.sweep and "keep" not in stored.sweep.model_fields_set:
            # It was stored when every trial kept its weights, and resuming it must drop none.
            return stored.but(sweep=stored.sweep.but(keep=MAX_TRIALS))
        return stored

    @property
    def bytes_on_disk(self) -> int:
        def size(file: Path) -> int:
            try:
                return file.stat().st_size
            except FileNotFoundError:  # replaced a moment ago
                return 0

        return sum(
            size(Path(top, name)) for top, _, names in os.walk(self.folder) for name in names
        )

    def trial(self, number: int) -> Run:
        return Run(self.workspace, f"{self.id}.{number}")

    def trials(self) -> list[Run]:
        numbers = sorted(int(path.parent.name) for path in self.folder.glob("[0-9]*/run.json"))
        return [self.trial(number) for number in numbers]

    @property
    def has_model(self) -> bool:
        return any(trial.has_model for trial in self.trials())

    def summary(self) -> SweepSummary:
        header, status = self._read()
        trials = [trial.summary() for trial in self.trials()]
        return SweepSummary(self.id, header, status, trials)
