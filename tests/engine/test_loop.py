"""The fast loop, held to Keras's own `fit`."""

import random

import keras
import numpy as np
import pytest

from lab.engine import loop
from lab.engine.batches import epoch_order
from lab.engine.loop import Trainer
from lab.engine.network import Network
from lab.layers.core import Output
from lab.optimizers import Optimizer

PENALTY = {"l1": 1e-3, "l2": 1e-2}
DENSE = [
    "Flatten",
    {"type": "Dense", "units": 8, "activation": "tanh", "kernel_regularizer": PENALTY},
    {"type": "Output", "bias_regularizer": "l2"},
]
ROWS = {"type": "Reshape", "target_shape": [8, 8]}
NORM = {"type": "BatchNormalization", "momentum": 0.8}
NETWORKS = {
    "batch-norm cnn": [
        {"type": "Conv2D", "filters": 4, "kernel_size": 3, "use_bias": False},
        NORM,
        {"type": "Activation", "activation": "relu"},
        "MaxPooling2D",
        {"type": "Conv2D", "filters": 4, "kernel_size": 2, "dilation_rate": 2, "padding": "same"},
        "GlobalAveragePooling2D",
    ],
    "batch-norm dense": ["Flatten", {"type": "Dense", "units": 6}, NORM | {"scale": False}],
    "1d cnn": [ROWS, {"type": "Conv1D", "filters": 4, "kernel_size": 3}, NORM, "Flatten"],
    "lstm": [ROWS, {"type": "LSTM", "units": 4, "recurrent_regularizer": PENALTY}],
    "stacked and bidirectional": [
        ROWS,
        {"type": "GRU", "units": 3, "bidirectional": True, "return_sequences": True},
        {"type": "SimpleRNN", "units": 4, "bidirectional": True, "kernel_regularizer": PENALTY},
    ],
    "blocks": [
        {"type": "ConvBlock", "filters": 4, "padding": 1, "normalization": "group"},
        {"type": "ResidualBlock", "filters": 6, "strides": 2, "repeat": 2, "activation": "tanh"},
        "GlobalAveragePooling2D",
    ],
    "shared, frozen and adapted": [
        "Normalization",
        {"type": "Conv2D", "filters": 2, "kernel_size": 3, "trainable": False},
        NORM | {"trainable": False},
        "Flatten",
        {"type": "Dense", "units": 5, "name": "a"},
        {"type": "Dense", "units": 5, "name": "b", "kernel_regularizer": PENALTY},
        {"type": "Reuse", "layer": "b", "name": "c"},
        {"type": "Multiply", "inputs": ["a", "c"]},
    ],
    "attention": [ROWS, {"type": "MultiHeadAttention", "num_heads": 2, "key_dim": 3}, "Flatten"],
}
OPTIMIZERS = [
    *({"type": name} for name in Optimizer.types),
    {"type": "SGD", "momentum": 0.9},
    {"type": "SGD", "momentum": 0.9, "nesterov": True},
    {"type": "RMSprop", "momentum": 0.5, "rho": 0.8},
    {"type": "Adagrad", "learning_rate": 0.1, "initial_accumulator_value": 0.01},
    {"type": "Adam", "learning_rate": 0.01, "beta_1": 0.7, "beta_2": 0.9, "epsilon": 1e-3},
    {"type": "SGD", "global_clipnorm": 0.5},
    {"type": "SGD", "clipnorm": 0.2},
    {"type": "SGD", "clipvalue": 0.02},
    {"type": "AdamW", "learning_rate": 0.01, "weight_decay": 0.5, "global_clipnorm": 1},
    {"type": "SGD", "momentum": 0.9, "weight_decay": 0.1},
]


def train(recipe, plan):
    trainer = Trainer(recipe, plan)
    for epoch in (1, 2):
        list(trainer.train_epoch(epoch))
    return trainer


def assert_trains_as_keras_does(recipe, plan, optimizer, jit_compile="auto"):
    """104 examples in batches of 16, so the last is short."""
    trainer = train(recipe, plan)
    network = Network(recipe.analysis.layers, recipe.analysis.input_shape, recipe.dataset.card)
    network.adapt(recipe.dataset.examples.x, recipe.dataset.indices["train"])
    start = network.weights()
    arguments = {key: value for key, value in optimizer.items() if key != "type"}
    network.keras.compile(
        getattr(keras.optimizers, optimizer["type"])(**arguments),
        "sparse_categorical_crossentropy",
        metrics=["accuracy"],
        jit_compile=jit_compile,
    )
    (x, y), indices = recipe.dataset.arrays.values(), recipe.dataset.indices
    for epoch in (1, 2):
        order = epoch_order(indices["train"], 0, epoch)
        assert len(order) % 16
        fitted = network.keras.fit(x[order], y[order], 16, shuffle=False, verbose=0).history

    ours, theirs = trainer.weights(), network.weights()
    assert max(np.abs(theirs[name] - start[name]).max() for name in start) > 1e-3
    for name in theirs:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-4, atol=1e-5, err_msg=name)
    scores = trainer.scores()
    assert scores["accuracy"] == pytest.approx(fitted["accuracy"][0])
    assert scores["loss"] + scores["penalty"] == pytest.approx(fitted["loss"][0], rel=1e-4)
    held_out = indices["validation"]
    probabilities = np.asarray(network.keras(x[held_out].astype("float32")))
    of_the_truth = probabilities[np.arange(len(held_out)), y[held_out]]
    assert scores["val_loss"] == pytest.approx(-np.log(of_the_truth).mean(), rel=1e-4)
    assert scores["val_accuracy"] == pytest.approx(np.mean(probabilities.argmax(1) == y[held_out]))


@pytest.mark.parametrize("optimizer", OPTIMIZERS, ids=str)
def test_each_optimiser_moves_weights_as_keras_does(recipe_of, optimizer):
    assert_trains_as_keras_does(*recipe_of(DENSE, optimizer=optimizer), optimizer)


@pytest.mark.parametrize("name", NETWORKS)
def test_each_kind_of_network_trains_as_in_keras(recipe_of, name):
    optimizer = {"type": "SGD", "learning_rate": 0.05, "momentum": 0.5}
    recipe, plan = recipe_of([*NETWORKS[name], "Output"], optimizer=optimizer)
    # With oneDNN, Keras's own gradient of the blocks' strided 1×1 shortcut can be wrong.
    assert_trains_as_keras_does(recipe, plan, optimizer, name == "blocks" or "auto")


def test_an_auxiliary_output_adds_its_loss_as_in_keras(recipe_of):
    hidden = {"type": "Dense", "units": 6, "activation": "tanh"}
    layers = [
        "Flatten",
        hidden | {"name": "early"},
        {"type": "Output", "name": "aux", "weight": 0.3},
        hidden | {"inputs": ["early"]},
        {"type": "Output", "name": "main"},
    ]
    recipe, plan = recipe_of(layers, optimizer="SGD", batch_size=8)
    trainer = train(recipe, plan)
    network = Network(recipe.analysis.layers, recipe.analysis.input_shape, recipe.dataset.card)
    network.keras.compile("sgd", ["sparse_categorical_crossentropy"] * 2, loss_weights=[1, 0.3])
    x, y = recipe.dataset.arrays.values()
    for epoch in (1, 2):
        order = epoch_order(recipe.dataset.indices["train"], 0, epoch)
        fitted = network.keras.fit(x[order], [y[order]] * 2, 8, shuffle=False, verbose=0).history
    for name, theirs in network.weights().items():
        np.testing.assert_allclose(trainer.weights()[name], theirs, rtol=1e-4, atol=1e-5)
    scores = trainer.scores()
    assert scores["loss"] + scores["auxiliary_loss"] == pytest.approx(fitted["loss"][0], rel=1e-4)
    assert scores["loss"] == pytest.approx(fitted["main_loss"][0], rel=0.02)  # theirs is by batch
    assert network.predictor().output_shape == (None, 3)


def test_the_plan_for_a_gpu_trains_as_keras_does(recipe_of):
    """On the CPU, but compiled as it would be there."""
    recipe, plan = recipe_of([*NETWORKS["batch-norm cnn"], "Output"], optimizer="SGD")
    plan = plan.model_copy(update={"xla": True, "compiled_loop": True})
    assert_trains_as_keras_does(recipe, plan, {"type": "SGD"})


def noisy(rate):
    lstm = {"type": "LSTM", "units": 4, "dropout": 0.2, "recurrent_dropout": 0.2}
    return [ROWS, lstm, {"type": "Dropout", "rate": rate}, "Output"]


def same(one, other):
    return all(np.array_equal(one[name], other[name]) for name in one)


def test_a_shared_compilation_changes_no_result(recipe_of):
    wanted = recipe_of(noisy(0.3), optimizer={"type": "Adam", "learning_rate": 0.02}, seed=1)
    loop._programs.clear()
    alone = train(*wanted)
    loop._programs.clear()
    other = train(*recipe_of(noisy(0.6)))
    after_another = train(*wanted)
    assert len(loop._programs) == 1
    assert same(alone.weights(), after_another.weights())
    assert alone.scores() == after_another.scores()
    assert not same(alone.weights(), other.weights())


def test_dropout_draws_anew_at_each_step(recipe_of):
    """One batch holds all the data and the weights stand still, so only the masks can differ."""
    frozen = {"type": "SGD", "learning_rate": 1e-30}
    trainer = Trainer(*recipe_of(noisy(0.5), optimizer=frozen, batch_size=500))
    losses = [next(trainer.train_epoch(1)).scores["loss"] for _ in range(3)]
    assert len({round(loss, 5) for loss in losses}) == 3


def test_layers_start_differently_and_as_their_initialiser_says(recipe_of):
    dense = {"type": "Dense", "units": 64, "kernel_initializer": "he_normal"}
    lstm = {"type": "LSTM", "units": 4, "bidirectional": True}
    layers = ["Flatten", dense, dense, ROWS, lstm, "Output"]
    weights = Trainer(*recipe_of(layers)).network.weights()
    assert weights["dense_1.0"].std() == pytest.approx(np.sqrt(2 / 64), rel=0.05)
    assert not np.allclose(weights["dense_1.0"], weights["dense_2.0"])
    assert not np.allclose(weights["lstm_1.0"], weights["lstm_1.3"])
    assert same(weights, Trainer(*recipe_of(layers)).weights())
    assert not same(weights, Trainer(*recipe_of(layers, seed=1)).weights())


def test_first_weights_do_not_depend_on_what_other_threads_draw(recipe_of, monkeypatch):
    layers = recipe_of(["Flatten", "Output"])[0].analysis.layers
    undisturbed, build = Network(layers, (8, 8, 1)).weights(), Output.build
    monkeypatch.setattr(Output, "build", lambda *given: (random.random(), build(*given))[1])
    np.testing.assert_equal(Network(layers, (8, 8, 1)).weights(), undisturbed)
