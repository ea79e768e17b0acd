"""Classification: one class for each example."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from lab.data import DataCard
from lab.data.examples import Array
from lab.errors import Refusal, unknown
from lab.experiment import Training
from lab.layers import Head
from lab.settings import Tensor
from lab.tasks.base import COST, Direction, Task


class Classify(Task):
    name = "classify"
    metrics: ClassVar[dict[str, Direction]] = {"accuracy": "max", "loss": "min"}
    split_metrics: ClassVar[dict[str, Direction]] = {"balanced_accuracy": "max"}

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

    def scored(self, measures: dict[str, Array], y: Array) -> dict[str, Array]:
        """Balanced accuracy is the mean of the classes' recalls."""
        weights = _balancing(np.bincount(y))[y]
        return measures | {"balanced_accuracy": measures["accuracy"] * weights}

    def baseline(self, card: DataCard, arrays: Mapping[str, Array]) -> dict[str, float]:
        shares, y = np.array(card.class_counts) / sum(card.class_counts), arrays["y"]
        measures = self.scored({"accuracy": y == shares.argmax(), "loss": -np.log(shares[y])}, y)
        return {name: float(values.mean()) for name, values in measures.items()}

    def decode(self, card: DataCard, output: Array) -> dict[str, float]:
        return {card.classes[index]: float(output[index]) for index in np.argsort(-output)}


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
