"""What a layer's channels respond to: in the data, and in inputs made for them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lab.architecture import Row
from lab.architecture.footprints import Footprint
from lab.data.examples import Array
from lab.layers.attention import MultiHeadAttention
from lab.layers.base import INPUT
from lab.layers.recurrent import Recurrent
from lab.portable.batch import Progress, quietly
from lab.study.remembering import remembered
from lab.study.subject import Subject

PATCHES, MOST_SEARCHED, AT_ONCE = 9, 2000, 9
_TRIED_VALUES, _FEWEST_TRIED, _MOST_TRIED = 2**26, 8, 128
_BLOCK = 64 * AT_ONCE  # channels are searched for together. A Flatten may have a million.
_STEPS, _MOST_WEIGHED = 64, 300
# Layers after which a channel still stands for the same thing, and rises with it.
_MONOTONE = ("activation", "pooling", "regularization")


class Dead(NamedTuple):
    channels: dict[str, Array]  # by layer
    tried: int  # on so many training examples


@remembered
def dead(subject: Subject) -> Dead:
    count = np.clip(_TRIED_VALUES // subject.analysis.activations, _FEWEST_TRIED, _MOST_TRIED)
    x = subject.dataset.examples.x[subject.dataset.mixed("train")[:count]]
    return Dead(subject.ask("dead_channels", x), len(x))


class Patch(NamedTuple):
    number: int  # of the example
    value: float
    seen: Array  # the part of the example that the cell sees


@remembered
def _peaks(
    subject: Subject, layer: str, part: str, block: int, *, progress: Progress = quietly
) -> Array:
    indices = subject.dataset.mixed(part)[:MOST_SEARCHED]
    return subject.over_examples(
        indices, progress, "peaks", layer, slice(block * _BLOCK, (block + 1) * _BLOCK)
    )


def top_patches(
    subject: Subject, layer: str, part: str, channel: int, *, progress: Progress = quietly
) -> list[Patch]:
    """A channel's highest cells. Each is in another example, and none is a repeat or padding."""
    block, place = divmod(channel, _BLOCK)
    values, cells = _peaks(subject, layer, part, block, progress=progress)[:, place].T
    indices, footprint = subject.dataset.mixed(part), _bounded(subject, layer)
    places, found = (subject.row(layer).output_shape or ())[:-1] or 1, dict[bytes, Patch]()
    for best in np.argsort(-values, kind="stable")[:_MOST_WEIGHED]:
        if len(found) == PATCHES or not values[best]:  # at 0, a rectifier is off
            break
        seen = subject.unpadded(subject.dataset.examples.x[indices[best]])
        if footprint:
            cell = list(map(int, np.unravel_index(int(cells[best]), places)))
            if footprint.seen_by(cell)[0].start >= len(seen):
                continue
            seen = seen[footprint.window(cell, seen.shape)]
        found.setdefault(seen.tobytes(), Patch(int(indices[best]), float(values[best]), seen))
    return list(found.values())


def _bounded(subject: Subject, layer: str) -> Footprint | None:
    """A recurrent layer's step sees all that came before it."""
    is_recurrent = isinstance(subject.row(layer).applied, Recurrent | MultiHeadAttention)
    return None if is_recurrent else subject.footprint(layer)


def _before_its_plateau(subject: Subject, row: Row) -> Row:
    while row.applied.family in _MONOTONE and row.layer.inputs[0] != INPUT:
        row = subject.row(row.layer.inputs[0])
    return row


@remembered
def ascent(
    subject: Subject, layer: str, channels: Sequence[int], *, progress: Progress = quietly
) -> list[Array]:
    """For each channel: the input that most excites its middle cell, cut to what that sees.

    Steps are blurred, ever less, so that broad shapes come before the fine noise that any network
    can be excited by.
    """
    from scipy.ndimage import gaussian_filter

    card, row = subject.card, _before_its_plateau(subject, subject.row(layer))
    cell = [size // 2 for size in (row.output_shape or ())[:-1]]
    usual, spread = _moments(subject)
    shape, rng = card.input_shape, np.random.default_rng(0)
    seen = footprint.seen_by(cell) if (footprint := _bounded(subject, row.name)) else ()
    side = min(np.empty(shape)[seen].shape[:-1], default=0)
    axes = tuple(range(1, len(shape) + 1))
    climbed = np.resize(channels, max(len(channels), AT_ONCE))  # one size, so one compilation
    decay = 0.98 if side > 6 else 0.9  # a small field would end at its limits everywhere
    colours = _colour_mixing(subject)
    z = np.stack([rng.normal(0, 0.02, shape).astype(np.float32)] * len(climbed))

    def raw(z: Array) -> Array:
        x = usual + spread * z
        return np.asarray(x.clip(0, 255) if card.are_images else x, np.float32)

    for step in range(_STEPS):
        progress(step, _STEPS)
        slopes = subject.ask("uphill", row.name, raw(z), climbed) * spread
        blur = max(0, side - 4) / 24 * (1 - step / _STEPS) ** 2 + 0.5 * (side > 6)
        slopes = gaussian_filter(slopes, blur, axes=axes[:-1])
        slopes = slopes if colours is None else slopes @ colours
        steepest = np.abs(slopes).max(axis=axes, keepdims=True).clip(1e-30)
        z = (decay * z + 0.25 * slopes / steepest).clip(-2.5, 2.5)
    contrasts = (max(1, 1.8 / (np.quantile(abs(each[seen]), 0.99) or 1)) for each in z)
    made = [raw(each * more)[seen] for each, more in zip(z, contrasts, strict=True)][
        : len(channels)
    ]
    return [x.round().astype(np.uint8) for x in made] if card.are_images else made


def _moments(subject: Subject) -> tuple[Array, Array]:
    """Pictures vary round a middle grey, so that both dark and light show."""
    card = subject.card
    if card.are_images:
        return np.array(127.5), np.array(56.0)
    if card.mean and card.variance:
        return np.array(card.mean), np.sqrt(card.variance)
    x = subject.dataset.examples.x[subject.dataset.mixed("train")[:_MOST_TRIED]]
    cells = np.concatenate([subject.unpadded(each).reshape(-1, x.shape[-1]) for each in x])
    return cells.mean(axis=0), cells.std(axis=0)


def _colour_mixing(subject: Subject) -> Array | None:
    """In photos, brightness varies far more than hue."""
    is_colour = subject.card.are_images and subject.card.input_shape[-1] == 3
    return 0.25 * np.eye(3) + 0.25 if is_colour else None
