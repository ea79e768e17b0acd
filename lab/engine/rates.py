"""The learning-rate finder: a short training in which the rate climbs with each step."""

import math
from collections.abc import Iterator

import numpy as np

from lab.data.examples import Array
from lab.engine.loop import Trainer
from lab.optimizers import SGD
from lab.plan import Plan
from lab.recipe import Recipe
from lab.results import RateTest
from lab.smoothing import smoothed
from lab.weights import starting_weights

_RATES = np.geomspace(1e-6, 10, 200)
_BETA = 0.9
_BLOWN_UP = 1.5  # times the first loss
_LEAST_FALL = 0.05  # of the first loss
_FLOOR = 0.01  # of the whole fall
_SETTLING_STEPS = 10  # before the average can be trusted


def find_rate(recipe: Recipe, plan: Plan) -> RateTest:
    """Suggests a rate below that at which the loss bottomed out: by there it is about to rise."""
    optimizer = recipe.experiment.training.optimizer
    factors = _RATES / optimizer.learning_rate
    margin = 3 if isinstance(optimizer, SGD) else 10  # it does best much nearer to the edge
    raw: list[float] = []
    start = starting_weights(recipe.experiment, recipe.dataset.card)
    for loss in _losses(Trainer(recipe.during(1), plan, start), factors):
        if not math.isfinite(loss):
            break
        raw.append(loss)
        if smoothed(raw, _BETA)[-1] > _BLOWN_UP * np.mean(raw[:_SETTLING_STEPS]):
            break
    losses, suggestion = smoothed(raw, _BETA), None
    if len(settled := np.array(losses[_SETTLING_STEPS:])):
        fall = settled[0] - settled.min()
        if fall > _LEAST_FALL * settled[0]:
            # On easy data the floor is long and flat, and its far end means nothing.
            bottom = np.argmax(settled <= settled.min() + _FLOOR * fall)
            suggestion = float(f"{_RATES[_SETTLING_STEPS + bottom] / margin:.0e}")
    return RateTest(rates=_RATES[: len(raw)].tolist(), losses=losses, suggestion=suggestion)


def _losses(trainer: Trainer, factors: Array) -> Iterator[float]:
    for step, factor in enumerate(factors):
        epoch, row = divmod(step, trainer.recipe.steps_per_epoch)
        for point in trainer.train_epoch(epoch + 1, factor, range(row, row + 1)):
            yield point.scores["loss"]
