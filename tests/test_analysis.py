"""Counts against numbers worked by hand."""

import pytest

from lab import formatting
from lab.architecture import analyse
from lab.calculator.ledger import Ledger
from lab.experiment import Model, validate


def count(shape, *layers):
    return analyse(Model(layers=layers), shape)


def conv(filters, size, **more):
    return {"type": "Conv2D", "filters": filters, "kernel_size": size, **more}


def test_shared_weights_count_once_and_their_products_twice():
    analysis = count(
        (4,), {"type": "Dense", "name": "a", "units": 4}, {"type": "Reuse", "layer": "a"}
    )
    assert ([row.params for row in analysis.rows], analysis.macs) == ([20, 0], 32)


def test_a_reused_block_shares_every_part():
    block = {"type": "ResidualBlock", "name": "a", "filters": 3, "repeat": 2}
    once, twice = count((8, 8, 3), block), count((8, 8, 3), block, {"type": "Reuse", "layer": "a"})
    assert (twice.params, twice.macs) == (once.params, 2 * once.macs)


def test_a_residual_block_projects_only_when_shapes_differ():
    def parts(**settings):
        rows = count(
            (8, 8, 4), {"type": "ResidualBlock", "name": "r", "filters": 4, **settings}
        ).rows
        return {row.name for row in rows} & {"r.conv_skip", "r.add"}

    assert parts() == {"r.add"}
    assert (
        parts(strides=2) == parts(filters=5) == parts(bottleneck=True) == {"r.conv_skip", "r.add"}
    )
    assert parts(strides=2, skip=False) == set()


def test_repeats_stack_and_only_a_blocks_first_strides():
    stack = count((5, 3), {"type": "GRU", "units": 2, "repeat": 3})
    assert [row.output_shape for row in stack.rows] == [(5, 2), (5, 2), (2,)]
    stage = count((8, 8, 1), {"type": "ConvBlock", "filters": 2, "strides": 2, "repeat": 3})
    assert {row.output_shape for row in stage.rows} == {(4, 4, 2)}


def test_an_unknown_length_leaves_parameters_known():
    layers = [{"type": "Conv1D", "filters": 4, "kernel_size": 3}, {"type": "LSTM", "units": 8}]
    experiment = validate({"model": {"input": [None, 2], "layers": layers}})
    result = Ledger.of(experiment).to_json()
    assert [layer["output_shape"] for layer in result["layers"]] == [[None, 4], [8]]
    assert (result["params"], result["macs"], result["training_memory"]) == (28 + 416, None, None)
    assert result["layers"][0]["receptive_field"] == (3,)
    dense = count(experiment.model.input_shape, "Flatten", {"type": "Dense", "units": 2})
    assert "depend on a size that varies" in dense.problem


def test_dilation_widens_the_receptive_field():
    rows = count((20, 20, 1), *(conv(1, 3, dilation_rate=rate) for rate in (1, 2, 3))).rows
    assert [row.receptive_field[0] for row in rows] == [3, 7, 13]


def test_same_padding_rounds_up():
    assert count((7, 10, 1), {"type": "MaxPooling2D", "padding": "same"}).rows[0].output_shape == (
        4,
        5,
        1,
    )


def test_an_impossible_layer_is_marked_in_place():
    pool = {"type": "MaxPooling2D", "name": "pool_2"}
    analysis = count((8, 8, 1), pool, conv(4, 5, name="conv_3"), "Flatten")
    assert [row.output_shape for row in analysis.rows] == [(4, 4, 1), None, None]
    assert analysis.problem == (
        'conv_3: a 5×5 kernel does not fit its 4×4 input. Use padding "same", or remove pool_2.'
    )


@pytest.mark.parametrize(
    ("layers", "advice"),
    [
        ([{"type": "LSTM", "units": 2}], "Add a Reshape to [8, 24]"),
        ([{"type": "Output", "units": 2}], "Add a Flatten"),
        ([{"type": "Flatten", "inputs": ["inptu"]}], 'Did you mean "input"?'),
        (
            [{"type": "Flatten", "inputs": "b"}, {"type": "Flatten", "name": "b"}],
            "must come before",
        ),
        (["Flatten", "Add"], "takes 2 or more inputs, but has 1"),
        (
            ["Flatten", {"type": "Add", "inputs": ["input", "flatten_1"]}],
            "cannot join 8×8×3 and 192",
        ),
        ([{"type": "ResidualBlock", "filters": 4, "repeat": 1000}] * 900, "past 5,000 layers"),
        ([{"type": "UpSampling2D", "size": 10**9, "name": n} for n in "ab"], "more than a tensor"),
        ([{"type": "Reshape", "target_shape": [5, -1]}], "192 values of 8×8×3 do not fill 5×-1"),
    ],
)
def test_problems_come_with_a_fix(layers, advice):
    assert advice in count((8, 8, 3), *layers).problem


def test_numbers_read_short():
    assert [formatting.count(n) for n in (999, 1234, 999_999, 3e9)] == [
        "999",
        "1.2 k",
        "1.0 M",
        "3.0 G",
    ]
    assert [formatting.duration(s) for s in (0.44, 59.7, 3725)] == [
        "0.4 s",
        "1 min 0 s",
        "1 h 2 min",
    ]
