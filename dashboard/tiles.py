"""Arrays as small pictures, in HTML."""

import base64
import io
from collections.abc import Iterable
from html import escape
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from dashboard import palette
from lab.data import DataCard
from lab.data.describing import unpadded
from lab.data.examples import Array
from lab.portable import words
from lab.portable.pictures import to_image

_LONGEST_SIDE = 256
_LINES = (palette.BLUE, palette.ORANGE, palette.GREEN, palette.PINK, palette.SKY, palette.RED)


class Scale(NamedTuple):
    """Values to colours: from 0 up, or centred on 0 where some are negative."""

    low: float
    high: float

    @classmethod
    def of(cls, values: Array) -> "Scale":
        high = float(np.abs(np.nan_to_num(values)).max()) or 1.0
        return cls(-high if values.min() < 0 else 0.0, high)

    @property
    def colors(self) -> tuple[str, ...]:
        return palette.DIVERGING if self.low < 0 else palette.SEQUENTIAL

    def paint(self, values: Array) -> Array:
        """Adds an axis of red, green and blue."""
        stops = np.linspace(self.low, self.high, len(self.colors))
        channels = zip(*map(ImageColor.getrgb, self.colors), strict=True)
        painted = [np.interp(np.nan_to_num(values), stops, channel) for channel in channels]
        return np.stack(painted, axis=-1).astype(np.uint8)

    def legend(self, low: str | None = None, high: str | None = None) -> str:
        bar = f'<i style="background:linear-gradient(90deg,{",".join(self.colors)})"></i>'
        low, high = low or f"{self.low:.3g}", high or f"{self.high:.3g}"
        return f'<div class="ll-scale ll-caption">{low}{bar}{high}</div>'


def example_pixels(example: Array, is_image: bool) -> Array:
    """An image as it is. Anything else is a heat map, with its first axis running across."""
    if is_image and example.dtype == np.uint8:
        return example
    if example.ndim == 4:  # a volume, seen through
        example = example.mean(axis=0)
    if example.ndim == 3 and example.shape[-1] in (1, 3):
        spread = float(np.ptp(example)) or 1
        return np.asarray((example - example.min()) / spread * 255, np.uint8)
    matrix = example.reshape(len(example), -1).T.astype(np.float32)
    return Scale.of(matrix).paint(matrix)


def tile(pixels: Array, caption: str = "", id: str | None = None, chosen: bool = False) -> str:
    """`id` makes it one that a picker can pick."""
    image, png = to_image(pixels), io.BytesIO()
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    image.save(png, "PNG", compress_level=1)
    source = base64.b64encode(png.getvalue()).decode()
    ratio = np.clip(pixels.shape[1] / pixels.shape[0], 0.25, 3)
    pickable = ""
    if id is not None:
        pickable = f'data-id="{id}" tabindex="0" role="button" aria-pressed="{str(chosen).lower()}"'
    return (
        f'<figure {pickable} title="{escape(caption)}"><img alt="{escape(caption)}" '
        f'style="aspect-ratio:{ratio:.3f}" src="data:image/png;base64,{source}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


def grid(tiles: Iterable[str], size: int) -> str:
    return f'<div class="ll-tiles" style="--size:{size}px">{"".join(tiles)}</div>'


def example_tile(example: Array, card: DataCard, caption: str = "", **picking: Any) -> str:
    """A picture as it is, a few channels as lines, and anything else as a heat map."""
    example = unpadded(example)
    if card.kind == "text":
        example = np.log(example[example > 0])
    elif example.ndim < 3 and card.mean and card.variance and card.kind != "audio":
        example = (example - card.mean) / np.sqrt(card.variance)
    if example.ndim == 2 and example.shape[1] <= len(_LINES) and len(example) > 1:
        return tile(_traces(example), caption, **picking)
    if card.kind == "audio":  # low notes at the bottom
        example = example[:, ::-1] - example.min()
    return tile(example_pixels(example, card.are_images), caption, **picking)


def _traces(steps: Array) -> Array:
    """On a clear ground, so that they suit either theme."""
    width, height = 256, 128
    image = Image.new("RGBA", (width, height))
    across = np.linspace(2, width - 3, len(steps))
    down = 4 + (height - 8) * (steps.max() - steps) / (np.ptp(steps) or 1)
    for channel, color in zip(down.T, _LINES, strict=False):
        ImageDraw.Draw(image).line(list(zip(across, channel, strict=True)), color, 3)
    return np.asarray(image)


def tokens(ids: Array, card: DataCard, most: int = 80) -> str:
    found = words.decode(ids, card.encoding)
    spans = (
        f"<span{' class=ll-unknown' * (x == words.RESERVED[1])}>{escape(x)}</span>"
        for x in found[:most]
    )
    return f'<div class="ll-tokens">{"".join(spans)}{" …" * (len(found) > most)}</div>'
