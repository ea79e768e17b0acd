"""What the tasks share whose head picks a token at each step."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lab.data.examples import Array
from lab.layers.core import IMPOSSIBLE
from lab.portable import words
from lab.portable.batch import Encoding
from lab.settings import Tensor

LIKELIEST = 10  # tokens, in an answer


def surprises(ops: Any, logits: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Each step's loss, and whether its likeliest token is right. Padding has none, and is."""
    own = ops.sum(ops.one_hot(y, logits.shape[-1]) * logits, axis=-1)
    is_right = ops.logical_and(ops.equal(ops.argmax(logits, axis=-1), y), y != 1)
    return ops.logsumexp(logits, axis=-1) - own, ops.cast(is_right, "float32")


def shares(counts: Sequence[int]) -> Array:
    """Each token's, with a little for those that training never saw."""
    smoothed = np.add(counts, 0.5)
    return np.asarray(smoothed / smoothed.sum())


def unpadded(logits: Array) -> Array:
    return logits[: max(1, np.count_nonzero(logits[:, -1] > IMPOSSIBLE))]


def likeliest(values: Array, encoding: Encoding) -> dict[str, float]:
    known = values[len(words.RESERVED) :]
    return {encoding["vocabulary"][i]: float(known[i]) for i in np.argsort(-known)[:LIKELIEST]}
