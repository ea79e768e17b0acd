"""The calculator's what-ifs."""

import csv
import io
import re

import pytest

from lab.architecture.folding import folded, item_named
from lab.calculator import scaling
from lab.calculator.advice import advise
from lab.calculator.comparison import changes
from lab.calculator.formulas import explain
from lab.calculator.ledger import FIGURES, Ledger
from lab.calculator.repairs import repairs
from lab.calculator.rewrites import dense_as_convolutions, unfold_block
from lab.errors import Refusal
from lab.experiment import Experiment, validate, with_values
from lab.jobs.queue import recipe_in
from lab.presets import load_experiment, presets
from lab.recipe import calculate
from tests.graphs import random_graph


def network(shape, *layers, **training):
    return validate({"model": {"input": shape, "layers": layers}, "training": training})


def count(experiment):
    return calculate(experiment, None)


def conv(name, filters=4, size=3, **more):
    return {"type": "Conv2D", "name": name, "filters": filters, "kernel_size": size, **more}


def dense(name, units, **more):
    return {"type": "Dense", "name": name, "units": units, **more}


def test_memory_as_worked_by_hand():
    """10 → 20 (ReLU) → 5, with 325 parameters, of which the second layer's 105 are frozen."""
    layers = dense("a", 20, activation="relu"), dense("b", 5, trainable=False)
    experiment = network([10], *layers, batch_size=8)
    ledger = Ledger.of(experiment)
    assert (ledger.totals["trainable_params"], ledger.totals["frozen_params"]) == (220, 105)
    assert ledger.totals["inference_memory"] == 4 * 325 + 4 * 8 * (10 + 20)
    assert ledger.footprint.training(ledger.scenario) == {
        "weights": 4 * 325,
        "gradients": 4 * 220,
        "optimiser state": 2 * 4 * 220,
        "activations": 4 * 8 * (30 + 30),  # kept, and in flight
    }
    lean = Ledger.of(with_values(experiment, {"training.optimizer": "SGD"}), "mixed")
    assert lean.totals["training_memory"] == 4 * (325 + 220) + 2 * 8 * 60


def test_a_skip_stays_in_memory_and_a_frozen_start_does_not():
    chain = [dense(name, 10) for name in "abc"]
    skip = {"type": "Add", "inputs": ["input", "c"]}
    assert Ledger.of(network([10], *chain)).footprint.at_once == 20
    assert Ledger.of(network([10], *chain, skip)).footprint.at_once == 30
    frozen = [dense("a", 10, trainable=False), dense("b", 10, trainable=False), chain[2]]
    assert Ledger.of(network([10], *frozen)).footprint.kept == {"input": 0, "a": 0, "b": 10, "c": 0}


def test_formulas_have_the_values_filled_in():
    ledger = Ledger.of(load_experiment("three-convolutions"))
    formulas = explain(ledger, ledger.analysis.rows[:1])
    assert formulas["output_shape"][0].digits == "⌊(39+0−3)/1⌋+1 = 37"
    assert str(formulas["params"][0]) == (
        "Parameters = kernel × kernel × channels × filters + filters = 3×3×3×10+10 = 280"
    )


def evaluated(digits):
    python = digits.translate(str.maketrans({"⌊": "(", "⌋": ")", "/": "//", "×": "*", "−": "-"}))
    assert re.fullmatch(r"[\d,()/*+-]+", python), digits
    return eval(python.replace(",", ""))


@pytest.mark.parametrize("seed", range(40))
def test_every_formula_works_out_to_its_figure(seed):
    ledger = Ledger.of(Experiment(model=random_graph(seed)[0]))
    parts = [[row] for row in ledger.analysis.rows] + [x.rows for x in folded(ledger.analysis)]
    for rows in [None, *parts]:
        formulas, figures = explain(ledger, rows), ledger.figures(rows) if rows else ledger.totals
        for key in FIGURES:
            assert {evaluated(side) for side in formulas[key][-1].digits.split(" = ")} == {
                figures[key]
            }
        if rows and len(rows) == 1:
            sizes = [evaluated(each.digits.split(" = ")[0]) for each in formulas["output_shape"]]
            assert tuple(sizes) == rows[0].output_shape
            worked = [x for x in formulas["receptive_field"] if x.subject.startswith("Field")]
            sizes = tuple(evaluated(each.digits.split(" = ")[0]) for each in worked)
            assert sizes in ((), rows[0].receptive_field)


def test_changes_are_listed_layer_by_layer():
    before = network([8, 8, 1], conv("a"), conv("b"), conv("gone", size=1))
    after = network([8, 8, 1], conv("a", 6), conv("b"), {"type": "Flatten", "name": "new"})
    found = changes(Ledger.of(before), Ledger.of(after))
    assert {x.name: (x.what, x.before.get("params"), x.after.get("params")) for x in found} == {
        "a": ("filters 4 → 6; output 6×6×4 → 6×6×6", 40, 60),
        "b": ("", 148, 220),
        "new": ("added", None, 0),
        "gone": ("removed", 20, None),
    }


def test_a_curve_has_gaps_where_the_network_is_impossible():
    knob = scaling.knobs(network([8, 16, 1], conv("a", 1)))["input size"]
    assert scaling.curve(knob, 2, 4, "macs", "float32") == {2: None, 3: 9 * 1 * 4, 4: 9 * 2 * 6}


@pytest.mark.parametrize("name", ["resnet-50", "googlenet", "alexnet", "lenet-5"])
@pytest.mark.parametrize("total", scaling.BUDGETS)
def test_fitting_comes_close_to_the_budget_from_below(name, total):
    original = load_experiment(name)
    budget = int(Ledger.of(original).totals[total] * (3 if name == "lenet-5" else 0.4))
    fitted, _ = scaling.fit_under(original, total, budget)
    assert 0.85 * budget < Ledger.of(fitted).totals[total] <= budget
    assert count(fitted).rows[-1].output_shape == count(original).rows[-1].output_shape


def test_fitting_keeps_groups_whole_and_refuses_the_impossible():
    grouped = network([8, 8, 3], conv("a", 32), conv("b", 32, groups=8), conv("c", 2))
    fitted, _ = scaling.fit_under(grouped, "params", 1500)
    assert [layer.filters for layer in fitted.model.layers] == [16, 16, 2]
    with pytest.raises(Refusal, match="even at its narrowest"):
        scaling.fit_under(grouped, "params", 100)


def test_fitting_keeps_the_size_of_every_answer():
    heads = conv("map", 5), "Flatten", dense("b", 64, inputs="a"), dense("c", 3), "ReLU"
    fitted, _ = scaling.fit_under(network([8, 8, 3], conv("a", 32), *heads), "params", 1000)
    sizes = {row.name: row.output_shape[-1] for row in count(fitted).rows}
    assert (sizes["map"], sizes["c"]) == (5, 3) and sizes["a"] < 32


def test_amounts():
    typed = ["1.5M", "200 MB", "2e6", "30,000", "4g"]
    assert list(map(scaling.parse_amount, typed)) == [1.5e6, 2e8, 2e6, 3e4, 4e9]
    for text in ("1,5M", "3B", "-1", ""):
        with pytest.raises(Refusal):
            scaling.parse_amount(text)


@pytest.mark.parametrize(
    ("layers", "offer"),
    [
        ([conv("a", size=9)], "Set a's padding to same"),
        ([conv("a", size=9)], "Enlarge the input to 9×9×3"),
        (
            [conv(name, size=5) for name in "abc"],
            "Set b's padding to same; set c's padding to same",
        ),
        ([{"type": "Output", "name": "head", "units": 2}], "Add Flatten before head"),
        ([{"type": "MaxPooling1D", "name": "a"}], "Make a a MaxPooling2D"),
        ([{"type": "LSTM", "name": "a", "units": 2}], "Reshape to 8×24 before a"),
        ([conv("a", 6, groups=2)], "Set a's groups to 1"),
        ([conv("a", 3), {"type": "Add", "inputs": ["input", "a"]}], "Set a's padding to same"),
        (
            [conv("a", padding=1, strides=2), {"type": "Add", "inputs": ["input", "a"]}],
            "Add a 1×1 projection on input",
        ),
        ([conv("first"), conv("b", inputs=["frist"])], "Point b at first"),
    ],
)
def test_repairs(layers, offer):
    assert offer in [each.label for each in repairs(network([8, 8, 3], *layers), count)]


@pytest.mark.parametrize("seed", range(25))
def test_every_impossible_graph_gets_repairs_and_they_all_work(seed):
    for model in random_graph(seed, size=4)[1][:8]:
        offered = repairs(Experiment(model=model), count)
        assert offered, count(Experiment(model=model)).problem
        for repair in offered:
            assert count(validate(repair.experiment.model_dump())).is_complete


def test_repairs_for_sizes_that_vary():
    def labels(shape):
        experiment = with_values(load_experiment("lenet-5"), {"model.input": shape})
        return [each.label for each in repairs(experiment, count)]

    assert "Make flat a GlobalAveragePooling2D" in labels([None, None, 1])
    assert labels([None, 32, 32, 1])[0] == "Leave the batch out of the input's shape"


RELU = {"activation": "relu"}
NORM = "BatchNormalization"


@pytest.mark.parametrize(
    ("layers", "advice"),
    [
        ([conv("a"), NORM, conv("b")], "a reaches b with no non-linearity"),
        ([conv("a"), NORM, "ReLU", conv("b")], None),
        (
            [conv("a", **RELU), "Flatten", dense("b", 200, **RELU), dense("c", 2)],
            "b holds 98% of the weights",
        ),
        ([conv("a", strides=2)], "a reads only 7×7 of its 8×8 input"),
        ([conv("a", size=2, strides=3)], "a reads only 6×6 of its 8×8 input"),
        ([conv("a", strides=2, padding="same")], None),
        ([{"type": "ResidualBlock", "filters": 4, "strides": 2}], None),
        ([conv("a"), conv("b", inputs="input")], "a feeds nothing"),
        (
            ["Flatten", dense("a", 3, activation="softmax"), {"type": "Output", "units": 3}],
            "a ends in a softmax",
        ),
    ],
)
def test_advice(layers, advice):
    given = [each.text for each in advise(count(network([8, 8, 3], *layers)))]
    assert [text[: len(advice or "")] for text in given] == [advice] * bool(advice)


@pytest.mark.parametrize(("name", "block"), [("resnet-18", "stage2"), ("googlenet", "inception4a")])
def test_a_block_replaced_by_its_layers_counts_the_same(name, block):
    before = count(experiment := load_experiment(name))
    after = count(unfolded := unfold_block(experiment, before, block))
    added = len(item_named(before, block).rows) - 1
    assert len(unfolded.model.layers) == len(experiment.model.layers) + added
    assert [row[2:] for row in after.rows] == [row[2:] for row in before.rows]


@pytest.mark.parametrize("name", ["alexnet", "vgg-16", "resnet-18", "googlenet"])
def test_dense_layers_as_convolutions_cost_the_same(name):
    before = count(experiment := load_experiment(name))
    after = count(dense_as_convolutions(experiment, before)).checked()
    assert (after.params, after.macs) == (before.params, before.macs)
    assert after.rows[-1].output_shape == (1, 1, 1000)


@pytest.mark.parametrize(
    "middle",
    [
        {"type": "LayerNormalization", "axis": 1},
        {"type": "Concatenate", "inputs": ["pool", "flat"]},
    ],
)
def test_a_rewrite_that_would_change_the_network_is_refused(middle):
    flat = {"type": "Flatten", "name": "flat"}
    pool = {"type": "GlobalAveragePooling2D", "name": "pool", "inputs": "input"}
    experiment = network([8, 8, 8], flat, pool, middle, dense("d", 3))
    with pytest.raises(Refusal, match="needs flat values"):
        dense_as_convolutions(experiment, count(experiment))


def test_the_table_as_csv_and_markdown():
    ledger = Ledger.of(load_experiment("lenet-5"))
    rows = list(csv.DictReader(io.StringIO(ledger.to_csv().encode().decode("utf-8-sig"))))
    assert (
        sum(int(row["Parameters"]) for row in rows[1:-1]) == int(rows[-1]["Parameters"]) == 61_706
    )
    assert "| conv1 | Conv2D | 28×28×6 | 5×5 | 156 | 156 | 0 | 117,600 |" in ledger.to_markdown()


def test_every_preset_with_data_is_ready_to_train(workspace):
    for preset in presets().values():
        if preset.experiment.data:
            assert recipe_in(workspace, preset.experiment).analysis.trainable_params
