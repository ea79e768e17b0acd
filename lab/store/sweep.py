"""Reading a sweep: a folder of trials, each of them a run."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lab.experiment import Experiment
from lab.experiment.editing import space_of
from lab.experiment.parts import MAX_TRIALS, Dimensions
from lab.store.entry import Entry, Summary
from lab.store.records import State
from lab.store.run import Run, RunSummary

_FINAL = (State.DONE, State.PRUNED, State.FAILED)
_SWEEPS_REMEMBERED = 8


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
            return f"{self.trials_done} trial{'s' * (self.trials_done != 1)}"
        return f"{self.trials_done} of {self.header.planned} trials"

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "best": self.best and self.best.id,
            "ending": self.status.ending,
            "cluster": self.header.cluster,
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

    def rounds(self) -> list[Dimensions]:
        """Each round's space."""
        return [space_of(self.experiment), *self.recorded_status().later_rounds]

    @property
    def bytes_on_disk(self) -> int:
        return _size(self.folder) + sum(trial.size for trial in self._look())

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
        return SweepSummary(self.id, header, status, [trial.summary for trial in self._look()])

    def _look(self) -> list["_Seen"]:
        """A trial that has ended changes only along with its folder, so it is read only once."""
        before, now = _settled.pop(self, {}), dict[int, _Seen]()
        with suppress(FileNotFoundError), os.scandir(self.folder) as folders:
            for folder in (each for each in folders if each.name.isdecimal()):
                with suppress(FileNotFoundError):  # deleted a moment ago
                    number, stamp = int(folder.name), folder.stat().st_mtime_ns
                    seen = before.get(number)
                    if seen and seen.stamp == stamp and seen.summary.state in _FINAL:
                        now[number] = seen
                    elif (trial := self.trial(number)).exists:
                        now[number] = _Seen(trial, stamp, trial.summary())
        _settled[self] = now
        for sweep in list(_settled)[:-_SWEEPS_REMEMBERED]:
            _settled.pop(sweep, None)
        return [now[number] for number in sorted(now)]


@dataclass(frozen=True)
class _Seen:
    trial: Run
    stamp: int
    summary: RunSummary

    @cached_property
    def size(self) -> int:
        return _size(self.trial.folder)


_settled: dict[Sweep, dict[int, _Seen]] = {}


def _size(folder: Path) -> int:
    """Of its own files. One may be replaced meanwhile."""
    total = 0
    with suppress(FileNotFoundError), os.scandir(folder) as files:
        for file in files:
            with suppress(FileNotFoundError):
                total += file.stat().st_size if file.is_file() else 0
    return total
