"""Where on the input each cell of each layer lies, borders and resizing included."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lab.architecture.analysis import Analysis, Row
from lab.data.examples import Array
from lab.layers import Shape
from lab.layers.base import INPUT
from lab.layers.reshaping import Reshape, Reshaping


class Axis(NamedTuple):
    """For each cell, in the input's positions."""

    first: Array
    last: Array
    centre: Array

    def through(self, reads: Sequence[tuple[float, float]]) -> "Axis":
        (low, high), end = np.array(reads, float).T, len(self.first) - 1
        first, last = (x.clip(0, end).astype(int) for x in (np.floor(low), np.ceil(high)))
        centre = np.interp((low + high) / 2, np.arange(end + 1), self.centre)
        return Axis(self.first[first], self.last[last], centre)


class Footprint(NamedTuple):
    axes: tuple[Axis, ...]  # they run along the input's first axes
    is_whole: bool = True  # if not, the rest of the input acts too, as through a state or a mean

    def spread(self, cells: Array, shape: Shape) -> Array:
        """Values for the first cells of a layer, blended onto the positions of an input."""
        for index, (axis, size) in enumerate(zip(self.axes, shape, strict=False)):
            count = cells.shape[index]
            places = np.interp(np.arange(size), axis.centre[:count], np.arange(count))
            below, above = (
                np.take(cells, f(places).astype(int), index) for f in (np.floor, np.ceil)
            )
            cells = below + (above - below) * (places % 1).reshape(
                -1, *[1] * (cells.ndim - index - 1)
            )
        return cells

    def seen_by(self, cell: Sequence[int]) -> tuple[slice, ...]:
        pairs = zip(self.axes, cell, strict=True)
        return tuple(slice(int(axis.first[i]), int(axis.last[i]) + 1) for axis, i in pairs)

    def window(self, cell: Sequence[int], shape: Shape) -> tuple[slice, ...]:
        """The part of an input that holds what a cell sees. All of a layer's have one size."""
        slices = []
        for axis, index, length in zip(self.axes, cell, shape, strict=False):
            size = min(length, int((axis.last - axis.first).max()) + 1)
            start = min(int(axis.first[index]), length - size)
            slices.append(slice(start, start + size))
        return tuple(slices)


def footprints(analysis: Analysis) -> dict[str, Footprint]:
    """By name, for the layers whose cells have a place."""
    whole = Footprint(tuple(Axis(*[np.arange(size)] * 3) for size in analysis.input_shape))
    found = {INPUT: whole}
    for row in analysis.rows:
        if footprint := _after(row, found):
            found[row.name] = footprint
    return found


def _after(row: Row, found: dict[str, Footprint]) -> Footprint | None:
    layer, shape, output = row.applied, row.input_shapes[0], row.output_shape or ()
    if not (rank := len(output) - 1):
        return None
    pairs = list(zip(row.layer.inputs, row.input_shapes, strict=True))
    if len(pairs) > 1:  # those that are spread over all cells, as a gate is, have no say in places
        pairs = [(name, each) for name, each in pairs if each[:-1] == output[:-1]]
    sources = [found[name] for name, _ in pairs if name in found and len(found[name].axes) >= rank]
    if not sources:
        return None
    by_axis = list(zip(*(source.axes[:rank] for source in sources), strict=True))
    axes = tuple(
        Axis(np.min([x.first for x in each], 0), np.max([x.last for x in each], 0), each[0].centre)
        for each in by_axis
    )
    is_whole = len(sources) == len(row.input_shapes) and all(x.is_whole for x in sources)
    shape = pairs[0][1]
    if reads := layer.cells_read(shape, output):
        return Footprint(tuple(map(Axis.through, axes, reads)), is_whole)
    if shape[:rank] != output[:-1]:
        return None
    if isinstance(layer, Reshaping):
        return Footprint(axes, is_whole) if isinstance(layer, Reshape) else None
    return Footprint(axes, is_whole=False)
