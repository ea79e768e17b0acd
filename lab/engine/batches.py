"""Which examples each step sees."""

import numpy as np

from lab.architecture import Analysis
from lab.data.examples import Array
from lab.engine.program import Batches

_SCORING_VALUES = 8_000_000  # activations in one scoring batch
_MAX_SCORING_BATCH = 512


def epoch_order(indices: Array, seed: int, epoch: int) -> Array:
    return np.random.default_rng([seed, epoch]).permutation(indices)


def padded(indices: Array, size: int) -> Batches:
    """Rows of one size, so that one compilation serves. The last is filled at weight 0."""
    rows = -(-len(indices) // size)
    real = np.arange(rows * size).reshape(rows, size) < len(indices)
    return Batches(np.resize(indices, (rows, size)).astype(np.int32), real.astype(np.float32))


def training_batches(order: Array, size: int, may_pad: bool) -> tuple[Batches, Batches | None]:
    """Padding would enter a batch's statistics, so there the short batch stands alone."""
    rest = len(order) % size
    if may_pad or not rest:
        return padded(order, size), None
    return padded(order[:-rest], size), padded(order[-rest:], rest)


def scoring_batches(indices: Array, analysis: Analysis) -> Batches:
    largest = max(1, min(_MAX_SCORING_BATCH, _SCORING_VALUES // analysis.activations))
    rows = -(-len(indices) // largest)
    return padded(indices, -(-len(indices) // rows))
