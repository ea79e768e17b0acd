"""A kept model's gradients: of its answer at each layer, and of a channel at the input."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import keras
import numpy as np
from keras import ops

from lab.backends import backend
from lab.data.examples import Array
from lab.engine.batches import FEWEST
from lab.engine.kept import Kept, Skeleton, kept_at
from lab.layers.base import INPUT, Layer
from lab.layers.convolution import Filtering
from lab.layers.core import Dense
from lab.settings import Tensor
from lab.store import Snapshot


def _everywhere(
    skeleton: Skeleton, values: list[Tensor], x: Tensor, evidence: Tensor
) -> dict[str, Tensor]:
    """Zeros are added to each layer's output, so that one compilation serves them all."""
    network, names = skeleton.network, [INPUT, *(row.name for row in skeleton.analysis.rows)]

    def score(nudges: list[Tensor]) -> tuple[Tensor, None]:
        named = dict(zip(names, nudges, strict=True))
        with network.holding(values):
            signals = network.signals(network.layers, x + named[INPUT], False, named)
        return ops.sum(signals[network.layers[-1].name].x * evidence), None

    zeros = [ops.zeros((FEWEST, *(skeleton.analysis.shape_of(name) or ()))) for name in names]
    gradients = map(ops.convert_to_tensor, backend.gradients(score, zeros)[0])
    return {name: each[0] for name, each in zip(names, gradients, strict=True)}


@lru_cache(maxsize=2)
def _slopes(kept: Kept, example: bytes, output: int) -> Any:
    skeleton = kept.skeleton
    x = np.frombuffer(example, np.float32).reshape(skeleton.card.input_shape)
    evidence = skeleton.task.evidence(skeleton.card, output)
    return skeleton.compiled(_everywhere)(kept.values, np.stack([x] * FEWEST), evidence)


def slopes(snapshot: Snapshot, name: str, example: Array, output: int) -> Array:
    """The gradient of the evidence for an output, at a layer or at the input."""
    kept = kept_at(snapshot)
    name = name if name == INPUT else kept.skeleton.row(name).name
    return np.asarray(_slopes(kept, example.astype(np.float32).tobytes(), output)[name])


@contextmanager
def _unactivated(built: Any, layer: Layer) -> Iterator[None]:
    """A ReLU that is off has no slope to climb."""
    if not isinstance(layer, Dense | Filtering):
        yield
        return
    activation, built.activation = built.activation, keras.activations.linear
    try:
        yield
    finally:
        built.activation = activation


def _uphill(
    skeleton: Skeleton, name: str, values: list[Tensor], x: Tensor, channels: Tensor
) -> Tensor:
    network, layer = skeleton.network, skeleton.row(name).layer

    def height(inputs: list[Tensor]) -> tuple[Tensor, None]:
        with _unactivated(network.built.get(name), layer):
            output = network.apply(values, inputs[0], skeleton.up_to(name))
        middle = output[:, *(size // 2 for size in output.shape[1:-1])]
        return ops.sum(middle * ops.one_hot(channels, output.shape[-1])), None

    return backend.gradients(height, [x])[0][0]


def uphill(snapshot: Snapshot, name: str, x: Array, channels: Array) -> Array:
    """For each input: the gradient of one channel's middle cell, before its activation."""
    kept = kept_at(snapshot)
    compiled = kept.skeleton.compiled(_uphill, kept.skeleton.row(name).name)
    return np.asarray(compiled(kept.values, x.astype(np.float32), channels.astype(np.int32)))
