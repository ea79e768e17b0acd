"""What one probe of the layers shows."""

import math
from statistics import median

from lab.store.files import Record


class Probe:
    def __init__(self, record: Record) -> None:
        self._layers: dict[str, Record] = record["layers"]
        self.factor: float = record["factor"]

    def each(self, reading: str) -> dict[str, float]:
        """By layer, from the input on. One that overflowed is infinite."""
        found = ((name, layer[reading]) for name, layer in self._layers.items() if reading in layer)
        return {name: math.inf if value is None else value for name, value in found}

    def highest(self, reading: str) -> tuple[str, float]:
        return max(self.each(reading).items(), key=lambda pair: pair[1], default=("", 0))

    @property
    def pace(self) -> float:
        """The share of itself by which the typical layer moves in a step."""
        moved = [ratio for ratio in self.each("update").values() if 0 < ratio < math.inf]
        return median(moved) if moved else 0
