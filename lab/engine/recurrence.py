"""Inside a recurrent layer: its states and gates at each step, and how far back a gradient gets."""

from typing import Any

import keras
import numpy as np
from keras import ops

from lab.backends import backend
from lab.data.examples import Array
from lab.engine.kept import Skeleton
from lab.layers import Signal
from lab.layers.recurrent import Recurrent
from lab.results import Direction
from lab.settings import Tensor

_PROBES = 8  # orthogonal gradients are sent back, in place of one for every unit


def directions_of(
    skeleton: Skeleton,
    layer: Recurrent,
    weights: list[Array],
    given: Signal,
    steps: int,
    first: Array | float = 0,
) -> dict[str, Direction]:
    """For the first example that it is `given`, and its first `steps`. States start at `first`."""
    x = given.x[0]
    real = np.ones(len(x), bool) if given.mask is None else given.mask[0]
    noise = np.random.default_rng(0).normal(size=(layer.units, min(layer.units, _PROBES)))
    probes, each = np.linalg.qr(noise)[0].T.astype(np.float32), len(weights) // layer.directions
    directions = {}
    for way, name in enumerate(("forward", "backward")[: layer.directions]):
        kernel, recurrent, *own = weights[way * each : (way + 1) * each]
        biases = np.zeros((2, kernel.shape[1]), np.float32)  # a GRU may have one for the state too
        for place, bias in enumerate(np.atleast_2d(*own) if own else ()):
            biases[place] = bias
        order = slice(None, None, -1 if way else 1)
        inputs = x[order] @ kernel + biases[0], real[order].copy()
        results = skeleton.compiled(_read, layer)(
            *inputs, recurrent, biases[1], probes, np.float32(first)
        )
        history, gradients = (np.asarray(result, float)[order][:steps] for result in results)
        history[~real[:steps], len(layer.state_names) :] = np.nan  # no gate acts on padding
        states = dict(
            zip(layer.state_names + layer.gate_names, history.swapaxes(0, 1), strict=True)
        )
        flow = np.sqrt(np.square(gradients).sum(axis=(1, 2, 3)) / len(probes))
        directions[name] = Direction(states, flow)
    return directions


def _read(
    _: Skeleton,
    layer: Recurrent,
    inputs: Tensor,
    real: Tensor,
    kernel: Tensor,
    bias: Tensor,
    probes: Tensor,
    first: Tensor,
) -> tuple[Tensor, Tensor]:
    """Steps × states and gates × units, and steps × states × probes × units."""
    count = len(layer.state_names)

    def step(before: Tensor, now: Any) -> tuple[Tensor, Tensor]:
        given, is_real, nudge = now
        states, gates = layer.step(keras, given, [before[i] for i in range(count)], kernel, bias)
        nudged = [ops.where(is_real, x, before[i]) + nudge[i] for i, x in enumerate(states)]
        after = ops.stack(nudged + gates)
        return after, after

    def run(nudges: list[Tensor]) -> tuple[Tensor, Tensor]:
        start = ops.zeros((count + len(layer.gate_names), *probes.shape)) + first
        last, history = ops.scan(step, start, (inputs, real, nudges[0]))
        return ops.sum(last[0] * probes), history[:, :, 0]

    [gradients], history = backend.gradients(
        run, [ops.zeros((inputs.shape[0], count, *probes.shape))]
    )
    return history, gradients
