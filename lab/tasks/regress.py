"""Predicting numbers. The network works on standardised targets, and is scored in their units."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from lab.data import DataCard, Examples
from lab.data.examples import Array, TargetKind
from lab.layers import Head
from lab.settings import Tensor
from lab.tasks.base import Direction, Exhibit, means
from lab.tasks.labelling import Labelling

_SQUARES = "squared_error"


class Regress(Labelling):
    name = "regress"
    target_kind: ClassVar[TargetKind] = "numbers"
    purpose = "a number for each example, or several"
    trivial = "answering with the mean"
    metrics: ClassVar[dict[str, Direction]] = {"mae": "min", "loss": "min"}
    split_metrics: ClassVar[dict[str, Direction]] = {"rmse": "min"}
    main = "mae"
    exhibits: ClassVar[tuple[Exhibit, ...]] = ("residuals",)
    fits_well = 0.15  # most of a measured number's error is often noise

    def head(self, card: DataCard) -> Head:
        return Head(len(card.target_mean), "linear")

    def measure(
        self,
        network: Callable[[Tensor], Tensor],
        batch: Mapping[str, Tensor],
        shaping: Mapping[str, Tensor],
        card: DataCard,
    ) -> dict[str, Tensor]:
        from keras import ops

        return _measures(ops, card, network(batch["x"]), batch["y"])

    def scored(self, card: DataCard, measures: dict[str, Array], y: Array) -> dict[str, Array]:
        """An example's value is the RMSE plus its own influence on it."""
        squares = measures.pop(_SQUARES)
        rmse = np.sqrt(squares.mean())
        return measures | {"rmse": (rmse + squares / (rmse or 1)) / 2}

    def guess(self, card: DataCard, examples: Examples, indices: Array) -> Array:
        return np.array(card.target_mean)

    def baseline(self, card: DataCard, examples: Examples, indices: Array) -> dict[str, float]:
        guess, y = self.unactivated(card, self.guess(card, examples, indices)), examples.y[indices]
        return means(self.scored(card, _measures(np, card, guess, y), y))

    def activated(self, card: DataCard, logits: Array) -> Array:
        return np.asarray(logits * card.target_scale + card.target_mean)

    def unactivated(self, card: DataCard, outputs: Array) -> Array:
        return np.asarray((outputs - card.target_mean) / card.target_scale)

    def linear(self, card: DataCard, features: Any, y: Array, penalty: float) -> Array:
        from sklearn.linear_model import Ridge

        fit = Ridge(penalty).fit(features, self.unactivated(card, y))
        return np.vstack([fit.coef_.reshape(y.shape[1], -1).T, fit.intercept_])

    def output_names(self, card: DataCard) -> list[str]:
        return list(card.encoding["target"]["columns"])

    def breakdown(self, card: DataCard, outputs: Array, y: Array) -> dict[str, dict[str, Any]]:
        errors = zip(self.output_names(card), (outputs - y).T, strict=True)
        return {name: {"mae": float(abs(x).mean()), "bias": float(x.mean())} for name, x in errors}

    def mistakes(self, card: DataCard, outputs: Array, y: Array) -> Array:
        return np.asarray((abs(outputs - y) / card.target_scale).mean(axis=1))

    def evidence(self, card: DataCard, output: int) -> Array:
        return np.asarray(super().evidence(card, output) * card.target_scale, np.float32)

    def decode(self, card: DataCard, logits: Array) -> dict[str, float]:
        values = self.activated(card, logits).tolist()
        return dict(zip(self.output_names(card), values, strict=True))


class Forecast(Regress):
    name = "forecast"
    target_kind = "future"
    purpose = "the next values of a series"
    trivial = "repeating the last value"
    exhibits = ("residuals", "series")

    def guess(self, card: DataCard, examples: Examples, indices: Array) -> Array:
        """The targets are a window's first channels. If they are changes, its last value is 0."""
        last = examples.x[indices, -1, : len(card.encoding["target"]["columns"])]
        return np.tile(last, card.encoding["horizon"])

    def output_names(self, card: DataCard) -> list[str]:
        encoding = card.encoding
        pairs = list(zip(encoding["target"]["columns"], encoding["relative"], strict=False))
        return [
            f"{'change in ' * is_relative}{name}, {step} ahead"
            for step in range(1, encoding["horizon"] + 1)
            for name, is_relative in pairs
        ]


def _measures(ops: Any, card: DataCard, outputs: Tensor, y: Tensor) -> dict[str, Tensor]:
    mean, scale = (np.array(each, np.float32) for each in (card.target_mean, card.target_scale))
    errors = outputs - (y - mean) / scale
    return {
        "mae": ops.mean(ops.abs(errors * scale), axis=-1),
        "loss": ops.mean(ops.square(errors), axis=-1),
        _SQUARES: ops.mean(ops.square(errors * scale), axis=-1),
    }
