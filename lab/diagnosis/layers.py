"""What one probe of the layers shows."""

import math
from collections.abc import Container
from statistics import median
from typing import NamedTuple

from lab.experiment import Experiment, setting_at
from lab.layers.base import INSIDE
from lab.optimizers import SGD
from lab.store.files import Record


class Probe:
    def __init__(self, record: Record) -> None:
        self._layers: dict[str, Record] = record["layers"]

    def each(self, reading: str) -> dict[str, float]:
        """By layer, from the input on. One that overflowed is infinite."""
        found = ((name, layer[reading]) for name, layer in self._layers.items() if reading in layer)
        return {name: math.inf if value is None else value for name, value in found}

    def highest(self, reading: str) -> tuple[str, float]:
        return max(self.each(reading).items(), key=lambda pair: pair[1], default=("", 0))

    def pace(self, layers: Container[str] | None = None) -> float:
        """The share of itself by which a step moves a typical layer, of all or of these."""
        moved = [
            ratio
            for name, ratio in self.each("update").items()
            if 0 < ratio < math.inf and (layers is None or name.partition(INSIDE)[0] in layers)
        ]
        return median(moved) if moved else 0


class Mover(NamedTuple):
    """An optimiser, and how far a step at its full rate moves the first weights."""

    path: str  # of its learning rate
    rate: float
    pace: float  # once momentum has built up

    @property
    def whose(self) -> str:
        return f" for {self.path.split('.')[2]}" if self.path.startswith("model.") else ""


def fastest(experiment: Experiment, start: Probe | None) -> Mover:
    """Of the network's optimiser and any layer's own."""
    groups: dict[str, list[str]] = {"training": []}
    for layer in experiment.model.layers:
        owner = f"model.layers.{layer.name}" if getattr(layer, "optimizer", None) else "training"
        groups.setdefault(owner, []).append(layer.name)

    def mover(owner: str) -> Mover:
        optimizer = setting_at(experiment, f"{owner}.optimizer").value
        carried = optimizer.momentum if isinstance(optimizer, SGD) else 0
        pace = start.pace(groups[owner]) / (1 - carried) if start else 0
        return Mover(f"{owner}.optimizer.learning_rate", optimizer.learning_rate, pace)

    return max(map(mover, groups), key=lambda each: each.pace)
