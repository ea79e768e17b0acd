"""An example, drawn as suits its kind, with or without a value laid over each position."""

from dataclasses import dataclass
from html import escape

import numpy as np

from dashboard import palette, tiles
from dashboard.tiles import Scale
from lab.data.examples import Array
from lab.portable import words
from lab.study import Subject
from lab.study.features import columns_of, readings

_MOST_COLUMNS, _MOST_TOKENS = 24, 1000
_BRIGHTNESS = (0.3, 0.59, 0.11)
_FOR, _AGAINST = palette.RED, palette.BLUE


@dataclass(frozen=True)
class Canvas:
    subject: Subject
    example: Array  # without padding
    depth: int | None = None  # which slice of a volume

    @classmethod
    def of(cls, subject: Subject, example: Array, depth: int | None = None) -> "Canvas":
        return cls(subject, subject.unpadded(example), depth)

    @property
    def is_text(self) -> bool:
        has_ids = self.example.ndim == 1 and bool(self.subject.embedding)
        return has_ids or self.subject.card.kind == "text"

    @property
    def is_picture(self) -> bool:
        return self.example.ndim > 2

    @property
    def is_painted(self) -> bool:
        return self.is_picture or (self.example.ndim == 2 and not tiles.are_lines(self.example))

    @property
    def directions(self) -> tuple[str, ...]:
        """Where on the screen each of the input's axes runs."""
        if self.is_picture:
            return ("",) * (self.example.ndim - 3) + ("down", "across", "")
        return ("across", "up" if self.subject.card.kind == "audio" else "down")

    @property
    def tokens(self) -> list[str]:
        card = self.subject.card
        if card.kind == "text":
            return words.decode(self.example, card.encoding)
        return [f"{id:g}" for id in self.example.tolist()]

    def html(self, heat: Array | None = None) -> str:
        """`heat` runs along the input's first axes. For a vector, it has a value per column."""
        scale = Scale(0, 1) if heat is None else _scale(heat)
        heat = None if heat is None else np.nan_to_num(heat).clip(*scale)
        if self.is_text:
            return self._text(heat, scale)
        if self.example.ndim == 1:
            return self._columns(heat, scale)
        body = self._painted(heat, scale) if self.is_painted else self._lines(heat, scale)
        return f'<div class="ll-input{" ll-long" * (not self.is_picture)}">{body}<i></i></div>'

    def legend(self, heat: Array) -> str:
        scale = _scale(heat)
        tints = (_tint(x, scale) for x in np.linspace(*scale, 5))
        return scale.legend(None if self.is_painted and not scale.low else list(tints))

    def _painted(self, heat: Array | None, scale: Scale) -> str:
        example = self.example
        if heat is not None:
            heat = heat.reshape(heat.shape + (1,) * (example.ndim - heat.ndim))
            heat = np.broadcast_to(heat, example.shape)
            heat = heat[..., 0] if self.is_picture else heat
        if example.ndim > 3:
            at = (
                len(example) // 2 if self.depth is None else self.depth,
                *[0] * (example.ndim - 4),
            )
            example, heat = example[at], None if heat is None else heat[at]
        elif example.ndim == 2 and heat is not None:
            heat = heat.T[::-1] if "up" in self.directions else heat.T
        pixels = tiles.pixels_of(example, self.subject.card)
        if heat is not None:
            grey = np.average(pixels, -1, _BRIGHTNESS[: pixels.shape[-1]], keepdims=True)
            grey = 255 * (grey - grey.min()) / (np.ptp(grey) or 1)
            colours, share = scale.paint(heat), np.array(0.6)
            if scale.low < 0:  # what is near 0 stays clear
                colours, share = _pure(heat), 0.85 * abs(heat)[..., None] / scale.high
                grey = 60 + 0.7 * grey
            pixels = (grey + share * (colours - grey)).astype(np.uint8)
        return tiles.image(pixels)

    def _lines(self, heat: Array | None, scale: Scale) -> str:
        bands = ""
        if heat is not None:
            heat = heat.reshape(len(heat), -1).mean(axis=1)
            pixels = np.c_[_pure(heat), 170 * abs(heat) / scale.high].astype(np.uint8)[None]
            bands = tiles.image(pixels)
        return bands + tiles.lines(tiles.standardized(self.example, self.subject.card))

    def _text(self, heat: Array | None, scale: Scale) -> str:
        tokens, spans = self.tokens, []
        for place, token in enumerate(tokens[:_MOST_TOKENS]):
            marks = ""
            if heat is not None:
                marks = f' style="background:{_tint(heat[place], scale)}" title="{heat[place]:.3g}"'
            spans.append(f"<span{marks}>{escape(token)}</span>")
        more = " …" * (len(tokens) > _MOST_TOKENS)
        return f'<div class="ll-input ll-tokens">{"".join(spans)}{more}</div>'

    def _columns(self, heat: Array | None, scale: Scale) -> str:
        found = list(readings(self.subject.card, self.example).items())
        if heat is not None and len(heat) > len(found):  # by channel
            heat = np.array([heat[x].mean() for x in columns_of(self.subject.card).values()])
        order = np.arange(len(found)) if heat is None else np.argsort(-abs(heat), kind="stable")
        rows = []
        for place in order[:_MOST_COLUMNS]:
            (name, value), bar = found[place], ""
            if heat is not None:
                tint = _tint(np.sign(heat[place]) * scale.high, scale)
                style = f"--share:{abs(heat[place]) / scale.high:.0%};--tint:{tint}"
                bar = f'<td class="ll-bar" style="{style}">{heat[place]:.3g}</td>'
            rows.append(f"<tr><th>{escape(name)}</th><td>{escape(value)}</td>{bar}</tr>")
        rest = len(found) - _MOST_COLUMNS
        more = f'<p class="ll-caption">and {rest:,} more</p>' * (rest > 0)
        return f'<table class="ll-readings">{"".join(rows)}</table>{more}'


def _scale(heat: Array) -> Scale:
    """In a picture, a few extreme pixels would wash out the rest."""
    whole, most = Scale.of(heat), float(np.quantile(abs(np.nan_to_num(heat)), 0.99))
    return Scale(-most if whole.low else 0, most) if heat.ndim > 1 and most else whole


def _pure(heat: Array) -> Array:
    colours = np.array([[*bytes.fromhex(each[1:])] for each in (_AGAINST, _FOR)])
    return np.asarray(colours[1 * (heat > 0)])


def _tint(value: float, scale: Scale) -> str:
    return palette.translucent(
        _FOR if value > 0 else _AGAINST, round(0.67 * abs(value) / scale.high, 2)
    )
