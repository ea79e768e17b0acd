"""Pooling, by window and over the whole input."""

from typing import Annotated, ClassVar

from lab import formatting
from lab.layers import fields
from lab.layers.base import Layer, ReceptiveField, Shape
from lab.layers.window import Sliding, Window
from lab.settings import about


class Pooling(Sliding):
    family = "pooling"
    noun = "pool"

    pool_size: Annotated[fields.Sizes, about("The size of the window.")] = 2
    strides: Annotated[
        fields.Sizes | None, about("How far the window moves. Left out: its own size.")
    ] = None
    padding: fields.Padding = "valid"

    def summary(self) -> str:
        return f"pools of {formatting.shape(self.per_axis(self.pool_size))}"

    def window(self) -> Window:
        strides = self.per_axis(self.strides or self.pool_size)
        return Window(self.per_axis(self.pool_size), strides, self.padding)

    def output_shape(self, shape: Shape) -> Shape:
        return (*self.positions(shape), shape[-1])


class GlobalPooling(Layer):
    family = "pooling"
    axes: ClassVar[int]

    def output_shape(self, shape: Shape) -> Shape:
        self.require_rank(shape, self.axes + 1, "Remove it, or move it earlier.")
        return shape[-1:]

    def receptive_field(self, field: ReceptiveField) -> None:
        return None


@Layer.register
class MaxPooling2D(Pooling):
    """Shrinks an image to the largest value of each window."""

    axes = 2


@Layer.register
class AveragePooling2D(Pooling):
    """Shrinks an image to the mean of each window."""

    axes = 2


@Layer.register
class GlobalMaxPooling2D(GlobalPooling):
    """Reduces each feature map of an image to its largest value."""

    axes = 2


@Layer.register
class GlobalAveragePooling2D(GlobalPooling):
    """Reduces each feature map of an image to its mean."""

    axes = 2


@Layer.register
class MaxPooling1D(Pooling):
    """Shrinks a sequence to the largest value of each window."""

    axes = 1


@Layer.register
class AveragePooling1D(Pooling):
    """Shrinks a sequence to the mean of each window."""

    axes = 1


@Layer.register
class GlobalMaxPooling1D(GlobalPooling):
    """Reduces each feature of a sequence to its largest value."""

    axes = 1


@Layer.register
class GlobalAveragePooling1D(GlobalPooling):
    """Reduces each feature of a sequence to its mean."""

    axes = 1
