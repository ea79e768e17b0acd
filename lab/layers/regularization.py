"""Noise in training, against overfitting."""

from math import prod
from typing import Annotated, Any, ClassVar, Self

from lab.layers import noise
from lab.layers.base import Keras, KerasLayer, Layer, Misfit, Needs, Pointwise, Shape, Signal
from lab.settings import Tensor, about, is_on


@Layer.register
class Dropout(Pointwise):
    """Zeroes random values in training and scales up the rest, against overfitting."""

    family = "regularization"
    starter: ClassVar[dict[str, Any]] = {"rate": 0.3}

    rate: Annotated[
        float | None,
        about(
            "The share of values dropped.",
            ge=0,
            lt=1,
            live=True,
            search={"low": 0, "high": 0.6},
            inherits="dropout",
        ),
    ] = None

    def summary(self) -> str:
        return "the network's rate" if self.rate is None else f"rate {self.rate:.3g}"

    def fitted(self, needs: Needs | None) -> Self:
        if self.rate is None:
            raise Misfit("has no rate. Give it one, or set model.dropout for the whole network.")
        return self

    def draws(self, shape: Shape) -> Shape:
        """The shape of one example's random choices."""
        return shape

    def workings(self, shape: Shape) -> int:
        return prod(self.draws(shape))

    def forward(self, keras: Keras, built: KerasLayer, *signals: Signal, training: bool) -> Tensor:
        x, rate = signals[0].x, self.rate
        if not training or rate is None or not is_on(rate):
            return x
        shape = (x.shape[0], *self.draws(tuple(x.shape[1:])))
        kept = noise.uniform(shape, built.seed_generator.next()) >= rate
        return x * keras.ops.cast(keras.ops.cast(kept, "float32") / (1 - rate), x.dtype)


class SpatialDropout(Dropout):
    starter: ClassVar[dict[str, Any]] = {"rate": 0.1}
    axes: ClassVar[int]

    def shape_after(self, shape: Shape) -> Shape:
        self.require_rank(shape, self.axes + 1, "Use Dropout here.")
        return shape

    def draws(self, shape: Shape) -> Shape:
        return (*(1,) * self.axes, shape[-1])


@Layer.register
class SpatialDropout2D(SpatialDropout):
    """Drops whole feature maps of an image, since neighbouring pixels stand in for each other."""

    axes = 2


@Layer.register
class SpatialDropout1D(SpatialDropout):
    """Drops features of a sequence at all of its steps at once."""

    axes = 1


@Layer.register
class SpatialDropout3D(SpatialDropout):
    """Drops whole channels of a volume."""

    axes = 3


@Layer.register
class GaussianNoise(Pointwise):
    """Adds random noise in training."""

    family = "regularization"
    starter: ClassVar[dict[str, Any]] = {"stddev": 0.1}

    stddev: Annotated[
        float, about("The noise's deviation.", ge=0, le=1, search={"low": 0, "high": 0.5})
    ]

    def summary(self) -> str:
        return f"deviation {self.stddev:.3g}"
