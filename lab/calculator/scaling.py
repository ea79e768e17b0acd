"""Changing one size and counting again: a curve over a setting, and a width that meets a budget."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import lcm
from typing import Any, NamedTuple

import numpy as np

from lab.architecture.wiring import ends
from lab.arithmetic import UNKNOWN, known
from lab.calculator.ledger import FIGURES, Ledger
from lab.errors import Refusal, unknown
from lab.experiment import Experiment, with_values
from lab.experiment.editing import wired
from lab.layers import Layer
from lab.layers.fields import MAX_SIZE
from lab.settings import hints

BUDGETS = ("params", "macs", "inference_memory", "training_memory")
_POINTS = 21
_OCTAVES, _STEPS_PER_OCTAVE = 16, 512  # of the width, each way
_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}


class Knob(NamedTuple):
    """A whole number that the totals depend on."""

    value: int
    turn: Callable[[int], Experiment]

    @property
    def span(self) -> tuple[int, int]:
        return max(1, self.value // 4), max(8, self.value * 3)


def knobs(experiment: Experiment) -> dict[str, Knob]:
    def at(path: str, convert: Callable[[int], Any] = int) -> Callable[[int], Experiment]:
        return lambda value: with_values(experiment, {path: convert(value)})

    *spatial, channels = experiment.model.input or (None,)
    found = {}
    if sizes := [size for size in spatial if size]:  # the other axes keep their proportion

        def resized(first: int) -> list[int | None]:
            return [
                *(size and max(1, round(size * first / sizes[0])) for size in spatial),
                channels,
            ]

        found["input size"] = Knob(sizes[0], at("model.input", resized))
    if channels:
        name = "input channels" if spatial else "input size"
        found[name] = Knob(channels, at("model.input", lambda value: [*spatial, value]))
    found["batch size"] = Knob(experiment.training.batch_size, at("training.batch_size"))
    found["width, in percent"] = Knob(100, lambda percent: widened(experiment, percent / 100))
    for layer in experiment.model.layers:
        for key, value in layer:
            if type(value) is int and value > 0 and key != "axis":
                found[f"{layer.name}.{key}"] = Knob(value, at(f"model.layers.{layer.name}.{key}"))
    return found


def curve(knob: Knob, low: int, high: int, total: str, precision: str) -> dict[int, int | None]:
    """A total at values from `low` to `high`. It is None where the network is impossible."""
    values = {round(value) for value in np.linspace(low, high, _POINTS)}
    points: dict[int, int | None] = dict.fromkeys(
        sorted(values | {min(max(knob.value, low), high)})
    )
    for value in points:
        with suppress(Refusal):
            points[value] = known(Ledger.of(knob.turn(value), precision).totals.get(total))
    return points


def widened(experiment: Experiment, factor: float) -> Experiment:
    """Every layer's width times `factor`, except those of the layers that give an answer."""
    layers = experiment.model.layers
    groups = {getattr(layer, "groups", 1) for layer in layers} - {-1, 0}
    widths = {layer.name: _widths(layer) for layer in layers}
    answering = _answering(layers, {name for name, sizes in widths.items() if sizes})
    if any(sizes for name, sizes in widths.items() if name not in answering):
        widths |= {name: {} for name in answering}

    def scaled(width: int) -> int:
        step = lcm(*(count for count in groups if width % count == 0))
        return min(max(1, round(width * factor / step)) * step, MAX_SIZE)

    changed = (x.but(**{key: scaled(n) for key, n in widths[x.name].items()}) for x in layers)
    return experiment.but(model=experiment.model.but(layers=tuple(changed)))


def _answering(layers: Sequence[Layer], sized: set[str]) -> set[str]:
    """For each of the network's outputs, the layer that decides its size."""
    by_name = {layer.name: layer for layer in wired(layers)}
    found = set()
    for name in ends(list(by_name.values())):
        while name in by_name and name not in sized and by_name[name].family != "output":
            name = by_name[name].inputs[0]
        if name in sized and by_name[name].family != "block":
            found.add(name)
    return found


def _widths(layer: Layer) -> dict[str, int]:
    fields = type(layer).model_fields
    return {key: value for key, value in layer if value and hints(fields[key]).get("width")}


def fit_under(
    experiment: Experiment, total: str, budget: int, precision: str = "float32"
) -> tuple[Experiment, float]:
    """The widest version of the network whose total is within the budget, and its factor."""
    if total not in BUDGETS:
        raise unknown("total", total, BUDGETS)
    figure, ledger = FIGURES[total], Ledger.of(experiment)
    ledger.analysis.checked()
    if ledger.totals[total] == UNKNOWN:
        raise Refusal(
            f"{figure.label} depends on a length that varies. Fix the input's size first."
        )
    steps = range(-_OCTAVES * _STEPS_PER_OCTAVE, _OCTAVES * _STEPS_PER_OCTAVE)

    def at(step: int) -> Experiment:
        return widened(experiment, 2 ** (step / _STEPS_PER_OCTAVE))

    def cost(step: int) -> int:
        """At the nearest width below that is possible: rounding can leave branches unequal."""
        return nearest(step)[1]

    def nearest(step: int) -> tuple[int, int]:
        for lower in range(step, step - 64 * 4, -4):
            if totals := Ledger.of(at(lower), precision).totals:
                return lower, totals[total]
        raise Refusal(
            "its widths cannot be scaled: a Reshape, or a merge with the input, fixes them."
        )

    if cost(steps[0]) == cost(0) == cost(_STEPS_PER_OCTAVE * 4):
        raise Refusal(f"no layer has a width on which {figure.label.lower()} depends.")
    if (position := bisect_right(steps, budget, key=cost)) == 0:
        raise Refusal(
            f"even at its narrowest, the network takes {figure.exact(cost(steps[0]))}. Remove "
            "layers, shrink the input, or raise the budget."
        )
    step = nearest(steps[position - 1])[0]
    return at(step), 2 ** (step / _STEPS_PER_OCTAVE)


def parse_amount(text: str) -> int:
    """1.5M, 200 MB, 2e6 or 30,000. The prefixes are decimal."""
    pattern = r"(\d{1,3}(?:,\d{3})+|\d*\.?\d+(?:e\d\d?)?) ?([kmgt]?)(b?)"
    if not (match := re.fullmatch(pattern, text.strip().lower()[:40])):
        raise Refusal(f'"{text}" is not an amount. Write it like 500k, 1.5M, 4G or 200 MB.')
    number, prefix, b = match.groups()
    if b and not prefix:
        raise Refusal(
            f'"{text}" could mean bytes or billions. Use G for billions, or a plain number.'
        )
    return round(float(number.replace(",", "")) * _PREFIXES[prefix])
