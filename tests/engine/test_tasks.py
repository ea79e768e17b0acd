"""Each task's scores and baselines, held to scikit-learn; and augmentation."""

import keras
import numpy as np
import pandas as pd
import pytest
from scipy import ndimage
from sklearn import metrics
from sklearn.linear_model import LinearRegression

from lab.backends import backend
from lab.data import downloads
from lab.diagnosis.report import Diagnosis
from lab.engine.evaluation import evaluate
from lab.engine.loop import Trainer
from lab.experiment.augmentation import Augmentation
from lab.tasks import task_named

DENSE = [{"type": "Dense", "units": 16, "activation": "relu"}, "Output"]
QUICK = {"optimizer": {"type": "Adam", "learning_rate": 0.01}, "epochs": 8, "watch_layers": False}


def kept_answers(run, part="test"):
    dataset = run.dataset()
    x, y = (array[dataset.indices[part]] for array in dataset.arrays.values())
    return np.asarray(keras.saving.load_model(run.model_file)(x)), y


def test_regression_is_scored_and_answers_in_the_targets_own_units(trained):
    data = {"source": "penguins", "target": ["body_mass_g", "flipper_length_mm"]}
    run = trained(DENSE, data=data, task="regress", **QUICK)
    result, (answers, y) = evaluate(run, None, "test", False), kept_answers(run)
    dataset, approx = run.dataset(), pytest.approx
    x_train, y_train = (array[dataset.indices["train"]] for array in dataset.arrays.values())
    assert result["metrics"]["mae"] == approx(metrics.mean_absolute_error(y, answers), 1e-4)
    assert result["metrics"]["rmse"] == approx(metrics.mean_squared_error(y, answers) ** 0.5, 1e-4)
    assert result["baseline"]["mae"] == approx(np.abs(y - y_train.mean(axis=0)).mean(), 1e-4)
    line = (
        LinearRegression()
        .fit(x_train, y_train)
        .predict(dataset.examples.x[dataset.indices["test"]])
    )
    assert result["linear_baseline"]["mae"] == approx(metrics.mean_absolute_error(y, line), 0.05)
    assert result["metrics"]["mae"] < result["baseline"]["mae"] / 2
    answers, y = kept_answers(run, "validation")
    assert run.summary().score == approx(metrics.mean_absolute_error(y, answers), 1e-4)


def test_labels_are_scored_on_what_is_known(trained, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 3))
    y = np.where(rng.random(x.shape) < 0.3, np.nan, x + rng.normal(size=x.shape) > 0)
    np.savez(tmp_path / "labels.npz", x=x, y=y)
    run = trained(DENSE, data={"source": str(tmp_path / "labels.npz")}, task="multilabel", **QUICK)
    answers, y = kept_answers(run, "validation")
    each = [
        metrics.roc_auc_score(t[t >= 0], p[t >= 0]) for t, p in zip(y.T, answers.T, strict=True)
    ]
    assert run.summary().score == pytest.approx(np.mean(each)) and np.mean(each) > 0.7
    result = evaluate(run, None, "validation", False)
    assert [row["auc"] for row in result["breakdown"].values()] == pytest.approx(each)
    assert result["baseline"]["auc"] == pytest.approx(0.5)
    known = metrics.log_loss(y[y >= 0], answers[y >= 0], normalize=False) / y.size
    assert result["metrics"]["loss"] == pytest.approx(known, 1e-4)


def test_an_unknown_label_adds_no_gradient():
    y, logits = np.array([[1, -1, 0]], np.int8), keras.ops.convert_to_tensor([[0.0, 3.0, 2.0]])

    def loss(weights):
        measures = task_named("multilabel").measure(
            lambda _: weights[0], {"x": 0, "y": y}, {}, None
        )
        return keras.ops.sum(measures["loss"]), 0

    [gradient], _ = backend.gradients(loss, [logits])
    np.testing.assert_allclose(gradient, [[-0.5 / 3, 0, 1 / (1 + np.exp(-2)) / 3]], rtol=1e-6)


def test_held_out_extra_data_tells_mismatch_from_variance(trained, tmp_path):
    rng = np.random.default_rng(0)
    for name, count, column in (("own", 200, "a"), ("extra", 2000, "b")):
        frame = pd.DataFrame(rng.normal(size=(count, 2)), columns=["a", "b"])
        frame.assign(y=frame[column] > 0).to_csv(tmp_path / f"{name}.csv", index=False)
    data = {"source": str(tmp_path / "own.csv"), "extra": str(tmp_path / "extra.csv")}
    run = trained(DENSE, data=data, **QUICK | {"epochs": 3})
    assert [finding.kind for finding in Diagnosis.of(run).findings][:1] == ["data_mismatch"]
    assert run.status.checkup.bridge["accuracy"] > 0.9 > 0.75 > run.summary().score


def test_a_text_gets_the_same_answer_however_it_is_padded(trained, tmp_path):
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice([*"abcdef"], rng.integers(6, 14))) for _ in range(40)]
    pd.DataFrame({"text": texts, "label": np.arange(40) % 2}).to_csv(
        tmp_path / "t.csv", index=False
    )
    layers = [
        {"type": "Embedding", "output_dim": 4},
        {
            "type": "Conv1D",
            "filters": 3,
            "kernel_size": 3,
            "padding": "same",
            "bias_initializer": "ones",
        },
        {"type": "Conv1D", "filters": 3, "kernel_size": 3},
        {"type": "Conv1D", "filters": 3, "kernel_size": 2, "padding": 1},
        "AveragePooling1D",
        "GlobalAveragePooling1D",
        "Output",
    ]
    run = trained(
        layers,
        {"model.input": [None]},
        data={"source": str(tmp_path / "t.csv")},
        **QUICK | {"epochs": 1},
    )
    model = keras.saving.load_model(run.model_file)
    for ids in ([2, 3, 4, 5, 6, 7], [7, 6, 5, 4, 3, 2, 2]):
        bare, padded = (model(np.array([ids + [0] * zeros])) for zeros in (0, 6))
        np.testing.assert_allclose(padded, bare, atol=1e-6)


def moved(x, amounts, **settings):
    return Augmentation(**settings).moved(
        np, x, np.reshape(amounts, (7, 1, 1, 1)).astype("float32")
    )


def test_geometric_changes_are_scipys():
    x = np.random.default_rng(0).integers(0, 255, (1, 9, 12, 3), np.uint8)
    assert np.array_equal(moved(x, [-1, -1, 0, 0, 0, 0, 0], mirror=True), x[:, :, ::-1])
    shifted = ndimage.shift(x, (0, -2, 3, 0), order=0, mode="nearest")
    assert np.array_equal(moved(x, [0, 0, 1, -1, 0, 0, 0], crop=0.25), shifted)
    turned = ndimage.rotate(x.astype(float), 20, (1, 2), False, order=1, mode="nearest")
    np.testing.assert_allclose(moved(x, [0, 0, 0, 0, 0, 1, 0], rotation=20), turned, atol=0.01)
    matrix, centre = 1.2 * np.array([[1, 0], [1, 1]]), np.array([4, 5.5])
    slanted = ndimage.affine_transform(
        x[0, ..., 0] * 1.0, matrix, centre - matrix @ centre, order=1, mode="nearest"
    )
    ours = moved(x, [0, 0, 0, 0, 1, 0, 1], zoom=0.2, shear=45)
    np.testing.assert_allclose(ours[0, ..., 0], slanted, atol=0.01)


def test_colour_changes_have_the_spread_that_they_are_given():
    x, rng = np.full((4000, 1, 1, 3), 128, np.uint8), np.random.default_rng(0)
    axes = np.array([[30, 30, 0], [0, 10, 20], [0, 0, 0]], np.float32)

    def covariance(**settings):
        return np.cov(Augmentation(**settings).apply(np, x, rng.random, axes).reshape(-1, 3).T)

    np.testing.assert_allclose(covariance(pca_color=0.5), axes.T @ axes / 4, atol=15)
    np.testing.assert_allclose(covariance(noise=0.5), np.diag([900, 1000, 400]) / 4, atol=15)
    np.testing.assert_allclose(covariance(color_shift=0.1), np.eye(3) * 25.5**2 / 3, atol=15)
    np.testing.assert_allclose(covariance(brightness=0.2), np.full((3, 3), 25.6**2 / 3), atol=15)


def test_the_compiled_step_augments_as_the_preview_does_and_only_in_training(recipe_of):
    numbers = {name: 0.2 for name, value in Augmentation() if value is not False}
    augmentation = Augmentation(mirror=True, flip=True, **numbers | {"rotation": 20})
    x = np.random.default_rng(0).integers(0, 255, (4, 6, 7, 3), np.uint8)

    def changed(ops, tensor):
        rng = np.random.default_rng(1)
        draw = lambda shape: tensor(rng.random(shape, np.float32))  # noqa: E731
        return augmentation.apply(ops, tensor(x), draw, tensor(np.eye(3, dtype="float32") * 20))

    compiled = backend.compiled(lambda: changed(keras.ops, keras.ops.convert_to_tensor), True)
    np.testing.assert_allclose(compiled(), changed(np, np.asarray), atol=0.02)

    def losses(**augmentation):
        still = {"type": "SGD", "learning_rate": 1e-12}
        trainer = Trainer(
            *recipe_of(["Flatten", "Output"], optimizer=still, augmentation=augmentation)
        )
        return [(list(trainer.train_epoch(x)), trainer.scores())[1] for x in (1, 2)]

    (plain, _), (first, second) = losses(), losses(mirror=True, noise=0.5)
    assert first["val_loss"] == second["val_loss"] == plain["val_loss"]
    assert len({round(each["loss"], 4) for each in (plain, first, second)}) == 3


def test_a_downloaded_set_of_ids_becomes_text(tmp_path, monkeypatch, load):
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    reviews = np.array([[1, 2], [2], [2, 3], [1]], object)
    np.savez(
        tmp_path / "imdb.npz",
        x_train=reviews,
        y_train=[1, 0, 0, 1],
        x_test=reviews,
        y_test=[1, 0, 0, 1],
    )
    (tmp_path / "imdb_word_index.json").write_text('{"good": 1, "film": 2, "dull": 3}')
    monkeypatch.setattr("keras.src.datasets.imdb.get_file", lambda fname, **_: tmp_path / fname)
    downloads.download("imdb")
    table = pd.read_csv(downloads.file_of("imdb"))
    assert dict(zip(table["text"], table["label"], strict=True)) == {
        "good film": "positive", "film": "negative", "film dull": "negative", "good": "positive",
    }  # fmt: skip
    assert len(load("imdb", text="text").indices["test"]) == 4
