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
        self._seen: set[str] = set()
        self._last_number = 0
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
        if dimension.scale == "reverse_log" and values is None:
            return FloatDistribution(1 - dimension.high, 1 - dimension.low, log=True)
        if values is None:
            return FloatDistribution(dimension.low, dimension.high, log=dimension.scale == "log")
        return IntDistribution(values[0], values[-1], log=dimension.scale == "log")

    def _value(self, path: str, drawn: Any) -> Any:
        dimension = self.search.space[path]
        if not isinstance(dimension, Range):
            return self._listed[path][drawn]
        return (
            min(max(1 - drawn, dimension.low), dimension.high) if self._is_mirrored(path) else drawn
        )

    def _drawn(self, path: str, value: Any) -> Any:
        dimension = self.search.space[path]
        if not isinstance(dimension, Range):
            return list(map(repr, self._listed[path])).index(repr(value))
        return 1 - value if self._is_mirrored(path) else value

    def _is_mirrored(self, path: str) -> bool:
        is_real = self._listed[path] is None
        return is_real and getattr(self.search.space[path], "scale", None) == "reverse_log"

    def recall(self, number: int, values: dict[str, Any]) -> None:
        """Take in a trial from before a resume. It can then be judged and told like any other.

        The sampler starts again from its seed and skips what it has seen, so random search goes on
        with the very samples that it would have drawn.
        """
        self._study.enqueue_trial({path: self._drawn(path, values[path]) for path in self._listed})
        self._trials[number] = self._study.ask(self._distributions)
        self._seen.add(repr([values[path] for path in self._listed]))
        self._last_number = max(self._last_number, number)

    def ask(self) -> Sample | None:
        """A new sample that can be trained, or None once the budget or the space is used up."""
        for misses in range(_MISSES_BEFORE_GIVING_UP + len(self._seen)):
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
        values = {path: self._value(path, trial.params[path]) for path in self._listed}
        if (key := repr(list(values.values()))) in self._seen:
            return None
        self._seen.add(key)
        number = self._last_number + 1
        name = f"{self._base.name[:190]} #{number}"
        try:
            recipe = self._prepare(with_values(self._base, {**values, "name": name}))
            self._require_within_limits(recipe)
        except Refusal as refusal:
            self.rejected[str(refusal)] += 1
            return None
        self._trials[number], self._last_number = trial, number
        return Sample(number, values, recipe)

    def _require_within_limits(self, recipe: Recipe) -> None:
        if (most := self.search.max_params) and recipe.analysis.params > most:
            raise Refusal(f"it has over {most:,} parameters, the sweep's max_params.")
        if (most := self.search.max_macs) and recipe.analysis.macs > most:
            raise Refusal(f"it has over {most:,} MACs, the sweep's max_macs.")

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
