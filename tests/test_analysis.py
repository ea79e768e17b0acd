"""Counts against numbers worked by hand."""

import pytest

from lab import formatting
from lab.architecture import analyse
from lab.experiment import Model


def count(shape, *layers):
    return analyse(Model(layers=layers), shape)


def conv(filters, size, **more):
    return {"type": "Conv2D", "filters": filters, "kernel_size": size, **more}


def test_strided_convolutions():
    rows = count(
        (39, 39, 3), conv(10, 3), conv(20, 5, strides=2), conv(40, 5, strides=2), "Flatten"
    ).rows
    assert [row.output_shape for row in rows] == [(37, 37, 10), (17, 17, 20), (7, 7, 40), (1960,)]
    assert rows[0].params == 280
    assert [row.receptive_field for row in rows] == [(3, 3), (7, 7), (15, 15), None]


def test_a_bottleneck_saves_macs():
    wide = conv(32, 5, padding="same")
    assert count((28, 28, 192), wide).macs == 120_422_400
    assert count((28, 28, 192), conv(16, 1), wide).macs == 12_443_648


def test_lenet():
    dense = [{"type": "Dense", "units": units} for units in (120, 84)]
    features = [conv(6, 5), "AveragePooling2D", conv(16, 5), "AveragePooling2D", "Flatten"]
    assert count((32, 32, 1), *features, *dense, {"type": "Output", "units": 10}).params == 61_706


def test_recurrent_layers():
    lstm = count((10, 4), {"type": "LSTM", "units": 8})
    assert (lstm.params, lstm.macs) == (416, 3840)
    assert count((10, 4), {"type": "LSTM", "units": 8, "bidirectional": True}).macs == 7680
    assert count((10, 4), {"type": "GRU", "units": 5}).params == 165
    assert count((10, 4), {"type": "GRU", "units": 5, "reset_after": False}).params == 150


def test_dilation_widens_the_receptive_field():
    rows = count((20, 20, 1), *(conv(1, 3, dilation_rate=rate) for rate in (1, 2, 3))).rows
    assert [row.receptive_field[0] for row in rows] == [3, 7, 13]


def test_same_padding_rounds_up():
    assert count((7, 10, 1), {"type": "MaxPooling2D", "padding": "same"}).rows[0].output_shape == (
        4,
        5,
        1,
    )


def test_three_billion_weights_are_only_arithmetic():
    dense = {"type": "Dense", "units": 1000, "use_bias": False}
    assert count((1000, 1000, 3), "Flatten", dense).params == 3_000_000_000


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
        (["Flatten", {"type": "Output", "units": 2}, "Flatten"], "must be the last layer"),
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
