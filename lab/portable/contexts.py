"""The losses of word vectors. `ops` is Keras's.

An example is a span of text. Its words are scored against each other, and against one draw of
noise words that they share, so a step is a few small matrix products. The expected loss is that of
word2vec.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from lab.portable.batch import Encoding

Tensor = Any
_NOISE_WORDS = 32  # for a span
_SLOTS_EACH, _MOST_SLOTS = 32, 2**22
_NOISE_POWER, _FULL_COUNT, _COUNT_POWER = 0.75, 100, 0.75


def drawn(ops: Any, x: Tensor, draw: Callable[[int], Tensor], encoding: Encoding) -> Any:
    """Which of a span's words subsampling keeps, and its noise. `draw` gives rows of uniforms."""
    if encoding["method"] == "glove":
        return {"is_kept": x > 1, "noise": x[:, :0]}
    counts = np.array([0, 0, *encoding["counts"][2:]], float)
    limit = (encoding["subsample"] or 1) * counts.sum() / counts.clip(1)
    keeping = ((np.sqrt(limit) + limit) * (counts > 0)).astype(np.float32)
    # As in word2vec, each word fills its share of a table, so that a draw is one look-up.
    shares, slots = np.cumsum(counts**_NOISE_POWER), min(_SLOTS_EACH * len(counts), _MOST_SLOTS)
    table = np.searchsorted(shares, (np.arange(slots + 1) + 0.5) * shares[-1] / (slots + 1))
    luck = draw(x.shape[1] + _NOISE_WORDS)
    return {
        "is_kept": luck[:, : x.shape[1]] < ops.take(keeping, x),
        "noise": ops.take(table.astype(np.int32), ops.cast(luck[:, x.shape[1] :] * slots, "int32")),
    }


def count_weights(ops: Any, counts: Tensor) -> Tensor:
    return ops.minimum(counts / _FULL_COUNT, 1) ** _COUNT_POWER


def losses(
    ops: Any, batch: Mapping[str, Tensor], head: tuple[Tensor, Tensor, Tensor], encoding: Encoding
) -> tuple[Tensor, Tensor]:
    """Each example's summed loss, and the weight of the cases that it is summed over.

    `head` is the words' vectors, and the head's kernel and bias.
    """
    (vectors, kernel, bias), x = head, batch["x"]

    def biases(ids: Tensor) -> Tensor:
        return ops.zeros_like(ids, "float32") if bias is None else ops.take(bias, ids, axis=0)

    def scores(given: Tensor, ids: Tensor) -> Tensor:
        return (
            ops.einsum("nsd,nkd->nsk", given, ops.take(kernel, ids, axis=0)) + biases(ids)[:, None]
        )

    def paired(given: Tensor, ids: Tensor) -> Tensor:
        return ops.sum(given * ops.take(kernel, ids, axis=0), axis=-1) + biases(ids)

    if encoding["method"] == "glove":
        partners, counts = ops.roll(x, x.shape[1] // 2, axis=1), batch["y"]
        errors = paired(vectors, partners) + biases(x) - ops.log(ops.maximum(counts, 1e-9))
        weights = count_weights(ops, counts)
        return ops.sum(weights * ops.square(errors), axis=1), ops.sum(weights, axis=1)
    # word2vec draws each word's reach from 1 to the window. This is the chance that it is enough.
    kept, window = ops.cast(batch["is_kept"], "float32"), encoding["window"]
    places = ops.cumsum(kept, axis=1)
    apart = ops.abs(places[:, :, None] - places[:, None])
    near = ops.relu(window + 1 - apart) * ops.minimum(apart, 1) * (kept[:, :, None] / window)
    near *= kept[:, None]
    cases = ops.sum(near, axis=2)
    if encoding["method"] == "cbow":
        vectors = ops.matmul(near / ops.maximum(cases, 1e-9)[..., None], vectors)
        cases = ops.sign(cases)
        real = cases * ops.softplus(-paired(vectors, x))
    else:
        real = ops.sum(near * ops.softplus(-scores(vectors, x)), axis=2)
    noise = ops.mean(ops.softplus(scores(vectors, batch["noise"])), axis=2)
    return ops.sum(real + encoding["negatives"] * cases * noise, axis=1), ops.sum(cases, axis=1)
