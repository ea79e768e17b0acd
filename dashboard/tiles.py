"""Arrays as small pictures, in HTML."""

import base64
import io
from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from dashboard import palette
from dashboard.text import pickable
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
        high = float(np.abs(values := np.nan_to_num(values)).max()) or 1.0
        return cls(-high if values.min() < 0 else 0.0, high)

    @property
    def colors(self) -> tuple[str, ...]:
        return palette.DIVERGING if self.low < 0 else palette.SEQUENTIAL

    def paint(self, values: Array) -> Array:
        """Adds an axis of red, green and blue."""
        shares = (np.nan_to_num(values).clip(*self) - self.low) / (self.high - self.low)
        return np.asarray(_shades(self.colors)[(shares * 254 + 0.5).astype(np.uint8)])

    def legend(self, colors: Sequence[str] | None = None) -> str:
        bar = f'<i style="background:linear-gradient(90deg,{",".join(colors or self.colors)})"></i>'
        return f'<div class="ll-scale ll-caption">{self.low:.3g}{bar}{self.high:.3g}</div>'


@cache
def _shades(colors: tuple[str, ...]) -> Array:
    stops, channels = (
        np.linspace(0, 254, len(colors)),
        zip(*map(ImageColor.getrgb, colors), strict=True),
    )
    return np.stack([np.interp(range(255), stops, x) for x in channels], axis=-1).astype(np.uint8)


def standardized(example: Array, card: DataCard) -> Array:
    if card.mean and card.variance and len(card.mean) == example.shape[-1] and card.kind != "audio":
        return np.asarray((example - card.mean) / np.sqrt(card.variance))
    return example


def are_lines(example: Array) -> bool:
    return example.ndim == 2 and example.shape[1] <= len(_LINES) and len(example) > 1


def pixels_of(example: Array, card: DataCard) -> Array:
    """A picture as it is. Anything else is a heat map, with its first axis running across."""
    if card.are_images and example.dtype == np.uint8:
        return example
    while example.ndim > 3:  # a volume, seen through
        example = example.mean(axis=0)
    if example.ndim == 3:
        example = example if example.shape[-1] == 3 else example.mean(axis=-1, keepdims=True)
        spread = float(np.ptp(example)) or 1
        return np.asarray((example - example.min()) / spread * 255, np.uint8)
    if card.kind == "text":
        example = np.log(example[example > 0])
    elif card.kind == "audio":  # low notes at the bottom
        example = example[:, ::-1] - example.min()
    matrix = standardized(example, card).reshape(len(example), -1).T.astype(np.float32)
    return Scale.of(matrix).paint(matrix)


def thumbnail_of(example: Array, card: DataCard) -> Array:
    """The same, but a few channels are lines."""
    example = unpadded(example)
    return _traces(standardized(example, card)) if are_lines(example) else pixels_of(example, card)


def address(pixels: Array, longest: int | None = _LONGEST_SIDE) -> str:
    picture, png = to_image(pixels), io.BytesIO()
    if longest and max(picture.size) > longest:
        picture = picture.resize(
            [min(longest, side) for side in picture.size], Image.Resampling.BOX
        )
    picture.save(png, "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def image(pixels: Array, alt: str = "") -> str:
    ratio = np.clip(pixels.shape[1] / pixels.shape[0], 0.25, 3)
    return f'<img alt="{escape(alt)}" style="aspect-ratio:{ratio:.3f}" src="{address(pixels)}">'


def lines(steps: Array, scale: Scale | None = None) -> str:
    """Steps × channels, stretched to fill its place. Of many steps, the extremes are drawn."""
    count, steps = len(steps), np.nan_to_num(steps).astype(float)
    across = np.arange(count) + 0.5
    if count > _LONGEST_SIDE:
        starts = np.linspace(0, count, _LONGEST_SIDE // 2, endpoint=False).astype(int)
        ends = [each.reduceat(steps, starts) for each in (np.minimum, np.maximum)]
        across, steps = across[starts].repeat(2), np.stack(ends, 1).reshape(-1, steps.shape[1])
    low, high = scale or (steps.min(), steps.max())
    down = (95 - 90 * (steps - low) / ((high - low) or 1)).round()
    points = (" ".join(map("{:g},{:g}".format, across.tolist(), y)) for y in down.T.tolist())
    paths = "".join(map('<polyline stroke="{}" points="{}"/>'.format, _LINES, points))
    frame = f'viewBox="0 0 {count} 100" preserveAspectRatio="none"'
    return f'<svg class="ll-trace" {frame}>{paths}</svg>'


def tile(pixels: Array, caption: str = "", id: str | None = None, chosen: bool = False) -> str:
    """`id` makes it one that a picker can pick."""
    return (
        f'<figure {"" if id is None else pickable(id, chosen)} title="{escape(caption)}">'
        f"{image(pixels, caption)}<figcaption>{escape(caption)}</figcaption></figure>"
    )


def grid(tiles: Iterable[str], size: int) -> str:
    return f'<div class="ll-tiles" style="--size:{size}px">{"".join(tiles)}</div>'


def example_tile(example: Array, card: DataCard, caption: str = "") -> str:
    return tile(thumbnail_of(example, card), caption)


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
