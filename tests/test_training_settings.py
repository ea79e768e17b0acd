"""Settings for the whole network, schedules, folds, and differences between experiments."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab import course
from lab.data.split import split_indices
from lab.errors import Refusal
from lab.exchange.code import keras_code
from lab.experiment import Split, dump_experiment, parse_experiment, sharing, validate, with_values
from lab.experiment.differences import differing, flattened, side_by_side
from lab.jobs.queue import recipe_in
from lab.layers.normalization import BatchNormalization
from lab.presets import load_experiment, presets
from lab.recipe import calculate
from lab.schedules import CosineDecay
from lab.smoothing import smoothed

L2 = "model.kernel_regularizer.l2"


def network(*layers, **shared):
    return validate({"model": {"input": [8, 8, 1], "layers": layers, **shared}})


def test_a_layer_takes_the_networks_setting_unless_it_has_its_own():
    experiment = network(
        {"type": "ConvBlock", "name": "block", "filters": 2},
        "Flatten",
        {
            "type": "Dense",
            "name": "own",
            "units": 4,
            "kernel_initializer": "glorot_uniform",
            "kernel_regularizer": {"l2": 0},
        },
        "Dropout",
        {"type": "Output", "units": 2, "kernel_regularizer": {"l1": 0.5}},
        kernel_initializer="small_random",
        kernel_regularizer={"l2": 0.1},
        dropout=0.2,
    )
    assert parse_experiment(dump_experiment(experiment)) == experiment
    analysis = calculate(experiment, None).checked()
    settled = [
        (x.kernel_initializer, x.kernel_regularizer.l1, x.kernel_regularizer.l2)
        for x in (analysis.by_name[name].layer for name in ("block.conv", "own", "output_1"))
    ]
    assert settled == [
        ("small_random", None, 0.1),
        ("glorot_uniform", None, 0),
        ("small_random", 0.5, 0.1),
    ]
    code = keras_code(analysis)
    assert all(
        x in code for x in ("RandomNormal(stddev=0.01)", "L1L2(0.5, 0.1)", "Dropout(rate=0.2")
    )
    assert sharing.exceptions(experiment, L2) == ["model.layers.own.kernel_regularizer.l2"]
    own = calculate(sharing.everywhere(experiment, L2, 0.3), None).by_name["own"].layer
    assert own.kernel_regularizer.l2 == 0.3


def test_dropout_for_the_network_brings_its_layers():
    dense = {"type": "Dense", "units": 4, "activation": "relu"}
    bare = network("Flatten", dense, dense, {"type": "Output", "units": 2})
    dropped = sharing.with_shared(bare, sharing.DROPOUT, 0.3)
    types = ["Flatten", "Dense", "Dropout", "Dense", "Dropout", "Output"]
    assert [layer.type for layer in dropped.model.layers] == types
    for each in (dropped, sharing.with_shared(dropped, sharing.DROPOUT, None)):
        assert [x.rate for x in calculate(each, None).layers if x.type == "Dropout"] == [0.3] * 2
    assert "has no rate" in calculate(network("Dropout"), None).problem


def dense_layers(**settings):
    return {"model.layers": ["Flatten", {"type": "Dense", "units": 3} | settings, "Output"]}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"training.class_weights": {"Snaeker": 2}}, 'Did you mean "Sneaker"'),
        ({"training.class_weights": [1, 2]}, 'must be "balanced"'),
        ({"training.class_weights": {"Bag": -1}}, "from 0 to a million"),
        ({"training.monitor": "val_los"}, 'training.monitor: .* Did you mean "val_loss"'),
        ({"training.schedule": "cosine"}, 'Did you mean "CosineDecay"'),
        ({"training.device": "tpu"}, "must be auto, cpu, gpu"),
        ({"model.kernel_initializer": "xavier"}, "two meanings"),
        ({"model.kernel_initializer": -1}, "a deviation above 0"),
        ({"model.dropout": 0.1}, "reaches no layer"),
        ({"data.split.fold": 2}, "at most folds"),
        ({"model.layers.hidden.optimizer": {"type": "SGD", "clipnorm": 1}}, "whole network"),
        (dense_layers(activation="softmax"), "would apply another"),
        (dense_layers(activation="softmax", units=1), "over one unit"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_cause(workspace, changes, cause):
    with pytest.raises(Refusal, match=cause):
        recipe_in(workspace, with_values(load_experiment("mlp"), changes))


def test_presets_that_train_use_quick_moving_averages(workspace):
    trainable = [x.experiment for x in presets().values() if x.experiment.data]
    layers = [x for each in trainable for x in recipe_in(workspace, each).analysis.layers]
    assert {x.momentum for x in layers if isinstance(x, BatchNormalization)} == {0.9}


def test_the_courses_values_convert_both_ways():
    sgd = {"type": "SGD", "learning_rate": 0.01, "momentum": 0.9}
    experiment = with_values(load_experiment("mlp"), {L2: 1e-4, "training.optimizer": sgd})
    paths = (L2, "model.layers.drop.rate", "training.optimizer.learning_rate")
    twins = [course.twin(experiment, path, examples=3500) for path in paths]
    assert [twin.value for twin in twins] == [0.7, 0.7, 0.1]
    assert [twin.to_keras(twin.value) for twin in twins] == [1e-4, 0.3, 0.01]
    assert course.twin(experiment, L2, examples=None) is None


@given(st.integers(1, 30), st.lists(st.integers(1, 30), max_size=3), st.floats(0, 40))
def test_more_epochs_never_change_a_cosines_past(epochs, additions, warmup):
    schedule = CosineDecay(warmup=warmup)
    for more in additions:
        done, longer = np.arange(0, epochs, 0.25), schedule.outliving(epochs)
        past = schedule.factors(done, epochs, [])
        np.testing.assert_array_equal(longer.factors(done, epochs + more, []), past)
        assert np.all((past >= 0) & (past <= 1))
        assert longer.factors(np.array([epochs]), epochs + more, []) == 1
        schedule, epochs = longer, epochs + more


@given(st.lists(st.integers(1, 30), min_size=2, max_size=5), st.integers(2, 6), st.integers(0, 9))
def test_folds_cover_all_but_the_test_part_once_and_evenly(sizes, folds, seed):
    y = np.repeat(np.arange(len(sizes) + 1), [*sizes, 20])
    part = np.zeros(len(y), np.int8)
    test = split_indices(y, part, Split(seed=seed))["test"]
    splits = [
        split_indices(y, part, Split(seed=seed, folds=folds, fold=n + 1)) for n in range(folds)
    ]
    rest = np.setdiff1d(np.arange(len(y)), test)
    for split in splits:
        assert np.array_equal(split["test"], test)
        assert sorted([*split["train"], *split["validation"]]) == rest.tolist()
        assert set(y[split["train"]]) == set(y)
    held_out = np.concatenate([split["validation"] for split in splits])
    assert sorted(held_out) == rest[np.bincount(y[rest])[y[rest]] > 1].tolist()
    counts = [np.bincount(y[split["validation"]], minlength=y.max() + 1) for split in splits]
    assert np.ptp(counts, axis=0).max() <= 1


@given(st.lists(st.floats(-100, 100), min_size=1, max_size=30), st.floats(0, 0.99))
def test_smoothing_is_a_weighted_mean_of_the_values_so_far(values, beta):
    weights = beta ** np.arange(len(values))[::-1]
    averages = smoothed(values, beta)
    assert averages[0] == pytest.approx(values[0])
    assert averages[-1] == pytest.approx(np.average(values, weights=weights), abs=1e-9)


def test_a_difference_lists_what_changed_and_nothing_else():
    base = load_experiment("mlp")
    changed = with_values(
        base, {"name": "other", "model.layers.hidden.units": 9, "training.optimizer": "AdamW"}
    )
    changed = changed.but(
        model=changed.model.but(layers=(*changed.model.layers[:2], changed.model.layers[-1]))
    )
    rows = {path: values for path, *values in side_by_side(flattened(base), flattened(changed))}
    assert rows.pop("model.layers")[1] == "flatten_1 → hidden → output_1"
    assert rows == {
        "model.layers.hidden.units": ["256", "9"],
        "model.layers.drop": ["Dropout", "–"],
        "model.layers.dense_1": ["Dense", "–"],
        "training.optimizer": ["Adam", "AdamW"],
        "training.optimizer.weight_decay": ["–", "0.004"],
    }
    assert differing([flattened(base)] * 2) == []
