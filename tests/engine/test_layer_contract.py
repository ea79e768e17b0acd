"""Every layer type, held to real Keras. A new type is covered as soon as it is registered."""

import inspect
import random
from math import prod

import keras
import numpy as np
import pytest

from lab.backends import backend
from lab.layers import Layer, Misfit, Signal, noise
from lab.layers.fields import Penalty
from lab.settings import hints
from tests.graphs import PLAIN_TYPES, SHAPES, example_of, random_settings, stricter_than_keras


def inputs_for(layer, shape):
    return [shape] * layer.arity.start


def fitting_shapes(layer):
    for shape in SHAPES:
        try:
            layer.shape_after(*inputs_for(layer, shape))
        except Misfit:
            continue
        yield shape


@pytest.mark.parametrize("type", PLAIN_TYPES)
def test_shape_and_parameters_are_those_of_keras(type):
    rng, fitting = random.Random(type), list(fitting_shapes(example_of(type)))
    for _ in range(3 if keras.backend.backend() == "jax" else 8):  # JAX compiles each operation
        shape = rng.choice(fitting)
        layer = example_of(type, **random_settings(rng, type, shape))
        shapes = inputs_for(layer, shape)
        x = np.random.default_rng(0).uniform(size=(2, *shape)).astype("float32")
        signals = [Signal(keras.ops.convert_to_tensor(x))] * len(shapes)
        try:
            expected = layer.shape_after(*shapes)
        except Misfit as misfit:
            if not stricter_than_keras(misfit):
                with pytest.raises(Exception, match=r"."):
                    assert 0 not in layer.connect(keras, layer.build(keras), *signals).shape
            continue
        built = layer.build(keras)
        output = layer.connect(keras, built, *signals)
        assert tuple(output.shape) == (2, *expected), layer
        weights = layer.weights(*shapes)
        assert sum(prod(weight.shape) for weight in weights) == built.count_params()
        learns = getattr(layer, "trainable", True)
        assert sorted((weight.shape, weight.trainable and learns) for weight in weights) == sorted(
            (tuple(weight.shape), weight.trainable) for weight in built.weights
        )
        fast = layer.forward(keras, built, *signals, training=False)
        np.testing.assert_allclose(fast, output, atol=1e-5)


@pytest.mark.parametrize("type", [name for name in PLAIN_TYPES if hasattr(keras.layers, name)])
def test_arguments_and_defaults_are_those_of_keras(type):
    ours, theirs = Layer.types[type], inspect.signature(getattr(keras.layers, type)).parameters
    for name, field in ours.model_fields.items():
        assert field.description and hints(field)
        if name in ("name", "inputs", "repeat", "trainable", "optimizer", *ours.our_own):
            continue
        default = theirs[name].default
        if field.is_required():
            assert default is inspect.Parameter.empty
        elif default is not inspect.Parameter.empty:
            otherwise = {"linear": None, Penalty(): None, "random_uniform": "uniform"}
            if hints(field)["inherits"] and field.default is None:
                continue  # left out, it is not passed on to Keras
            spelt = [field.default, otherwise.get(field.default, field.default)]
            assert all(str(each).lower() in str(spelt).lower() for each in np.ravel(default)), name


@pytest.mark.parametrize("type", [name for name in PLAIN_TYPES if "Conv" in name] + ["GRU"])
def test_penalties_are_those_of_keras(type):
    keys = [key for key in Layer.types[type].model_fields if key.endswith("_regularizer")]
    strengths = {key: {"l1": 0.01 * n, "l2": 0.1 * n} for n, key in enumerate(keys, 1)}
    layer = example_of(type, bias_initializer="ones", **strengths)
    built = layer.build(keras)
    built(keras.Input(next(fitting_shapes(layer))))
    assert float(sum(layer.penalties(built))) == pytest.approx(float(sum(built.losses)), rel=1e-5)


def test_local_response_normalisation_is_alexnets_formula():
    layer = example_of("LocalResponseNormalization", alpha=0.3, depth_radius=1)
    x = np.random.default_rng(0).normal(size=(2, 3, 3, 5)).astype("float32")
    sums = np.stack([(x[..., max(0, c - 1) : c + 2] ** 2).sum(-1) for c in range(5)], -1)
    output = layer.connect(keras, layer.build(keras), Signal(x))
    np.testing.assert_allclose(output, x / (2 + 0.3 * sums) ** 0.75, rtol=1e-5)


@pytest.mark.parametrize(("axis", "masked"), [(-1, False), (1, False), (-1, True)])
def test_batch_normalisation_trains_as_in_keras(axis, masked):
    layer = example_of("BatchNormalization", axis=axis)
    x = keras.ops.convert_to_tensor(np.random.default_rng(0).normal(2, 3, (4, 6, 3)), "float32")
    signal = Signal(x, keras.ops.convert_to_tensor(np.tri(4, 6, 1, bool)) if masked else None)
    ours, theirs = layer.build(keras), layer.build(keras)
    ours.build(x.shape)
    expected = layer.connect(keras, theirs, signal, training=True)
    np.testing.assert_allclose(
        layer.forward(keras, ours, signal, training=True), expected, atol=1e-4
    )
    np.testing.assert_allclose(ours.get_weights(), theirs.get_weights(), atol=1e-5)


def test_a_narrow_strided_projection_has_the_right_gradient():
    layer = example_of("Conv2D", filters=4, kernel_size=1, strides=2, activation="linear")
    built, x = layer.build(keras), keras.ops.ones((4, 90, 90, 2))
    built.build(x.shape)

    def cost(xs):
        return keras.ops.sum(layer.forward(keras, built, Signal(xs[0]), training=True)), None

    expected = np.zeros(x.shape)
    expected[:, ::2, ::2] = built.kernel.numpy().sum(-1)
    np.testing.assert_allclose(backend.gradients(cost, [x])[0][0], expected, atol=1e-5)


def test_spatial_dropout_drops_whole_maps():
    layer = example_of("SpatialDropout2D", rate=0.5)
    ones = Signal(keras.ops.ones((50, 4, 4, 20)))
    maps = np.asarray(layer.forward(keras, layer.build(keras), ones, training=True))
    assert not np.ptp(maps, axis=(1, 2)).any()
    assert maps.mean() == pytest.approx(1, abs=0.1)


def test_dropout_keeps_its_share_and_the_mean():
    layer = example_of("Dropout", rate=0.25)
    built, x = layer.build(keras), keras.ops.ones((400, 500))
    first, second = (
        np.asarray(layer.forward(keras, built, Signal(x), training=True)) for _ in range(2)
    )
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
