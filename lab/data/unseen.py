"""Reading new data the way that a trained run read its own."""

from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from lab import formatting
from lab.data import pictures
from lab.data.arrays import as_inputs
from lab.data.dataset import DataCard
from lab.data.examples import Array, Examples
from lab.data.sources import read_source
from lab.errors import Refusal


def decode_example(file: IO[bytes], name: str, card: DataCard) -> Array:
    """One input, from a picture or an .npy file."""
    try:
        if name.lower().endswith(".npy"):
            x = np.lib.format.read_array(file, allow_pickle=False)
            return _fitted(as_inputs(x[None], "it"), card, are_pixels=x.dtype == np.uint8)[0, ...]
        if not card.are_images:
            raise Refusal("this run reads arrays, so give an .npy file.")
        return pictures.decode(file, card.input_shape)
    except pictures.DECODING_ERRORS as error:
        cause = str(error) if isinstance(error, ValueError) else pictures.why_unreadable(error)
        raise Refusal(f"{name}: {cause.removesuffix('.')}.") from None


def read_labelled(source: str, card: DataCard, cache: Path) -> Examples:
    """Other labelled examples, with their classes numbered as the run numbers them."""
    height, width, channels = card.input_shape if card.are_images else (0, 0, None)
    examples = read_source(source, cache, (height, width) if channels else None, channels)
    try:
        x = _fitted(examples.x, card, examples.are_images)
        numbers = np.array([_number(name, card) for name in examples.classes], np.int32)
    except Refusal as refusal:
        raise Refusal(f"{source}: {refusal}") from None
    return replace(examples, x=x, y=numbers[examples.y])


def _number(name: str, card: DataCard) -> int:
    for known in (card.classes, card.labels):
        if name in known:
            return known.index(name)
    raise Refusal(f'class "{name}" is not one that the run learned: {", ".join(card.classes)}.')


def _fitted(x: Array, card: DataCard, are_pixels: bool) -> Array:
    """Axes of size 1 may differ, as they do between a grey image and its matrix."""
    if [n for n in x.shape[1:] if n > 1] != [n for n in card.input_shape if n > 1]:
        raise Refusal(
            f"an example is {formatting.shape(x.shape[1:])}, but the run takes "
            f"{formatting.shape(card.input_shape)}."
        )
    if card.are_images and not are_pixels and (x.min() < 0 or not 1 < x.max() <= 255):
        raise Refusal(
            f"the run takes pixels from 0 to 255, but these run from {x.min():.3g} to "
            f"{x.max():.3g}. Give them unscaled, as uint8."
        )
    if are_pixels and not card.are_images and card.dtype != "uint8":
        raise Refusal(
            "these are raw pixels, but the run learned from other numbers. Scale them as its "
            "data was, and save them as floats."
        )
    return x.reshape(len(x), *card.input_shape)
