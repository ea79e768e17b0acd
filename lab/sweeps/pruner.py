"""Successive halving, with Optuna: at each rung, only the best third of the trials go on."""

import threading

import optuna

_REDUCTION = 3


class Pruner:
    def __init__(self, epochs: int, is_on: bool = True) -> None:
        first = max(1, round(epochs / _REDUCTION**2))
        self._rungs = frozenset(first * _REDUCTION**power for power in range(15 * is_on))
        halving = optuna.pruners.SuccessiveHalvingPruner(first, _REDUCTION)
        self._study = optuna.create_study(direction="maximize", pruner=halving)
        self._trials: dict[int, optuna.Trial] = {}
        self._verdicts: dict[tuple[int, int], bool] = {}  # a trial that runs again asks again
        self._judging = threading.Lock()

    def rungs(self, epochs: int) -> frozenset[int]:
        """For a trial of this length. Past half of it, pruning would lose more than it saves."""
        return frozenset(rung for rung in self._rungs if 2 * rung <= epochs)

    def should_prune(self, number: int, epoch: int, merit: float) -> bool:
        """Given a trial's best merit up to this epoch, which is one of its rungs."""
        with self._judging:
            if (number, epoch) not in self._verdicts:
                trial = self._trials[number] = self._trials.get(number) or self._study.ask()
                trial.report(merit, epoch)
                self._verdicts[number, epoch] = trial.should_prune()
            return self._verdicts[number, epoch]
