"""Keras's own models, imported and exported."""

from math import prod

import keras
import numpy as np
import pytest
from keras import layers

from lab.calculator.rewrites import dense_as_convolutions
from lab.engine.network import Network
from lab.errors import Refusal
from lab.exchange.keras_files import parse_keras
from lab.experiment.editing import unsized
from lab.presets import load_experiment
from lab.recipe import calculate
from tests.engine.test_graphs import exported

once = pytest.mark.skipif(keras.backend.backend() == "jax", reason="no backend plays a part")


def imported(model):
    experiment, notes = parse_keras(model.to_json().encode(), "model")
    assert not notes
    analysis = calculate(experiment, None).checked()
    assert analysis.params == model.count_params()
    assert analysis.trainable_params == sum(prod(w.shape) for w in model.trainable_weights)
    return analysis


@once
@pytest.mark.parametrize("name", ["VGG16", "ResNet50", "InceptionV3", "MobileNetV2"])
def test_applications_import_and_export_with_the_same_shapes_and_counts(name):
    def table(model):
        return {x.name: (x.output.shape[1:], x.count_params()) for x in model.layers[1:]}

    theirs = getattr(keras.applications, name)(weights=None)
    analysis = imported(theirs)
    assert {row.name: (row.output_shape, row.params) for row in analysis.rows} == table(theirs)
    if name != "VGG16":  # whose weights take long to draw
        assert table(exported(analysis)) == table(theirs)


@once
def test_nested_shared_and_wrapped_layers_from_a_keras_file(tmp_path):
    inner_input = keras.Input((None, 4))
    inner = keras.Model(inner_input, layers.Dense(4, name="shared")(inner_input))
    reader = keras.Sequential([layers.Bidirectional(layers.GRU(3), name="both"), layers.Dense(2)])
    ids = keras.Input((None,), dtype="int32")
    x = layers.Embedding(9, 4, mask_zero=True, trainable=False)(ids)
    y = inner(inner(x))
    y = layers.MultiHeadAttention(2, 3, name="attend")(y, x, use_causal_mask=True) + x
    y = layers.TimeDistributed(layers.Dense(5))(y)
    model = keras.Model(ids, [reader(y), layers.Dense(1, name="aux")(layers.LSTM(2)(y))])
    analysis = imported(model)
    assert analysis.by_name["shared_2"].applied.name == "shared"
    assert analysis.by_name["attend"].layer.use_causal_mask
    assert [row.output_shape for row in analysis.rows if row.layer.type == "Output"] == [(1,), (2,)]
    model.save(tmp_path / "mine.keras")
    assert calculate(load_experiment(tmp_path / "mine.keras"), None) == analysis


@once
def test_what_cannot_be_said_is_named():
    x = keras.Input((5, 4))
    sequence, state = layers.GRU(4, return_sequences=True, return_state=True, name="encoder")(x)
    y = layers.GRU(4, name="decoder")(sequence, initial_state=state)
    with pytest.raises(Refusal, match=r"encoder \(GRU with return_state.* decoder .* \(Power"):
        imported(keras.Model(x, y**2))


@once
def test_constants_and_activation_layers_compute_the_same():
    x = keras.Input((4,))
    y = layers.Dense(3, activation=layers.LeakyReLU(0.1))(x / 255 - 0.5)
    model = keras.Model(x, layers.Softmax()(layers.Dense(2)(2 * (y + 3))))
    analysis = imported(model)
    ours = Network(analysis.layers, (4,)).keras
    ours.set_weights(model.get_weights())
    values = np.random.default_rng(0).normal(0, 200, (5, 4)).astype("float32")
    np.testing.assert_allclose(ours(values), model(values), atol=1e-5)
    on_data = unsized(parse_keras(model.to_json().encode(), "model").experiment)
    assert [layer.type for layer in on_data.model.layers[-2:]] == ["Rescaling", "Output"]


def test_a_rewritten_classifier_scores_each_window_as_the_original_does():
    original = load_experiment("window-classifier")
    before = calculate(original, None)
    after = calculate(dense_as_convolutions(original, before), None)
    dense, sliding = Network(before.layers, (14, 14, 3)), Network(after.layers, (16, 16, 3))
    for ours, theirs in zip(sliding.variables, dense.variables, strict=True):
        ours.assign(theirs.numpy().reshape(ours.shape))
    x = np.random.default_rng(0).normal(size=(16, 16, 3)).astype("float32")
    windows = np.stack(
        [x[row : row + 14, column : column + 14] for row in (0, 2) for column in (0, 2)]
    )
    np.testing.assert_allclose(
        np.reshape(sliding.keras(x[None]), (4, 4)), dense.keras(windows), atol=1e-5
    )
