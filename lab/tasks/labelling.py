"""Tasks whose answer is one row of numbers for each example."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from lab.data import DataCard
from lab.data.examples import Array
from lab.tasks.base import VALIDATION, Exam, Task, means
from lab.tasks.linear import linear_baseline

_VALUES_PER_CHUNK = 2**24


class Labelling(Task):
    @abstractmethod
    def linear(self, card: DataCard, features: Any, y: Array, penalty: float) -> Array:
        """The weights of a linear model in place of the network. The last row is the bias."""

    @abstractmethod
    def unactivated(self, card: DataCard, outputs: Array) -> Array: ...

    @abstractmethod
    def breakdown(self, card: DataCard, outputs: Array, y: Array) -> dict[str, dict[str, Any]]:
        """Scores for each class, label or target."""

    @abstractmethod
    def mistakes(self, card: DataCard, outputs: Array, y: Array) -> Array:
        """How bad each answer is. A right one is 0."""

    def guessed(self, outputs: Array) -> Array:
        """The answers, in the form of the targets."""
        return outputs

    def truth(self, y: Array, output: int) -> Array:
        """What one output should have been. For a label that is unknown, it is −1."""
        return y[:, output]

    def output_names(self, card: DataCard) -> list[str]:
        return list(card.classes)

    def evidence(self, card: DataCard, output: int) -> Array:
        """The weights on the logits that speak for one output. A probability would saturate."""
        return np.asarray(np.arange(len(self.output_names(card))) == output, np.float32)

    def decode(self, card: DataCard, logits: Array) -> dict[str, float]:
        output = self.activated(card, logits)
        return {card.classes[index]: float(output[index]) for index in np.argsort(-output)}

    def measures_of(self, card: DataCard, logits: Array, y: Array) -> dict[str, Array]:
        """Each score's value for each example."""
        from keras import ops

        given, batch = (
            ops.convert_to_tensor(logits.astype(np.float32)),
            {"y": ops.convert_to_tensor(y)},
        )
        found = self.measure(lambda _: given, batch | {"x": None}, {}, card)
        return self.scored(card, {name: np.asarray(x, float) for name, x in found.items()}, y)

    def assess(self, exam: Exam) -> dict[str, Any]:
        card, y, over = exam.card, exam.y, partial(_over, exam)

        def scores(logits: Array, y: Array) -> dict[str, float]:
            return means(self.measures_of(card, logits, y))

        def merit(logits: Array, y: Array) -> float:
            name = exam.objective.name
            return exam.objective.merit({name: scores(logits, y)[name.removeprefix(VALIDATION)]})

        outputs = over(exam.model.run)
        linear = exam.dataset and linear_baseline(self, exam.dataset, merit)
        result = {
            "metrics": scores(self.unactivated(card, outputs), y),
            "linear_baseline": scores(over(linear), y) if linear else None,
            "breakdown": self.breakdown(card, outputs, y),
        }
        if exam.with_crops:
            result["with_crops"] = scores(self.unactivated(card, over(exam.with_crops.run)), y)
        return result


def _over(exam: Exam, predict: Callable[[Array], Array]) -> Array:
    x, indices = exam.examples.x, exam.indices
    size = max(1, _VALUES_PER_CHUNK // x[0].size)
    chunks = (indices[start : start + size] for start in range(0, len(indices), size))
    return np.concatenate([predict(x[chunk]) for chunk in chunks])
