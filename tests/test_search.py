import itertools
import json
from functools import partial

import numpy as np
import pytest
from scipy.stats import kstest

from lab.errors import Refusal
from lab.experiment import validate
from lab.experiment.editing import with_space
from lab.experiment.paths import settings_in
from lab.jobs.queue import recipe_in
from lab.layers import Layer
from lab.sweeps.searcher import Searcher
from lab.sweeps.space import checked_search, proposed_dimension
from tests.graphs import example_of

RATE, SIZE = "training.optimizer.learning_rate", "model.layers.conv.kernel_size"
FILTERS, BETA = "model.layers.conv.filters", "training.optimizer.beta_2"


@pytest.fixture
def searcher(workspace, squares):
    def make(space, **search):
        conv = {"type": "Conv2D", "name": "conv", "filters": 2, "kernel_size": 3}
        document = {
            "data": {"source": str(squares)},
            "model": {"layers": [conv, "Flatten", "Output"]},
            "sweep": {"space": space, **search},
        }
        return Searcher(validate(document), partial(recipe_in, workspace))

    return make


def drawn(searcher):
    return [tuple(sample.values.values()) for sample in iter(searcher.ask, None)]


def test_a_log_range_is_uniform_in_its_logarithm_and_follows_the_seed(searcher):
    space = {RATE: {"low": 1e-5, "high": 1e-1, "scale": "log"}}
    rates = np.ravel(drawn(searcher(space, trials=200)))
    assert kstest(np.log10(rates), "uniform", (-5, 4)).pvalue > 0.01
    assert drawn(searcher(space, trials=3)) == [(rate,) for rate in rates[:3]]
    assert drawn(searcher(space, trials=3, seed=1)) != drawn(searcher(space, trials=3))


@pytest.mark.parametrize("sampler", ["random", "grid", "tpe"])
def test_a_small_space_is_used_up_without_repeats(searcher, sampler):
    space = {FILTERS: {"low": 1, "high": 4}, SIZE: {"values": [1, 3, 3, 5]}}
    samples = drawn(searcher(space, trials=50, sampler=sampler))
    assert sorted(samples) == list(itertools.product([1, 2, 3, 4], [1, 3, 5]))


def test_a_sample_is_the_experiment_with_its_values(searcher):
    sample = searcher({SIZE: {"values": [[1, 5]]}}).ask()
    assert sample.recipe.analysis.rows[0].output_shape == (8, 4, 2)


def test_an_impossible_sample_costs_no_trial(searcher):
    search = searcher({SIZE: {"values": [9, 3, 11, 5]}}, trials=2, sampler="grid")
    assert drawn(search) == [(3,), (5,)]
    assert all("does not fit" in reason for reason in search.rejected)
    assert search.rejected.total() == 2


def test_tpe_closes_in_on_a_known_optimum(searcher):
    search, distances = searcher({RATE: {"low": 0.01, "high": 1}}, trials=50, sampler="tpe"), []
    for sample in iter(search.ask, None):
        distances.append(abs(sample.values[RATE] - 0.8))
        search.tell(sample.number, -distances[-1], pruned=False)
    assert np.median(distances[30:]) < 0.15  # random search: 0.3


def test_a_trial_that_falls_behind_is_pruned(searcher):
    search = searcher({RATE: {"low": 0.01, "high": 1}})
    verdicts = [search.should_prune(search.ask().number, 1, merit) for merit in (0.6, 0.5, 0.9)]
    assert verdicts == [False, True, False]


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({}, "nothing to search"),
        ({"model.layers.cnv.filters": {"values": [1]}}, 'Did you mean "conv"?'),
        ({FILTERS: {"values": [4, 0]}}, "got 0"),
        ({FILTERS: {"low": 1.2, "high": 1.8}}, "no whole number"),
        ({RATE: {"low": -1, "high": 1}}, "greater than 0"),
        ({"data.split.seed": {"values": [1, 2]}}, "could not be compared"),
        ({"training.optimizer": {"values": ["SGD"]}, RATE: {"values": [1]}}, "lies inside"),
    ],
)
def test_a_wrong_space_is_refused_at_once(searcher, space, message):
    with pytest.raises(Refusal) as refusal:
        searcher(space)
    assert message in str(refusal.value)


@pytest.mark.parametrize("type", Layer.types)
def test_every_proposed_range_is_valid(type):
    layer = example_of(type, **({"layer": "a"} if type == "Reuse" else {}))
    experiment = validate({"model": {"layers": [layer]}})
    settings = [
        *settings_in(experiment.model.layers[0], "model.layers.x"),
        *settings_in(experiment.training.optimizer, "training.optimizer"),
    ]
    space = {each.path: found for each in settings if (found := proposed_dimension(each))}
    assert checked_search(with_space(experiment, space)).space == space


def test_a_reverse_log_range_is_uniform_in_the_logarithm_of_what_is_left(searcher):
    space = {BETA: {"low": 0.9, "high": 0.9999, "scale": "reverse_log"}}
    betas = np.ravel(drawn(searcher(space, trials=200)))
    assert kstest(np.log10(1 - betas), "uniform", (-4, 3)).pvalue > 0.01


@pytest.mark.parametrize(("limit", "each"), [("max_params", 3 * 36 + 10), ("max_macs", 36 * 12)])
def test_an_oversized_sample_costs_no_trial(searcher, limit, each):
    """`each` is what one more filter adds."""
    search = searcher({FILTERS: {"low": 1, "high": 6}}, **{limit: 3 * each + 3})
    assert sorted(drawn(search)) == [(1,), (2,), (3,)]
    assert [(limit in reason, count) for reason, count in search.rejected.items()] == [(True, 3)]


@pytest.mark.parametrize("sampler", ["random", "grid", "tpe"])
def test_a_resumed_search_repeats_no_sample(searcher, sampler):
    space = {FILTERS: {"low": 1, "high": 9}, SIZE: {"values": [[1, 2], 3, 99]}}
    if sampler != "grid":
        space[BETA] = {"low": 0.9, "high": 0.999, "scale": "reverse_log"}
    whole = list(iter(searcher(space, trials=14, sampler=sampler).ask, None))
    resumed = searcher(space, trials=14, sampler=sampler)
    for sample in whole[:6]:
        resumed.recall(sample.number, json.loads(json.dumps(sample.values)))
    rest = list(iter(resumed.ask, None))
    assert [sample.number for sample in rest] == list(range(7, 15))
    assert len({repr(sample.values) for sample in whole[:6] + rest}) == 14
    if sampler != "tpe":
        assert [sample.values for sample in rest] == [sample.values for sample in whole[6:]]
