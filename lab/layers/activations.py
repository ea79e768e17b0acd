"""Non-linearities as layers of their own."""

from typing import Annotated, Any, ClassVar

from lab.layers import fields
from lab.layers.base import Layer, Misfit, Pointwise, Shape, Weight, Weighted
from lab.layers.initializers import Initializer
from lab.settings import about

_SLOPES = {"low": 0.01, "high": 0.3}


class Rectifier(Pointwise):
    family = "activation"

    @property
    def is_linear(self) -> bool:
        return False


@Layer.register
class Activation(Pointwise):
    """Applies a non-linearity on its own, as after batch normalisation."""

    family = "activation"
    starter: ClassVar[dict[str, Any]] = {"activation": "relu"}

    activation: fields.ActivationField

    def summary(self) -> str:
        return self.activation


@Layer.register
class ReLU(Rectifier):
    """Passes positive values and zeroes the rest."""

    max_value: Annotated[float | None, about("A ceiling, such as MobileNet's 6.", ge=0)] = None
    negative_slope: Annotated[float, about("The slope below the threshold.", ge=0)] = 0.0
    threshold: Annotated[float, about("Where values start to pass.", ge=0, show="rare")] = 0.0

    def summary(self) -> str:
        return "" if self.max_value is None else f"up to {self.max_value:g}"

    @property
    def plateaus(self) -> tuple[float, ...]:
        return () if self.negative_slope else (0,)


@Layer.register
class LeakyReLU(Rectifier):
    """A ReLU with a small slope below zero, so that no unit is ever quite dead."""

    starter: ClassVar[dict[str, Any]] = {"negative_slope": 0.01}

    negative_slope: Annotated[float, about("The slope below zero.", ge=0, search=_SLOPES)] = 0.3

    def summary(self) -> str:
        return f"slope {self.negative_slope:.3g}"


@Layer.register
class PReLU(Rectifier, Weighted):
    """A leaky ReLU that learns its slopes."""

    shared_axes: Annotated[
        tuple[int, ...] | None,
        fields.OneOrMore,
        about("Axes that share a slope, from 1: [1, 2] gives an image one per channel."),
    ] = None
    alpha_initializer: Annotated[Initializer, about("How the slopes start.", show="rare")] = "zeros"

    def shape_after(self, shape: Shape) -> Shape:
        if not all(1 <= axis <= len(shape) for axis in self.shared_axes or ()):
            raise Misfit(f"shared_axes must lie between 1 and {len(shape)}, for this input.")
        return shape

    def weights(self, shape: Shape) -> list[Weight]:
        shared = self.shared_axes or ()
        return [Weight(tuple(1 if axis in shared else n for axis, n in enumerate(shape, 1)))]
