"""Every layer type, held to real Keras. A new type is covered as soon as it is registered."""

import inspect
from math import prod

import keras
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.layers import Layer, Misfit, noise
from lab.layers.fields import Penalty
from lab.settings import choices, hints, takes

SHAPES = [(12,), (9, 4), (9, 8, 3)]
OUR_OWN = {"name", "bidirectional"}


def example_of(type, **more):
    own = {"units": 5} if type == "Output" else {}
    return Layer.parse({"type": type, "name": "x", **Layer.types[type].starter, **own, **more})


def fitting_shapes(layer):
    for shape in SHAPES:
        try:
            layer.output_shape(shape)
        except Misfit:
            continue
        yield shape


def varied(type):
    """Random values for each setting that could move a shape or a count."""
    strategies = {}
    for name, field in Layer.types[type].model_fields.items():
        size = st.integers(1, 4)
        if takes(field, bool):
            strategies[name] = st.booleans()
        elif name == "padding":
            strategies[name] = st.sampled_from(choices(field))
        elif takes(field, int):
            per_axis = takes(field, tuple)
            strategies[name] = (
                size | st.tuples(*[size] * Layer.types[type].axes) if per_axis else size
            )
    return st.fixed_dictionaries({}, optional=strategies)


@pytest.mark.parametrize("type", Layer.types)
@settings(max_examples=12)
@given(data=st.data())
def test_shape_and_parameters_are_those_of_keras(type, data):
    shape = data.draw(st.sampled_from(list(fitting_shapes(example_of(type)))))
    layer = example_of(type, **data.draw(varied(type)))
    x = np.random.default_rng(0).normal(size=(2, *shape)).astype("float32")
    try:
        expected = layer.output_shape(shape)
    except Misfit:
        with pytest.raises(ValueError):
            assert layer.build()(keras.Input(shape)) is None
        return
    built = layer.build()
    assert tuple(built(x).shape) == (2, *expected)
    weights = layer.weights(shape)
    assert sum(prod(weight.shape) for weight in weights) == built.count_params()
    assert sorted((weight.shape, weight.trainable) for weight in weights) == sorted(
        (tuple(weight.shape), weight.trainable) for weight in built.weights
    )
    np.testing.assert_allclose(layer.forward(built, x, training=False), built(x), atol=1e-5)


@pytest.mark.parametrize("type", [name for name in Layer.types if name != "Output"])
def test_arguments_and_defaults_are_those_of_keras(type):
    theirs = inspect.signature(getattr(keras.layers, type).__init__).parameters
    for name, field in Layer.types[type].model_fields.items():
        assert field.description and hints(field)
        if name in OUR_OWN:
            continue
        default = theirs[name].default
        if field.is_required():
            assert default is inspect.Parameter.empty
        elif default is not inspect.Parameter.empty:
            spelt_otherwise = {"linear": None, Penalty(): None}.get(field.default, field.default)
            assert default in (spelt_otherwise, (field.default,) * 2), name


@pytest.mark.parametrize("type", ["SimpleRNN", "LSTM", "GRU"])
def test_states_over_time_are_the_layers_own_sequence(type):
    layer = example_of(type, units=3, bidirectional=True, return_sequences=True)
    built, x = layer.build(), np.random.default_rng(0).normal(size=(1, 6, 2)).astype("float32")
    sequence = np.asarray(built(x))[0]
    states = layer.states_of(built, keras.ops.convert_to_tensor(x))
    both = np.hstack([states["hidden state, forward"], states["hidden state, backward"]])
    np.testing.assert_allclose(both, sequence, atol=1e-6)


def test_dropout_keeps_its_share_and_the_mean():
    layer = example_of("Dropout", rate=0.25)
    built, x = layer.build(), keras.ops.ones((400, 500))
    first, second = (np.asarray(layer.forward(built, x, training=True)) for _ in range(2))
    np.testing.assert_allclose(np.unique(first), [0, 1 / 0.75], rtol=1e-6)
    assert np.mean(first == 0) == pytest.approx(0.25, abs=0.005)
    assert np.mean((first == 0) & (second == 0)) == pytest.approx(0.25**2, abs=0.003)


def test_noise_is_uniform_and_unrelated_between_neighbours_steps_and_seeds():
    from scipy.stats import kstest

    base, next_step, next_seed = (
        np.asarray(noise.uniform((100_000,), np.array(key))) for key in ([7, 0], [7, 1], [8, 0])
    )
    assert kstest(base, "uniform").pvalue > 0.01
    correlations = np.corrcoef([base, np.roll(base, 1), np.roll(base, 256), next_step, next_seed])
    assert np.abs(correlations - np.eye(5)).max() < 0.012
