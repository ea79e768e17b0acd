"""The arithmetic of a window that slides over an input, for convolutions and pooling."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple, Self

from pydantic import model_validator

from lab import formatting
from lab.errors import Refusal
from lab.layers.base import Layer, Misfit, ReceptiveField, Shape


class Window(NamedTuple):
    extent: Shape  # dilation included
    strides: Shape
    padding: str


class Sliding(Layer):
    slides = True
    axes: ClassVar[int]
    noun: ClassVar[str]

    @abstractmethod
    def window(self) -> Window: ...

    @model_validator(mode="after")
    def _one_size_per_axis(self) -> Self:
        for key, value in self:
            if isinstance(value, tuple) and len(value) != self.axes:
                raise Refusal(f"{key} needs a number, or a list of {self.axes}; got {list(value)}.")
        return self

    def per_axis(self, sizes: int | Shape) -> Shape:
        return (sizes,) * self.axes if isinstance(sizes, int) else sizes

    def positions(self, shape: Shape) -> Shape:
        """How many places the window takes along each spatial axis."""
        self.require_rank(shape, self.axes + 1)
        extent, strides, padding = self.window()
        if padding == "same":
            return tuple(-(-size // stride) for size, stride in zip(shape, strides, strict=False))
        axes = zip(shape, extent, strides, strict=False)
        positions = tuple((size - span) // stride + 1 for size, span, stride in axes)
        if min(positions) < 1:
            raise Misfit(
                f"a {formatting.shape(extent)} {self.noun} does not fit its "
                f'{formatting.shape(shape[:-1])} input. Use padding "same".',
                too_small=True,
            )
        return positions

    def receptive_field(self, field: ReceptiveField) -> ReceptiveField:
        extent, strides, _ = self.window()
        axes = list(zip(field.size, field.jump, extent, strides, strict=True))
        return ReceptiveField(
            size=tuple(size + (span - 1) * jump for size, jump, span, _ in axes),
            jump=tuple(jump * stride for _, jump, _, stride in axes),
        )
