"""A layer's values for one example: all its channels, one of them enlarged, or its gates."""

import json
from collections.abc import Container, Iterable
from html import escape
from typing import Any

import numpy as np

from dashboard import tiles
from dashboard.exhibits.canvas import Canvas
from dashboard.text import pickable
from dashboard.tiles import Scale
from lab.architecture.footprints import Footprint
from lab.data.examples import Array
from lab.results import Direction

_MOST_READABLE, _MOST_LABELS = 4096, 48


def grid(
    maps: Array,
    channels: Iterable[int],
    chosen: int,
    dead: Container[int],
    scale: Scale | None,
    size: int,
) -> str:
    """Pictures, or for a sequence traces. Without a `scale`, each has its own."""
    figures = []
    for channel in channels:
        own = maps[..., channel]
        state = "dead" if channel in dead else "" if own.any() else "silent"
        picture = _drawn(own, scale or Scale.of(own))
        figures.append(
            f'<figure {pickable(str(channel), channel == chosen)} class="ll-{state or "live"}">'
            f"{picture}<figcaption>{channel} {state}</figcaption></figure>"
        )
    return tiles.grid(figures, size * 3 // 2 if maps.ndim == 2 else size)


def _drawn(cells: Array, scale: Scale) -> str:
    return (
        tiles.lines(cells[:, None], scale) if cells.ndim == 1 else tiles.image(scale.paint(cells))
    )


def _pointable(
    picture: str, cells: Array, words: list[str], canvas: Canvas, footprint: Footprint | None
) -> str:
    """`cells` are as drawn, and the last of their axes are those of the footprint."""
    axes: list[dict[str, Any]] = [
        {"word": word, "count": count} for word, count in zip(words, cells.shape, strict=True)
    ]
    placed = zip(
        footprint.axes if footprint else (), canvas.example.shape, canvas.directions, strict=False
    )
    for own, (axis, length, direction) in zip(axes[::-1], [*placed][::-1], strict=False):
        ends = np.c_[axis.first, axis.last][: own["count"]].clip(0, length - 1)
        own |= {"length": length, "direction": direction, "spans": ends.tolist()}
    facts: dict[str, Any] = {"axes": axes}
    if cells.size <= _MOST_READABLE:
        facts["values"] = np.nan_to_num(cells).astype(float).round(4).ravel().tolist()
    data = json.dumps(facts, separators=(",", ":"))
    return f"<div class=\"ll-cells\" data-cells='{data}'>{picture}<i></i></div>"


def _panel(title: str, body: str) -> str:
    return f'<div><p class="ll-caption">{escape(title)}</p>{body}</div>'


def stage(
    canvas: Canvas, footprint: Footprint | None, whole: Array, channel: int, depth: int
) -> str:
    """One channel: enlarged, and over the input. `depth` is the slice of a volume's map."""
    cells = whole[depth] if whole.ndim == 3 else whole
    words = ["step"] if cells.ndim == 1 else ["row", "column"]
    enlarged = _pointable(_drawn(cells, Scale.of(cells)), cells, words, canvas, footprint)
    panels = [_panel("Input", canvas.html()), _panel(f"Channel {channel}", enlarged)]
    hint = "Its cells have no place of their own in the input."
    if footprint:
        over = canvas.html(footprint.spread(whole, canvas.example.shape))
        panels.append(_panel("Over the input", over))
        panels = panels[1:] if cells.ndim == 1 else panels
        hint = "Point at a cell to see its receptive field."
        hint += " The rest of the input acts on it too, through a state or a mean." * (
            not footprint.is_whole
        )
    layout = "ll-stacked" if cells.ndim == 1 and not canvas.is_picture else "ll-abreast"
    return (
        f'<div class="ll-stage"><div class="{layout}">{"".join(panels)}</div>{_readout(hint)}</div>'
    )


def _readout(hint: str) -> str:
    return f'<p class="ll-caption ll-readout">{hint}</p>'


def gates(
    canvas: Canvas, footprint: Footprint | None, directions: dict[str, Direction], stretched: bool
) -> str:
    """A column for each direction. `footprint` is that of the steps that it reads."""
    footprint = footprint and footprint._replace(axes=footprint.axes[:1])
    columns = []
    for way, direction in directions.items():
        panels = []
        for name, steps in direction.states.items():
            low, high, scale = float(np.nanmin(steps)), float(np.nanmax(steps)), Scale.of(steps)
            if name.endswith("gate") and 0 <= low <= high <= 1:
                scale = Scale(low, high) if stretched and low < high else Scale(0, 1)
            picture = tiles.image(scale.paint(steps.T))
            picture = _pointable(picture, steps.T, ["unit", "step"], canvas, footprint)
            title = name.capitalize() + f", {way}" * (len(directions) > 1)
            panels.append(f"<div><header><b>{title}</b>{scale.legend()}</header>{picture}</div>")
        columns.append(
            f"<div>{''.join(panels)}{_steps(canvas, len(direction.flow), bool(footprint))}</div>"
        )
    body = f'<div class="ll-gates" style="--units:{steps.shape[1]}">{"".join(columns)}</div>'
    layout = "ll-aside" if canvas.is_picture else "ll-stacked"
    where = " Point at a step to find it in the input." * bool(footprint)
    hint = _readout(f"Time runs across, and the units down.{where}")
    return f'<div class="ll-stage">{hint}<div class="{layout}">{canvas.html()}{body}</div></div>'


def _steps(canvas: Canvas, count: int, is_placed: bool) -> str:
    if is_placed and canvas.is_text and count == len(canvas.example) <= _MOST_LABELS:
        labels = "".join(f"<span>{escape(token)}</span>" for token in canvas.tokens)
        return f'<div class="ll-steps ll-upright">{labels}</div>'
    return f'<div class="ll-steps"><span>step 0</span><span>{count - 1}</span></div>'
