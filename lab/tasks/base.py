"""What a task declares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal

from pydantic import BaseModel

from lab.data import DataCard
from lab.data.examples import Array
from lab.errors import Refusal, unknown
from lab.experiment import Training
from lab.layers import Head
from lab.settings import Tensor

Direction = Literal["max", "min"]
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
    # What `measure` returns. The first is the objective. One to maximise is perfect at 1.
    metrics: ClassVar[dict[str, Direction]]
    split_metrics: ClassVar[dict[str, Direction]] = {}  # what `scored` adds

    def objectives(self, validated: bool = True) -> list[str]:
        held_out = [VALIDATION + name for name in self.metrics | self.split_metrics]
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
        return {}

    @abstractmethod
    def measure(
        self,
        network: Callable[[Tensor], Tensor],
        batch: Mapping[str, Tensor],
        shaping: Mapping[str, Tensor],
    ) -> dict[str, Tensor]:
        """Each metric for each example, and given any shaping, the COST. Runs compiled.

        The task calls the network itself, so it may call it twice, or on parts of the batch.
        `network` returns the head's values before its activation.
        """

    def scored(self, measures: dict[str, Array], y: Array) -> dict[str, Array]:
        """A whole split's measures, with any that need all of it. A score is their mean."""
        return measures

    @abstractmethod
    def baseline(self, card: DataCard, arrays: Mapping[str, Array]) -> dict[str, float]:
        """The same scores for a predictor that ignores its input."""

    @abstractmethod
    def decode(self, card: DataCard, output: Array) -> dict[str, float]:
        """One example's output in the user's terms, the likeliest answer first."""
