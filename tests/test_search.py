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
from lab.presets import presets
from lab.recipe import calculate
from lab.sweeps.proposals import branch_settings, proposed_dimension, respaced, suggested_space
from lab.sweeps.pruner import Pruner
from lab.sweeps.sampling import Sampling
from lab.sweeps.space import Space, checked_search
from tests.graphs import example_of

RATE, SIZE = "training.optimizer.learning_rate", "model.layers.conv.kernel_size"
FILTERS, BETA = "model.layers.conv.filters", "training.optimizer.beta_2"


OPTIMIZER, POOL = "training.optimizer", "model.layers.pool"


class InOrder(Sampling):
    def ask(self):
        return self.take(self.search.trials)


@pytest.fixture
def searcher(workspace, squares):
    def make(space, **search):
        conv = {"type": "Conv2D", "name": "conv", "filters": 2, "kernel_size": 3}
        pool = [{"type": "MaxPooling2D", "name": "pool"}] * any(POOL in path for path in space)
        document = {
            "data": {"source": str(squares)},
            "model": {"layers": [conv, *pool, "Flatten", "Output"]},
            "sweep": {"space": space, **search},
        }
        return InOrder(validate(document), partial(recipe_in, workspace))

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


def test_one_value_in_two_spellings_is_one_trial(searcher):
    space = {FILTERS: {"values": [4, 4.0, "4"]}, OPTIMIZER: {"values": ["SGD", {"type": "SGD"}]}}
    assert drawn(searcher(space)) == [(4, "SGD")]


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
        search.tell(sample.number, -distances[-1])
    assert np.median(distances[30:]) < 0.15  # random search: 0.3


def test_a_trial_that_falls_behind_is_pruned_and_one_that_runs_again_hears_the_same():
    pruner = Pruner(epochs=9)
    asked = [(1, 0.6), (2, 0.5), (3, 0.9), (1, 0.6)]
    assert [pruner.should_prune(n, 1, merit) for n, merit in asked] == [False, True, False, False]
    assert [sorted(Pruner(n).rungs(n)) for n in (1, 9, 10, 100)] == [[], [1, 3], [1, 3], [11, 33]]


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
        ({f"{OPTIMIZER}.type": {"values": ["Adam", "SDG"]}}, 'Did you mean "SGD"?'),
        ({f"{OPTIMIZER}.type": {"low": 0, "high": 1}}, "names of types"),
        ({f"{OPTIMIZER}.SGD.momentum": {"values": [0.9]}}, "SGD is not among"),
        ({f"{OPTIMIZER}.momentum": {"values": [0.9]}}, 'unknown setting "momentum"'),
        ({f"{OPTIMIZER}.enabled": {"values": [False]}}, 'unknown setting "enabled"'),
        ({f"{POOL}.enabled": {"values": [0, 1]}}, "true and false"),
        ({"model.layers.output_1.enabled": {"values": [False]}}, "last layer"),
        ({RATE: {"values": [1]}, f"{OPTIMIZER}.Adam.learning_rate": {"values": [2]}}, "no effect"),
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


@pytest.mark.parametrize("sampler", ["random", "grid", "tpe"])
def test_settings_of_an_inactive_branch_make_no_false_variety(searcher, sampler):
    space = {
        f"{POOL}.pool_size": {"values": [2, 3]},
        f"{POOL}.type": {"values": ["MaxPooling2D", "AveragePooling2D"]},
        f"{POOL}.enabled": {"values": [True, False]},
        f"{OPTIMIZER}.nesterov": {"values": [False, True]},
        f"{OPTIMIZER}.momentum": {"values": [0.0, 0.9]},
        f"{OPTIMIZER}.type": {"values": ["Adam", "SGD"]},
    }
    samples = list(iter(searcher(space, trials=99, sampler=sampler).ask, None))

    def effect(sample):
        layers, optimizer = (x := sample.recipe.experiment).model.layers, x.training.optimizer
        pool = [(layer.type, layer.pool_size) for layer in layers if layer.name == "pool"]
        return (*pool, *(getattr(optimizer, name, None) for name in ("momentum", "nesterov")))

    pools = [(), *(((f"{x}Pooling2D", size),) for x in ("Max", "Average") for size in (2, 3))]
    optimizers = [(None, None), (0, False), (0.9, False), (0.9, True)]
    assert len(samples) == 20
    assert set(map(effect, samples)) == {(*pool, *rest) for pool in pools for rest in optimizers}
    assert {f"{POOL}.enabled": False, f"{OPTIMIZER}.type": "Adam"} in [x.values for x in samples]


def test_each_optimiser_draws_from_its_own_range(searcher):
    space = {
        f"{OPTIMIZER}.type": {"values": ["Adam", "SGD", "RMSprop"]},
        RATE: {"low": 0.001, "high": 0.002},
        f"{OPTIMIZER}.SGD.learning_rate": {"low": 0.1, "high": 0.2},
    }
    samples = iter(searcher(space, trials=30).ask, None)
    optimizers = [sample.recipe.experiment.training.optimizer for sample in samples]
    kinds = {(each.type, each.learning_rate >= 0.1) for each in optimizers}
    assert kinds == {("Adam", False), ("RMSprop", False), ("SGD", True)}


def test_a_worker_gets_the_shape_that_it_has_compiled_and_the_numbers_stay(searcher):
    space = {FILTERS: {"values": [1, 2, 3]}, RATE: {"low": 0.001, "high": 0.1}}
    in_order = list(iter(searcher(space, trials=12).ask, None))
    search, shape = searcher(space, trials=12), in_order[-1].recipe.shape
    taken = [search.take(12, [shape]) for _ in in_order]
    filters = in_order[-1].values[FILTERS]
    expected = sorted(in_order, key=lambda sample: sample.values[FILTERS] != filters)
    assert [sample[:2] for sample in taken] == [sample[:2] for sample in expected]

    resumed = searcher(space, trials=12)
    for sample in taken[:3]:
        resumed.recall(*sample[:2])
    assert sorted(x[:2] for x in [*taken[:3], *iter(resumed.ask, None)]) == [
        x[:2] for x in in_order
    ]


def test_a_space_of_impossible_samples_ends(searcher):
    search = searcher({RATE: {"low": 0.1, "high": 1}}, max_params=1)
    assert (search.ask(), "had to be skipped" in search.why_none) == (None, True)


@pytest.mark.parametrize("name", [name for name, x in presets().items() if x.experiment.data])
def test_a_suggested_search_holds_only_networks_that_train(name, workspace):
    experiment = presets()[name].experiment
    card = recipe_in(workspace, experiment).dataset.card
    experiment = with_space(experiment, suggested_space(experiment, card))
    space = Space(experiment)
    assert RATE in checked_search(experiment).space and 3 <= len(space.dimensions) <= 6
    for end, name in ((0, "low"), (-1, "high")):
        values = {
            path: listed[end] if listed else getattr(space.dimensions[path], name)
            for path, listed in space.listed.items()
        }
        assert calculate(space.experiment_at(values), card).checked().params


def test_marking_the_optimiser_gives_each_its_rate_and_unmarking_takes_them_back():
    own = {RATE: {"low": 0.002, "high": 0.004, "scale": "log"}}
    start = validate({"model": {"layers": ["Output"]}, "sweep": {"space": own}})
    [kind] = branch_settings(start, OPTIMIZER)
    marked = respaced(start, start.sweep.space | {kind.path: proposed_dimension(kind)})
    space = dict(checked_search(marked).space)
    lows = [space[f"{OPTIMIZER}.{x}.learning_rate"].low for x in ("Adam", "SGD", "RMSprop")]
    assert lows == [0.002, 0.001, 0.0001]
    del space[kind.path]
    assert respaced(marked, space) == start
