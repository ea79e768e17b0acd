"""A sweep's supply of trials: samples that can be trained, numbered, and drawn a little ahead."""

from collections import Counter
from collections.abc import Callable, Container
from itertools import count
from math import inf
from typing import NamedTuple

from lab.errors import Refusal
from lab.experiment import Experiment
from lab.experiment.parts import Dimensions
from lab.recipe import Recipe
from lab.sweeps.searcher import Searcher
from lab.sweeps.space import Space, Values, checked_search

_REJECTIONS_BEFORE_GIVING_UP = 2000
_AHEAD = 16


class Sample(NamedTuple):
    number: int  # from 1
    values: Values
    recipe: Recipe


class Sampling:
    def __init__(self, experiment: Experiment, prepare: Callable[[Experiment], Recipe]) -> None:
        self.search = checked_search(experiment)
        self.rejected: Counter[str] = Counter()
        self._experiment, self._prepare = experiment, prepare
        self._drawn: dict[int, Values] = {}
        self._merits: dict[int, float] = {}
        self._ahead: list[Sample] = []
        self.begin(1, self.search.space)

    def begin(self, round: int, dimensions: Dimensions) -> None:
        while self._ahead:
            del self._drawn[self._ahead.pop().number]
        self._numbers = (number for number in count(1) if number not in self._drawn)
        self.space = Space(self._experiment, dimensions)
        self._searcher = Searcher(self.space, self.search, round)
        self.why_none: str | None = None  # once this round has no further sample
        for number, values in self._drawn.items():
            self._searcher.recall(values)
            self._searcher.tell(values, self._merits.get(number, -inf))

    def recall(self, number: int, values: Values) -> None:
        """Take in a trial from before a resume. It can then be told like any other."""
        self._drawn[number] = values
        self._searcher.recall(values)

    def tell(self, number: int, merit: float) -> None:
        self._merits[number] = merit
        self._searcher.tell(self._drawn[number], merit)

    def take(
        self, budget: int, compiled: Container[str] = (), elsewhere: Container[str] = ()
    ) -> Sample | None:
        """The next sample, until there have been `budget`.

        It prefers a shape that the worker has `compiled`, and then one that no other worker has.
        """
        ahead = 1 if self._searcher.learns else _AHEAD
        while len(self._ahead) < ahead and len(self._drawn) < budget and not self.why_none:
            self._draw()
        if not self._ahead:
            return None
        costs = [
            (x.recipe.shape not in compiled) * (1 + (x.recipe.shape in elsewhere))
            for x in self._ahead
        ]
        return self._ahead.pop(costs.index(min(costs)))

    def is_spent(self, budget: int) -> bool:
        return not self._ahead and bool(self.why_none or len(self._drawn) >= budget)

    def _draw(self) -> None:
        for _ in range(_REJECTIONS_BEFORE_GIVING_UP):
            if (values := self._searcher.ask()) is None:
                self.why_none = "No further sample could be found: the space is used up."
                return
            try:
                recipe = self._within_limits(self._prepare(self.space.experiment_at(values)))
            except Refusal as refusal:
                self.rejected[str(refusal)] += 1
                self._searcher.tell(values, -inf)
                continue
            self._drawn[number := next(self._numbers)] = values
            self._ahead.append(Sample(number, values, recipe))
            return
        self.why_none = f"{_REJECTIONS_BEFORE_GIVING_UP:,} samples in a row had to be skipped."

    def _within_limits(self, recipe: Recipe) -> Recipe:
        if (most := self.search.max_params) and recipe.analysis.params > most:
            raise Refusal(f"it has over {most:,} parameters, the sweep's max_params.")
        if (most := self.search.max_macs) and recipe.analysis.macs > most:
            raise Refusal(f"it has over {most:,} MACs, the sweep's max_macs.")
        return recipe
