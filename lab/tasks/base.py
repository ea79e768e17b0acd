"""What a task declares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from lab.architecture import Analysis
from lab.data import DataCard, Dataset, Examples
from lab.data.examples import Array, TargetKind
from lab.errors import Refusal, unknown
from lab.experiment import Training
from lab.layers import Head
from lab.layers.base import Layout
from lab.portable.decoding import Decoding
from lab.portable.model import Model
from lab.settings import Tensor

Direction = Literal["max", "min"]
Exhibit = Literal[
    "confusion", "thresholds", "residuals", "series", "surprise", "vectors", "beam", "frames"
]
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


@dataclass(frozen=True)
class Exam:
    """A kept model, and the examples to try it on."""

    card: DataCard
    examples: Examples
    indices: Array
    model: Model
    measures: Callable[[], dict[str, Array]]  # each example's scores, as in validation
    objective: Objective
    decoding: Decoding
    dataset: Dataset | None = None  # that it learned from, unless that is gone
    with_crops: Model | None = None

    @property
    def y(self) -> Array:
        return self.examples.y[self.indices]


class Samples(NamedTuple):
    x: Array
    inputs: list[str]
    truths: list[str] | None = None
    field: str = "prediction"  # of the decoded answers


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
    monitor: ClassVar[str | None] = None  # for early stopping, if `main` is slow to move at first
    fixed: ClassVar[tuple[str, ...]] = ()  # settings that change what its scores mean
    answers: ClassVar[str] = ""  # what `decode` gives, if that is not plain
    layout: ClassVar[Layout | None] = None  # of its head
    looked_up: ClassVar[tuple[str, ...]] = ()  # in a batch: all the ids that a sampled head needs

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

    def require(self, analysis: Analysis, dataset: Dataset) -> None:
        """Raises Refusal if the network cannot learn the task, though its shapes fit."""
        return

    def drawn(
        self, batch: Mapping[str, Tensor], draw: Callable[[int], Tensor], card: DataCard
    ) -> dict[str, Tensor]:
        """What chance adds to a batch. `draw` gives each example so many uniform numbers."""
        return {}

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

    def scored(self, card: DataCard, measures: dict[str, Array], y: Array) -> dict[str, Array]:
        """A whole split's measures, with any that need all of it. A score is their mean."""
        return measures

    @abstractmethod
    def baseline(self, card: DataCard, examples: Examples, indices: Array) -> dict[str, float]:
        """The same scores for a trivial predictor."""

    def skill(self, metric: str, score: float, baseline: float) -> float:
        """0 at the baseline, and 1 at a perfect score."""
        room = float((self.metrics | self.split_metrics)[metric] == "max") - baseline
        return (score - baseline) / room if room else 1

    def activated(self, card: DataCard, logits: Array) -> Array:
        """What the kept model gives: probabilities, or numbers in the targets' units."""
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=float)
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    @abstractmethod
    def decode(self, card: DataCard, logits: Array) -> dict[str, float]:
        """One example's answer in the user's terms, the likeliest first."""

    @abstractmethod
    def assess(self, exam: Exam) -> dict[str, Any]:
        """The kept model's `metrics`, any other sets of scores, and a `breakdown`."""

    def quiz(self, model: Model, card: DataCard, path: Path) -> dict[str, Any] | None:
        """A whole evaluation, if this file is a test of the task's own, and not more data."""
        return None

    def samples(self, dataset: Dataset) -> Samples | None:
        """What to show the answers to, as training goes."""
        return None


def means(measures: Mapping[str, Array]) -> dict[str, float]:
    return {name: float(values.mean()) for name, values in measures.items()}


def ratio(parts: Array, wholes: Array) -> Array:
    """The ratio of their sums. An example's value is that ratio plus its own influence on it."""
    size = wholes.mean() or 1
    return np.asarray((value := parts.mean() / size) + (parts - value * wholes) / size)
