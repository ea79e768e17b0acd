"""CTC: from each frame's probabilities to a text. Id 0 is the blank."""

from collections import defaultdict
from heapq import nlargest
from math import log
from typing import Any

import numpy as np

from lab.portable.batch import Array
from lab.portable.beams import Hypothesis

_NEVER = -1e9  # a log probability
_NEGLIGIBLE = 1e-4  # of a frame's likeliest symbol


def frames_needed(y: Array, ops: Any = np) -> Any:
    """One for each token, and a blank between two that are the same."""
    repeats = ops.logical_and(y[:, 1:] == y[:, :-1], y[:, 1:] > 0)
    return ops.count_nonzero(y, axis=1) + ops.count_nonzero(repeats, axis=1)


def losses(ops: Any, logs: Any, y: Any) -> Any:
    """Each transcript's −log P, summed over its alignments by the forward algorithm.

    `ops` is Keras's. Its own CTC loss on TensorFlow takes the square of a transcript's length.
    Each row of `y` ends with a 0, and frames of padding are certain of the blank.
    """
    states = ops.reshape(ops.stack([ops.zeros_like(y), y], axis=-1), (-1, 2 * y.shape[1]))
    emitted = ops.einsum("ntv,nsv->tns", logs, ops.one_hot(states, logs.shape[-1]))
    may_skip = ops.logical_and(states > 0, states != ops.roll(states, 2, axis=1))
    skipping = ops.where(may_skip, 0.0, _NEVER)

    def step(before: Any, now: Any) -> tuple[Any, Any]:
        moved = ops.pad(before, ((0, 0), (2, 0)), constant_values=_NEVER)
        ways = ops.stack([before, moved[:, 1:-1], moved[:, :-2] + skipping])
        return (after := ops.logsumexp(ways, axis=0) + now), after

    places = ops.zeros_like(states) + ops.arange(states.shape[1], dtype=states.dtype)
    last, _ = ops.scan(step, ops.where(places == 0, 0.0, _NEVER), emitted)
    end = 2 * ops.cast(ops.count_nonzero(y, axis=1), states.dtype)[:, None]
    is_final = ops.logical_or(places == end, places == end - 1)
    return -ops.logsumexp(ops.where(is_final, last, _NEVER), axis=1)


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
