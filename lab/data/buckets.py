"""Sorting sequences by length, so that a batch is not much longer than its examples."""

from typing import NamedTuple

import numpy as np

from lab.data.examples import Array
from lab.portable.batch import real_steps

_MOST = 3
# Each costs a compilation. So it must save this share of the work, and as much as these many
# examples take.
_LEAST_SHARE, LEAST_EXAMPLES = 0.12, 500


class Buckets(NamedTuple):
    members: Array  # each example's
    widths: tuple[tuple[int, int], ...]  # for each, of x and of y. They never fall.

    @classmethod
    def of(cls, x: Array, y: Array, shortest: int) -> "Buckets":
        lengths = np.c_[real_steps(x).clip(shortest), real_steps(y) + 1]
        sizes, places = np.unique((lengths / lengths.mean(axis=0)).max(axis=1), return_inverse=True)
        widths = np.zeros((len(sizes), 2), int)
        np.maximum.at(widths, places, lengths)
        widths = np.maximum.accumulate(widths)
        costs, counts = (widths / lengths.mean(axis=0)).mean(axis=1), np.bincount(places)

        def work(ends: list[int]) -> float:
            return float(counts @ costs[ends][np.searchsorted(ends, np.arange(len(sizes)))])

        ends = [len(sizes) - 1]
        while len(ends) < _MOST:
            offers = range(0, len(sizes), 1 + len(sizes) // 100)
            more = min((sorted({*ends, end}) for end in offers), key=work)
            if work(ends) - work(more) <= max(_LEAST_SHARE * work(ends), LEAST_EXAMPLES):
                break
            ends = more
        return cls(np.searchsorted(ends, places), tuple(map(tuple, widths[ends].tolist())))
