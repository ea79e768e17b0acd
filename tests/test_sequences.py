"""Series, recordings, text and sound."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from lab.data.split import split_times
from lab.errors import Refusal
from lab.experiment import Split
from lab.portable import sounds, words
from lab.portable.answers import answer
from lab.portable.batch import PADDING
from lab.tasks import task_named

WHOLE = {"validation": 0, "test": 0}


@pytest.fixture
def table(tmp_path, load):
    def save_and_load(columns, **settings):
        pd.DataFrame(columns).to_csv(tmp_path / "table.csv", index=False)
        return load(tmp_path / "table.csv", **settings)

    return save_and_load


def test_zero_to_nine_with_a_window_of_three_gives_seven_pairs(table):
    settings = {"task": "forecast", "window": 3, "split": WHOLE}
    levels = table({"v": range(10)}, relative=False, **settings).examples
    assert (len(levels.x), levels.x[0, :, 0].tolist(), levels.y[0].tolist()) == (7, [0, 1, 2], [3])
    changes = table({"v": range(10)}, horizon=2, **settings).examples
    assert (len(changes.x), changes.x[5, :, 0].tolist(), changes.y[5].tolist()) == (
        6,
        [-2, -1, 0],
        [1, 2],
    )


def test_no_value_is_a_target_in_two_parts_and_none_is_seen_early(table):
    order = np.random.default_rng(0).permutation(100)
    dataset = table({"t": order, "v": order}, task="forecast", window=5, horizon=3, relative=False)
    x, y = dataset.examples.x, dataset.examples.y
    spans = [(y[part].min(), y[part].max()) for part in dataset.indices.values()]
    assert spans == [(5, 69), (70, 84), (85, 99)]
    assert x[dataset.indices["train"]].max() < 70


def test_overlapping_windows_of_classes_never_straddle_parts(table):
    dataset = table({"a": range(100), "y": np.arange(100) // 5 % 2}, window=4, stride=2)
    seen = [set(dataset.examples.x[part].ravel()) for part in dataset.indices.values()]
    assert sum(map(len, seen)) == len(set.union(*seen)) > 90


@given(
    st.lists(st.integers(0, 30), min_size=1, max_size=80), st.floats(0, 0.45), st.floats(0, 0.45)
)
def test_a_split_by_time_puts_each_part_after_the_one_before(times, validation, test):
    times = np.array(times)
    part = split_times(
        times, np.zeros(len(times), np.int8), Split(validation=validation, test=test)
    )
    assert (np.diff(part[np.argsort(times)]) >= 0).all()
    assert all(len(set(part[times == time])) == 1 for time in times)


@pytest.mark.parametrize(
    ("name", "drifts", "count", "mae"), [("co2", True, 457, 0.405), ("sunspots", False, 62, 25.4)]
)
def test_a_trend_is_forecast_as_a_change_and_repeating_is_the_baseline(
    load, name, drifts, count, mae
):
    dataset = load(name, "forecast", split={"test": 0.2})
    test = dataset.indices["test"]
    assert (dataset.card.encoding["relative"], len(test)) == ([drifts], count)
    baseline = task_named("forecast").baseline(dataset.card, dataset.examples, test)
    assert baseline["mae"] == pytest.approx(mae, rel=0.003)


def test_each_series_is_forecast_past_its_own_end(table, tmp_path):
    months = pd.date_range("2020-01-01", periods=24, freq="MS")
    columns = {
        "shop": np.repeat(["a", "b"], 24),
        "month": [*months] * 2,
        "sales": [*range(24), *range(100, 148, 2)],
    }
    dataset = table(columns, task="forecast", group="shop", window=3)
    steady = lambda x: x[:, -1] - x[:, -2]  # noqa: E731
    ahead = answer(tmp_path / "table.csv", dataset.card.encoding, steady, steps=3).table
    assert ahead["input"].tolist() == ["2022-01-01", "2022-02-01", "2022-03-01"] * 2
    assert ahead["prediction"].tolist() == [24, 25, 26, 148, 150, 152]
    with pytest.raises(Refusal, match='rows 2 and 26 have the same month, "2020-01-01"'):
        table(columns, task="forecast", target="sales")


def test_recordings_are_ordered_padded_and_standardised_without_the_padding(table):
    columns = {"id": [*"bbaaa"], "step": [1, 0, 2, 0, 1], "v": [4, 3, None, 0, 1], "y": [*"qqppp"]}
    dataset = table(columns, group="id", split=WHOLE)
    assert dataset.examples.x[..., 0].tolist() == [[3, 4, PADDING], [0, 1, 1]]
    assert (dataset.examples.y.tolist(), dataset.card.mean) == ([1, 0], (pytest.approx(1.8), 0))
    rows = {"s10": [3, None], "s2": [2, 5], "s1": [1, 4], "note": [7, 8], "y": [*"pq"]}
    dataset = table(rows, layout="recording_per_row", split=WHOLE)
    assert dataset.examples.x[..., 0].tolist() == [[1, 2, 3], [4, 5, PADDING]]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Don’t STOP, café!", ["don't", "stop", ",", "café", "!"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("我爱tea", ["我", "爱", "tea"]),
        ("Привет مرحبا 👍🏽", ["привет", "مرحبا", "👍🏽"]),
    ],
)
def test_words_in_any_script(text, tokens):
    assert words.tokens(text, "words") == tokens


def test_the_vocabulary_comes_from_the_training_texts_alone(table, tmp_path, load):
    texts = ["nan", "good good film", "", "good secret"]
    parts = ["train", "train", "train", "test"]
    dataset = table({"t": texts, "y": [*"pqpq"], "split": parts}, text="t", split=WHOLE)
    assert dataset.card.encoding["vocabulary"] == ["good", "film", "nan"]
    assert dataset.examples.x.tolist() == [[4, 0, 0], [2, 2, 3], [1, 0, 0], [2, 1, 0]]
    for number, (text, part, label) in enumerate(zip(texts, parts, "pqpq", strict=True)):
        (folder := tmp_path / "notes" / part / label).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(text, "utf-16")
    from_files = load(tmp_path / "notes", split=WHOLE).examples
    assert sorted(from_files.x.tolist()) == sorted(dataset.examples.x.tolist())


def test_a_tone_lands_in_its_mel_band_whatever_the_files_rate_and_channels(tmp_path, load):
    files = {"a/1.wav": (8000, 1), "a/2.wav": (8000, 1), "b/3.FLAC": (44_100, 2)}
    for name, (rate, channels) in files.items():
        (path := tmp_path / "sounds" / name).parent.mkdir(parents=True, exist_ok=True)
        tone = np.sin(2 * np.pi * 1000 * np.arange(rate // (2 * channels)) / rate) / 2
        soundfile.write(path, np.tile(tone[:, None], channels), rate, format=name[4:].upper())
    (tmp_path / "sounds/b/broken.wav").write_text("hiss")
    examples = load(tmp_path / "sounds", split=WHOLE).examples
    band = round(np.log(1 + 1000 / 700) / np.log(1 + 4000 / 700) * (sounds.BANDS + 1)) - 1
    assert examples.x[:, 10].argmax(axis=1).tolist() == [band] * 3
    assert examples.x[2, 10, band] == pytest.approx(examples.x[0, 10, band], abs=0.01)
    assert (examples.x[..., 0] != PADDING).sum(axis=1).tolist() == [48, 48, 23]
    assert [each["item"] for each in examples.skipped] == ["b/broken.wav"]
    wave = load(tmp_path / "sounds", audio="waveform", split=WHOLE).examples.x[0, :4000, 0]
    np.testing.assert_allclose(wave, soundfile.read(tmp_path / "sounds/a/1.wav")[0], atol=1e-6)


def test_recordings_that_are_numbered_within_each_subject_stay_apart(table):
    rows = np.arange(120)
    columns = {"subject": rows // 12, "trial": rows // 3 % 4, "v": rows, "y": rows // 3 % 2}
    dataset = table(columns, group="subject", recording="trial")
    assert dataset.examples.x[..., 0].tolist() == rows.reshape(40, 3).tolist()
    people = [set(indices // 4) for indices in dataset.indices.values()]
    assert sum(map(len, people)) == len(set.union(*people)) == 10


@pytest.mark.parametrize(
    ("pattern", "pace", "following"),
    [
        ("%b-%y", "MS", "2021-01-01"),
        ("%Y%m%d", "D", "2020-01-13"),
        ("%FT00:00+02:00", "D", "2020-01-12 22:00:00+00:00"),
    ],
)
def test_a_forecast_starts_after_the_last_known_value(table, tmp_path, pattern, pace, following):
    times = pd.date_range("2020-01-01", periods=14, freq=pace).strftime(pattern)
    columns = {"when": times, "v": [*range(12), None, None]}
    encoding = table(columns, task="forecast", time="when", window=3, split=WHOLE).card.encoding
    answers = answer(tmp_path / "table.csv", encoding, lambda x: x[:, -1] - x[:, -2])
    assert answers.table.to_dict("records") == [{"input": following, "prediction": 12}]
    assert "no target" in answers.notes[0]


def test_a_horizon_that_no_held_out_window_fits_is_refused(table):
    with pytest.raises(Refusal, match="no window fits into its 15 validation rows"):
        table({"v": range(100)}, task="forecast", window=12, horizon=24)


def test_extra_rows_of_a_held_out_time_do_not_join_training(table, tmp_path):
    pd.DataFrame({"t": range(100), "v": np.arange(100) + 0.5}).to_csv(
        tmp_path / "more.csv", index=False
    )
    settings = {
        "task": "forecast",
        "window": 3,
        "relative": False,
        "extra": str(tmp_path / "more.csv"),
    }
    dataset = table({"t": range(100), "v": range(100)}, **settings)
    assert dataset.examples.extra == 67 and dataset.examples.y[dataset.indices["train"]].max() < 70
