"""What a task declares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar, Literal

from pydantic import BaseModel

from lab.data import DataCard
from lab.data.examples import Array
from lab.errors import Refusal, unknown
from lab.layers import Head
from lab.settings import Tensor

Direction = Literal["max", "min"]
VALIDATION = "val_"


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
    metrics: ClassVar[dict[str, Direction]]  # what `measure` returns; the first is the objective

    def objectives(self, validated: bool = True) -> list[str]:
        prefixes = [VALIDATION, ""] if validated else [""]
        return [prefix + metric for prefix in prefixes for metric in self.metrics]

    def objective(self, name: str | None, validated: bool = True) -> Objective:
        name = name or self.objectives(validated)[0]
        if name not in self.objectives():
            raise Refusal(f"training.objective: {unknown('score', name, self.objectives())}")
        if name not in self.objectives(validated):
            raise Refusal(
                f"training.objective: {name} needs a validation split, and there is none."
            )
        return Objective(name=name, direction=self.metrics[name.removeprefix(VALIDATION)])

    @abstractmethod
    def head(self, card: DataCard) -> Head:
        """The Output layer for this data. Raises Refusal if the data does not suit the task."""

    @abstractmethod
    def measure(
        self, network: Callable[[Tensor], Tensor], batch: Mapping[str, Tensor]
    ) -> dict[str, Tensor]:
        """Each metric, `loss` among them, for each example. Runs inside the compiled step.

        The task calls the network itself, so it may call it twice, or on parts of the batch.
        `network` returns the head's values before its activation.
        """

    @abstractmethod
    def baseline(self, card: DataCard, arrays: Mapping[str, Array]) -> dict[str, float]:
        """The same metrics for a predictor that ignores its input."""

    @abstractmethod
    def decode(self, card: DataCard, output: Array) -> dict[str, float]:
        """One example's output in the user's terms, the likeliest answer first."""
