"""The sequence tasks before Keras is loaded: their sources, their networks and vectors' files."""

import gzip

import numpy as np
import pytest
import soundfile
from sequences import ATTENDING, EMBEDDING, ENCODER, GRU, beeps, reversals, story

from lab.data.proposing import propose
from lab.errors import Refusal
from lab.experiment import dump_experiment, parse_experiment, validate
from lab.jobs.queue import recipe_in
from lab.portable import corpus, vectors, words
from lab.portable.vectors import Vectors
from lab.presets import load_experiment
from lab.presets.suggested import suggested
from lab.recipe import calculate, detached, prepare
from lab.sweeps.space import checked_search
from lab.tasks import TASKS, analogies

SOURCES = {"language_model": story, "word_vectors": story, "seq2seq": reversals, "ctc": beeps}
CONV = {"type": "Conv1D", "filters": 4, "kernel_size": 3}
ATTENTION = {"type": "MultiHeadAttention", "num_heads": 1, "key_dim": 4}


@pytest.fixture
def recipe(workspace, tmp_path):
    def make(task, layers, **data):
        document = {"task": task, "data": SOURCES[task](tmp_path) | data}
        return recipe_in(workspace, validate(document | {"model": {"layers": [*layers, "Output"]}}))

    return make


@pytest.mark.parametrize(
    ("task", "layers", "cause"),
    [
        ("language_model", [EMBEDDING, GRU | {"bidirectional": True}], "bidirectional.*future"),
        ("language_model", [EMBEDDING, CONV | {"padding": "same"}], 'future.*"causal"'),
        ("language_model", [EMBEDDING, ATTENTION], "future.*use_causal_mask"),
        ("language_model", [EMBEDDING, GRU | {"return_sequences": False}], "return_sequences"),
        ("language_model", [GRU], "Start with an Embedding"),
        ("seq2seq", [*ENCODER, GRU], "Start the decoder with an Embedding"),
        ("word_vectors", [EMBEDDING, GRU], "sees the context"),
        ("seq2seq", [EMBEDDING, GRU], "needs an encoder and a decoder"),
        ("seq2seq", [*ENCODER, EMBEDDING], "never reads the encoder"),
        ("seq2seq", [*ENCODER, EMBEDDING, GRU | {"bidirectional": True}], "future"),
        ("ctc", [CONV | {"strides": 4, "padding": "same"}], r"transcript of x\[\d+\] is too long"),
        ("ctc", [GRU, "Decoder", EMBEDDING, GRU], "only the task seq2seq"),
    ],
)
def test_a_network_that_cannot_learn_the_task_is_refused(recipe, task, layers, cause):
    with pytest.raises(Refusal, match=cause):
        recipe(task, layers)


def test_networks_that_look_only_back_are_taken(recipe):
    layers = [EMBEDDING, CONV | {"padding": "causal"}, ATTENTION | {"use_causal_mask": True}, GRU]
    made = recipe("language_model", layers, length=20)
    assert made.analysis.rows[-1].output_shape == (20, made.dataset.card.tokens)


@pytest.mark.parametrize("task", SOURCES)
def test_a_suggested_network_fits_and_counts_the_same_without_its_data(task, load, tmp_path):
    source = SOURCES[task](tmp_path)["source"]
    kind, _ = propose(source)
    assert kind == TASKS[task].target_kind.replace("context", "next")
    dataset = load(source, task)
    experiment = suggested(validate({"task": task, "model": {"layers": []}}), dataset)
    analysis = prepare(experiment, dataset).analysis
    alone = calculate(detached(experiment, dataset.card), None).checked()
    assert (alone.params, alone.macs) == (analysis.params, analysis.macs)


def test_parts_are_written_as_they_are_read(recipe):
    experiment = recipe("seq2seq", ATTENDING).experiment
    assert "  parts:\n    encoder:" in (text := dump_experiment(experiment))
    assert parse_experiment(text, "x.yaml") == experiment


def test_a_sweep_cannot_change_what_perplexity_means():
    document = load_experiment("char-model").model_dump()
    space = {"data.tokens": {"values": ["words", "characters"]}}
    with pytest.raises(Refusal, match="cannot be searched"):
        checked_search(validate(document | {"sweep": {"space": space}}))


def test_a_text_is_split_in_order_and_each_token_is_a_target_once(load, tmp_path):
    text = "".join(f"line {n} of it\n" for n in range(300))
    (path := tmp_path / "text.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    dataset = load(path, "language_model", length=30, split={"validation": 0.1, "test": 0.1})
    x, y, encoding = dataset.examples.x, dataset.examples.y, dataset.card.encoding
    parts = [words.text_of(y[each].ravel(), encoding) for each in dataset.indices.values()]
    assert "".join(parts) == text and abs(len(parts[2]) - len(text) / 10) <= 1
    assert (x[:, 1:] == y[:, :-1])[y[:, 1:] > 0].all()


def test_glove_counts_a_meeting_by_its_distance():
    ids, expected = np.random.default_rng(0).integers(2, 7, 200), np.zeros((7, 7))
    for i, j in np.ndindex(200, 200):
        expected[ids[i], ids[j]] += 1 / abs(i - j) if 0 < abs(i - j) <= 3 else 0
    x, y = corpus.meetings(ids, {"window": 3, "counts": [0] * 7})
    found = np.zeros((7, 7))
    found[x, np.roll(x, corpus.SPAN // 2, axis=1)] = y
    assert found == pytest.approx(expected, rel=1e-5)


def test_a_transcript_too_long_for_its_frames_is_skipped_by_name(load, tmp_path):
    (folder := tmp_path / "sounds").mkdir()
    for n in range(12):
        soundfile.write(folder / f"{n}.wav", np.sin(np.arange(1600 + 400 * n) * (1 + n % 2)), 8000)
        (folder / f"{n}.txt").write_text(
            "far too much to say in so short a time" if n == 1 else "hi"
        )
    dataset = load(folder, "ctc")
    [skipped] = dataset.examples.skipped
    assert skipped["item"] == "1.wav" and "needs 39 frames" in skipped["reason"]
    assert len({words.text_of(y, dataset.card.encoding["target"]) for y in dataset.examples.y}) == 1


@pytest.mark.parametrize("task", ["ctc", "language_model"])
def test_folders_of_parts_are_kept_though_they_hold_no_classes(load, tmp_path, task):
    for part in ("train", "Val", "test"):
        (folder := tmp_path / "all" / part).mkdir(parents=True)
        for n in range(8):
            np.save(folder / f"{n}.npy", np.random.default_rng([n, len(part)]).random((20, 2)))
            (folder / f"{n}.txt").write_text(
                f"train {'a' * (part == 'test')}{'i' * (part == 'Val')}"
            )
    dataset = load(tmp_path / "all", task)
    encoding = dataset.card.encoding | dataset.card.encoding["target"]
    for part, indices in dataset.indices.items():
        said = words.text_of(dataset.examples.y[indices].ravel(), encoding)
        assert said.count("train") == 8
        assert (said.count("a"), said.count("i")) == (
            8 + 8 * (part == "test"),
            8 + 8 * (part == "validation"),
        )


ROYAL = Vectors(
    ["man", "woman", "king", "queen", "7"],
    np.array([[1, 0, 0.1], [0, 1, 0.1], [1, 0, 1], [0, 1, 1], [-1, -1, 1 / 3]], np.float32),
)


@pytest.mark.parametrize("has_header", [True, False])
def test_vectors_come_back_from_either_format_exactly(has_header, tmp_path):
    text = ROYAL.to_text(has_header)
    assert text.startswith("5 3\nman 1 0 " if has_header else "man 1 0 ")
    saved = "\ufeff" + text.replace("king", "King").replace("\n", " \r\n") + "\r\n"
    (path := tmp_path / "v.txt.gz").write_bytes(gzip.compress(saved.encode()))
    read = vectors.read(path, {*ROYAL.words, "other"})
    assert read.words == ROYAL.words and (read.table == ROYAL.table).all()


def test_a_broken_line_of_vectors_is_named(tmp_path):
    (path := tmp_path / "v.txt").write_text("man 1 2\nking 1 nan\n")
    with pytest.raises(Refusal, match="line 2 is not a word and 2 finite"):
        vectors.read(path, {"king"})


def test_analogies_leave_out_their_own_words_and_count_unknown_ones(tmp_path):
    assert next(iter(ROYAL.analogy("man", "King", "woman"))) == "queen"
    lines = [": royal", "Man King Woman Queen", "man king queen 7", "man boy woman girl", "a b"]
    (path := tmp_path / "a.txt").write_text("\n".join(lines))
    result = analogies.score(ROYAL, path)
    assert result["metrics"] == {"analogy_accuracy": 0.5, "coverage": 2 / 3}
    assert result["breakdown"] == {"royal": {"questions": 3, "known": 2, "accuracy": 0.5}}
    assert [each["item"] for each in result["skipped"]] == ["line 5"]
