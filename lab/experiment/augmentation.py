"""Random changes to training examples, made afresh each time that one is seen.

The arithmetic uses only what NumPy and `keras.ops` share, so that the preview and the compiled step
run the same code. All but the two flips are live numbers.
"""

from collections.abc import Callable
from math import pi
from typing import Annotated, Any

import numpy as np

from lab.layers import Shape
from lab.settings import Settings, Tensor, about, is_on

Ops = Any
Draw = Callable[[Shape], Tensor]  # uniform values in [0, 1)


def _strength(help: str, most: float, usual: float) -> Any:
    return about(help, ge=0, le=most, live=True, search={"low": 0, "high": usual})


class Augmentation(Settings):
    mirror: Annotated[bool, about("Swap left and right, half of the time.")] = False
    flip: Annotated[bool, about("Swap top and bottom, half of the time.")] = False
    crop: Annotated[float, _strength("Move the frame by up to this share of a side.", 0.5, 0.2)] = (
        0.0
    )
    zoom: Annotated[float, _strength("Zoom in or out by up to this share.", 0.5, 0.3)] = 0.0
    rotation: Annotated[float, _strength("Turn by up to this many degrees.", 180, 30)] = 0.0
    shear: Annotated[float, _strength("Slant by up to this many degrees.", 45, 20)] = 0.0
    brightness: Annotated[float, _strength("Scale all pixels by up to this share.", 1, 0.4)] = 0.0
    contrast: Annotated[float, _strength("Scale the contrast by up to this share.", 1, 0.4)] = 0.0
    color_shift: Annotated[
        float, _strength("Add up to this share of the range to each channel.", 1, 0.1)
    ] = 0.0
    pca_color: Annotated[
        float, _strength("Shift colours along the data's own axes, by this deviation.", 2, 0.3)
    ] = 0.0
    noise: Annotated[
        float, _strength("Add Gaussian noise, in deviations of each channel.", 2, 0.3)
    ] = 0.0

    @property
    def active(self) -> list[str]:
        return [name for name, value in self if is_on(value)]

    def apply(self, ops: Ops, x: Tensor, draw: Draw, axes: Tensor) -> Tensor:
        """A batch, as floats. `axes` is a square root of the channels' covariance."""
        count, channels = x.shape[0], x.shape[-1]
        each = (count, *(1,) * (len(x.shape) - 1))

        def signed(shape: Shape) -> Tensor:
            return 2 * draw(shape) - 1

        def normal(shape: Shape) -> Tensor:  # Box and Muller's
            return ops.sqrt(-2 * ops.log(draw(shape) + 1e-7) + 1e-6) * ops.cos(2 * pi * draw(shape))

        active = set(self.active)
        if active & {"mirror", "flip", "crop", "zoom", "rotation", "shear"}:
            x = self.moved(ops, x, signed((7, count, 1, 1)))
        x = _cast(ops, x, "float32")
        if "contrast" in active:
            x = x + (x - ops.mean(x, axis=(1, 2, 3), keepdims=True)) * self.contrast * signed(each)
        if "brightness" in active:
            x = x * (1 + self.brightness * signed(each))
        if "color_shift" in active:
            x = x + 255 * self.color_shift * signed((*each[:-1], channels))
        if "pca_color" in active:
            x = x + self.pca_color * ops.matmul(normal((*each[:-1], channels)), axes)
        if active & {"contrast", "brightness", "color_shift", "pca_color"}:
            x = ops.clip(x, 0, 255)
        if "noise" in active:
            x = x + self.noise * ops.sqrt(ops.sum(axes * axes, axis=0)) * normal(tuple(x.shape))
        return x

    def moved(self, ops: Ops, x: Tensor, amounts: Tensor) -> Tensor:
        """Each picture, moved by seven amounts from −1 to 1. Beyond its edge, the edge repeats."""
        count, height, width, channels = x.shape
        mirror, flip, down, across, zoom, turn, slant = (amounts[i] for i in range(7))
        rows, columns = (
            ops.arange(size, dtype="float32") - (size - 1) / 2 for size in (height, width)
        )
        rows, columns = ops.reshape(rows, (1, -1, 1)), ops.reshape(columns, (1, 1, -1))
        if self.mirror:
            columns = ops.where(mirror < 0, -columns, columns)
        if self.flip:
            rows = ops.where(flip < 0, -rows, rows)
        if blends := any(map(is_on, (self.zoom, self.rotation, self.shear))):
            angle, scale = turn * self.rotation * pi / 180, 1 + zoom * self.zoom
            columns = columns + ops.tan(slant * self.shear * pi / 180) * rows
            cos, sin = scale * ops.cos(angle), scale * ops.sin(angle)
            rows, columns = cos * rows + sin * columns, cos * columns - sin * rows

        def inside(places: Tensor, shift: Tensor, size: int) -> Tensor:
            places = places + ops.round(shift * self.crop * size) + (size - 1) / 2
            return ops.clip(places, 0, size - 1)

        rows, columns = inside(rows, down, height), inside(columns, across, width)
        pixels = ops.reshape(x, (-1, channels))
        starts = ops.reshape(ops.arange(count, dtype="int32"), (-1, 1, 1)) * (height * width)

        def at(row: Tensor, column: Tensor) -> Tensor:
            places = starts + _cast(ops, row, "int32") * width + _cast(ops, column, "int32")
            return _cast(ops, ops.take(pixels, places, axis=0), "float32")

        if not blends:
            return at(rows, columns)
        top, bottom, left, right = (f(z) for z in (rows, columns) for f in (ops.floor, ops.ceil))
        low, far = (ops.expand_dims(share, -1) for share in (rows - top, columns - left))
        upper, lower = (at(y, left) * (1 - far) + at(y, right) * far for y in (top, bottom))
        return upper * (1 - low) + lower * low

    def views(self, x: Tensor) -> list[Tensor]:
        """For averaging at test time: the centre and four corners, and mirrored if training was."""
        steady = Augmentation(mirror=self.mirror, crop=self.crop / 2 or 0.04)
        corners = ((0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))
        amounts = [(side, 1, *xy, 0, 0, 0) for side in (1, -1)[: 1 + self.mirror] for xy in corners]
        return [steady.moved(np, x, np.reshape(each, (7, 1, 1, 1))) for each in amounts]


def _cast(ops: Ops, x: Tensor, dtype: str) -> Tensor:
    return x.astype(dtype) if ops is np else ops.cast(x, dtype)
