"""The parts of a study that need no model."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dashboard import tiles
from lab.architecture import analyse
from lab.architecture.footprints import footprints
from lab.experiment import validate
from lab.study.intervals import of_score
from lab.study.remembering import remembered
from lab.tasks import task_named

WINDOWS = st.fixed_dictionaries(
    {"kernel_size": st.integers(1, 4), "strides": st.integers(1, 2)}
    | {"padding": st.sampled_from(["valid", "same", "causal"])}
)


@given(st.lists(WINDOWS, min_size=1, max_size=3), st.integers(30, 45))
def test_a_footprint_is_what_following_each_tap_back_reaches(windows, length):
    layers = [{"type": "Conv1D", "filters": 1, **each} for each in windows]
    analysis = analyse(validate({"model": {"layers": layers}}).model, (length, 1))
    reached = [{step} for step in range(length)]
    for row in analysis.rows:
        [window] = row.layer.windows()
        before = window.margins(len(reached))[0]
        starts = (cell * window.stride - before for cell in range(row.output_shape[0]))
        reached = [set().union(*reached[max(0, x) : x + window.size]) for x in starts]
    footprint = footprints(analysis)[row.name]
    assert [footprint.seen_by([x]) for x in range(len(reached))] == [
        (slice(min(x), max(x) + 1),) for x in reached
    ]
    spread = footprint.spread(np.arange(len(reached), dtype=float), (length, 1))
    assert len(spread) == length and (np.diff(spread) >= 0).all()


def test_arrays_that_differ_in_one_value_do_not_share_a_result():
    calls = []
    total = remembered(lambda x: calls.append(1) or x.sum())
    a, b = np.zeros((2, 10**6))
    b[654_321] = 1
    assert (total(a), total(b), total(b.copy()), len(calls)) == (0, 1, 1, 2)


def test_an_interval_holds_the_true_balanced_accuracy_95_times_in_100():
    rng, task, recalls, held = np.random.default_rng(0), task_named("classify"), [0.95, 0.6], []
    for _ in range(500):
        y = 1 * (rng.random(300) < 0.15)
        right = 1.0 * (rng.random(300) < np.take(recalls, y))
        _, low, high = of_score(
            task.scored(None, {"accuracy": right}, y)["balanced_accuracy"], True
        )
        held.append(low <= np.mean(recalls) <= high)
    assert 0.92 <= np.mean(held) <= 0.98


def test_a_long_trace_keeps_its_spike():
    steps = np.zeros((100_000, 1))
    steps[54_321] = 1
    points = re.findall(r"[\d.]+,([\d.]+)", tiles.lines(steps))
    assert len(points) < 300 and set(points) == {"5", "95"}
