"""Noise in training, against overfitting."""

from math import prod
from typing import Annotated, Any, ClassVar

from lab.layers import noise
from lab.layers.base import Keras, KerasLayer, Layer, Pointwise, Shape, Signal
from lab.settings import Tensor, about, is_on


@Layer.register
class Dropout(Pointwise):
    """Zeroes random values in training and scales up the rest, against overfitting."""

    family = "regularization"
    starter: ClassVar[dict[str, Any]] = {"rate": 0.3}

    rate: Annotated[
        float,
        about(
            "The share of values dropped.", ge=0, lt=1, live=True, search={"low": 0, "high": 0.6}
        ),
    ]

    def summary(self) -> str:
        return f"rate {self.rate:.3g}"

    def draws(self, shape: Shape) -> Shape:
        """The shape of one example's random choices."""
        return shape

    def workings(self, shape: Shape) -> int:
        return prod(self.draws(shape))

    def forward(self, keras: Keras, built: KerasLayer, *signals: Signal, training: bool) -> Tensor:
        x = signals[0].x
        if not training or not is_on(self.rate):
            return x
        shape = (x.shape[0], *self.draws(tuple(x.shape[1:])))
        kept = noise.uniform(shape, built.seed_generator.next()) >= self.rate
        return x * (keras.ops.cast(kept, x.dtype) / (1 - self.rate))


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
