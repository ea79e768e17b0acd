"""Classification: one class for each example."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from lab.data import DataCard, Examples
from lab.data.examples import Array
from lab.errors import Refusal, unknown
from lab.experiment import Training
from lab.layers import Head
from lab.settings import Tensor
from lab.tasks.base import COST, Direction, means
from lab.tasks.labelling import Labelling


class Classify(Labelling):
    name = "classify"
    target_kind = "class"
    purpose = "one class for each example"
    trivial = "answering by the classes' shares"
    main = "accuracy"
    metrics: ClassVar[dict[str, Direction]] = {"accuracy": "max", "loss": "min"}
    split_metrics: ClassVar[dict[str, Direction]] = {"balanced_accuracy": "max"}
    exhibits = ("confusion", "thresholds")

    def head(self, card: DataCard) -> Head:
        if len(card.classes) < 2:
            raise Refusal(
                f'classifying needs two classes or more, but the data has only "{card.classes[0]}".'
            )
        return Head(len(card.classes), "softmax")

    def shaping(self, training: Training, card: DataCard) -> dict[str, Any]:
        numbers: dict[str, Any] = {}
        if training.label_smoothing:
            numbers["smoothing"] = training.label_smoothing
        if training.class_weights:
            numbers["weights"] = _class_weights(training.class_weights, card).astype(np.float32)
        return numbers

    def measure(
        self,
        network: Callable[[Tensor], Tensor],
        batch: Mapping[str, Tensor],
        shaping: Mapping[str, Tensor],
        card: DataCard,
    ) -> dict[str, Tensor]:
        from keras import ops

        logits = network(batch["x"])
        surprises = -ops.log_softmax(logits)
        cost = loss = ops.sum(ops.one_hot(batch["y"], logits.shape[-1]) * surprises, axis=-1)
        if "smoothing" in shaping:
            cost += shaping["smoothing"] * (ops.mean(surprises, axis=-1) - loss)
        if "weights" in shaping:
            cost *= ops.take(shaping["weights"], batch["y"])
        is_right = ops.equal(ops.argmax(logits, axis=-1), batch["y"])
        measures = {"accuracy": ops.cast(is_right, "float32"), "loss": loss}
        return measures | {COST: cost} if shaping else measures

    def scored(self, card: DataCard, measures: dict[str, Array], y: Array) -> dict[str, Array]:
        """Balanced accuracy is the mean of the classes' recalls.

        An example's value is that mean plus its own influence on it.
        """
        counts, right = np.bincount(y), measures["accuracy"]
        recalls = np.bincount(y, right) / counts.clip(1)
        influence = (right - recalls[y]) * _balancing(counts)[y]
        return measures | {"balanced_accuracy": recalls[counts > 0].mean() + influence}

    def baseline(self, card: DataCard, examples: Examples, indices: Array) -> dict[str, float]:
        shares, y = np.array(card.class_counts) / sum(card.class_counts), examples.y[indices]
        return means(
            self.scored(card, {"accuracy": y == shares.argmax(), "loss": -np.log(shares[y])}, y)
        )

    def linear(self, card: DataCard, features: Any, y: Array, penalty: float) -> Array:
        from sklearn.linear_model import LogisticRegression

        fit = LogisticRegression(C=1 / penalty).fit(features, y)
        weights = np.vstack([fit.coef_.T, fit.intercept_])
        return weights if len(card.classes) > 2 else weights * [0, 1]

    def unactivated(self, card: DataCard, outputs: Array) -> Array:
        return np.asarray(np.log(outputs.clip(1e-300)))

    def breakdown(self, card: DataCard, outputs: Array, y: Array) -> dict[str, dict[str, Any]]:
        answers, count = outputs.argmax(axis=1), len(card.classes)
        tallies = (np.bincount(each, minlength=count) for each in (y, answers, y[answers == y]))
        return {
            name: {
                "examples": int(real),
                "recall": float(right / real) if real else None,
                "precision": float(right / said) if said else None,
            }
            for name, real, said, right in zip(card.classes, *tallies, strict=True)
        }

    def mistakes(self, card: DataCard, outputs: Array, y: Array) -> Array:
        return np.where(self.guessed(outputs) == y, 0, outputs.max(axis=1))

    def guessed(self, outputs: Array) -> Array:
        return np.asarray(outputs.argmax(axis=-1))

    def truth(self, y: Array, output: int) -> Array:
        return np.asarray(y == output, np.int8)

    def evidence(self, card: DataCard, output: int) -> Array:
        """Against the other classes' mean, as a softmax ignores what all logits share."""
        own = super().evidence(card, output)
        return np.asarray(own - (1 - own) / (len(own) - 1))


def _balancing(counts: Array) -> Array:
    """The weights that give each class an equal share, and average 1 over the examples."""
    weights: Array = counts.sum() / np.count_nonzero(counts) / counts.clip(1)
    return weights


def _class_weights(given: str | Mapping[str, float], card: DataCard) -> Array:
    if isinstance(given, str):
        return _balancing(np.array(card.class_counts))
    places = {name: i for names in (card.labels, card.classes) for i, name in enumerate(names)}
    weights = np.ones(len(card.classes))
    for name, weight in given.items():
        if name not in places:
            raise Refusal(f"training.class_weights: {unknown('class', name, card.classes)}")
        weights[places[name]] = weight
    if not weights.any():
        raise Refusal("training.class_weights: all are 0, so nothing would be learned.")
    return weights
