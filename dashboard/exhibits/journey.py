"""One example through all the layers, as a small picture of each."""

import zlib
from html import escape
from math import ceil, sqrt

import numpy as np

from dashboard import palette, tiles
from dashboard.text import pickable
from dashboard.tiles import Scale
from lab import formatting
from lab.architecture.folding import Item, enclosing, folded
from lab.data.examples import Array
from lab.layers.base import INSIDE
from lab.study import Subject
from lab.study.remembering import remembered

_IN_VIEW = 30  # more scroll
_SIDE, _ACROSS = 56, 8


def items_for(subject: Subject, chosen: str) -> list[Item]:
    """A block shows its last layer, until it or one of its parts is chosen."""
    return folded(subject.analysis, {chosen, *enclosing(chosen)})


def is_long(items: list[Item]) -> bool:
    return len(items) >= _IN_VIEW


def in_brief(items: list[Item], chosen: str) -> list[Item]:
    """The first that has weights, the last at each size, the chosen one, and the vectors."""
    lasts = {(x.output_shape or ())[:-1] or x.name: x.name for x in items}
    first = next(x.name for x in items if any(row.params for row in x.rows))
    return [x for x in items if x.name in {first, chosen, *lasts.values()}]


def html(subject: Subject, example: Array, items: list[Item]) -> str:
    return _html(subject, example, tuple(item.name for item in items))


@remembered
def _html(subject: Subject, example: Array, names: tuple[str, ...]) -> str:
    opened = {block for name in names for block in enclosing(name)}
    items = [item for item in folded(subject.analysis, opened) if item.name in names]
    glimpses = subject.journey(example, names).glimpses
    start = tiles.image(tiles.thumbnail_of(example, subject.card))
    stops = [
        f'<figure style="--family:{palette.GREY}">{start}<figcaption><b>input</b>'
        f"<small>{formatting.shape(example.shape)}</small></figcaption></figure>",
        *map(_stop, items, range(len(items))),
    ]
    # One picture holds them all: a hundred would take longer to pack than the network to run.
    sheet = np.stack([_mosaic(glimpses[item.name]) for item in items])
    sheet = np.pad(sheet, ((0, -len(items) % _ACROSS), (0, 0), (0, 0), (0, 0)))
    sheet = sheet.reshape(-1, _ACROSS, _SIDE, _SIDE, 4).swapaxes(1, 2)
    source = tiles.address(sheet.reshape(-1, _ACROSS * _SIDE, 4), longest=None)
    name = f"ll-sheet-{zlib.crc32(source.encode())}"
    style = f"background-image:url({source});background-size:{_ACROSS}00% {len(sheet)}00%"
    frame = "ll-picture" * (len(stops) > _IN_VIEW)
    return (
        f'<style>.{name} i{{{style}}}</style><div class="{frame}">'
        f'<div class="ll-journey {name}">{"".join(stops)}</div></div>'
    )


def _stop(item: Item, place: int) -> str:
    title = f"{item.name}: {item.description}\nfrom {', '.join(item.inputs)}"
    color, name = palette.FAMILIES[item.layer.family], item.name.partition(INSIDE)[2] or item.name
    down, across = divmod(place, _ACROSS)
    return (
        f'<figure {pickable(item.name)} title="{escape(title)}" '
        f'class="{"ll-block" * item.is_block}" style="--family:{color}">'
        f'<i style="background-position:-{across}00cqw -{down}00cqw"></i>'
        f"<figcaption><b><bdi>{escape(name)}</bdi></b>"
        f"<small>{formatting.shape(item.output_shape)}</small></figcaption></figure>"
    )


def _mosaic(glimpse: Array) -> Array:
    """Maps two by two, steps across, and a vector as a square. Gaps are clear."""
    cells = np.nan_to_num(glimpse).astype(float)
    if glimpse.ndim == 2:
        cells = cells.T[..., None]
    height, width, count = (cells := cells if cells.ndim == 3 else cells[None, None]).shape
    across = ceil(sqrt(count))
    down = ceil(count / across)
    (row, y), (column, x) = (
        np.divmod(np.arange(_SIDE) * parts * size // _SIDE, size)
        for parts, size in ((down, height), (across, width))
    )
    channels = row[:, None] * across + column
    is_clear = channels >= count
    if glimpse.ndim == 3:
        is_clear |= (np.diff(row, prepend=0) > 0)[:, None] | (np.diff(column, prepend=0) > 0)
    is_clear[[0, -1]] = is_clear[:, [0, -1]] = True  # or its neighbours would bleed in
    colours = Scale.of(glimpse).paint(cells[y[:, None], x, channels.clip(0, count - 1)])
    return np.dstack([colours, 255 * ~is_clear]).astype(np.uint8)
