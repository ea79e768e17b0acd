"""Ways out of an impossible network. Each is tried, and offered only if the whole then counts."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from itertools import chain
from math import gcd
from typing import Any, NamedTuple

from lab import formatting
from lab.architecture import Analysis, Row
from lab.arithmetic import UNKNOWN
from lab.errors import Refusal
from lab.experiment import Experiment, with_values
from lab.experiment.editing import layer_names, new_layer, remove_layer, retyped, substitute, wired
from lab.layers import Layer, Shape
from lab.layers.base import INPUT, reshaped
from lab.layers.convolution import Transposed
from lab.layers.merging import Elementwise, Merge
from lab.layers.recurrent import Recurrent
from lab.layers.reshaping import Flatten
from lab.layers.window import Sliding

Count = Callable[[Experiment], Analysis]
Candidates = Iterator[tuple[str, Callable[[], Experiment]]]
_OFFERED = 4
_ROWS_COUNTED = 6000  # the search's budget, which keeps an edit quick
_LARGEST_INPUT = 2**12


class Repair(NamedTuple):
    steps: tuple[str, ...]
    experiment: Experiment

    @property
    def label(self) -> str:
        more = len(self.steps) - 2
        text = "; ".join(self.steps[:2]) + f"; and {more} more" * (more > 0)
        return text[0].upper() + text[1:]


def repairs(experiment: Experiment, count: Count) -> list[Repair]:
    """A first step that only moves the problem on is followed by the steps that it then needs."""
    budget = _ROWS_COUNTED

    def advances(
        start: Repair, before: Analysis, candidates: Candidates
    ) -> Iterator[tuple[Repair, Analysis]]:
        nonlocal budget
        for step, make in candidates:
            with suppress(Refusal):
                after = count(changed := make())
                budget -= len(after.rows)
                if _left(changed, after) < _left(start.experiment, before):
                    yield Repair((*start.steps, step), changed), after

    analysis = count(experiment)
    candidates = chain(
        _other_inputs(experiment, analysis, count), _candidates(experiment, analysis)
    )
    starts = list(advances(Repair((), experiment), analysis, candidates))
    found: list[Repair] = []
    for repair, analysis in sorted(starts, key=lambda start: bool(start[1].problem)):
        with suppress(StopIteration):
            while analysis.problem and budget > 0 and len(found) < _OFFERED:
                following = _candidates(repair.experiment, analysis)
                repair, analysis = next(advances(repair, analysis, following))
        if not analysis.problem and all(repair.experiment != x.experiment for x in found):
            found.append(repair)
    return sorted(found, key=lambda repair: len(repair.steps))[:_OFFERED]


def _left(experiment: Experiment, analysis: Analysis) -> int:
    """How many layers there are from the first impossible one on."""
    names = layer_names(experiment)
    return len(names) - names.index(analysis.misfit.owner) if analysis.misfit else 0


def _candidates(experiment: Experiment, analysis: Analysis) -> Candidates:
    """The gentlest first. Most will not apply, or will not help."""
    if (row := analysis.misfit) is None:
        return
    name = row.owner
    layer = wired(experiment.model.layers)[layer_names(experiment).index(name)]
    shapes = [analysis.shape_of(source) or () for source in row.layer.inputs]
    upstream = list(_upstream(analysis, row))

    yield from _own_settings(experiment, layer, row, shapes[0])
    sibling = re.sub(r"\dD", f"{len(shapes[0]) - 1}D", layer.type)
    if sibling != layer.type and sibling in Layer.types:
        yield f"make {name} a {sibling}", partial(_retype, experiment, layer, sibling)
    for before in upstream[:3]:
        if isinstance(before.layer, Recurrent):
            yield _setting(experiment, before.owner, return_sequences=True)
        pool = f"GlobalAveragePooling{len(before.input_shapes[0]) - 1}D"
        if isinstance(before.layer, Flatten) and pool in Layer.types and UNKNOWN in shapes[0]:
            flat = before.layer.but(inputs=())
            yield f"make {before.name} a {pool}", partial(_retype, experiment, flat, pool)
    if isinstance(layer, Merge):
        yield from _joins(experiment, layer, shapes, upstream)
    elif len(layer.inputs) == 1:
        yield from _adapters(experiment, layer, shapes[0])
    for before in [each for each in upstream if each.shrinks][:1]:
        yield f"remove {before.owner}", partial(remove_layer, experiment, before.owner)
    if layer.family != "output":
        yield f"remove {name}", partial(remove_layer, experiment, name)


def _setting(experiment: Experiment, name: str, **settings: Any) -> tuple[str, Any]:
    ((key, value),) = settings.items()
    shown = formatting.shape(value) if isinstance(value, tuple) else str(value).lower()
    step = f"leave out {name}'s {key}" if value in (None, ()) else f"set {name}'s {key} to {shown}"
    if key in ("inputs", "layer") and value:
        step = f"point {name} at {formatting.listing([value] if key == 'layer' else value)}"
    return step, partial(with_values, experiment, {f"model.layers.{name}.{key}": value})


def _own_settings(experiment: Experiment, layer: Layer, row: Row, shape: Shape) -> Candidates:
    inner: Any = row.layer
    names = [INPUT, *layer_names(experiment)]
    earlier = names[: names.index(layer.name)]
    nearest = [(get_close_matches(x, earlier, n=1) or earlier)[-1] for x in layer.inputs]
    proposals: list[tuple[str, Any]] = [("inputs", tuple(nearest))]
    if len(layer.inputs) > 1 and len(layer.arity) == 1:
        proposals.append(("inputs", layer.inputs[: layer.arity.start]))
    elif isinstance(layer, Merge) and len(layer.inputs) == 1:
        proposals += [("inputs", (*layer.inputs, other)) for other in earlier[-2:-8:-1]]
    if isinstance(inner, Sliding) and len(shape) == inner.axes + 1:
        sizes = zip(inner.windows(), shape, strict=False)
        fitting = tuple(min(window.size, length) for window, length in sizes)
        size = fitting[0] if len(set(fitting)) == 1 else fitting
        proposals += [("padding", "same"), ("kernel_size", size), ("pool_size", size)]
        proposals += [("dilation_rate", 1), ("strides", 1), ("output_padding", None)]
    if isinstance(inner, Transposed):
        proposals.append(("kernel_size", inner.strides))
    if shape and hasattr(layer, "groups"):
        proposals.append(("groups", gcd(layer.groups, shape[-1], getattr(layer, "filters", 0))))
    if hasattr(layer, "target_shape"):
        proposals += [("target_shape", (-1, *layer.target_shape[1:]))]
        proposals += [("target_shape", (-1, shape[-1] if shape else 1))]
    if layer.family == "output" or layer.type == "Embedding":
        proposals += [("units", None), ("activation", None), ("input_dim", None)]
        proposals += [("units", 10), ("input_dim", 10_000)] * (experiment.data is None)
    if hasattr(layer, "layer"):
        proposals += [("layer", x) for x in get_close_matches(layer.layer, earlier, n=1)]
    proposals += [("dims", tuple(range(len(shape), 0, -1))), ("axis", -1), ("shared_axes", None)]
    proposals += [("cropping", 1), ("mask_zero", False), ("repeat", 1)]
    for key, value in proposals:
        if getattr(layer, key, value) != value:
            yield _setting(experiment, layer.name, **{key: value})


def _retype(experiment: Experiment, layer: Layer, type: str) -> Experiment:
    return substitute(experiment, layer.name, [retyped(layer, type)])


def _insert(
    experiment: Experiment, layer: Layer, source: str, type: str, /, **settings: Any
) -> Experiment:
    """Put a new layer between `source` and `layer`."""
    new = new_layer(experiment, type, inputs=(source,), **settings)
    inputs = tuple(new.name if name == source else name for name in layer.inputs)
    return substitute(experiment, layer.name, [new, layer.but(inputs=inputs)])


def _adapters(experiment: Experiment, layer: Layer, shape: Shape) -> Candidates:
    insert, name = partial(_insert, experiment, layer, layer.inputs[0]), layer.name
    if layer.family in ("output", "dense") or layer.type == "RepeatVector":
        for type in ("Flatten", f"GlobalAveragePooling{len(shape) - 1}D"):
            if type in Layer.types:
                yield f"add {type} before {name}", partial(insert, type)
    elif shape:
        for rank in (len(shape) - 1, len(shape) + 1):
            target = [-1 if size == UNKNOWN else size for size in reshaped(shape, max(rank, 1))]
            step = f"reshape to {formatting.shape(target)} before {name}"
            yield step, partial(insert, "Reshape", target_shape=target)


def _joins(
    experiment: Experiment, layer: Layer, shapes: list[Shape], before: list[Row]
) -> Candidates:
    for row in before[:6]:
        if row.shrinks and getattr(row.layer, "padding", None) == "valid":
            yield _setting(experiment, row.owner, padding="same")
    if len(shapes) != len(layer.inputs) or len(shapes) != 2 or len(set(map(len, shapes))) > 1:
        return
    order = [INPUT, *layer_names(experiment)]
    pairs = sorted(zip(layer.inputs, shapes, strict=True), key=lambda pair: order.index(pair[0]))
    for (source, have), (_, want) in (pairs, pairs[::-1]):  # the skip first
        insert, axes = partial(_insert, experiment, layer, source), len(have) - 1
        sizes = list(zip(have[:-1], want, strict=False))
        if UNKNOWN in have + want or axes > 3:
            return
        step = f"add a 1×1 projection on {source}"
        if not axes:
            yield step, partial(insert, "Dense", units=want[-1], activation=None)
            continue
        strides = [-(-a // b) for a, b in sizes]
        filters = want[-1] if isinstance(layer, Elementwise) else have[-1]
        settings: dict[str, Any] = {"filters": filters, "kernel_size": 1, "activation": None}
        settings["strides"] = strides[0] if len(set(strides)) == 1 else strides
        yield step, partial(insert, f"Conv{axes}D", **settings)
        if all(a >= b for a, b in sizes):
            margins = [[(a - b) // 2, (a - b + 1) // 2] for a, b in sizes]
            cropping = margins[0] if axes == 1 else margins
            yield f"crop {source} to fit", partial(insert, f"Cropping{axes}D", cropping=cropping)
    yield f"make {layer.name} a Concatenate", partial(_retype, experiment, layer, "Concatenate")


def _upstream(analysis: Analysis, row: Row) -> Iterator[Row]:
    """The layers that lead to this one, the nearest first."""
    wanted = set(row.layer.inputs)
    for earlier in reversed(analysis.rows):
        if earlier.name in wanted:
            wanted.update(earlier.layer.inputs)
            yield earlier


def _other_inputs(experiment: Experiment, analysis: Analysis, count: Count) -> Candidates:
    shape, row = experiment.model.input or (), analysis.misfit
    if experiment.data or not row or len(shape) < 2:
        return
    if shape[0] is None:  # as Keras prints it
        step = "leave the batch out of the input's shape"
        yield step, partial(with_values, experiment, {"model.input": shape[1:]})
    if not isinstance(row.layer, Sliding) or None in shape:
        return

    def enlarged(size: int) -> Experiment:
        sizes = (*(max(size, each or 0) for each in shape[:-1]), shape[-1])
        return experiment.but(model=experiment.model.but(input=sizes))

    size = bisect_left(range(_LARGEST_INPUT), True, key=lambda n: not count(enlarged(n)).problem)
    if size < _LARGEST_INPUT:
        yield (
            f"enlarge the input to {formatting.shape(enlarged(size).model.input_shape)}",
            partial(enlarged, size),
        )
