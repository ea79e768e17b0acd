"""What is read from a sweep's trials, on a synthetic objective whose answer is known."""

import math
from statistics import median

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.synthetic import (
    DROPOUT,
    L2,
    RATE,
    SPACE,
    UNITS,
    experiment_of,
    shortfall,
    swept,
    trial,
)
from lab.errors import Refusal
from lab.experiment import Choice, Range
from lab.store import State
from lab.sweeps import narrowing
from lab.sweeps.axes import Axis
from lab.sweeps.board import CURVE, EPOCH, SCORE, Board
from lab.sweeps.confirmation import difference, mean_of
from lab.sweeps.importance import importances, surface
from lab.sweeps.tables import trials_csv


def board_of(space, values, scores):
    experiment = experiment_of(space)
    samples = (dict(zip(space, np.atleast_1d(each).tolist(), strict=True)) for each in values)
    pairs = enumerate(zip(samples, scores, strict=True), 1)
    trials = [trial(number, sample, [score]) for number, (sample, score) in pairs]
    return experiment, Board(trials, [experiment.sweep.space])


@pytest.mark.parametrize("rounds", [1, 3])
def test_importance_finds_the_setting_that_matters(rounds):
    for seed in range(10):
        shares = importances(swept(60, rounds, seed))
        assert next(iter(shares)) == RATE
        assert shares[L2] < 0.04


def test_pruning_does_not_distort_importance():
    for seed in range(5):
        pruned, whole = (swept(150, seed=seed, prune=prune) for prune in (True, False))
        assert pruned.are(State.PRUNED).mean() > 0.7
        assert importances(pruned) == pytest.approx(importances(whole), abs=0.04)


def test_noise_has_no_importance_and_a_few_trials_have_none_to_give():
    rng, space = np.random.default_rng(0), {DROPOUT: SPACE[DROPOUT], L2: {"low": 0, "high": 0.8}}
    board = board_of(space, rng.uniform(0, 0.8, (300, 2)), rng.random(300))[1]
    assert max(importances(board).values()) < 0.03
    assert importances(swept(8)) is None


def test_narrowing_beats_plain_random_search_on_the_same_budget():
    plain, narrowed = ([shortfall(swept(48, n, seed)) for seed in range(20)] for n in (1, 3))
    assert median(narrowed) < median(plain) / 2
    assert sum(np.less(narrowed, plain)) >= 14


def test_the_contour_peaks_at_the_known_optimum():
    rates, dropouts, scores = surface(swept(400), RATE, DROPOUT)
    up, across = np.unravel_index(np.nanargmax(scores), scores.shape)
    assert rates[across] == pytest.approx(math.log10(0.003), abs=0.3)
    assert dropouts[up] == pytest.approx(0.2, abs=0.12)


def test_a_trial_that_diverged_is_worst_whatever_it_scored_before():
    values = {DROPOUT: 0.1}
    trials = [trial(1, values, [0.99], State.FAILED, fault="diverged"), trial(2, values, [0.2])]
    trials.append(trial(3, values, [0.9], State.RUNNING))
    assert Board(trials, [{DROPOUT: Range(low=0, high=1)}]).judged.tolist() == [1, 0]


@given(st.lists(st.tuples(st.sampled_from([16, 32, 64, 128]), st.integers(0, 5)), min_size=1))
def test_the_pareto_front_is_what_nothing_dominates(pairs):
    board = board_of({UNITS: SPACE[UNITS]}, *zip(*pairs, strict=True))[1]
    best = {a for a in pairs if not any(b != a and b[0] <= a[0] and b[1] >= a[1] for b in pairs)}
    assert [pairs[index] for index in board.pareto_front("params")] == sorted(best)


def test_a_selection_holds_the_trials_in_every_range():
    board = swept(80)
    selection = {RATE: (-3, -2), UNITS: (1, 2), SCORE: (0.5, 1), EPOCH: (2, 3), CURVE: (0, 1)}
    expected = [
        1e-3 <= x.header.values[RATE] <= 1e-2
        and x.header.values[UNITS] in (32, 64)
        and len(x.history) > 1
        for x in board.trials
    ]
    assert any(expected) and board.selected(selection).tolist() == expected

    space = narrowing.round_a_selection(experiment_of(), board, selection)
    region = {RATE: Range(low=1e-3, high=1e-2, scale="log"), UNITS: Choice(values=(32, 64))}
    assert space == board.rounds[0] | region
    with pytest.raises(Refusal, match="no value of learning_rate"):
        narrowing.round_a_selection(experiment_of(), board, {RATE: (0, 1)})


@given(
    st.sampled_from(["linear", "log", "reverse_log"]),
    st.lists(st.floats(1e-6, 0.9999), min_size=4, max_size=4, unique_by=lambda x: round(x, 5)),
)
def test_a_part_of_an_axis_lies_inside_it_and_is_nearly_the_part_asked_for(scale, numbers):
    low, first, last, high = sorted(numbers)
    axis = Axis(Range(low=low, high=high, scale=scale))
    part = axis.between(axis.place(first), axis.place(last))
    assert low <= part.low < part.high <= high
    assert (part.low, part.high) == pytest.approx((first, last), abs=(last - first) / 100)
    assert 1 <= len(axis.ticks()) <= 8


@pytest.mark.parametrize(
    ("path", "dimension", "best", "wider"),
    [
        (RATE, {"low": 1e-4, "high": 1e-2, "scale": "log"}, 0.009, {"high": 0.1}),
        (RATE, {"low": 1e-4, "high": 1e-2, "scale": "log"}, 0.001, None),
        (RATE, {"low": 0.1, "high": 0.9}, 0.1, {"low": 0.05}),
        (DROPOUT, {"low": 0, "high": 0.8}, 0.79, {"high": 0.9}),
        (DROPOUT, {"low": 0.1, "high": 0.8}, 0.1, {"low": 0}),
        (DROPOUT, {"low": 0, "high": 0.8}, 0.01, None),
        (UNITS, {"values": [16, 32, 64]}, 64, {"values": (16, 32, 64, 128)}),
        (UNITS, {"values": [20, 30, 40]}, 20, {"values": (10, 20, 30, 40)}),
        (UNITS, {"values": [1, 2, 3]}, 1, None),
        (UNITS, {"low": 1, "high": 4}, 4, {"high": 5}),
    ],
)
def test_a_best_value_at_an_edge_is_offered_more_room(path, dimension, best, wider):
    experiment, board = board_of({path: dimension}, [best] * 6, range(6))
    expected = [board.rounds[0][path].but(**wider)] if wider else []
    assert [edge.wider for edge in narrowing.edges(experiment, board)] == expected


SCORES = st.lists(st.integers(0, 1000), min_size=2, max_size=8, unique=True)


@given(SCORES, SCORES)
def test_the_intervals_are_students_and_welchs(a, b):
    def ends(interval):
        return pytest.approx((interval.mean - interval.margin, interval.mean + interval.margin))

    assert ends(mean_of(a)) == tuple(stats.ttest_1samp(a, 0).confidence_interval())
    welch = stats.ttest_ind(a, b, equal_var=False)
    assert ends(difference(a, b, rivals=3)) == tuple(welch.confidence_interval(1 - 0.05 / 3))


def test_a_gain_of_one_example_on_every_seed_is_within_noise():
    gain = difference([28 / 30] * 5, [27 / 30] * 5, examples=30)
    assert 0 < gain.mean < gain.margin


def test_a_value_stays_text_in_the_spreadsheet():
    board = board_of({"model.layers.hidden.activation": {"values": ["=1+1"]}}, ["=1+1"], [0.5])[1]
    assert trials_csv(board).splitlines()[1].endswith(",0.5,'=1+1")
