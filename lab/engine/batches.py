"""Which examples each step sees."""

import numpy as np

from lab.architecture import Analysis
from lab.data.examples import Array
from lab.engine.state import Batches

_SCORING_VALUES = 8_000_000  # activations in one scoring batch
_MAX_SCORING_BATCH = 512
# For a batch of one, TensorFlow 2.22's oneDNN convolution takes a path that is 50 times slower.
FEWEST = 2


def epoch_order(indices: Array, seed: int, epoch: int) -> Array:
    return np.random.default_rng([seed, epoch]).permutation(indices)


def bucketed(order: Array, buckets: Array, size: int) -> Array:
    """The same examples, with those of one bucket in a batch. The batches still come at random."""
    places = np.argsort(buckets[order], kind="stable")
    rows = places[: (whole := len(order) // size * size)].reshape(-1, size)
    return order[np.append(np.random.default_rng(order[:8]).permutation(rows), places[whole:])]


def padded(indices: Array, size: int) -> Array:
    """Rows of one size, so that one compilation serves. The last is filled with repeats."""
    return np.resize(indices, (-(-len(indices) // size), size)).astype(np.int32)


def training_batches(
    order: Array, size: int, may_pad: bool, factors: Array
) -> tuple[Batches, Batches | None]:
    """Padding would enter a batch's statistics, so there the short batch stands alone."""

    def batches(indices: Array, size: int, factors: Array) -> Batches:
        rows = padded(indices, size)
        real = np.arange(rows.size).reshape(rows.shape) < len(indices)
        return Batches(rows, real.astype(np.float32), factors.astype(np.float32))

    rest = len(order) % size
    if may_pad or not rest:
        return batches(order, size, factors), None
    return batches(order[:-rest], size, factors[:-1]), batches(order[-rest:], rest, factors[-1:])


def scoring_size(count: int, analysis: Analysis, batch_size: int) -> int:
    """The batch size that scores this many examples with the least padding.

    Training's `batch_size` is always safe, as scoring needs less memory.
    """
    largest = min(
        _MAX_SCORING_BATCH,
        max(FEWEST, batch_size, _SCORING_VALUES // analysis.in_training.activations),
    )
    return -(-count // -(-count // largest))


def joined(parts: list[dict[str, Array]], count: int) -> dict[str, Array]:
    """The measures of padded rows, for each of the real examples."""
    return {
        name: np.concatenate([part[name] for part in parts], dtype=float)[:count]
        for name in parts[0]
    }
