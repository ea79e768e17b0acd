"""Drawing samples, with Optuna. The run folders remain the only record."""

from collections.abc import Iterator
from typing import Any

import optuna
from optuna.trial import TrialState

from lab.experiment import Range, Search
from lab.sweeps.space import Space, Values

_REPEATS_BEFORE_GIVING_UP = 200

optuna.logging.set_verbosity(optuna.logging.ERROR)


def _identity(values: Values) -> str:
    return repr(sorted(values.items()))


class Searcher:
    """One round's samples. It never draws one that it has drawn, or has been told of."""

    def __init__(self, space: Space, search: Search, round: int = 1) -> None:
        self._space, self.learns = space, search.sampler == "tpe"
        self._seen: set[str] = set()
        self._pending: dict[str, optuna.Trial] = {}
        self._grid: Iterator[Values] | None = space.grid() if search.sampler == "grid" else None
        seed = (search.seed + 1_000_003 * (round - 1)) % 2**32
        self._random = optuna.samplers.RandomSampler(seed)
        self._sampler = optuna.samplers.TPESampler(seed=seed) if self.learns else self._random
        self._study = optuna.create_study(direction="maximize")

    def recall(self, values: Values) -> None:
        """Take in a sample from before a resume, or from an earlier round.

        The sampler starts again from its seed and skips what it has seen, so random search goes on
        with the very samples that it would have drawn.
        """
        self._seen.add(_identity(values))
        if self.learns and self._space.holds(values):
            self._study.enqueue_trial({path: self._place(path, x) for path, x in values.items()})
            self._pending[_identity(values)] = self._draw()[0]

    def ask(self) -> Values | None:
        """A new sample, or None once the space is used up."""
        for repeats in range(0 if self._grid else _REPEATS_BEFORE_GIVING_UP + len(self._seen)):
            # After a repeat, TPE would only propose the same place again.
            self._study.sampler = self._random if repeats else self._sampler
            trial, values = self._draw()
            if self._is_new(values):
                self._pending[_identity(values)] = trial
                return values
            self._study.tell(trial, state=TrialState.FAIL)
        if not self._grid and self._space.is_finite:  # the last few are quicker found in order
            self._grid = self._space.grid()
        return next(filter(self._is_new, self._grid or ()), None)

    def tell(self, values: Values, merit: float) -> None:
        """A sample that was impossible or failed has a merit of −∞, so TPE learns to avoid it."""
        if trial := self._pending.pop(_identity(values), None):
            self._study.tell(trial, merit)

    def _is_new(self, values: Values) -> bool:
        count = len(self._seen)
        self._seen.add(_identity(values))
        return len(self._seen) > count

    def _draw(self) -> tuple[optuna.Trial, Values]:
        trial = self._study.ask()
        return trial, self._space.sample(lambda path: self._value(trial, path))

    def _value(self, trial: optuna.Trial, path: str) -> Any:
        dimension, values = self._space.dimensions[path], self._space.listed[path] or ()
        if not isinstance(dimension, Range):  # by position: Optuna cannot hold lists
            return values[trial.suggest_categorical(path, range(len(values)))]
        low, high, is_log = dimension.low, dimension.high, dimension.scale == "log"
        if values:
            return trial.suggest_int(path, values[0], values[-1], log=is_log)
        if dimension.scale == "reverse_log":
            return min(max(1 - trial.suggest_float(path, 1 - high, 1 - low, log=True), low), high)
        return trial.suggest_float(path, low, high, log=is_log)

    def _place(self, path: str, value: Any) -> Any:
        """What `_value` would have had to draw."""
        dimension, values = self._space.dimensions[path], self._space.listed[path] or ()
        if not isinstance(dimension, Range):
            return list(map(repr, values)).index(repr(value))
        return 1 - value if dimension.scale == "reverse_log" and not values else value
