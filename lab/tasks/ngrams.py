"""The baseline that a language model should beat: counts of short runs of tokens."""

import numpy as np

from lab.data.examples import Array


def kneser_ney(train: Array, held_out: Array, tokens: int, order: int) -> Array:
    """Each held-out token's probability, by interpolated Kneser-Ney smoothing."""
    ids, seen = np.concatenate([train, held_out]).astype(np.int64), slice(len(train))
    grams = [np.zeros_like(ids)]  # for each length: the number of the run that ends at each place
    for _ in range(order):
        grams.append(np.unique(np.roll(grams[-1], 1) * tokens + ids, return_inverse=True)[1])

    chances, asked = np.full(len(held_out), 1 / tokens), slice(len(train), None)
    for length in range(1, order + 1):
        own, before = grams[length], np.roll(grams[length - 1], 1)
        counted = own[seen]
        if length < order:  # a shorter run counts once for each token that it has followed
            counted = counted[np.unique(grams[length + 1][seen], return_index=True)[1]]
        counts = np.bincount(counted, minlength=own.max() + 1)
        starts = np.zeros_like(counts)
        starts[own] = before
        once, twice = (max(1, int(np.sum(counts == times))) for times in (1, 2))
        discount = once / (once + 2 * twice)
        total, kinds = (np.bincount(starts, each)[before[asked]] for each in (counts, counts > 0))
        mixed = (counts[own[asked]] - discount).clip(0) + discount * kinds * chances
        chances = np.where(total > 0, mixed / total.clip(1), chances)
    return chances
