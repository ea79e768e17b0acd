"""Layers that rearrange values without changing them."""

from math import prod
from typing import Annotated, Any, ClassVar

from pydantic import field_validator

from lab import formatting
from lab.errors import Refusal
from lab.layers.base import Layer, Misfit, ReceptiveField, Shape
from lab.settings import about


class Reshaping(Layer):
    family = "reshaping"

    def receptive_field(self, field: ReceptiveField) -> None:
        return None


@Layer.register
class Flatten(Reshaping):
    """Lays all values out in one vector."""

    def output_shape(self, shape: Shape) -> Shape:
        return (prod(shape),)


@Layer.register
class Reshape(Reshaping):
    """Gives the same values another shape, as when an image is read as a sequence of rows."""

    starter: ClassVar[dict[str, Any]] = {"target_shape": (-1, 1)}

    target_shape: Annotated[Shape, about("The new shape. One size may be -1: whatever is left.")]

    @field_validator("target_shape")
    @classmethod
    def _at_most_one_unknown(cls, target: Shape) -> Shape:
        if not target or target.count(-1) > 1 or any(size < 1 and size != -1 for size in target):
            raise Refusal(f"needs positive sizes, and at most one -1; got {list(target)}.")
        return target

    def summary(self) -> str:
        return f"to {formatting.shape(self.target_shape)}"

    def output_shape(self, shape: Shape) -> Shape:
        rest = prod(shape) // abs(prod(self.target_shape))
        output = tuple(rest if size == -1 else size for size in self.target_shape)
        if prod(output) != prod(shape):
            raise Misfit(
                f"the {prod(shape):,} values of {formatting.shape(shape)} do not fill "
                f"{formatting.shape(self.target_shape)}. Choose sizes that multiply to that many."
            )
        return output
