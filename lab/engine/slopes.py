"""A kept model's gradients: of its answer at each layer, and of a channel at the input."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import keras
import numpy as np
from keras import ops

from lab.backends import backend
from lab.data.examples import Array
from lab.engine.batches import FEWEST, padded
from lab.engine.kept import Skeleton, kept_at
from lab.layers.base import INPUT, Layer
from lab.layers.convolution import Filtering
from lab.layers.core import Dense
from lab.settings import Tensor
from lab.store import Snapshot
from lab.tasks.labelling import Labelling


def _everywhere(
    skeleton: Skeleton, start: str, values: list[Tensor], x: Tensor, evidence: Tensor, shift: Tensor
) -> dict[str, Tensor]:
    """Zeros are added to each layer's output, so that one compilation serves them all.

    At `start` the `shift` is added instead.
    """
    network, names = skeleton.network, [INPUT, *(row.name for row in skeleton.analysis.rows)]

    def score(nudges: list[Tensor]) -> tuple[Tensor, None]:
        named = dict(zip(names, nudges, strict=True))
        with network.holding(values):
            signals = network.signals(network.layers, x + named[INPUT], False, named)
        return ops.sum(signals[network.layers[-1].name].x * evidence), None

    shapes = {name: (FEWEST, *(skeleton.analysis.shape_of(name) or ())) for name in names}
    nudges = [shift if name == start else ops.zeros(shape) for name, shape in shapes.items()]
    gradients = backend.gradients(score, nudges)[0]
    return dict(zip(names, gradients, strict=True))


def slopes(
    snapshot: Snapshot, name: str, example: Array, output: int, start: str, shifts: Array
) -> Array:
    """At a layer or the input: the gradients of an output's evidence, one for each shift."""
    kept = kept_at(snapshot)
    skeleton, x = kept.skeleton, np.stack([example] * FEWEST).astype(np.float32)
    name = name if name == INPUT else skeleton.row(name).name
    compiled = skeleton.compiled(_everywhere, start)
    assert isinstance(skeleton.task, Labelling)
    given = kept.values, x, skeleton.task.evidence(skeleton.card, output)
    pairs = shifts.astype(np.float32)[padded(np.arange(len(shifts)), FEWEST)]
    return np.concatenate([compiled(*given, pair)[name] for pair in pairs])[: len(shifts)]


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
