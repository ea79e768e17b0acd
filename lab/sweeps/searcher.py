"""Drawing samples and pruning trials, with Optuna. The run folders remain the only record."""

import itertools
import math
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState

from lab.errors import Refusal
from lab.experiment import Experiment, Range, with_values
from lab.recipe import Recipe
from lab.sweeps.space import checked_search, listed

_MISSES_BEFORE_GIVING_UP = 2000
_REDUCTION = 3  # a third of the trials pass each rung


class Sample(NamedTuple):
    number: int  # from 1
    values: dict[str, Any]
    recipe: Recipe


class Searcher:
    def __init__(self, experiment: Experiment, prepare: Callable[[Experiment], Recipe]) -> None:
        self.search = search = checked_search(experiment)
        self.rejected: Counter[str] = Counter()
        self._base = experiment.model_copy(update={"sweep": None})
        self._prepare = prepare
        self._listed = {path: listed(experiment, path, d) for path, d in search.space.items()}
        self._distributions = {path: self._distribution(path) for path in search.space}
        self._size = math.prod(math.inf if v is None else len(v) for v in self._listed.values())
        self._seen: set[tuple[Any, ...]] = set()
        self._trials: dict[int, optuna.Trial] = {}
        self._grid = None
        if search.sampler == "grid":
            self._grid = itertools.product(*map(_points, self._distributions.values()))

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._random = optuna.samplers.RandomSampler(search.seed)
        self._sampler: optuna.samplers.BaseSampler = self._random
        if search.sampler == "tpe":
            self._sampler = optuna.samplers.TPESampler(seed=search.seed)
        first_rung = max(1, round(experiment.training.epochs / _REDUCTION**2))
        pruner = optuna.pruners.SuccessiveHalvingPruner(first_rung, _REDUCTION)
        self._study = optuna.create_study(direction="maximize", pruner=pruner)

    def _distribution(self, path: str) -> BaseDistribution:
        dimension, values = self.search.space[path], self._listed[path]
        if not isinstance(dimension, Range):  # by position: Optuna cannot hold lists
            return CategoricalDistribution(range(len(values)))
        if values is None:
            return FloatDistribution(dimension.low, dimension.high, log=dimension.scale == "log")
        return IntDistribution(values[0], values[-1], log=dimension.scale == "log")

    def ask(self) -> Sample | None:
        """A new sample that can be trained, or None once the budget or the space is used up."""
        for misses in range(_MISSES_BEFORE_GIVING_UP):
            if len(self._trials) >= self.search.trials or len(self._seen) >= self._size:
                return None
            if self._grid:
                self._study.enqueue_trial(dict(zip(self._listed, next(self._grid), strict=True)))
            # After a miss, TPE would only propose the same place again.
            self._study.sampler = self._random if misses else self._sampler
            trial = self._study.ask(self._distributions)
            if sample := self._accept(trial):
                return sample
            self._study.tell(trial, state=TrialState.FAIL)
        return None

    def _accept(self, trial: optuna.Trial) -> Sample | None:
        drawn = {path: trial.params[path] for path in self._listed}
        if tuple(drawn.values()) in self._seen:
            return None
        self._seen.add(tuple(drawn.values()))
        values = {
            path: value if isinstance(self.search.space[path], Range) else self._listed[path][value]
            for path, value in drawn.items()
        }
        number = len(self._trials) + 1
        name = f"{self._base.name[:190]} #{number}"
        try:
            recipe = self._prepare(with_values(self._base, {**values, "name": name}))
        except Refusal as refusal:
            self.rejected[str(refusal)] += 1
            return None
        self._trials[number] = trial
        return Sample(number, values, recipe)

    def should_prune(self, number: int, epoch: int, merit: float) -> bool:
        trial = self._trials[number]
        trial.report(merit, epoch)
        return trial.should_prune()

    def tell(self, number: int, merit: float | None, pruned: bool) -> None:
        trial = self._trials[number]
        if merit is None or pruned:
            self._study.tell(trial, state=TrialState.PRUNED if pruned else TrialState.FAIL)
        else:
            self._study.tell(trial, merit)


def _points(distribution: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices
    return range(distribution.low, distribution.high + 1)
