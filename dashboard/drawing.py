"""The network as a picture: a box for each layer's output, joined by lines.

In a short chain, heights and widths are to one scale. Otherwise they go by their square root, as
channels and vector lengths always do: they span too many orders of size.
"""

from collections import Counter
from collections.abc import Container, Iterator
from html import escape
from math import ceil, prod, sqrt
from typing import NamedTuple

from dashboard import palette
from dashboard.lanes import Place, arrange
from dashboard.text import pickable
from lab import formatting
from lab.architecture import Analysis
from lab.architecture.folding import Item, enclosing, folded
from lab.arithmetic import UNKNOWN
from lab.layers import Shape
from lab.layers.base import INPUT, INSIDE

_CELL, _PER_ROW, _LABELS, _WIRE = 92, 14, 34, 14
_TALL, _SHORT = 84, 36  # the height of the largest box, in a small drawing and in a large one
_SLANT = 0.36  # how far the width recedes, to the right and up
_SLAB, _FRAME = 7, 400
_MINOR = ("activation", "normalization", "regularization")


_Reaches = dict[tuple[int, int], tuple[float, float]]  # (column, lane) → to the left and right


class _Box(NamedTuple):
    name: str
    family: str
    shape: Shape | None
    inputs: tuple[str, ...] = ()
    item: Item | None = None
    slabs: tuple[Item, ...] = ()  # minor layers that follow it, drawn against its side


class _Scale(NamedTuple):
    height: int
    side: int
    channels: int
    length: int

    @classmethod
    def of(cls, boxes: list[_Box], height: int) -> "_Scale":
        shapes = [
            tuple(size if size != UNKNOWN else 1 for size in x.shape) for x in boxes if x.shape
        ]
        maps = [shape for shape in shapes if len(shape) > 1]
        return cls(
            height,
            side=max((max(shape[:-1]) for shape in maps), default=1),
            channels=max([64, *(shape[-1] for shape in maps)]),
            length=max([256, *(shape[0] for shape in shapes if len(shape) == 1)]),
        )

    def of_size(self, size: int) -> float:
        share = min(1, size / self.side)
        return self.height * (share if self.height == _TALL else sqrt(share))

    @property
    def room(self) -> float:
        return self.height * (1 + _SLANT) + 10


def _boxes(analysis: Analysis, opened: Container[str]) -> list[_Box]:
    """Where there are many, a minor layer joins the box that it alone reads."""
    items = folded(analysis, opened)
    readers = Counter(name for item in items for name in set(item.inputs))
    boxes = {INPUT: _Box(INPUT, "input", analysis.input_shape or None)}
    homes = {INPUT: INPUT}
    for item in items:
        source, *others = item.inputs
        host = boxes[homes[source]]
        is_minor = item.layer.family in _MINOR and item.output_shape and not others
        if len(items) >= _PER_ROW and is_minor and readers[source] == 1 and len(host.slabs) < 3:
            boxes[host.name], homes[item.name] = host._replace(slabs=(*host.slabs, item)), host.name
        else:
            inputs = tuple(homes[name] for name in item.inputs)
            boxes[item.name] = _Box(item.name, item.layer.family, item.output_shape, inputs, item)
            homes[item.name] = item.name
    return list(boxes.values())


def thumbnail_svg(analysis: Analysis) -> str:
    boxes = _boxes(analysis, ())
    scale = _Scale.of(boxes, _TALL)
    solids = "".join(
        f'<g transform="translate({62 * index + 31},62)">{_solid(box, scale)[0]}</g>'
        for index, box in enumerate(boxes)
    )
    return (
        f'<svg class="ll-drawing" viewBox="0 0 {62 * len(boxes)} 124" style="height:96px" '
        f'role="img" aria-label="The network">{solids}</svg>'
    )


def network_svg(
    analysis: Analysis, selected: str | None = None, opened: Container[str] = ()
) -> str:
    """It stands alone as a file too. A long network wraps, like text."""
    boxes = {box.name: box for box in _boxes(analysis, opened)}
    columns = arrange({name: box.inputs for name, box in boxes.items()})
    per_row = ceil(len(columns) / ceil(len(columns) / _PER_ROW))
    is_small = per_row == len(columns) == len(boxes)
    scale = _Scale.of(list(boxes.values()), _TALL if is_small else _SHORT)
    chosen = {selected, *enclosing(selected or "")}

    wires, shapes, top = list[str](), list[str](), 0.0
    for start in range(0, len(columns), per_row):
        band = columns[start : start + per_row + 1]  # with the next row's first, to lead on to it
        lanes = {lane for column in band for x in column for lane in x.entries}
        lanes |= {place.lane for column in band[:per_row] for place in column}
        full = {place.lane for column in band[:per_row] for place in column if place.is_box}
        levels = {}
        for lane in [*sorted(lanes - full, reverse=True), *sorted(full)]:  # skips go over the top
            levels[lane] = top + (scale.room if lane in full else _WIRE) / 2
            top += scale.room + _LABELS if lane in full else _WIRE
        drawn: _Reaches = {}
        for index, column in enumerate(band[:per_row]):
            for name, lane in [(each.name, each.lane) for each in column if each.is_box]:
                body, drawn[index, lane] = _labelled(boxes[name], scale, chosen)
                at = f"{(index + 0.5) * _CELL:g},{levels[lane]:.0f}"
                shapes.append(f'<g transform="translate({at})">{body}</g>')
        wires += _wires(band, per_row, levels, drawn)
        top += 6
    width = per_row * _CELL
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="ll-drawing" viewBox="0 0 {width} '
        f'{top:.0f}" style="max-width:{width * 1.1:.0f}px" role="group" aria-label="The network" '
        f'font-family="Source Sans, sans-serif" font-size="12" text-anchor="middle" '
        f'fill="currentColor"><path d="{"".join(wires)}" fill="none" stroke="{palette.GREY}" '
        f'stroke-width="1.3"/>{"".join(shapes)}</svg>'
    )


def framed(svg: str) -> str:
    """A tall drawing scrolls, in a frame that can be pulled open."""
    height = int(svg.partition('" style=')[0].rpartition(" ")[2])
    return f'<div class="{"ll-picture" * (height > _FRAME)}">{svg}</div>'


def _wires(
    band: list[list[Place]],
    per_row: int,
    levels: dict[int, float],
    drawn: _Reaches,
) -> Iterator[str]:
    """A line changes lane only between columns, where no label is."""
    for index, column in enumerate(band):
        edge = index * _CELL
        for place, entry in [(each, lane) for each in column for lane in set(each.entries)]:
            start = max(0, edge - _CELL / 2 + drawn.get((index - 1, entry), (0, 0))[1])
            before = levels[entry]
            if index == per_row:
                yield f"M{start:.0f} {before:.0f}H{edge}"
                continue
            after, end = (
                levels[place.lane],
                edge + _CELL / 2 - drawn.get((index, place.lane), (0, 0))[0],
            )
            yield f"M{start:.0f} {before:.0f}"
            if after != before:
                turn, bend = max(edge, 7), 6 if after > before else -6
                yield f"H{turn - 6}q6 0 6 {bend}V{after - bend:.0f}q0 {bend} 6 {bend}"
            yield f"H{end:.0f}" + "m-4 -3l4 3l-4 3" * place.is_box


def _solid(box: _Box, scale: _Scale) -> tuple[str, float, float, float]:
    """The box, the right edge of its front, its height, and its depth."""
    *spatial, last = (scale.side if size == UNKNOWN else size for size in box.shape or ())
    if spatial:
        height = max(4, scale.of_size(spatial[0]))
        depth = _SLANT * scale.of_size(prod(spatial[1:])) if spatial[1:] else 0
        width = 3 + min(36, 0.8 * scale.height) * sqrt(min(1, last / scale.channels))
    else:
        height, depth, width = 6 + 1.2 * scale.height * sqrt(min(1, last / scale.length)), 0, 9
    left, top = -(width + depth * (not box.slabs)) / 2, -(height - depth) / 2
    return _prism(box.family, left, top, width, height, depth), left + width, height, depth


def _prism(family: str, left: float, top: float, width: float, height: float, depth: float) -> str:
    x, y, w, h, d = (round(number, 1) for number in (left, top, width, height, depth))
    front, lid = f"M{x} {y}h{w}v{h}h{-w}z", f"M{x} {y}l{d} {-d}h{w}l{-d} {d}z"
    side = f"M{x + w:.1f} {y}l{d} {-d}v{h}l{-d} {d}z"
    faces = {0.95: front, 0.4: lid, 0.65: side} if depth else {0.95: front}
    color = palette.FAMILIES[family]
    return "".join(
        f'<path d="{d}" opacity="{shade}" fill="{color}"/>' for shade, d in faces.items()
    )


def _unknown(box: _Box) -> str:
    color, mark = (palette.RED, "!") if box.item and box.item.problem else (palette.GREY, "?")
    return (
        f'<rect x="-15" y="-19" width="30" height="38" rx="4" fill="{color}" fill-opacity="0.13" '
        f'stroke="{color}" stroke-dasharray="4 3"/><text y="7" font-size="20" fill="{color}">'
        f"{mark}</text>"
    )


def _labelled(
    box: _Box, scale: _Scale, chosen: Container[str | None]
) -> tuple[str, tuple[float, float]]:
    """Also says how far to each side of its middle a line should stop."""
    body, slabs, reach, item = _unknown(box), "", 18.0, box.item
    before = reach
    if box.shape:
        body, right, height, depth = _solid(box, scale)
        top, reach = -(height - depth) / 2, right + depth + _SLAB * len(box.slabs) + 3
        before = right + 3 if box.slabs else reach
        for index, slab in enumerate(box.slabs):
            left = right + _SLAB * index
            slabs += (
                f"<g {pickable(slab.name, slab.name in chosen)}>{_title(slab.name, slab)}"
                f'<rect class="ll-halo" fill="none" pointer-events="all" x="{left:.1f}" '
                f'y="{top - depth - 6:.0f}" width="{_SLAB}" height="{height + depth + 12:.0f}"/>'
                f"{_prism(slab.layer.family, left + 2, top, _SLAB - 2, height, depth)}</g>"
            )
        if item and item.is_block and _has_skip(item):
            peak = max(top - depth - 7, 1 - scale.room / 2)
            body += (
                f'<path d="M{-before - 4:.0f} 0V{peak + 5:.0f}q0 -5 5 -5H{reach - 1:.0f}q5 0 5 5'
                f'V0" fill="none" stroke="{palette.FAMILIES["merge"]}" stroke-width="1.3"/>'
            )
    repeat = getattr(item and item.layer, "repeat", 1)
    name = _shortened(box.name, 14 if repeat == 1 else 10) + f" ×{repeat}" * (repeat > 1)
    base = scale.room / 2
    return (
        f"<g {pickable(box.name, box.name in chosen)}>{_title(box.name, item)}"
        f'<rect class="ll-halo" fill="none" pointer-events="all" x="{1 - _CELL / 2:g}" '
        f'y="{-base:.0f}" width="{_CELL - 2}" height="{scale.room + _LABELS:.0f}" rx="8"/>{body}'
        f'<text y="{base + 12:.0f}" font-weight="600">{escape(name)}</text>'
        f'<text y="{base + 27:.0f}" opacity="0.7">{formatting.shape(box.shape)}</text></g>{slabs}'
    ), (before, reach)


def _has_skip(block: Item) -> bool:
    return any(len(row.layer.inputs) > 1 for row in block.rows)


def _title(name: str, item: Item | None) -> str:
    text = (item.problem or f"{name}: {item.description}") if item else name
    return f"<title>{escape(text)}</title>"


def _shortened(name: str, most: int) -> str:
    while len(name) > most and INSIDE in name:
        name = name.partition(INSIDE)[2]
    return name if len(name) <= most else f"{name[: most - 7]}…{name[-6:]}"
