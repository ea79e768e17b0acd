"""The layers' readings, held to NumPy, and the findings that follow from them."""

import numpy as np
import pytest

from lab.data import load_dataset
from lab.diagnosis.report import Diagnosis, outcome
from lab.engine.loop import Trainer
from lab.engine.training import train_run
from lab.engine.watching import probe
from lab.experiment import Data
from lab.jobs.queue import recipe_in
from lab.store import Run


def dense(units=16, activation="relu", **more):
    return {"type": "Dense", "units": units, "activation": activation, **more}


def test_a_probe_reads_what_backpropagation_by_hand_gives(recipe_of):
    layers = ["Flatten", dense(10, name="a"), dense(6, "tanh", name="b"), "Output"]
    recipe, plan = recipe_of(layers, optimizer={"type": "SGD", "learning_rate": 0.1})
    trainer, card = Trainer(recipe, plan), recipe.dataset.card
    w1, b1, w2, b2, w3, b3 = weights = [np.array(w) for w in trainer.state.weights]
    b1[:3], b2[:3] = -100, (100, -100, 100)
    readings = probe(trainer, trainer.state._replace(weights=weights), factor=0.5)

    x, y = (array[trainer.sample[:16]] for array in recipe.dataset.arrays.values())
    x = (x.reshape(16, -1) - card.mean) / np.sqrt(card.variance)
    a = np.maximum(x @ w1 + b1, 0)
    b = np.tanh(a @ w2 + b2)
    p = np.exp(b @ w3 + b3)
    at_output = (p / p.sum(1, keepdims=True) - np.eye(3)[y]) / 16
    at_b = at_output @ w3.T * (1 - b**2)
    at_a = at_b @ w2.T * (a > 0)
    by_hand = {"a": (w1, x.T @ at_a), "b": (w2, a.T @ at_b), "output_1": (w3, b.T @ at_output)}
    assert list(readings) == list(by_hand)
    for name, (kernel, gradient) in by_hand.items():
        norm, histogram = np.linalg.norm(gradient), readings[name]["weights"]
        assert readings[name]["gradient"] == pytest.approx(norm, rel=1e-3)
        assert readings[name]["update"] == pytest.approx(
            0.05 * norm / np.linalg.norm(kernel), rel=1e-3
        )
        assert histogram["counts"] == np.histogram(kernel.astype(float), 24)[0].tolist()
    assert (readings["a"]["dead"], readings["b"]["saturated"]) == (0.3, 0.5)
    assert (readings["b"]["activations"]["low"], readings["b"]["activations"]["high"]) == (-1, 1)


def test_watching_changes_no_result_and_covers_the_start_and_the_end(trained):
    rows = {"type": "Reshape", "target_shape": [8, 8]}
    layers = [rows, {"type": "LSTM", "units": 3, "bidirectional": True, "dropout": 0.2}, "Output"]
    watched, unwatched = (trained(layers, watch_layers=on) for on in (True, False))
    assert [probe["step"] for probe in watched.probes()][:: len(watched.probes()) - 1] == [0, 14]
    assert unwatched.probes() == []
    assert watched.history()[-1]["val_loss"] == unwatched.history()[-1]["val_loss"]


SGD = {"type": "SGD", "learning_rate": 0.05}
FAULTS = {
    "rate_too_high": ([dense(), dense()], {"optimizer": {"type": "Adam", "learning_rate": 0.5}}),
    "rate_too_low": ([dense()], {"optimizer": SGD | {"learning_rate": 1e-5}}),
    "vanishing_gradients": (
        [dense(kernel_initializer="small_random", repeat=4)],
        {"optimizer": SGD},
    ),
    "exploding_gradients": ([dense(kernel_initializer=3, repeat=4)], {"optimizer": SGD}),
    "dead_units": ([dense(activation="linear"), {"type": "ReLU", "threshold": 9}], {}),
    "high_bias": ([dense(1, "tanh")], {"optimizer": {"type": "Adam", "learning_rate": 0.01}}),
    "stopped_too_soon": ([dense()], {"epochs": 1}),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_first_and_its_change_helps(workspace, queued, fault):
    hidden, training = FAULTS[fault]
    training = {"epochs": 8, "batch_size": 128} | training
    run, plan = queued(["Flatten", *hidden, "Output"], {"data.source": "fashion-mnist"}, **training)
    train_run(run, plan)
    diagnosis = Diagnosis.of(run)
    assert diagnosis.findings[0].kind == fault
    recipe, retry = recipe_in(workspace, diagnosis.proposal(1)[0]), workspace.reserve(Run)
    retry.create(recipe.experiment, recipe.objective, 1)
    train_run(retry, plan)
    assert outcome(run.summary(), retry.summary()).verdict == "helped"
    assert outcome(retry.summary(), run.summary()).verdict == "hurt"
    assert outcome(retry.summary(), retry.summary()).verdict == "within noise"


def test_dropout_is_not_mistaken_for_bias(trained):
    layers = ["Flatten", {"type": "Dropout", "rate": 0.9}, "Output"]
    run = trained(layers, optimizer={"type": "Adam", "learning_rate": 0.01}, epochs=30)
    assert run.summary().best["accuracy"] < 0.8
    diagnosis = Diagnosis.of(run)
    assert "high_bias" not in [finding.kind for finding in diagnosis.findings]
    assert run.status.checkup.train["accuracy"] > 0.85


def test_slow_moving_averages_are_named(trained):
    layers = [
        "Flatten",
        {"type": "Rescaling", "scale": 1, "offset": 30},
        "BatchNormalization",
        "Output",
    ]
    run = trained(layers, optimizer={"type": "Adam", "learning_rate": 0.01}, epochs=4)
    finding = Diagnosis.of(run).findings[0]
    assert finding.kind == "stale_statistics"
    assert finding.change.experiment.model.layers[2].momentum == 0.9


@pytest.fixture
def clothes(workspace, tmp_path):
    """2,000 pictures of Fashion-MNIST, with their labels changed by a function."""

    def write(relabel):
        examples = load_dataset(Data(source="fashion-mnist"), workspace.cache).examples
        np.savez(
            tmp_path / "clothes.npz", x=examples.x[:2000], y=relabel(np.array(examples.y[:2000]))
        )
        return {"data.source": str(tmp_path / "clothes.npz")}

    return write


def test_overfitting_after_an_early_best_epoch_is_variance_alone(trained, clothes):
    rng = np.random.default_rng(0)
    data = clothes(lambda y: np.where(rng.random(len(y)) < 0.4, rng.permutation(y), y))
    run = trained(
        ["Flatten", dense(256), "Output"], data, epochs=15, objective="val_loss", batch_size=32
    )
    assert run.summary().best["epoch"] < 6
    assert [finding.kind for finding in Diagnosis.of(run).findings] == ["high_variance"]


def test_a_rare_class_that_is_ignored_is_named(trained, clothes):
    data = clothes(lambda y: (y == 6) & (np.arange(len(y)) % 2 == 0))
    finding = Diagnosis.of(trained(["Flatten", dense(), "Output"], data, epochs=5)).findings[0]
    assert (finding.kind, finding.change.experiment.training.class_weights) == (
        "imbalance",
        "balanced",
    )


def test_the_rate_that_is_blamed_is_the_one_at_fault(trained, clothes):
    wild = dense(name="wild", optimizer={"type": "SGD", "learning_rate": 500})
    finding = Diagnosis.of(
        trained(["Flatten", wild, "Output"], clothes(lambda y: y), epochs=5)
    ).findings[0]
    changed = finding.change.experiment
    assert changed.training.optimizer.learning_rate == 0.001
    assert changed.model.layers[1].optimizer.learning_rate < 1

    clipped = trained(["Flatten", dense(), "Output"], optimizer=SGD | {"global_clipnorm": 1e-4})
    assert Diagnosis.of(clipped).findings[0].change.label == "Turn the clipping off"
