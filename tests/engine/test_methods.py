"""Optimisers, initialisers, schedules, shaped losses and mixed precision."""

import keras
import numpy as np
import pytest
from keras import ops
from sklearn.utils.class_weight import compute_class_weight

from lab.engine.batches import epoch_order
from lab.engine.loop import Trainer
from lab.engine.network import Network
from lab.engine.rates import find_rate
from lab.experiment import validate, with_values
from lab.jobs.queue import recipe_in
from lab.layers import Layer, initializers
from lab.optimizers import Optimizer

HIDDEN = {"type": "Dense", "name": "hidden", "units": 8, "activation": "tanh"}
DENSE = ["Flatten", HIDDEN, "Output"]
ALPHA, BETA, BETA_2, STEPS = 0.05, 0.8, 0.95, 25
START = np.array([1.5, -2.0, 0.7])


def slope(w):
    """The gradient of a bowl with ripples."""
    return w * np.array([1, 4, 0.3]) + 0.2 * np.sin(3 * w)


def by_the_course(name):
    """The textbook's formulas, in NumPy, with no ε."""
    w, v, s = START, 0, 0.1 if name == "adagrad" else 0  # where Keras starts the sum
    for t in range(1, STEPS + 1):
        g = slope(w - ALPHA * BETA * v if name == "nesterov" else w)
        v = BETA * v + (1 - BETA) * g
        s = s + g**2 if name == "adagrad" else BETA_2 * s + (1 - BETA_2) * g**2
        adam = v / (1 - BETA**t) / np.sqrt(s / (1 - BETA_2**t))
        steps = {"descent": g, "momentum": v, "nesterov": v, "adam": adam, "adamw": adam + 0.3 * w}
        w = w - ALPHA * steps.get(name, g / np.sqrt(s))
    # Keras stores the look-ahead point as the weight.
    return w - ALPHA * BETA * v if name == "nesterov" else w


WITH_MOMENTUM = {"type": "SGD", "learning_rate": ALPHA * (1 - BETA), "momentum": BETA}
ADAM = {"type": "Adam", "beta_1": BETA, "beta_2": BETA_2, "epsilon": 1e-12}
RULES = {
    "descent": {"type": "SGD"},
    "momentum": WITH_MOMENTUM,
    "nesterov": WITH_MOMENTUM | {"nesterov": True},
    "adagrad": {"type": "Adagrad", "epsilon": 1e-12},
    "rmsprop": {"type": "RMSprop", "rho": BETA_2, "epsilon": 1e-12},
    "adam": ADAM,
    "adamw": ADAM | {"type": "AdamW", "weight_decay": 0.3},
}


@pytest.mark.parametrize("name", RULES)
def test_each_optimiser_follows_the_textbook(name):
    optimizer = Optimizer.parse({"learning_rate": ALPHA} | RULES[name])
    w = ops.convert_to_tensor(START, "float32")
    slots = {slot: ops.full((3,), start, "float32") for slot, start in optimizer.slots().items()}
    for step in range(1, STEPS + 1):
        gradient = ops.convert_to_tensor(slope(np.asarray(w)), "float32")
        w, slots = optimizer.apply(w, gradient, slots, ops.convert_to_tensor(float(step)))
    np.testing.assert_allclose(w, by_the_course(name), atol=2e-5)


def test_every_optimiser_is_held_to_the_textbook():
    assert {rule["type"] for rule in RULES.values()} == set(Optimizer.types)


@pytest.mark.parametrize("name", [*initializers.NAMES, 0.3])
def test_each_initialiser_has_its_stated_spread(name):
    fan_in, fan_out = 5 * 5 * 16, 5 * 5 * 100
    spreads = {
        "glorot": np.sqrt(2 / (fan_in + fan_out)),
        "he": np.sqrt(2 / fan_in),
        "lecun": np.sqrt(1 / fan_in),
        "orthogonal": np.sqrt(1 / fan_in),
        "small_random": 0.01,
        "random_normal": 0.05,
        "random_uniform": 0.05 / np.sqrt(3),
        "0.3": 0.3,
        "zeros": 0,
        "ones": 0,
    }
    conv = {"type": "Conv2D", "filters": 100, "kernel_size": 5, "kernel_initializer": name}
    layers = [Layer.parse(conv | {"name": "a", "inputs": "input"})]
    kernel = Network(layers, (5, 5, 16)).weights()["a.0"]
    [spread] = [value for start, value in spreads.items() if str(name).startswith(start)]
    assert kernel.std() == pytest.approx(spread, rel=0.02)
    assert kernel.mean() == pytest.approx(float(name == "ones"), abs=0.02 * spread)
    if name == "orthogonal":
        columns = kernel.reshape(fan_in, 100)
        np.testing.assert_allclose(columns.T @ columns, np.eye(100), atol=1e-5)


def test_one_initialiser_for_the_network_gives_each_layer_its_own_draw(workspace, recipe_of):
    square = {"type": "Dense", "units": 64}
    recipe, plan = recipe_of(
        ["Flatten", square, square, square | {"kernel_initializer": "ones"}, "Output"]
    )
    shared = with_values(recipe.experiment, {"model.kernel_initializer": "small_random"})
    weights = Trainer(recipe_in(workspace, shared), plan).network.weights()
    first, second, own = (weights[f"dense_{number}.0"] for number in (1, 2, 3))
    assert [first.std(), second.std(), own.min()] == pytest.approx([0.01, 0.01, 1], rel=0.05)
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.1


def fitted_by_keras(run, optimizer, loss="categorical_crossentropy", **options):
    dataset = run.dataset()
    network = Network(run.analysis().layers, run.card.input_shape, run.card)
    network.keras.compile(optimizer, loss)
    x, y = dataset.arrays.values()
    for row in run.history():
        order = epoch_order(dataset.indices["train"], 0, row["epoch"])
        network.keras.fit(x[order], np.eye(3)[y[order]], 16, shuffle=False, verbose=0, **options)
    return network.weights()


def assert_ends_at(run, expected):
    with np.load(run.checkpoint_file) as last:
        for key, weights in expected.items():
            np.testing.assert_allclose(last[key], weights, rtol=1e-4, atol=1e-5)


SCHEDULES = keras.optimizers.schedules


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"type": "StepDecay", "every": 2}, SCHEDULES.ExponentialDecay(0.1, 14, 0.5, True)),
        ({"type": "ExponentialDecay", "factor": 0.6}, SCHEDULES.ExponentialDecay(0.1, 7, 0.6)),
        ({"type": "InverseTimeDecay", "decay": 2}, SCHEDULES.InverseTimeDecay(0.1, 7, 2)),
        (
            {"type": "CosineDecay", "floor": 0.1},
            SCHEDULES.CosineDecay(0.0, 14, 0.1, warmup_target=0.1, warmup_steps=7),
        ),
    ],
)
def test_each_schedule_trains_as_kerass_does(trained, ours, theirs):
    """An epoch has 7 steps."""
    sgd = {"learning_rate": 0.1, "momentum": 0.5}
    run = trained(DENSE, optimizer={"type": "SGD", **sgd}, schedule=ours, epochs=3)
    assert_ends_at(run, fitted_by_keras(run, keras.optimizers.SGD(theirs, momentum=0.5)))
    assert run.history()[-1]["learning_rate"] == pytest.approx(float(theirs(20)), rel=1e-4)


def test_a_plateau_cuts_the_rate(trained):
    still, schedule = (
        {"type": "SGD", "learning_rate": 1e-30},
        {"type": "ReduceOnPlateau", "patience": 2},
    )
    run = trained(DENSE, optimizer=still, schedule=schedule, epochs=6)
    rates = [row["learning_rate"] / 1e-30 for row in run.history()]
    assert rates == pytest.approx([1, 1, 1, 0.5, 0.5, 0.25])


def test_label_smoothing_and_class_weights_train_as_in_keras(trained):
    run = trained(DENSE, optimizer="SGD", label_smoothing=0.2, class_weights={0: 3, "2": 0.5})
    loss = keras.losses.CategoricalCrossentropy(label_smoothing=0.2)
    assert_ends_at(run, fitted_by_keras(run, "sgd", loss, class_weight={0: 3, 1: 1, 2: 0.5}))


def test_the_logged_loss_stays_plain_so_that_runs_compare(trained):
    still = {"type": "SGD", "learning_rate": 1e-30}
    plain = trained(DENSE, optimizer=still).history()[0]
    shaped = trained(DENSE, optimizer=still, label_smoothing=0.2, class_weights={0: 3}).history()[0]
    assert (shaped["loss"], shaped["val_loss"]) == pytest.approx((plain["loss"], plain["val_loss"]))


def test_balanced_weights_are_scikit_learns(workspace, tmp_path):
    y = np.repeat([0, 1, 2], [80, 15, 5])
    np.savez(tmp_path / "skewed.npz", x=np.arange(100.0)[:, None], y=y)
    document = {"data": {"source": str(tmp_path / "skewed.npz")}, "model": {"layers": ["Output"]}}
    recipe = recipe_in(workspace, validate(document | {"training": {"class_weights": "balanced"}}))
    theirs = compute_class_weight(
        "balanced", classes=np.arange(3), y=y[recipe.dataset.indices["train"]]
    )
    np.testing.assert_allclose(recipe.shaping["weights"], theirs, rtol=1e-6)


def test_a_layer_can_have_an_optimiser_of_its_own(recipe_of):
    def moved(own, shared):
        trainer = Trainer(
            *recipe_of(["Flatten", HIDDEN | {"optimizer": own}, "Output"], optimizer=shared)
        )
        list(trainer.train_epoch(1, rows=range(1)))
        return trainer.weights()

    mixed, adam, sgd = moved("Adam", "SGD"), moved(None, "Adam"), moved(None, "SGD")
    np.testing.assert_allclose(mixed["hidden.0"], adam["hidden.0"], atol=1e-7)
    np.testing.assert_allclose(mixed["output_1.0"], sgd["output_1.0"], atol=1e-7)
    assert not np.allclose(adam["hidden.0"], sgd["hidden.0"], atol=1e-5)


ODD_PARTS = [
    {"type": "ResidualBlock", "filters": 4, "strides": 2},
    "LocalResponseNormalization",
    {"type": "SpatialDropout2D", "rate": 0.1},
    {"type": "Reshape", "target_shape": [4, 16]},
    {"type": "GRU", "units": 8},
    "Output",
]


@pytest.mark.parametrize("precision", ["mixed_bfloat16", "mixed_float16"])
def test_mixed_precision_stays_close_and_keeps_a_float32_model(trained, precision):
    exact, mixed = (trained(ODD_PARTS, precision=each) for each in ("float32", precision))
    losses = [run.summary().best["val_loss"] for run in (exact, mixed)]
    assert losses[0] != losses[1] == pytest.approx(losses[0], rel=0.05)
    kept, dataset = keras.saving.load_model(mixed.model_file), mixed.dataset()
    assert {layer.compute_dtype for layer in kept.layers} == {"float32"}
    x, y = (array[dataset.indices["validation"]] for array in dataset.arrays.values())
    right = np.asarray(kept(x.astype("float32")))[np.arange(len(y)), y]
    assert -np.log(right).mean() == pytest.approx(losses[1], rel=1e-4)


def test_an_overflow_in_float16_skips_the_step_and_halves_the_scale(recipe_of):
    trainer = Trainer(*recipe_of(DENSE, precision="mixed_float16"))
    scaling = trainer.state.scaling | {"scale": ops.convert_to_tensor(2.0**40)}
    trainer.state = before = trainer.state._replace(scaling=scaling)
    list(trainer.train_epoch(1))
    assert float(trainer.state.scaling["scale"]) == 2.0**33
    np.testing.assert_array_equal(trainer.state.weights[0], before.weights[0])


@pytest.mark.parametrize("precision", ["mixed_bfloat16", "mixed_float16"])
def test_mixed_precision_rounds_no_token_id(workspace, recipe_of, tmp_path, precision):
    ids = np.resize([4001, 4003, 4005], (60, 1))
    np.savez(tmp_path / "ids.npz", x=ids, y=ids[:, 0] % 3)
    model = {"layers": [{"type": "Embedding", "output_dim": 2}, "Flatten", "Output"]}
    document = {"data": {"source": str(tmp_path / "ids.npz")}, "model": model}
    recipe = recipe_in(workspace, validate(document | {"training": {"precision": precision}}))
    trainer = Trainer(recipe, recipe_of(DENSE)[1])
    list(trainer.train_epoch(1))
    moved = (
        np.asarray(trainer.weights()["embedding_1.0"]) != trainer.network.weights()["embedding_1.0"]
    )
    assert np.flatnonzero(moved.any(axis=1)).tolist() == [4001, 4003, 4005]


def test_the_found_rate_beats_one_thirty_times_lower_or_higher(trained):
    layers, data = ["Flatten", HIDDEN | {"units": 32}, "Output"], {"data.source": "fashion-mnist"}

    def run_at(rate):
        return trained(
            layers, data, optimizer={"type": "Adam", "learning_rate": rate}, batch_size=64
        )

    run = run_at(0.5)  # the finder takes no notice of the rate that is set
    test = find_rate(recipe_in(run.workspace, run.experiment), run.status.plan)
    low, found, high = (
        run_at(test.suggestion * x).history()[-1]["val_loss"] for x in (1 / 30, 1, 30)
    )
    assert found < min(low, high) / 1.2
