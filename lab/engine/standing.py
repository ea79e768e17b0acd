"""How a run stands. All of it follows from the history, so resuming cannot lose it."""

import math
from collections.abc import Iterable

from lab import formatting
from lab.recipe import Recipe
from lab.store.files import Record


class Standing:
    def __init__(self, recipe: Recipe, history: Iterable[Record]) -> None:
        self._recipe, self._training = recipe, recipe.experiment.training
        self.seconds = 0.0
        self.best_merit = self._to_beat = -math.inf
        self.stale: list[int] = []  # by epoch: how many since the monitored score improved
        for row in history:
            self.add(row)

    @property
    def epochs(self) -> int:
        return len(self.stale)

    def add(self, row: Record) -> bool:
        """Says whether this epoch is the best so far."""
        self.seconds += row["seconds"]
        if (monitored := self._recipe.monitor.merit(row)) > self._to_beat:
            self._to_beat = monitored + self._training.min_delta
            self.stale.append(0)
        else:
            self.stale.append(self.stale[-1] + 1)
        is_best = (merit := self._recipe.objective.merit(row)) > self.best_merit
        self.best_merit = max(self.best_merit, merit)
        return is_best

    def is_out_of_time(self, seconds_more: float = 0) -> bool:
        return self.seconds + seconds_more >= 60 * (self._training.max_minutes or math.inf)

    @property
    def ending(self) -> str | None:
        """Why the run is over, if it is."""
        training = self._training
        if self.is_out_of_time():
            return f"Its time budget ran out after {formatting.duration(self.seconds)}."
        if self.epochs >= training.epochs:
            return ""
        is_patient = self._recipe.waiting_in(self.epochs + 1 - training.patience)  # for fine-tuning
        is_stale = self.stale and self.stale[-1] >= training.patience
        if training.early_stopping and is_stale and not is_patient:
            since = self.epochs - self.stale[-1]
            return f"Stopped early: no better {self._recipe.monitor.name} since epoch {since}."
        return None
