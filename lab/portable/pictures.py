"""Turning one picture, of any mode and orientation, into pixels."""

from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps
from pillow_heif import register_heif_opener

from lab.errors import Refusal
from lab.portable.batch import Array, allocate, sizes

register_heif_opener()

# Named, because Pillow hands some other formats, such as EPS, to outside programs.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF", "HEIF")
SUFFIXES = (
    ".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm",
    ".avif", ".heic", ".heif",
)  # fmt: skip
FIX = "Choose a smaller image_size."
_SIDEWAYS = (5, 6, 7, 8)


class Format(NamedTuple):
    size: tuple[int, int]  # height and width, upright
    in_colour: bool
    is_deep: bool  # more than 8 bits


def measure(file: IO[bytes]) -> Format:
    with Image.open(file, formats=FORMATS) as image:
        width, height = image.size
        if image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS:
            width, height = height, width
        return Format((height, width), Image.getmodebase(image.mode) != "L", image.mode[0] == "I")


def decode(file: IO[bytes], shape: tuple[int, ...]) -> Array:
    """A picture as pixels from 0 to 255, of `shape`: upright, on white, and stretched to fit.

    They are uint8, but float32 for 16 bits: cameras and scanners often fill only the lowest 10 or
    12, which 8 would crush.
    """
    height, width, channels = shape
    with Image.open(file, formats=FORMATS) as opened:
        # A JPEG decodes several times faster at a fraction of its size.
        opened.draft(None, (2 * max(height, width),) * 2)
        image = ImageOps.exif_transpose(opened)
    if image.mode[0] == "I":
        grey = _fit(image.convert("F"), (height, width, 1)) / 257
        return np.repeat(grey, channels, axis=-1)
    if image.mode == "F":
        raise ValueError("its pixels are floating-point, with no fixed range")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return _fit(image.convert("RGB" if channels == 3 else "L"), shape)


def resize_arrays(x: Array, size: tuple[int, int]) -> Array:
    if not are_images(x):
        raise Refusal(
            f"image_size resizes uint8 images, but its examples are {x.dtype} arrays of "
            f"{sizes(x.shape[1:])}. Leave image_size out."
        )
    resized = allocate((len(x), *size, x.shape[-1]), np.uint8, FIX)
    for index, pixels in enumerate(x):
        resized[index] = _fit(to_image(pixels), resized.shape[1:])
    return resized


def are_images(x: Array) -> bool:
    return x.dtype == np.uint8 and x.ndim == 4 and x.shape[-1] in (1, 3)


def to_image(pixels: Array) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)


def _fit(image: Image.Image, shape: tuple[int, ...]) -> Array:
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR)).reshape(shape)
