"""Laying a setting's values along a line, on the scale that it is searched on."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lab.experiment import Choice, Range

_SCALES: dict[str, tuple[Callable[[float], float], Callable[[float], float]]] = {
    "linear": (float, float),
    "log": (math.log10, lambda place: 10**place),
    "reverse_log": (lambda value: -math.log10(1 - value), lambda place: 1 - 10**-place),
}


def are_numbers(values: Iterable[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


@dataclass(frozen=True)
class Axis:
    """A listed value's place is its position. Listed numbers are in ascending order."""

    dimension: Range | Choice

    @classmethod
    def spanning(cls, dimensions: Sequence[Range | Choice]) -> "Axis":
        """Of all that several rounds have searched."""
        if ranges := [each for each in dimensions if isinstance(each, Range)]:
            ends = {"low": min(x.low for x in ranges), "high": max(x.high for x in ranges)}
            return cls(ranges[0].but(**ends))
        return cls(Choice(values=tuple(x for each in dimensions for x in cls(each).options)))

    @cached_property
    def options(self) -> list[Any]:
        """Empty for a range."""
        values = list({repr(x): x for x in getattr(self.dimension, "values", ())}.values())
        return sorted(values) if are_numbers(values) else values

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {repr(value): position for position, value in enumerate(self.options)}

    @property
    def ends(self) -> tuple[float, float]:
        if isinstance(self.dimension, Range):
            return self.place(self.dimension.low), self.place(self.dimension.high)
        return 0, len(self.options) - 1

    @property
    def unused(self) -> float:
        """A place below the others, for the trials in which the setting had no effect."""
        low, high = self.ends
        return -1 if self.options else low - 0.15 * (high - low)

    def place(self, value: Any) -> float:
        if isinstance(self.dimension, Range):
            return _SCALES[self.dimension.scale][0](value)
        return self._positions.get(repr(value), math.nan)

    def value(self, place: float) -> Any:
        if isinstance(self.dimension, Range):
            return _SCALES[self.dimension.scale][1](place)
        return self.options[round(place)]

    def ticks(self) -> list[Any]:
        """A few values that read well."""
        whole = self.dimension
        if not isinstance(whole, Range):
            return self.options[:: -(-len(self.options) // 8)]
        (first, last), low, high = self.ends, whole.low, whole.high
        if whole.scale != "linear" and last - first >= 1:
            mirrored = whole.scale == "reverse_log"
            heads = (1, 3) if last - first < 2.5 else (1,)
            powers = range(-30, 30, 1 + int((last - first) / 6))
            marks = [float(f"{head}e{power}") for power in powers for head in heads]
            marks = [1 - mark for mark in marks] if mirrored else marks
        else:
            unit = 10 ** math.floor(math.log10((high - low) / 4))
            step = next(unit * x for x in (1, 2, 5, 10) if unit * x * 5 >= high - low)
            marks = [float(step * x) for x in range(math.floor(low / step), int(high / step) + 2)]
        return [
            mark for mark in marks if low - 1e-12 * abs(low) <= mark <= high + 1e-12 * abs(high)
        ]

    def between(self, low: float, high: float) -> Range | Choice | None:
        """The part of it between two places, if there is any."""
        whole = self.dimension
        if not isinstance(whole, Range):
            inside = tuple(x for place, x in enumerate(self.options) if low <= place <= high)
            return Choice(values=inside) if inside else None
        first, last = self.ends
        if high <= first or low >= last:
            return None
        exact = self.value(max(low, first)), self.value(min(high, last))
        if exact[0] >= exact[1]:
            return None
        # To a hundredth of its own width or better, which is all that a person can read.
        sizes = (min(exact[1] - exact[0], self._room(end)) for end in exact)
        digits = (2 - math.floor(math.log10(size)) for size in sizes)
        low, high = map(round, exact, digits)
        return whole.but(low=max(low, whole.low), high=min(high, whole.high))

    def _room(self, value: float) -> float:
        """How far a value is from where its scale has no places."""
        scale = getattr(self.dimension, "scale", None)
        return value if scale == "log" else 1 - value if scale == "reverse_log" else math.inf
