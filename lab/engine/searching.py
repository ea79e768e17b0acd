"""How a kept model came to one example's answer: the search, and where it looked."""

import keras
import numpy as np

from lab.architecture.sight import sights
from lab.data.examples import Array
from lab.engine.answering import KeptModel
from lab.engine.kept import Skeleton, kept_at
from lab.layers.attention import MultiHeadAttention
from lab.portable import beams, decoding
from lab.portable.beams import Hypothesis
from lab.settings import Tensor
from lab.store import Snapshot


def searched(
    snapshot: Snapshot, example: Array, how: decoding.Decoding
) -> tuple[list[Hypothesis], list[Hypothesis]]:
    """The best answers and, of a decoder, every prefix that the beam held."""
    model, seen = KeptModel(kept_at(snapshot)), list[Hypothesis]()
    target = model.skeleton.card.encoding["target"]
    return decoding.searched(model, example[None], target, how, keep=how.beam, seen=seen)[0], seen


def attention(snapshot: Snapshot, example: Array, ids: tuple[int, ...]) -> dict[str, Array]:
    """For each layer that attends to the encoder: this answer's steps × the encoder's.

    It is the mean of the layer's heads.
    """
    kept = kept_at(snapshot)
    so_far = beams.forced(np.array([ids]), kept.skeleton.card.encoding["target"])
    inputs = [x.astype(np.float32) for x in KeptModel(kept).trimmed(example[None], so_far)]
    found = kept.skeleton.compiled(_attention)(kept.values, inputs)
    return {
        name: np.asarray(scores)[0].mean(axis=0)[: len(ids), np.asarray(mask)[0]]
        for name, (scores, mask) in found.items()
    }


def _attention(skeleton: Skeleton, values: list[Tensor], x: list[Tensor]) -> dict[str, Tensor]:
    network, decoder, found = skeleton.network, sights(skeleton.analysis), {}
    with network.holding(values):
        signals = network.signals(network.layers, x, training=False)
        for row in map(skeleton.row, decoder):
            if isinstance(row.applied, MultiHeadAttention) and row.layer.inputs[-1] not in decoder:
                given, built = (
                    [signals[x] for x in row.layer.inputs],
                    network.built[row.applied.name],
                )
                _, scores = row.applied.connect(keras, built, *given, return_attention_scores=True)
                found[row.owner] = scores, given[1].mask
    return found
