"""Whole runs, trained in this process."""

import shutil
from types import SimpleNamespace

import keras
import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score, log_loss

from lab.diagnosis.report import Diagnosis
from lab.engine import evaluation
from lab.engine.training import train_run
from lab.errors import Refusal
from lab.experiment import validate
from lab.jobs.queue import recipe_in
from lab.plan import choose_plan
from lab.store import Run
from lab.study import Subject

CNN = [
    {"type": "Conv2D", "name": "conv", "filters": 3, "kernel_size": 3, "activation": "relu"},
    {"type": "BatchNormalization", "momentum": 0.5},
    "Flatten",
    "Output",
]
LINEAR = ["Flatten", "Output"]


def test_the_kept_model_is_plain_keras_and_had_the_best_score(trained):
    jumpy = {"type": "SGD", "learning_rate": 0.02, "momentum": 0.99}
    run = trained(CNN, optimizer=jumpy, epochs=8, objective="val_accuracy")
    summary, dataset = run.summary(), run.dataset()
    assert summary.best["epoch"] < 8
    assert summary.best["val_loss"] != summary.history[-1]["val_loss"]
    model = keras.saving.load_model(run.folder / "model.keras")
    x, y = dataset.arrays.values()

    def scores(part):
        rows = dataset.indices[part]
        probabilities = np.asarray(model(x[rows].astype("float32")))
        accuracy = accuracy_score(y[rows], probabilities.argmax(1))
        return {
            "accuracy": accuracy,
            "loss": log_loss(y[rows], probabilities),
            "balanced_accuracy": balanced_accuracy_score(y[rows], probabilities.argmax(1)),
        }

    assert scores("validation")["loss"] == pytest.approx(summary.best["val_loss"], abs=1e-5)
    assert summary.status.checkup.train == pytest.approx(scores("train"), abs=1e-5)
    result = evaluation.evaluate(run, None)
    assert result["metrics"] == pytest.approx(scores("test"), abs=1e-5)
    train, test = dataset.indices["train"], dataset.indices["test"]
    dummy = DummyClassifier().fit(train, y[train])
    baseline = {
        "accuracy": dummy.score(test, y[test]),
        "loss": log_loss(y[test], dummy.predict_proba(test)),
        "balanced_accuracy": balanced_accuracy_score(y[test], dummy.predict(test)),
    }
    assert result["baseline"] == pytest.approx(baseline)

    view = Subject.of(run).view("conv", x[0])
    maps = keras.Model(model.input, model.get_layer("conv").output)(x[:1].astype("float32"))
    np.testing.assert_allclose(view.activations, np.asarray(maps)[0], atol=1e-6)
    np.testing.assert_array_equal(view.filters, model.get_layer("conv").kernel.numpy())


def test_early_stopping_counts_epochs_since_the_best(trained):
    frozen = {"type": "SGD", "learning_rate": 1e-30}
    assert len(trained(LINEAR, optimizer=frozen, epochs=30).summary().history) == 11
    assert len(trained(LINEAR, optimizer=frozen, epochs=30, patience=2).summary().history) == 3
    run = trained(LINEAR, optimizer=frozen, epochs=13, early_stopping=False)
    assert len(run.summary().history) == 13


def test_early_stopping_can_watch_another_score_than_the_objective(trained):
    slow = {"type": "SGD", "learning_rate": 1e-6}
    run = trained(LINEAR, optimizer=slow, epochs=6, patience=2, monitor="val_loss")
    assert (len(run.history()), run.summary().best["epoch"]) == (6, 1)
    run = trained(LINEAR, optimizer=slow, epochs=6, patience=2, monitor="val_loss", min_delta=0.1)
    assert run.status.ending == "Stopped early: no better val_loss since epoch 1."
    assert len(run.history()) == 3


def test_a_time_budget_cuts_the_epoch_short_and_keeps_a_model(trained):
    run = trained(LINEAR, max_minutes=1e-9, batch_size=1, epochs=50)
    assert (run.status.state, len(run.history())) == ("done", 1)
    assert run.points()[-1]["epoch"] < 1
    assert "time budget" in run.status.ending
    assert run.model_file.exists()


@pytest.mark.parametrize(
    ("start", "standardize", "cause"),
    [
        (None, False, "The inputs are not standardised"),
        (None, True, "Try a learning rate well below 1000"),
        (30, True, "Try smaller first weights"),
    ],
)
def test_a_diverging_run_fails_with_its_cause_and_its_curve(trained, start, standardize, cause):
    layers = [
        "Flatten",
        *[{"type": "Dense", "units": 8, "kernel_initializer": start}] * 3,
        "Output",
    ]
    run = trained(layers, standardize=standardize, optimizer={"type": "SGD", "learning_rate": 1000})
    assert (run.status.state, run.status.fault) == ("failed", "diverged")
    assert cause in run.status.error
    assert run.points()[-1]["loss"] is None


def test_running_out_of_memory_suggests_a_batch_size(trained, monkeypatch):
    """A real allocation, of more than an address space."""
    monkeypatch.setattr("lab.recipe.require_memory", lambda *_: None)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=10**18))
    wide = [
        {"type": "ZeroPadding2D", "padding": 10**6},
        {"type": "Conv2D", "filters": 1, "kernel_size": 3},
    ]
    run = trained([*wide, "GlobalMaxPooling2D", "Output"], batch_size=100)
    assert run.status.error == "it ran out of CPU memory. Try a batch_size of 64."
    [finding] = Diagnosis.of(run).findings
    assert finding.change.experiment.training.batch_size == 64


def test_the_test_split_guides_no_choice(trained, squares, tmp_path):
    x, y = np.load(squares).values()
    results = []
    for name, test in (("a", (x[:30], y[:30])), ("b", (255 - x[30:50], y[50:70]))):
        np.savez(tmp_path / name, x_train=x[70:], y_train=y[70:], x_test=test[0], y_test=test[1])
        source = {"data.source": str(tmp_path / f"{name}.npz")}
        run = trained(LINEAR, source, epochs=6, schedule={"type": "ReduceOnPlateau", "patience": 1})
        rows = [row | {"seconds": 0} for row in run.history()]
        results.append(
            (rows, run.status.checkup, run.status.baseline, run.weights()["output_1.0"].tolist())
        )
    assert results[0] == results[1]


def test_a_pruned_run_keeps_what_it_reached(trained):
    summary = trained(LINEAR, epochs=9, should_prune=lambda epoch, _: epoch == 3).summary()
    assert (summary.state, len(summary.history)) == ("pruned", 3)


def test_without_validation_the_training_score_decides(trained):
    summary = trained(LINEAR, {"data.split.validation": 0}).summary()
    assert (summary.state, summary.header.objective.name) == ("done", "accuracy")
    assert "val_loss" not in summary.best


def test_other_data_is_scored_in_the_runs_class_order(trained, squares, tmp_path):
    run = trained(LINEAR, epochs=15, optimizer={"type": "Adam", "learning_rate": 0.02})
    x, y = np.load(squares).values()
    np.savez(tmp_path / "last-class.npz", x=x[y == 2], y=y[y == 2])
    result = evaluation.evaluate(run, str(tmp_path / "last-class.npz"))
    model = keras.saving.load_model(run.folder / "model.keras")
    answers = np.asarray(model(x[y == 2, ..., None].astype("float32"))).argmax(1)
    assert result["metrics"]["accuracy"] == pytest.approx(np.mean(answers == 2))
    assert result["metrics"]["accuracy"] > 0.9
    np.savez(tmp_path / "new-class.npz", x=x, y=y + 1)
    with pytest.raises(Refusal, match='class "3" is not one that the run learned'):
        evaluation.evaluate(run, str(tmp_path / "new-class.npz"))


def test_changed_data_is_not_split_again(trained, squares, tmp_path):
    copy = shutil.copy(squares, tmp_path / "copy.npz")
    run = trained(LINEAR, {"data.source": str(copy)})
    x, y = np.load(squares).values()
    np.savez(copy, x=x[::-1], y=y[::-1])
    with pytest.raises(Refusal, match="has changed since"):
        evaluation.evaluate(run, None)


MASKED = {
    "stacked": [
        {"type": "LSTM", "units": 3, "return_sequences": True, "bidirectional": True},
        {"type": "Dropout", "rate": 0.1},
        {"type": "GRU", "units": 3},
    ],
    "pooled": [
        {"type": "GRU", "units": 3, "return_sequences": True, "name": "steps"},
        "BatchNormalization",
        {"type": "MultiHeadAttention", "num_heads": 1, "key_dim": 2, "name": "attend"},
        {"type": "GlobalAveragePooling1D", "name": "mean"},
        {"type": "GlobalMaxPooling1D", "name": "peak", "inputs": "attend"},
        {"type": "Concatenate", "inputs": ["mean", "peak"]},
    ],
}


@pytest.mark.parametrize("name", MASKED)
@pytest.mark.parametrize("start", ["Embedding", "Masking"])
def test_padding_changes_no_answer_of_the_kept_model(workspace, tmp_path, name, start):
    rng = np.random.default_rng(0)
    ids = rng.integers(1, 9, (60, 6)) * (np.arange(6) < rng.integers(2, 7, (60, 1)))
    x = ids if start == "Embedding" else ids[..., None] * 100.0
    np.savez(tmp_path / "ids.npz", x=x, y=ids[:, 0] % 2)
    first = {"type": start} | ({"output_dim": 4, "mask_zero": True} if x is ids else {})
    model = {"input": [None, *x.shape[2:]], "layers": [first, *MASKED[name], "Output"]}
    document = {"data": {"source": str(tmp_path / "ids.npz")}, "model": model}
    recipe = recipe_in(workspace, validate({**document, "training": {"epochs": 1}}))
    run = workspace.reserve(Run)
    run.create(recipe.experiment, recipe.objective, 1)
    train_run(run, choose_plan(recipe, keras.backend.backend(), gpu=False, cores=1))
    assert run.status.error is None

    kept, x = keras.saving.load_model(run.folder / "model.keras"), x.astype("float32")
    short = x[ids[:, 3] == 0]
    np.testing.assert_allclose(kept(short), kept(short[:, :3]), atol=1e-5)
    held_out = recipe.dataset.indices["validation"]
    loss = log_loss(ids[held_out, 0] % 2, np.asarray(kept(x[held_out]), float))
    assert run.summary().best["val_loss"] == pytest.approx(loss, rel=1e-4)


def test_a_graph_of_every_odd_part_is_kept_as_plain_keras(trained):
    layers = [
        "Normalization",
        {"type": "Conv2D", "name": "conv", "filters": 4, "kernel_size": 3, "padding": 2},
        "LocalResponseNormalization",
        {"type": "ResidualBlock", "name": "stage", "filters": 4, "strides": 2, "repeat": 2},
        {"type": "GlobalMaxPooling2D", "name": "peak"},
        {"type": "Output", "name": "aux", "weight": 0.3},
        {"type": "Dense", "name": "a", "units": 4, "inputs": "peak"},
        {"type": "Reuse", "layer": "a"},
        {"type": "GaussianNoise", "stddev": 0.1},
        "Output",
    ]
    run = trained(layers)
    kept = keras.saving.load_model(run.folder / "model.keras")
    dataset = run.dataset()
    (x, y), rows = dataset.arrays.values(), dataset.indices["validation"]
    loss = log_loss(y[rows], np.asarray(kept(x[rows].astype("float32")), float))
    assert run.summary().best["val_loss"] == pytest.approx(loss, rel=1e-4)
    mean = kept.get_layer("normalization_1").get_weights()[0]
    assert mean == pytest.approx(x[dataset.indices["train"]].mean(), rel=1e-4)
    inside = keras.Model(kept.input, kept.get_layer("stage.2.act").output)(x[:1].astype("float32"))
    view = Subject.of(run).view("stage", x[0])
    np.testing.assert_allclose(view.activations, inside[0], atol=1e-5)
