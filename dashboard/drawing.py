"""The network as a picture: a box for each layer's output.

Heights and widths are to one scale. Channels and vector lengths go by their square root, as they
span too many orders of size.
"""

from html import escape
from math import ceil, prod, sqrt
from typing import NamedTuple

from dashboard import palette
from lab import formatting
from lab.architecture import Analysis
from lab.layers import Shape
from lab.layers.base import INPUT

_CELL, _BOX_HEIGHT, _ROW_HEIGHT, _PER_ROW = 92, 84, 164, 14
_SLANT = 0.36  # how far the width recedes, to the right and up


class _Box(NamedTuple):
    name: str
    family: str
    shape: Shape | None
    problem: str | None = None


def network_svg(analysis: Analysis, selected: str | None = None, labels: bool = True) -> str:
    boxes = [_Box(INPUT, "input", analysis.input_shape)] + [
        _Box(row.layer.name, row.layer.family, row.output_shape, row.problem)
        for row in analysis.rows
    ]
    shapes = [box.shape for box in boxes if box.shape]
    side = max((max(shape[:-1]) for shape in shapes if len(shape) > 1), default=1)
    channels = max((shape[-1] for shape in shapes if len(shape) > 1), default=1)
    length = max((shape[0] for shape in shapes if len(shape) == 1), default=1)

    rows = ceil(len(boxes) / _PER_ROW)
    per_row = ceil(len(boxes) / rows)
    cell, row_height = (_CELL, _ROW_HEIGHT) if labels else (62, 124)
    parts = []
    for index, box in enumerate(boxes):
        body = _solid(box, side, channels, length) if box.shape else _unknown(box)
        if labels:
            body = _labelled(box, body, selected)
        x, y = (index % per_row + 0.5) * cell, index // per_row * row_height + 62
        parts.append(f'<g transform="translate({x},{y})">{body}</g>')
    width, height = per_row * cell, rows * row_height
    limit = f"max-width:{width * 1.1:.0f}px" if labels else "height:96px"
    return (
        f'<svg class="ll-drawing" viewBox="0 0 {width} {height}" style="{limit}" role="group" '
        f'aria-label="The network">{"".join(parts)}</svg>'
    )


def _solid(box: _Box, side: int, channels: int, length: int) -> str:
    assert box.shape is not None
    *spatial, last = box.shape
    if spatial:
        height = max(3, _BOX_HEIGHT * spatial[0] / side)
        depth = _SLANT * _BOX_HEIGHT * min(1, prod(spatial[1:]) / side) if spatial[1:] else 0
        width = 2 + 36 * sqrt(last / max(channels, 64))
    else:
        height, depth, width = 6 + (_BOX_HEIGHT + 20) * sqrt(last / max(length, 256)), 0, 9
    left, top = -(width + depth) / 2, -(height - depth) / 2
    right, bottom = left + width, top + height
    faces = {
        0.95: (left, top, right, top, right, bottom, left, bottom),
        0.4: (left, top, left + depth, top - depth, right + depth, top - depth, right, top),
        0.65: (
            right,
            top,
            right + depth,
            top - depth,
            right + depth,
            bottom - depth,
            right,
            bottom,
        ),
    }
    return "".join(
        f'<polygon points="{" ".join(str(round(n, 1)) for n in corners)}" opacity="{shade}" '
        f'fill="{palette.FAMILIES[box.family]}"/>'
        for shade, corners in faces.items()
    )


def _unknown(box: _Box) -> str:
    color, mark = (palette.RED, "!") if box.problem else (palette.GREY, "?")
    return (
        f'<rect x="-18" y="-24" width="36" height="48" rx="4" fill="{color}22" stroke="{color}" '
        f'stroke-dasharray="4 3"/><text y="7" style="font-size:20px;fill:{color}">{mark}</text>'
    )


def _labelled(box: _Box, body: str, selected: str | None) -> str:
    name = box.name if len(box.name) <= 14 else f"{box.name[:9]}…{box.name[-3:]}"
    hover = f"{box.name}: {box.problem or formatting.shape(box.shape)}"
    return (
        f'<g data-id="{escape(box.name)}" tabindex="0" role="button" '
        f'aria-pressed="{str(box.name == selected).lower()}"><title>{escape(hover)}</title>'
        f'<rect class="ll-halo" x="{1 - _CELL / 2}" y="-61" width="{_CELL - 2}" '
        f'height="{_ROW_HEIGHT - 2}" rx="8"/>{body}'
        f'<text y="76" font-weight="600">{escape(name)}</text>'
        f'<text y="92" opacity="0.7">{formatting.shape(box.shape)}</text></g>'
    )
