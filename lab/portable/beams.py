"""Beam search, for many sources at once. Id 0 ends an answer."""

from typing import Any, NamedTuple

import numpy as np

from lab.portable.batch import Array, Encoding, real_steps
from lab.portable.model import Step, log
from lab.portable.words import RESERVED


class Hypothesis(NamedTuple):
    ids: tuple[int, ...]  # with the 0, if it has ended
    log_probability: float

    def score(self, penalty: float) -> float:
        return float(self.log_probability / len(self.ids) ** penalty)


def start_of(target: Encoding) -> int:
    """The id that a decoder reads first. It is never an answer."""
    return len(RESERVED) + len(target["vocabulary"])


def forced(y: Array, target: Encoding, ops: Any = np) -> Array:
    """What a decoder reads if each of its answers so far was right."""
    return ops.concatenate([ops.full_like(y[:, :1], start_of(target)), y[:, :-1]], axis=1)  # type: ignore[no-any-return]


def ended(y: Array) -> list[tuple[int, ...]]:
    return [(*row[:length].tolist(), 0) for row, length in zip(y, real_steps(y), strict=True)]


def search(
    step: Step,
    count: int,
    start: int,
    longest: int,
    width: int,
    penalty: float,
    keep: int = 1,
    seen: list[Hypothesis] | None = None,
) -> list[list[Hypothesis]]:
    """For each of `count` sources, its `keep` best answers of up to `longest` tokens.

    Each step keeps the `width` likeliest prefixes. Answers rank by log P / length^penalty.
    `seen` gains every prefix that was kept.
    """
    found: list[list[Hypothesis]] = [[] for _ in range(count)]
    to_beat = np.full(count, -np.inf)
    rows = owners = np.arange(count)
    ids, totals = np.full((count, 1), start), np.zeros(count)
    while len(rows):
        scores = totals[:, None] + log(step(rows, ids[:, -1:]))
        scores = scores[:, :1] if ids.shape[1] > longest else scores
        rows, tokens = _likeliest(scores, owners, width)
        ids, owners, totals = np.c_[ids[rows], tokens], owners[rows], scores[rows, tokens]
        for place in range(len(rows)) if seen is not None else np.flatnonzero(tokens == 0):
            prefix = Hypothesis(tuple(ids[place, 1:].tolist()), float(totals[place]))
            if seen is not None:
                seen.append(prefix)
            if not tokens[place]:
                best = found[owners[place]]
                best[:] = sorted([*best, prefix], key=lambda x: -x.score(penalty))[:keep]
                to_beat[owners[place]] = best[-1].score(penalty) if best[keep - 1 :] else -np.inf
        # A prefix can only grow less likely, so this is the best that it could ever score.
        may_win = (tokens > 0) & (totals / (longest + 1) ** penalty >= to_beat[owners])
        rows, ids, owners, totals = (each[may_win] for each in (rows, ids, owners, totals))
    return found


def _likeliest(scores: Array, owners: Array, width: int) -> tuple[Array, Array]:
    """The row and the token of each source's best few."""
    few = min(width, scores.shape[1])
    tokens = np.argpartition(-scores, few - 1, axis=1)[:, :few].ravel()
    rows = np.arange(len(scores)).repeat(few)
    order = np.lexsort((-scores[rows, tokens], owners[rows]))
    sources = owners[rows[order]]
    kept = order[np.arange(len(order)) - np.searchsorted(sources, sources) < width]
    return rows[kept], tokens[kept]
