"""What Inspect shows of a run, against its exported model and scikit-learn."""

import re
import time

import keras
import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from dashboard import report
from lab.architecture.footprints import footprints
from lab.engine import kept
from lab.engine.network import Network
from lab.engine.training import train_run
from lab.errors import Refusal
from lab.store import Outdated
from lab.study import Subject, channels, features, representation
from lab.study import subject as subjects
from lab.study.errors import Marked

CONV = {"type": "Conv2D", "filters": 3, "kernel_size": 3}
RATE = {"optimizer": {"type": "Adam", "learning_rate": 0.03}}


def test_every_layers_maps_are_the_exported_models(trained):
    layers = [
        {"type": "Resizing", "height": 12, "width": 10},
        CONV | {"name": "first", "padding": 1, "activation": "relu"},
        {"type": "ResidualBlock", "filters": 3},
        {"type": "Reuse", "name": "again", "layer": "first"},
        "GlobalAveragePooling2D",
        "Output",
    ]
    run = trained([CONV | {"name": "widen"}, *layers], epochs=1)
    subject, model = Subject.of(run), keras.saving.load_model(run.model_file)
    names = [row.name for row in subject.analysis.rows]
    nodes = [
        model.get_layer(x.applied.name)._inbound_nodes[x.name == "again"]
        for x in subject.analysis.rows
    ]
    x = subject.dataset.examples.x[:2]
    expected = keras.Model(model.input, [node.outputs[0] for node in nodes])(x * 1.0)
    for name, maps in zip(names, expected, strict=True):
        np.testing.assert_allclose(subject.view(name, x[1]).activations, maps[1], atol=1e-5)
    vectors = representation.vectors(subject, "output_1", "validation")
    shown = subject.dataset.examples.x[representation.sample(subject, "validation")]
    np.testing.assert_allclose(vectors, model(shown * 1.0), atol=1e-5)
    order, distances = representation.neighbours(vectors, vectors[3])
    assert order[0] == 3 and (np.diff(distances) >= 0).all()
    assert representation.by_tsne(vectors).shape == (len(vectors), 2)


def test_a_cells_footprint_is_the_pixels_that_can_change_it(recipe_of):
    ones = {"kernel_initializer": "ones"}
    layers = [
        {"type": "Resizing", "height": 13, "width": 19},
        CONV | ones | {"name": "a", "strides": 2, "padding": "same"},
        CONV | ones | {"name": "b", "padding": "same", "dilation_rate": 2},
        {"type": "Add", "inputs": ["a", "b"]},
        {"type": "AveragePooling2D", "name": "last"},
    ]
    analysis = recipe_of([*layers, "Flatten", "Output"])[0].analysis
    network, found = Network(analysis.layers, (8, 8, 1)), footprints(analysis)
    lit = network.forward(network.layers, np.eye(64).reshape(64, 8, 8, 1), False)
    for name in ("resizing_1", "a", "last"):
        changes = np.asarray(lit[name])[..., 0].reshape(8, 8, *lit[name].shape[1:3]) > 1e-6
        for cell in np.ndindex(changes.shape[2:]):
            places = np.nonzero(changes[:, :, *cell])
            assert found[name].seen_by(cell) == tuple(slice(x.min(), x.max() + 1) for x in places)


def test_before_training_is_where_training_started(trained):
    layers = ["Normalization", CONV | {"name": "conv"}, "Flatten", "Output"]
    still = Subject.of(trained(layers, optimizer={"type": "SGD", "learning_rate": 1e-30}, seed=3))
    subject, x = Subject.of(trained(layers, seed=3)), still.dataset.examples.x[0]
    kept.save_model(subject.run, subject.run.folder / "again.keras")  # must leave no trace
    assert subject.untrained.answer(x) == pytest.approx(still.answer(x), abs=1e-6)
    assert subject.answer(x) != pytest.approx(still.answer(x), abs=1e-3)


def test_an_epoch_stays_in_view_while_better_ones_replace_its_file(queued):
    (run, plan), seen = queued(["Flatten", "Output"], epochs=6, objective="val_loss"), []

    def look(epoch, merit):
        while not run.has_model:  # it is saved on another thread
            time.sleep(0.01)
        seen[:] = seen or [Subject.of(run)]

    train_run(run, plan, look)
    [early], final = seen, Subject.of(run)
    epoch = early.snapshot.epoch
    assert epoch < final.snapshot.epoch and not run.weights_file(epoch).exists()
    loss = Marked.of(early, "validation").scores()["loss"].value
    assert loss == pytest.approx(run.history()[epoch - 1]["val_loss"], rel=1e-5)
    kept._loaded.clear()
    with pytest.raises(Outdated):
        early.ask("hold")


@pytest.fixture
def table(trained, tmp_path):
    def train(task, targets, columns=("a", "b", "kind")):
        rng = np.random.default_rng(0)
        a, b, noise = rng.normal(size=(3, 600))
        kind = rng.integers(0, 3, 600)
        cells = {"a": a, "b": b, "kind": np.array(["u", "v", "w"])[kind]}
        cells = {name: cells[name] for name in columns} | targets(a + 0.5 * noise, kind)
        rows = (",".join(map(str, row)) for row in zip(*cells.values(), strict=True))
        (source := tmp_path / "table.csv").write_text("\n".join([",".join(cells), *rows]))
        data = {"source": str(source), "target": list(cells)[len(columns) :]}
        run = trained(["Output"], data=data, task=task, epochs=8, **RATE)
        subject, model = Subject.of(run), keras.saving.load_model(run.model_file)
        indices, examples = subject.dataset.indices["validation"], subject.dataset.examples
        outputs = np.asarray(model(examples.x[indices]), float)
        return Marked.of(subject, subject.parts[0]), examples.y[indices], outputs, model

    return train


def test_a_classifiers_metrics_are_scikit_learns(table):
    marked, y, chances, _ = table("classify", lambda a, _: {"y": np.digitize(a, [0, 1.2])})
    said, scores = chances.argmax(axis=1), marked.scores()
    counts = [[marked.confusion()[i, j] for j in range(3)] for i in range(3)]
    assert counts == metrics.confusion_matrix(y, said).tolist()
    assert scores["loss"].value == pytest.approx(metrics.log_loss(y, chances), rel=1e-4)
    assert scores["balanced_accuracy"].value == pytest.approx(
        metrics.balanced_accuracy_score(y, said)
    )
    wilson = binomtest(int((y == said).sum()), len(y)).proportion_ci(method="wilson")
    assert scores["accuracy"] == pytest.approx((metrics.accuracy_score(y, said), *wilson))
    precisions, recalls, *_ = metrics.precision_recall_fscore_support(y, said)
    assert [x["precision"] for x in marked.breakdown().values()] == pytest.approx(precisions)
    assert [x["recall"] for x in marked.breakdown().values()] == pytest.approx(recalls)

    question, truth, own = marked.yes_or_no(1), y == 1, chances[:, 1]
    assert question.roc()[2] == pytest.approx(metrics.roc_auc_score(truth, own))
    assert question.precision_recall()[2] == pytest.approx(
        metrics.average_precision_score(truth, own)
    )
    decision = question.at(0.3)
    expected = metrics.precision_recall_fscore_support(truth, own >= 0.3, average="binary")[:3]
    assert (decision.precision.value, decision.recall.value, decision.f1) == pytest.approx(expected)
    for found, pair in ((question, (truth, own)), (marked, (y == said, chances.max(axis=1)))):
        curve = found.calibration()
        np.testing.assert_allclose(
            [curve.happened, curve.said], calibration_curve(*pair, n_bins=10), 1e-4
        )

    wrong = sorted(np.flatnonzero(y != said), key=lambda place: -chances[place].max())
    assert marked.worst().tolist() == wrong
    assert set(marked.confused(0, 1)) == set(np.flatnonzero((y == 0) & (said == 1)))


def test_an_unknown_label_is_in_no_curve_and_no_mistake(table):
    def labels(a, kind):
        return {"high": np.where(kind == 0, -1, a > 0), "other": 1 * (kind == 1)}

    marked, y, chances, _ = table("multilabel", labels)
    known = y[:, 0] >= 0
    auc = metrics.roc_auc_score(y[known, 0], chances[known, 0])
    assert marked.yes_or_no(0).roc()[2] == pytest.approx(auc) and not known.all()
    assert set(marked.worst()) == set(
        np.flatnonzero((((chances >= 0.5) != y) & (y >= 0)).any(axis=1))
    )
    precision = metrics.precision_score(y[known, 0], chances[known, 0] >= 0.5)
    assert marked.breakdown()["high"]["precision"] == pytest.approx(precision)


def test_residuals_and_the_columns_that_matter(table):
    marked, y, said, _ = table("regress", lambda a, kind: {"y": 10 * a + 8 * (kind == 2)})
    scores = marked.scores()
    assert scores["mae"].value == pytest.approx(metrics.mean_absolute_error(y, said), rel=1e-4)
    assert scores["rmse"].value == pytest.approx(metrics.root_mean_squared_error(y, said), rel=1e-4)
    assert marked.worst()[0] == abs(y - said).argmax()
    losses = features.importance(marked.subject, "validation").losses
    assert (
        list(losses) == ["a", "kind", "b"] and abs(losses["b"].mean()) < 0.2 < losses["kind"].min()
    )
    assert features.plane_of(marked.subject) is None


def test_the_boundary_is_the_models_answer_on_a_grid(table):
    marked, _, _, model = table("classify", lambda a, _: {"y": a > 0}, columns=("a", "b"))
    assert features.plane_of(marked.subject) == {"a": 0, "b": 1}
    across, up, outputs = features.surface(marked.subject, "validation")
    np.testing.assert_allclose(outputs[5, 70], model(np.array([[across[70], up[5]]]))[0], atol=1e-5)


def test_another_run_gets_the_same_example_as_it_reads_it(trained, squares):
    small = Subject.of(trained(["Flatten", "Output"], epochs=1))
    data = {"source": str(squares), "image_size": [16, 16], "split": {"seed": 1}}
    large = Subject.of(trained(["Flatten", "Output"], data=data, epochs=1))
    x = small.dataset.examples.x[7]
    same, part = large.same_example(small, x, 7)
    np.testing.assert_array_equal(same, large.dataset.examples.x[7])
    assert 7 in large.dataset.indices[part]
    assert not Marked.of(small, "validation").has_the_examples_of(Marked.of(large, "validation"))
    with pytest.raises(Refusal, match="does not fit"):
        large.same_example(small, x, None)


def test_a_report_names_no_folder_and_only_its_mistakes(table, tmp_path):
    run = table("regress", lambda a, _: {"y": a})[0].subject.run
    whole = report.html([run])
    assert (
        str(tmp_path) not in whole
        and len(set(re.findall(r"\brow \d+", whole.partition("</main>")[0]))) == 24
    )
    (tmp_path / "table.csv").unlink()
    subjects._facts.cache_clear()
    assert "Left out: table.csv: no such file" in (rest := report.html([run]))
    assert str(tmp_path) not in rest


def test_ids_beyond_the_embedding_are_refused(trained, tmp_path):
    np.savez(
        source := tmp_path / "ids.npz", x=np.arange(80).reshape(20, 4) % 9, y=np.arange(20) % 2
    )
    layers = [{"type": "Embedding", "output_dim": 2}, "Flatten", "Output"]
    subject = Subject.of(trained(layers, data={"source": str(source)}, epochs=1))
    with pytest.raises(Refusal, match="ids from 1 to 9, and embedding_1 knows 0 to 8"):
        subject.answer(np.array([1, 2, 3, 9]))


def test_a_very_wide_layer_keeps_its_distances_and_its_last_unit_has_patches(trained):
    wide = {"type": "Conv2D", "filters": 200, "kernel_size": 3}
    subject = Subject.of(trained([wide, {"type": "Flatten", "name": "flat"}, "Output"], epochs=1))
    indices = representation.sample(subject, "validation")
    whole = np.array(
        [subject.view("flat", x).activations for x in subject.dataset.examples.x[indices]]
    )
    vectors = representation.vectors(subject, "flat", "validation")
    assert (whole.shape[1], vectors.shape[1]) == (7200, 2048)
    np.testing.assert_allclose(pdist(vectors), pdist(whole), rtol=0.08)
    best, *_ = channels.top_patches(subject, "flat", "validation", 7199)
    assert best.number == indices[whole[:, -1].argmax()]
