"""Classification: one class for each example."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np

from lab.data import DataCard
from lab.data.examples import Array
from lab.errors import Refusal
from lab.layers import Head
from lab.settings import Tensor
from lab.tasks.base import Direction, Task


class Classify(Task):
    name = "classify"
    metrics: ClassVar[dict[str, Direction]] = {"accuracy": "max", "loss": "min"}

    def head(self, card: DataCard) -> Head:
        if len(card.classes) < 2:
            raise Refusal(
                f'classifying needs two classes or more, but the data has only "{card.classes[0]}".'
            )
        return Head(len(card.classes), "softmax")

    def measure(
        self, network: Callable[[Tensor], Tensor], batch: Mapping[str, Tensor]
    ) -> dict[str, Tensor]:
        from keras import ops

        logits = network(batch["x"])
        truth = ops.one_hot(batch["y"], logits.shape[-1])
        return {
            "accuracy": ops.cast(ops.equal(ops.argmax(logits, axis=-1), batch["y"]), "float32"),
            "loss": -ops.sum(truth * ops.log_softmax(logits), axis=-1),
        }

    def baseline(self, card: DataCard, arrays: Mapping[str, Array]) -> dict[str, float]:
        shares = np.array(card.class_counts) / sum(card.class_counts)
        return {
            "accuracy": float(np.mean(arrays["y"] == shares.argmax())),
            "loss": float(-np.log(shares[arrays["y"]]).mean()),
        }

    def decode(self, card: DataCard, output: Array) -> dict[str, float]:
        return {card.classes[index]: float(output[index]) for index in np.argsort(-output)}
