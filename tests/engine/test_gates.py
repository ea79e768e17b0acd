"""A recurrent layer's insides, against the layer itself."""

from functools import partial
from types import SimpleNamespace

import keras
import numpy as np
import pytest

from lab.backends import backend
from lab.engine.recurrence import directions_of
from lab.layers import Layer, Signal

SKELETON = SimpleNamespace(
    compiled=lambda f, layer: backend.compiled(partial(f, None, layer), False)
)
RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    "settings",
    [
        {"type": "SimpleRNN", "activation": "relu", "use_bias": False},
        {"type": "LSTM"},
        {"type": "GRU"},
        {"type": "GRU", "reset_after": False, "recurrent_activation": "hard_sigmoid"},
    ],
)
def test_the_gates_reproduce_the_layers_own_output(settings):
    layer = Layer.parse(
        settings | {"name": "a", "units": 3, "bidirectional": True, "return_sequences": True}
    )
    built, x = layer.build(keras), RNG.normal(size=(1, 7, 2)).astype("float32")
    built.build(x.shape)
    built.set_weights(
        weights := [RNG.normal(size=w.shape).astype("float32") for w in built.weights]
    )
    mask = np.arange(7)[None] < 5
    outputs = np.split(np.asarray(built(x[:, :5]))[0], 2, axis=1)
    directions = directions_of(SKELETON, layer, weights, Signal(x, mask), 5)
    for direction, output, way in zip(directions.values(), outputs, (1, -1), strict=True):
        seen, hidden, cell = {k: v[::way] for k, v in direction.states.items()}, 0, 0
        np.testing.assert_allclose(seen["hidden state"], output[::way], atol=1e-5)
        for step, expected in enumerate(output[::way] if layer.gate_names else ()):
            gate = {name.split()[0]: steps[step] for name, steps in seen.items()}
            if layer.type == "LSTM":
                cell = gate["forget"] * cell + gate["input"] * gate["candidate"]
                hidden = gate["output"] * np.tanh(cell)
            else:
                hidden = gate["update"] * hidden + (1 - gate["update"]) * gate["candidate"]
            np.testing.assert_allclose(hidden, expected, atol=1e-5)


def test_a_gradient_halves_with_each_step_if_the_state_does():
    layer = Layer.parse(
        {"type": "SimpleRNN", "units": 20, "activation": "linear", "bidirectional": True}
    )
    weights = [np.ones((1, 20), "float32"), np.eye(20, dtype="float32") / 2, np.ones(20, "float32")]
    given = Signal(np.ones((1, 30, 1), "float32"))
    forward, backward = directions_of(SKELETON, layer, weights * 2, given, 30).values()
    np.testing.assert_allclose(backward.flow, 0.5 ** np.arange(30), 1e-4)
    np.testing.assert_allclose(forward.flow, backward.flow[::-1], 1e-4)
