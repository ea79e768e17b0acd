"""One example through all the layers, as a small picture of each."""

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

_IN_VIEW = 30  # more scroll


def html(subject: Subject, example: Array, chosen: str) -> str:
    """A block shows its last layer, until it or one of its parts is chosen."""
    items = folded(subject.analysis, {chosen, *enclosing(chosen)})
    glimpses = subject.journey(example, tuple(item.name for item in items)).glimpses
    start = tiles.image(tiles.thumbnail_of(example, subject.card))
    stops = [
        f'<figure style="--family:{palette.GREY}">{start}<figcaption><b>input</b>'
        f"<small>{formatting.shape(example.shape)}</small></figcaption></figure>",
        *(_stop(item, glimpses[item.name], subject.row(chosen).name) for item in items),
    ]
    frame = "ll-picture" * (len(stops) > _IN_VIEW)
    return f'<div class="{frame}"><div class="ll-journey">{"".join(stops)}</div></div>'


def _stop(item: Item, glimpse: Array, chosen: str) -> str:
    title = f"{item.name}: {item.description}\nfrom {', '.join(item.inputs)}"
    color, name = palette.FAMILIES[item.layer.family], item.name.partition(INSIDE)[2] or item.name
    return (
        f'<figure {pickable(item.name, item.name == chosen)} title="{escape(title)}" '
        f'class="{"ll-block" * item.is_block}" style="--family:{color}">'
        f"{tiles.image(_mosaic(glimpse))}<figcaption><b><bdi>{escape(name)}</bdi></b>"
        f"<small>{formatting.shape(item.output_shape)}</small></figcaption></figure>"
    )


def _mosaic(glimpse: Array) -> Array:
    """Maps two by two, steps across, and a vector as a square. Gaps are clear."""
    scale = Scale.of(glimpse)
    cells = np.nan_to_num(glimpse).astype(float)
    if glimpse.ndim == 2:
        return scale.paint(cells.T)
    cells = cells if glimpse.ndim == 3 else cells[None, None]
    if gap := int(glimpse.ndim == 3):
        zoom = max(1, 20 // max(cells.shape[:2]))
        cells = cells.repeat(zoom, axis=0).repeat(zoom, axis=1)
    height, width, count = cells.shape
    across = ceil(sqrt(count))
    down = ceil(count / across)
    sheet = np.full((down * across, height + gap, width + gap), np.nan)
    sheet[:count, :height, :width] = cells.transpose(2, 0, 1)
    sheet = sheet.reshape(down, across, height + gap, -1).swapaxes(1, 2)
    sheet = sheet.reshape(down * (height + gap), -1)[: -gap or None, : -gap or None]
    return np.dstack([scale.paint(sheet), np.where(np.isnan(sheet), 0, 255).astype(np.uint8)])
