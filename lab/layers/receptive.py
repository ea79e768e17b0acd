"""Receptive fields: which input positions a cell depends on, ignoring the input's borders."""

from collections.abc import Callable, Sequence
from math import gcd, lcm
from typing import NamedTuple

Span = tuple[int, int]  # the first and the last position
# For each spatial axis and each cell on it: from where to where it reads the layer's own input.
Reads = Sequence[Sequence[tuple[float, float]]]
_LONGEST_PERIOD, _LONGEST_JUMP = 1024, 2**63


class Reach(NamedTuple):
    """Along one axis: the spans of the first few cells, which then repeat `jump` further on.

    There is one span until something upsamples: after that, neighbours see different amounts.
    """

    spans: tuple[Span, ...] = ((0, 0),)
    jump: int = 1

    @property
    def size(self) -> int:
        return max([last - first + 1 for first, last in self.spans])

    def span(self, cell: int) -> Span:
        periods, phase = divmod(cell, len(self.spans))
        first, last = self.spans[phase]
        return first + periods * self.jump, last + periods * self.jump

    def through(self, reads: Callable[[int], Span], stride: int = 1, up: int = 1) -> "Reach | None":
        """After a layer whose cell i `reads` those cells, and makes `up` cells per `stride`."""
        common = gcd(len(self.spans), stride)
        period, jump = len(self.spans) // common * up, self.jump * stride // common
        if period > _LONGEST_PERIOD or jump > _LONGEST_JUMP:
            return None
        spans = [(self.span(a)[0], self.span(b)[1]) for a, b in map(reads, range(period))]
        return Reach(tuple(spans), jump)


Field = tuple[Reach, ...]  # one for each spatial axis


def complete(reaches: Sequence[Reach | None]) -> Field | None:
    field = tuple(reach for reach in reaches if reach)
    return field if len(field) == len(reaches) else None


def union(fields: Sequence[Field]) -> Field | None:
    """The field of a cell that is made of the same cell in each of several tensors."""
    return complete([_union(reaches) for reaches in zip(*fields, strict=True)])


def _union(reaches: Sequence[Reach]) -> Reach | None:
    period = lcm(*(len(reach.spans) for reach in reaches))
    jumps = {reach.jump * period // len(reach.spans) for reach in reaches}
    if len(jumps) > 1 or period > _LONGEST_PERIOD:  # the branches drift apart
        return None
    ends = (zip(*(reach.span(cell) for reach in reaches), strict=True) for cell in range(period))
    return Reach(tuple((min(firsts), max(lasts)) for firsts, lasts in ends), jumps.pop())
