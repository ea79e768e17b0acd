"""Layers that rearrange values without changing them."""

from math import prod
from typing import Annotated, Any, ClassVar

from pydantic import field_validator

from lab import formatting
from lab.arithmetic import UNKNOWN
from lab.errors import Refusal
from lab.layers.base import Layer, Misfit, Shape
from lab.layers.fields import MAX_SIZE
from lab.layers.receptive import Field
from lab.settings import Tensor, about

MAX_RANK = 7  # TensorFlow's operations stop at 8 axes, the batch included


class Reshaping(Layer):
    family = "reshaping"

    def receptive_field(self, field: Field, shape: Shape) -> None:
        return None

    def mask_after(self, *masks: Tensor | None) -> None:
        return None


@Layer.register
class Flatten(Reshaping):
    """Lays all values out in one vector."""

    is_view = True

    def shape_after(self, shape: Shape) -> Shape:
        return (prod(shape),)


@Layer.register
class Reshape(Reshaping):
    """Gives the same values another shape, as when an image is read as a sequence of rows."""

    starter: ClassVar[dict[str, Any]] = {"target_shape": (-1, 1)}
    is_view = True

    target_shape: Annotated[
        Shape, about("The new shape. One size may be -1: whatever is left.", max_length=MAX_RANK)
    ]

    @field_validator("target_shape")
    @classmethod
    def _at_most_one_unknown(cls, target: Shape) -> Shape:
        sizes = [size for size in target if size != -1]
        if not target or target.count(-1) > 1 or not all(1 <= size <= MAX_SIZE for size in sizes):
            raise Refusal(f"needs positive sizes, and at most one -1; got {list(target)}.")
        return target

    def summary(self) -> str:
        return f"to {formatting.shape(self.target_shape)}"

    def shape_after(self, shape: Shape) -> Shape:
        rest = prod(shape) // prod(size for size in self.target_shape if size != -1)
        output = tuple(rest if size == -1 else size for size in self.target_shape)
        if rest == UNKNOWN and rest not in output:
            raise Misfit(f"gets {formatting.shape(shape)}, so one of its sizes must be -1.")
        if prod(output) != prod(shape):
            raise Misfit(
                f"the {prod(shape):,} values of {formatting.shape(shape)} do not fill "
                f"{formatting.shape(self.target_shape)}. Choose sizes that multiply to that many."
            )
        return output


@Layer.register
class Permute(Reshaping):
    """Puts the axes in another order."""

    starter: ClassVar[dict[str, Any]] = {"dims": (2, 1)}

    dims: Annotated[Shape, about("The old axes, counted from 1, in their new order.")]

    @field_validator("dims")
    @classmethod
    def _each_axis_once(cls, dims: Shape) -> Shape:
        if not dims or sorted(dims) != list(range(1, len(dims) + 1)):
            raise Refusal(f"must name each axis once, counting from 1; got {list(dims)}.")
        return dims

    def summary(self) -> str:
        return f"to {', '.join(map(str, self.dims))}"

    def shape_after(self, shape: Shape) -> Shape:
        if len(shape) != len(self.dims):
            raise Misfit(
                f"dims has {len(self.dims)} axes, but its {formatting.shape(shape)} input has "
                f"{len(shape)}."
            )
        return tuple(shape[axis - 1] for axis in self.dims)


@Layer.register
class RepeatVector(Reshaping):
    """Repeats a vector as every step of a sequence, as for a decoder."""

    starter: ClassVar[dict[str, Any]] = {"n": 8}

    n: Annotated[int, about("How many steps.", ge=1, le=MAX_SIZE)]

    def summary(self) -> str:
        return f"{self.n} times"

    def shape_after(self, shape: Shape) -> Shape:
        self.require_rank(shape, 1, "Add a Flatten or a global pooling layer before it.")
        return (self.n, shape[0])
