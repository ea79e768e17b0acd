"""CTC: from each frame's probabilities to a text. Id 0 is the blank."""

from collections import defaultdict
from heapq import nlargest
from math import log
from typing import Any

import numpy as np

from lab.portable.batch import Array
from lab.portable.beams import Hypothesis

_NEGLIGIBLE = 1e-4  # of a frame's likeliest symbol


def frames_needed(y: Array, ops: Any = np) -> Any:
    """One for each token, and a blank between two that are the same."""
    repeats = ops.logical_and(y[:, 1:] == y[:, :-1], y[:, 1:] > 0)
    return ops.count_nonzero(y, axis=1) + ops.count_nonzero(repeats, axis=1)


def real_frames(frames: Array) -> Array:
    """Without the padding, where nothing but the blank is possible."""
    return frames[: max(np.flatnonzero(frames[:, 1:].any(axis=1)), default=0) + 1]


def collapsed(path: Array) -> tuple[int, ...]:
    """Repeats merge, and then blanks go."""
    return tuple(path[(np.diff(path, prepend=0) != 0) & (path != 0)].astype(int).tolist())


def greedy(frames: Array) -> Hypothesis:
    """With the probability of that one path."""
    return Hypothesis(collapsed(frames.argmax(axis=1)), float(np.log(frames.max(axis=1)).sum()))


def search(frames: Array, width: int) -> list[Hypothesis]:
    """The likeliest texts, each summed over its alignments, by a beam of prefixes."""
    # For each prefix: the probability that its last frame was a blank, and that it was not.
    beam, scale = {tuple[int, ...](): [1.0, 0.0]}, 0.0
    for frame in real_frames(frames):
        likely = np.flatnonzero(frame >= _NEGLIGIBLE * frame.max())
        likely = likely[np.argsort(-frame[likely])[: width + 1]]
        symbols = list(zip(likely.tolist(), frame[likely].tolist(), strict=True))
        grown = defaultdict[tuple[int, ...], list[float]](lambda: [0.0, 0.0])
        for prefix, (blank, other) in beam.items():
            for symbol, chance in symbols:
                if not symbol:
                    grown[prefix][0] += (blank + other) * chance
                elif prefix[-1:] == (symbol,):
                    grown[prefix][1] += other * chance
                    grown[*prefix, symbol][1] += blank * chance
                else:
                    grown[*prefix, symbol][1] += (blank + other) * chance
        best = nlargest(width, grown.items(), key=lambda item: sum(item[1]))
        top = sum(best[0][1])  # dividing by it keeps a long product from underflowing
        beam = {prefix: [a / top, b / top] for prefix, (a, b) in best if a + b}
        scale += log(top)
    return [Hypothesis(prefix, scale + log(sum(ends))) for prefix, ends in beam.items()]
