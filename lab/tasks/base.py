"""What a task declares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import BaseModel

from lab.data import DataCard, Examples
from lab.data.examples import Array, TargetKind
from lab.errors import Refusal, unknown
from lab.experiment import Training
from lab.layers import Head
from lab.settings import Tensor

Direction = Literal["max", "min"]
Exhibit = Literal["confusion", "thresholds", "residuals", "series"]
VALIDATION = "val_"
COST = "cost"  # what training minimises, if that is not the plain loss


class Objective(BaseModel, frozen=True):
    """The score that picks the best epoch and ranks trials."""

    name: str
    direction: Direction

    def merit(self, scores: Mapping[str, float | None]) -> float:
        """Higher is better, and a missing score is worst."""
        score = scores.get(self.name)
        if score is None:
            return float("-inf")
        return score if self.direction == "max" else -score


class Task(ABC):
    name: ClassVar[str]
    target_kind: ClassVar[TargetKind]
    purpose: ClassVar[str]  # what it predicts
    trivial: ClassVar[str]  # what its baseline does
    main: ClassVar[str]  # the score that is the objective, unless another is chosen
    fits_well: ClassVar[float] = 0.8  # of the way from the baseline to a perfect score
    # What `measure` returns. One to maximise is perfect at 1, and one to minimise at 0.
    metrics: ClassVar[dict[str, Direction]]
    split_metrics: ClassVar[dict[str, Direction]] = {}  # what `scored` adds
    exhibits: ClassVar[tuple[Exhibit, ...]]  # the ways to show its errors

    def objectives(self, validated: bool = True) -> list[str]:
        held_out = [
            VALIDATION + name for name in {self.main: 0} | self.metrics | self.split_metrics
        ]
        return [*held_out * validated, *self.metrics]

    def objective(
        self, name: str | None, validated: bool = True, setting: str = "objective"
    ) -> Objective:
        name = name or self.objectives(validated)[0]
        if name not in self.objectives():
            raise Refusal(f"training.{setting}: {unknown('score', name, self.objectives())}")
        if name not in self.objectives(validated):
            raise Refusal(
                f"training.{setting}: {name} needs a validation split, and there is none."
            )
        directions = self.metrics | self.split_metrics
        return Objective(name=name, direction=directions[name.removeprefix(VALIDATION)])

    @abstractmethod
    def head(self, card: DataCard) -> Head:
        """The Output layer for this data. Raises Refusal if the data does not suit the task."""

    def shaping(self, training: Training, card: DataCard) -> dict[str, Any]:
        """The numbers that turn the loss into the cost. Raises Refusal if they do not fit."""
        for setting in ("label_smoothing", "class_weights"):
            if getattr(training, setting):
                raise Refusal(f"training.{setting} does not apply to {self.name}. Leave it out.")
        return {}

    @abstractmethod
    def measure(
        self,
        network: Callable[[Tensor], Tensor],
        batch: Mapping[str, Tensor],
        shaping: Mapping[str, Tensor],
        card: DataCard,
    ) -> dict[str, Tensor]:
        """Each metric for each example, and given any shaping, the COST. Runs compiled.

        The task calls the network itself, so it may call it twice, or on parts of the batch.
        `network` returns the head's values before its activation. Anything else that it returns
        is for `scored`.
        """

    def scored(self, measures: dict[str, Array], y: Array) -> dict[str, Array]:
        """A whole split's measures, with any that need all of it. A score is their mean."""
        return measures

    @abstractmethod
    def baseline(self, card: DataCard, examples: Examples, indices: Array) -> dict[str, float]:
        """The same scores for a trivial predictor."""

    @abstractmethod
    def linear(self, card: DataCard, features: Any, y: Array, penalty: float) -> Array:
        """The weights of a linear model in place of the network. The last row is the bias."""

    @abstractmethod
    def activated(self, card: DataCard, logits: Array) -> Array:
        """What the kept model gives: probabilities, or numbers in the targets' units."""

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
        """One example's answer in the user's terms, the likeliest first."""
        output = self.activated(card, logits)
        return {card.classes[index]: float(output[index]) for index in np.argsort(-output)}


def means(measures: Mapping[str, Array]) -> dict[str, float]:
    return {name: float(values.mean()) for name, values in measures.items()}
