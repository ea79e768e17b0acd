from xml.etree import ElementTree

import pytest

from dashboard.drawing import network_svg
from dashboard.lanes import arrange
from lab.architecture import analyse
from lab.architecture.folding import folded
from lab.presets import load_experiment
from lab.recipe import calculate
from tests.graphs import random_graph


def picks(svg):
    return [x.get("data-id") for x in ElementTree.fromstring(svg).iter() if x.get("data-id")]


@pytest.mark.parametrize("seed", range(30))
def test_every_layer_is_drawn_once_and_every_line_leads_to_its_input(seed):
    model, refused = random_graph(seed, size=12)
    for each in (*refused[-2:], model):
        analysis = analyse(each, each.input_shape)
        names = ["input", *(row.name for row in analysis.rows)]
        assert sorted(picks(network_svg(analysis, opened=analysis.blocks))) == sorted(names)
    inputs = {"input": ()} | {row.name: row.layer.inputs for row in analysis.rows}
    before = {}
    for column in arrange(inputs):
        for place in column:
            sources = tuple(before[lane] for lane in place.entries)
            assert sources == (inputs[place.name] if place.is_box else (place.name,))
        before = {place.lane: place.name for place in column}
        assert len(before) == len(column)


def test_resnet_152_folds_into_one_row():
    analysis = calculate(load_experiment("resnet-152"), None)
    assert len(picks(network_svg(analysis))) == 9
    assert len(picks(network_svg(analysis, opened={"stage3"}))) == 8 + 36


def test_a_new_branch_does_not_take_the_lane_of_one_that_goes_on():
    rows = calculate(load_experiment("googlenet"), None)
    inputs = {"input": ()} | {item.name: item.inputs for item in folded(rows)}
    lanes = {x.name: x.lane for column in arrange(inputs) for x in column if x.is_box}
    first, second = (
        {lanes[name] for name in lanes if name.startswith(x)} for x in ("aux1", "aux2")
    )
    assert (first, second) == ({1}, {2})
