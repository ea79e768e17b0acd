"""The worked numbers of a first course, and the published sizes of the classic networks."""

from math import prod

import pytest

from lab.calculator.rewrites import add_bottleneck, dense_as_convolutions
from lab.experiment import with_values
from lab.experiment.editing import layer_names, remove_layer
from lab.presets import load_experiment, presets
from lab.recipe import calculate


def count(name, **changes):
    return calculate(with_values(load_experiment(name), changes), None).checked()


def shapes(analysis):
    return [row.output_shape for row in analysis.rows]


def test_a_flattened_picture():
    assert shapes(count("flattened-image")) == [(12_288,)]


def test_three_billion_weights():
    assert count("three-billion-weights").params == 3_000_000_000


@pytest.mark.parametrize("size", [3, 64, 5000])
def test_ten_filters_at_any_size(size):
    assert count("ten-filters", **{"model.input": [size, size, 3]}).params == 280


def test_three_convolutions():
    analysis = count("three-convolutions")
    assert shapes(analysis) == [(37, 37, 10), (17, 17, 20), (7, 7, 40), (1960,)]
    assert [row.receptive_field for row in analysis.rows] == [(3, 3), (7, 7), (15, 15), None]


def test_six_filters_against_a_dense_layer():
    assert shapes(count("six-filters")) == [(28, 28, 6), (4704,)]
    assert (count("six-filters").params, count("six-filters-as-dense").params) == (456, 14_450_688)


def test_a_bottleneck():
    wide = count("wide-convolution")
    assert wide.macs == 120_422_400
    narrowed = add_bottleneck(load_experiment("wide-convolution"), wide, "conv")
    assert narrowed.model == load_experiment("bottleneck").model
    assert [row.macs for row in count("bottleneck").rows] == [2_408_448, 10_035_200]
    assert count("bottleneck").macs == 12_443_648


def test_dense_layers_as_convolutions():
    before = count("window-classifier")
    rewritten = dense_as_convolutions(load_experiment("window-classifier"), before)
    after = calculate(rewritten, None)
    assert (after.params, after.macs, shapes(after)[-1]) == (before.params, before.macs, (1, 1, 4))
    assert rewritten.model.layers == load_experiment("sliding-windows").model.layers
    assert shapes(count("sliding-windows"))[-1] == (2, 2, 4)


def test_recurrent_layers():
    assert (count("lstm-count").params, count("lstm-count").macs) == (416, 3840)
    assert count("lstm-count", **{"model.layers.lstm.bidirectional": True}).macs == 7680
    assert count("gru-count").params == 165
    assert count("gru-count", **{"model.layers.gru.reset_after": False}).params == 150


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("lenet-5", 61_706),
        ("alexnet", 62_378_344),
        ("vgg-16", 138_357_544),
        ("resnet-50", 25_636_712),
        ("resnet-101", 44_707_176),
        ("resnet-152", 60_419_944),
    ],
)
def test_classic_networks(name, params):
    assert count(name).params == params


def test_the_basic_resnets_have_torchvisions_counts():
    assert [count(f"resnet-{n}").trainable_params for n in (18, 34)] == [11_689_512, 21_797_672]


@pytest.mark.parametrize("depth", [18, 34, 50, 101, 152])
def test_a_plain_twin_has_as_many_layers_as_its_name_says_and_no_skips(depth):
    types = [row.layer.type for row in count(f"plain-{depth}").rows]
    assert (types.count("Conv2D") + types.count("Output"), types.count("Add")) == (depth, 0)


def test_googlenet_has_about_seven_million_without_its_auxiliary_outputs():
    experiment = load_experiment("googlenet")
    assert [x.weight for x in experiment.model.layers if x.type == "Output"] == [0.3, 0.3, 1]
    for name in layer_names(experiment):
        experiment = remove_layer(experiment, name) if name.startswith("aux") else experiment
    analysis = calculate(experiment, None).checked()
    assert analysis.params == 6_998_552
    assert prod(analysis.by_name["inception5b"].output_shape) == 7 * 7 * 1024


def test_each_classic_has_a_small_form_with_data():
    for name in (preset.name for preset in presets().values() if preset.group == "classics"):
        assert presets()[f"{name}-small"].experiment.data
