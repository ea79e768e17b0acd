"""The sequence tasks, against their definitions and the kept Keras model."""

import subprocess
import sys
from itertools import groupby, product

import keras
import numpy as np
import pytest
from keras import ops
from sequences import ATTENDING, EMBEDDING, GRU, TOPICS, beeps, reversals, story

from lab.data import buckets
from lab.engine.answering import model_of
from lab.engine.loop import Trainer
from lab.engine.network import Network
from lab.engine.scoring import score
from lab.engine.state import on_device
from lab.jobs import exporting, inspector
from lab.jobs.writing import written
from lab.layers.core import IMPOSSIBLE
from lab.portable import beams, contexts, decoding
from lab.portable.batch import real_steps, with_width
from lab.portable.model import Model
from lab.tasks import TASKS

FAST = {"optimizer": {"type": "Adam", "learning_rate": 0.02}, "watch_layers": False}
CONV = {"type": "Conv1D", "filters": 8, "kernel_size": 3, "padding": "same"}


def test_the_ctc_loss_is_the_sum_over_all_alignments():
    logits = np.random.default_rng(0).normal(size=(3, 6, 4)).astype(np.float32)
    y, frames = np.array([[2, 2, 3, 0], [3, 0, 0, 0], [2, 3, 0, 0]], np.int32), (5, 6, 2)
    chances, expected = np.exp(logits) / np.exp(logits).sum(-1, keepdims=True), []
    for each, own, text, count in zip(logits, chances, y, frames, strict=True):
        each[count:] = [0, *[IMPOSSIBLE] * 3]
        paths = product(range(4), repeat=count)
        paths = [x for x in paths if [id for id, _ in groupby(x) if id] == [*text[text > 0]]]
        expected.append(-np.log(sum(own[range(count), path].prod() for path in paths)))
    batch = on_device({"x": logits, "y": y})
    loss = TASKS["ctc"].measure(lambda x: x, batch, {}, None)["loss"]
    assert np.asarray(loss) * (real_steps(y) + 1) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("task", "source", "layers"),
    [
        ("language_model", story, [EMBEDDING, CONV | {"padding": "causal"}, GRU]),
        ("seq2seq", reversals, [EMBEDDING, CONV, *ATTENDING[1:]]),
        (
            "ctc",
            beeps,
            [CONV | {"strides": 2}, "BatchNormalization", GRU | {"bidirectional": True}],
        ),
    ],
)
def test_padding_changes_no_score(recipe_of, tmp_path, task, source, layers):
    recipe, _ = recipe_of([*layers, "Output"], task=task, data=source(tmp_path))
    card, examples = recipe.dataset.card, recipe.dataset.examples
    network = Network(recipe.analysis.layers, card.input_shape, card)
    values = [variable.value for variable in network.variables]
    x, y = (each[np.argsort(real_steps(examples.x))[[0, -1]]] for each in (examples.x, examples.y))

    def loss(x, y):
        batch = on_device({"x": x, "y": y})
        given = values, batch, ops.arange(len(x))
        return float(score(network, network.layers, recipe.task, card, *given)[0]["loss"][0])

    steps = real_steps(x)[0], real_steps(y)[0] + (task != "language_model")
    assert steps[0] < x.shape[1]
    alone = loss(x[:1, : steps[0]], y[:1, : steps[1]])
    assert loss(*(with_width(each, each.shape[1] + 1) for each in (x, y))) == pytest.approx(
        alone, 1e-5
    )


def test_buckets_change_no_update(recipe_of, tmp_path, monkeypatch):
    monkeypatch.setattr(buckets, "LEAST_EXAMPLES", 0)
    data, optimizer = beeps(tmp_path, frames=9), {"type": "SGD", "learning_rate": 0.1}
    recipe, plan = recipe_of([CONV, "Output"], task="ctc", data=data, optimizer=optimizer)
    cut, whole = Trainer(recipe, plan), Trainer(recipe, plan)
    assert len(set(recipe.buckets.members)) > 1
    whole._constants = whole._constants._replace(buckets=cut._constants.buckets * 0 + 9)
    for trainer in (cut, whole):
        list(trainer.train_epoch(1))
    for key, weight in cut.weights().items():
        np.testing.assert_allclose(weight, whole.weights()[key], atol=1e-4)


def test_a_language_model_scores_and_writes_as_its_keras_model_does(trained, tmp_path):
    data = story(tmp_path) | {"length": 24}
    run = trained([EMBEDDING, GRU, "Output"], task="language_model", data=data, **FAST)
    dataset, kept = run.dataset(), Model(keras.saving.load_model(run.model_file), 1)
    x, y = (each[dataset.indices["test"]] for each in dataset.arrays.values())
    own = np.take_along_axis(kept.run(x), y[..., None], axis=-1)[y > 0]
    result = inspector.evaluate(run)
    assert result["metrics"]["perplexity"] == pytest.approx(np.exp(-np.log(own).mean()), 1e-4)
    assert result["metrics"]["bits"] == pytest.approx(-np.log2(own).mean(), 1e-4)
    assert result["metrics"]["bits"] < result["baseline"]["bits"] / 2
    assert [each["epoch"] for each in run.samples()] == [1, 2]

    how = decoding.Decoding(length=40)  # past its window
    stepped, reread = (
        decoding.decoded(m, x[:2, :5], run.card.encoding, how) for m in (model_of(run), kept)
    )
    assert [*stepped["prediction"]] == [*reread["prediction"]]
    assert written(run, "cat1 ca", temperature=0, length=1) == "cat1 cat"


def test_seq2seq_learns_and_its_wide_beam_is_exhaustive(trained, tmp_path):
    options = {"task": "seq2seq", "data": reversals(tmp_path), "epochs": 12, **FAST}
    run = trained([*ATTENDING, "Output"], **options)
    result, best = inspector.evaluate(run, part="validation"), run.summary().best
    assert result["greedy"]["exact_match"] == pytest.approx(best["val_exact_match"])
    assert result["metrics"]["exact_match"] > 0.8
    wrong = round((1 - result["metrics"]["exact_match"]) * result["examples"])
    assert sum(each["mistakes"] for each in result["breakdown"].values()) == wrong

    target, x = run.card.encoding["target"], run.dataset().examples.x[:1]
    start, kept = beams.start_of(target), keras.saving.load_model(run.model_file)
    answers = [(*ids, 0) for n in range(3) for ids in product(range(1, start), repeat=n)]
    y = np.concatenate([with_width(np.array([ids]), 3) for ids in answers])
    chances = kept.predict_on_batch([x.repeat(len(y), 0), beams.forced(y, target)])
    logs = np.log(np.take_along_axis(chances, y[..., None], -1)).sum(axis=(1, 2))
    order = np.argsort(-logs / np.array(list(map(len, answers))) ** 0.7)[:5]
    [found] = beams.search(model_of(run).stepper(x), 1, start, 2, 100, 0.7, 5)
    assert [each.ids for each in found] == [answers[place] for place in order]
    assert [each.log_probability for each in found] == pytest.approx(logs[order], abs=1e-3)


def test_ctc_learns_and_its_export_answers_and_trains(trained, tmp_path):
    layers = [CONV | {"activation": "relu"}, CONV, "Output"]
    run = trained(layers, task="ctc", data=beeps(tmp_path), epochs=25, **FAST)
    result = inspector.evaluate(run)
    assert result["metrics"]["word_error_rate"] < 0.1 < result["baseline"]["word_error_rate"]
    if keras.backend.backend() == "tensorflow":
        folder = exporting.export(run, tmp_path / "out").folder
        command = [sys.executable, "train.py", "--epochs", "1"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        assert (folder / "retrained.keras").exists()


@pytest.mark.parametrize("method", ["skip_gram", "cbow"])
def test_the_loss_of_word_vectors_is_that_of_word2vec(method):
    rng, window = np.random.default_rng(0), 3
    table, kernel = rng.normal(size=(2, 9, 4)).astype(np.float32)
    x, noise, is_kept = rng.integers(2, 9, 12), rng.integers(2, 9, 4), rng.random(12) < 0.7

    def loss(vector, word):
        real, false = (
            np.logaddexp(0, -vector @ kernel[word]),
            np.logaddexp(0, kernel[noise] @ vector),
        )
        return real + 5 * false.mean()

    kept, expected = x[is_kept], 0
    for place, word in enumerate(kept):
        # Each reach is as likely as the others.
        around = [
            other
            for reach in range(1, window + 1)
            for at, other in enumerate(kept)
            if 0 < abs(at - place) <= reach
        ]
        if method == "cbow":
            expected += loss(table[around].mean(axis=0), word)
        else:
            expected += sum(loss(table[word], other) for other in around) / window
    batch = on_device({"x": x[None], "noise": noise[None], "is_kept": is_kept[None]})
    encoding = {"method": method, "window": window, "negatives": 5}
    total, _ = contexts.losses(ops, batch, (*on_device([table[x][None], kernel]), None), encoding)
    assert float(total[0]) == pytest.approx(expected, 1e-4)


def test_subsampling_and_noise_follow_the_counts():
    counts = np.array([0, 500, 9000, 900, 100])
    encoding, x = (
        {"method": "cbow", "counts": counts, "subsample": 0.02},
        np.tile(range(5), (4000, 1)),
    )
    luck = np.random.default_rng(0)
    drawn = contexts.drawn(ops, x, lambda n: luck.random((4000, n), np.float32), encoding)
    ratio = 0.02 * 10_000 / counts[2:]
    kept = [0, 0, *np.minimum(1, np.sqrt(ratio) + ratio)]
    assert np.asarray(drawn["is_kept"]).mean(axis=0) == pytest.approx(kept, abs=0.02)
    shares = np.bincount(np.ravel(drawn["noise"])) / np.size(drawn["noise"])
    assert shares == pytest.approx([0, 0, *counts[2:] ** 0.75 / sum(counts[2:] ** 0.75)], abs=0.01)


def test_updating_only_the_rows_in_a_batch_equals_updating_all(recipe_of, tmp_path, monkeypatch):
    options = {"task": "word_vectors", "data": story(tmp_path), "optimizer": {"type": "Adagrad"}}
    results = []
    for is_sparse in (True, False):
        recipe, plan = recipe_of([EMBEDDING | {"name": "e"}, "Output"], batch_size=2, **options)
        if not is_sparse:
            monkeypatch.setattr(type(recipe.task), "looked_up", ())
            plan = plan.model_copy(update={"threads": 2})  # so that it is compiled afresh
        trainer = Trainer(recipe, plan)
        first = np.asarray(trainer.weights()["e.0"])
        list(trainer.train_epoch(1))
        results.append(trainer.weights())
    assert abs(np.asarray(results[0]["e.0"]) - first).max() > 0.001
    for key, sparse in results[0].items():
        np.testing.assert_allclose(sparse, results[1][key], atol=1e-5)


@pytest.mark.parametrize("method", ["skip_gram", "glove"])
def test_words_of_a_topic_become_neighbours_and_start_another_run(trained, tmp_path, method):
    data = story(tmp_path) | {"method": method, "subsample": 0}
    options = {"optimizer": {"type": "Adagrad", "learning_rate": 0.2}, "epochs": 40, "patience": 40}
    run = trained(
        [EMBEDDING, "Output"], task="word_vectors", data=data, objective="loss", **options
    )
    learned = run.vectors()
    for topic in TOPICS:
        assert set(learned.near(topic[:1], count=5)) < set(topic)
    if method == "glove":
        return
    frozen = EMBEDDING | {"vectors": run.id, "trainable": False}
    data = story(tmp_path) | {"tokens": "words"}
    other = trained([frozen, "Output"], task="language_model", data=data, epochs=1, **FAST)
    run.delete()
    own = other.vectors()
    assert (own.table[[own.places[word] for word in learned.words]] == learned.table).all()
