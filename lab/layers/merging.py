"""Layers that join branches, or use another layer's weights."""

from typing import Annotated

from lab import formatting
from lab.arithmetic import UNKNOWN
from lab.layers import fields
from lab.layers.base import Keras, KerasLayer, Layer, Misfit, Shape, Signal, Weight, axis_in
from lab.layers.receptive import Field
from lab.settings import Tensor, about


class Merge(Layer):
    family = "merge"
    arity = range(2, 1001)

    def weights(self, shape: Shape, *others: Shape) -> list[Weight]:
        return []

    def macs(self, shape: Shape, *others: Shape) -> int:
        return 0

    def workings(self, shape: Shape, *others: Shape) -> int:
        return 0

    def mismatch(self, shapes: tuple[Shape, ...], rule: str) -> Misfit:
        listed = formatting.listing([formatting.shape(shape) for shape in shapes])
        return Misfit(f"cannot join {listed}: {rule}.")

    def mask_after(self, *masks: Tensor | None) -> Tensor | None:
        return next((mask for mask in masks if mask is not None), None)

    def connect(self, keras: Keras, built: KerasLayer, *signals: Signal, **mode: bool) -> Tensor:
        return built([signal.x for signal in signals])


class Elementwise(Merge):
    def shape_after(self, shape: Shape, *others: Shape) -> Shape:
        shapes = (shape, *others)
        rank = max(map(len, shapes))
        axes = list(zip(*((1,) * (rank - len(each)) + each for each in shapes), strict=True))
        if any(len(set(sizes) - {1, UNKNOWN}) > 1 for sizes in axes):
            raise self.mismatch(shapes, "along each axis, the sizes must be equal or 1")
        return tuple(map(max, axes))


@Layer.register
class Add(Elementwise):
    """Adds its inputs, as a skip connection does."""


@Layer.register
class Multiply(Elementwise):
    """Multiplies its inputs, so that one can gate another."""

    keeps_input = True

    @property
    def is_linear(self) -> bool:
        return False


@Layer.register
class Average(Elementwise):
    """Takes the mean of its inputs."""


@Layer.register
class Subtract(Elementwise):
    """Takes its second input from its first."""

    arity = range(2, 3)


@Layer.register
class Concatenate(Merge):
    """Lays its inputs side by side, as an Inception module does with its channels."""

    axis: fields.Axis = -1

    def shape_after(self, shape: Shape, *others: Shape) -> Shape:
        shapes, joined = (shape, *others), axis_in(shape, self.axis)
        if len({(len(each), each[:joined], each[joined + 1 :]) for each in shapes}) > 1:
            raise self.mismatch(shapes, f"all sizes but that of axis {self.axis} must be equal")
        return (*shape[:joined], sum(each[joined] for each in shapes), *shape[joined + 1 :])

    def receptive_field(self, field: Field, shape: Shape) -> Field | None:
        return field if axis_in(shape, self.axis) == len(shape) - 1 else None

    def mask_after(self, *masks: Tensor | None) -> Tensor | None:
        return super().mask_after(*masks) if self.axis in (-1, 2) else None


@Layer.register
class Reuse(Layer):
    """Applies an earlier layer or block again, with the same weights."""

    family = "merge"
    arity = range(1, 1001)

    layer: Annotated[str, about("The name of the layer to apply again.", show="never")]

    def summary(self) -> str:
        return f"of {self.layer}"
