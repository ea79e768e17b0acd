"""Convolutions."""

from typing import Annotated, Any, ClassVar

from lab import formatting
from lab.layers import fields
from lab.layers.base import KerasLayer, Layer, Misfit, Shape
from lab.layers.core import Affine
from lab.layers.window import Sliding, Window
from lab.settings import Tensor, about


class Convolution(Sliding, Affine):
    family = "convolution"
    noun = "kernel"
    starter: ClassVar[dict[str, Any]] = {
        "filters": 32,
        "kernel_size": 3,
        "padding": "same",
        "activation": "relu",
    }

    filters: Annotated[
        int, about("How many feature maps come out.", ge=1, search={"values": [8, 16, 32, 64]})
    ]
    kernel_size: Annotated[fields.Sizes, about("The size of a filter.", search={"values": [3, 5]})]
    strides: Annotated[fields.Sizes, about("How far a filter moves each time.")] = 1
    padding: fields.Padding = "valid"
    activation: fields.ActivationField = "linear"
    dilation_rate: Annotated[
        fields.Sizes, about("Spreads a filter's taps apart to see further.", show="rare")
    ] = 1

    def summary(self) -> str:
        size = formatting.shape(self.per_axis(self.kernel_size))
        return f"{self.filters} filters of {size}, {self.activation}"

    def window(self) -> Window:
        taps = zip(self.per_axis(self.kernel_size), self.per_axis(self.dilation_rate), strict=True)
        extent = tuple(dilation * (size - 1) + 1 for size, dilation in taps)
        return Window(extent, self.per_axis(self.strides), self.padding)

    def output_shape(self, shape: Shape) -> Shape:
        if max(self.per_axis(self.strides)) > 1 and max(self.per_axis(self.dilation_rate)) > 1:
            raise Misfit("cannot both stride and dilate. Set strides or dilation_rate to 1.")
        return (*self.positions(shape), self.filters)

    def kernel_shape(self, shape: Shape) -> Shape:
        return (*self.per_axis(self.kernel_size), shape[-1], self.filters)

    def filters_of(self, built: KerasLayer) -> Tensor:
        return built.kernel


@Layer.register
class Conv2D(Convolution):
    """Slides learned filters over an image."""

    axes = 2


@Layer.register
class Conv1D(Convolution):
    """Slides learned filters along a sequence."""

    axes = 1
