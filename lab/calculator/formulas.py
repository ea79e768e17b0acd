"""How each figure was reached: the layer's own arithmetic, run again on numbers that record it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import prod
from typing import Any, NamedTuple

from lab import formatting
from lab.architecture import Analysis, Row
from lab.architecture.memory import Precision, Scenario
from lab.arithmetic import Term
from lab.calculator.ledger import FIGURES, Ledger
from lab.layers import Layer, Shape
from lab.layers.base import INPUT
from lab.layers.convolution import Transposed
from lab.layers.merging import Reuse
from lab.layers.window import Sliding

_AXES = {
    1: ("inputs",),
    2: ("steps", "features"),
    3: ("height", "width", "channels"),
    4: ("depth", "height", "width", "channels"),
}
_SHORT = {"kernel_size": "kernel", "pool_size": "pool", "strides": "stride"}
_SHORT |= {"dilation_rate": "dilation", "target_shape": "target"}


class Formula(NamedTuple):
    subject: str
    words: str
    digits: str  # ends in the result

    def __str__(self) -> str:
        return f"{self.subject} = {' = '.join(filter(None, (self.words, self.digits)))}"


def _written(subject: str, number: int, otherwise: str = "") -> Formula:
    if not isinstance(number, Term):
        return Formula(subject, otherwise, f"{number:,}")
    steps = dict.fromkeys([number.digits, f"{number.value:,}"])
    return Formula(subject, "" if number.words in steps else number.words, " = ".join(steps))


def _axis_names(rank: int) -> Sequence[str]:
    return _AXES.get(rank) or [f"axis {number}" for number in range(1, rank + 1)]


def _output_names(rank: int) -> Sequence[str]:
    return ("length",) if rank == 1 else _axis_names(rank)


def _traced_shape(shape: Shape) -> Shape:
    return tuple(map(Term, shape, _axis_names(len(shape))))


def _traced(layer: Layer) -> Layer:
    def trace(words: str, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(trace(words, each) for each in value)
        return Term(value, words) if type(value) is int else value

    return layer.but(**{k: trace(_SHORT.get(k, k.replace("_", " ")), v) for k, v in layer})


def explain(ledger: Ledger, rows: Sequence[Row] | None) -> dict[str, list[Formula]]:
    """For a layer, a block or (None) the network: the formulas of each figure that is known."""
    figures = ledger.totals if rows is None else ledger.figures(rows)
    if not figures:
        return {}
    formulas: dict[str, list[Formula]] = {}
    counted = ledger.analysis.rows if rows is None else rows
    if rows is not None:
        formulas["output_shape"] = _shape(rows)
        formulas["receptive_field"] = _field(ledger.analysis, rows[-1])
    if rows is not None and len(rows) == 1:
        numbers = _of_layer(rows[0])
    else:
        numbers = {key: _by_type(ledger, counted, key) for key in ("params", "macs", "activations")}
        numbers["trainable_params"] = _by_type(ledger, counted, "trainable_params")
    params = Term(figures["params"], "parameters")
    trainable = Term(figures["trainable_params"], "trainable")
    numbers["frozen_params"] = params - trainable

    footprint, scenario = ledger.footprint, _traced_scenario(ledger.scenario)
    if rows is None:
        alive = Term(footprint.at_once, "values alive at once")
        kept = Term(sum(footprint.kept.values()), "values kept for the gradients") + alive
    else:
        largest = max(prod(row.output_shape or ()) for row in rows)
        alive = Term(largest, "outputs" if len(rows) == 1 else "the largest output")
        kept = Term(sum(footprint.kept[row.name] for row in rows), "values kept for the gradients")
    numbers["inference_memory"] = scenario.inference(params, alive)
    formulas |= {
        key: [_written(FIGURES[key].label, numbers[key])] for key in FIGURES if key in numbers
    }
    parts = scenario.training(params, trainable, kept)
    total = sum(Term(size, name) for name, size in parts.items())
    formulas["training_memory"] = [
        *(_written(name.capitalize(), size) for name, size in parts.items()),
        _written(FIGURES["training_memory"].label, total),
    ]
    return formulas


def _traced_scenario(scenario: Scenario) -> Scenario:
    precision = Precision(*(Term(size, "bytes") for size in scenario.precision))
    return Scenario(Term(scenario.batch_size, "batch"), Term(scenario.slots, "slots"), precision)


def _of_layer(row: Row) -> dict[str, int]:
    layer, shapes = _traced(row.applied), list(map(_traced_shape, row.input_shapes))
    weights, output = layer.weights(*shapes), row.output_shape or ()
    numbers = {
        "params": sum(prod(weight.shape) for weight in weights),
        "trainable_params": sum(prod(weight.shape) for weight in weights if weight.trainable),
        "macs": layer.macs(*shapes),
        "activations": prod(map(Term, output, _output_names(len(output)))),
    }
    if isinstance(row.layer, Reuse):
        numbers["params"] = Term(0, f"shared with {row.applied.name}")
    if not row.trainable_params:
        numbers["trainable_params"] = 0
    return numbers


def _by_type(ledger: Ledger, rows: Iterable[Row], key: str) -> int:
    shares: dict[str, int] = defaultdict(int)
    for row in rows:
        shares[row.layer.type] += ledger.figures([row])[key]
    return sum(Term(share, name) for name, share in shares.items() if share)


def _shape(rows: Sequence[Row]) -> list[Formula]:
    row = rows[-1]
    if len(rows) > 1:
        return [Formula("Output", f"that of {row.name}", formatting.shape(row.output_shape))]
    output = _traced(row.applied).shape_after(*map(_traced_shape, row.input_shapes))
    names = _output_names(len(output))
    return [_written(f"Output {name}", size) for name, size in zip(names, output, strict=True)]


def _field(analysis: Analysis, row: Row) -> list[Formula]:
    if not row.field:
        return []
    layer, source = _traced(row.applied), row.layer.inputs[0]
    before = None if source == INPUT else analysis.by_name[source].field
    is_even = all(len(reach.spans) == 1 for reach in before or ())
    if isinstance(layer, Sliding) and not isinstance(layer, Transposed) and is_even:
        steps = [(reach.size, reach.jump) for reach in before or ()] or [(1, 1)] * layer.axes
        sizes = (
            Term(size, "field before") + (window.extent - 1) * Term(jump, "strides so far")
            for (size, jump), window in zip(steps, layer.windows(), strict=True)
        )
        names = _axis_names(layer.axes + 1)
        return [_written(f"Field {name}", n) for name, n in zip(names, sizes, strict=False)]
    words = f"the most that a cell sees through {formatting.listing(row.layer.inputs)}"
    return [Formula("Receptive field", words, formatting.shape(row.receptive_field))]
