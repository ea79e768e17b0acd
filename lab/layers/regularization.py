"""Dropout and batch normalisation."""

from typing import Annotated, Any, ClassVar

from lab.layers import noise
from lab.layers.base import KerasLayer, Layer, Shape, Weight
from lab.settings import Tensor, about, is_on


@Layer.register
class Dropout(Layer):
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

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def forward(self, built: KerasLayer, x: Tensor, training: bool) -> Tensor:
        from keras import ops

        if not training or not is_on(self.rate):
            return x
        kept = noise.uniform(tuple(x.shape), built.seed_generator.next()) >= self.rate
        return x * (ops.cast(kept, x.dtype) / (1 - self.rate))


@Layer.register
class BatchNormalization(Layer):
    """Standardises each channel over the batch, then learns its scale and offset."""

    family = "regularization"
    mixes_examples = True
    # Keras's 0.99 leaves the moving averages far behind on a short run.
    starter: ClassVar[dict[str, Any]] = {"momentum": 0.9}

    momentum: Annotated[
        float,
        about(
            "Decay of the moving averages used at test time. 0.9 suits short runs.",
            ge=0,
            le=1,
            live=True,
            search={"low": 0.8, "high": 0.99},
        ),
    ] = 0.99
    epsilon: Annotated[float, about("Added to the variance.", gt=0, show="rare")] = 0.001
    center: Annotated[bool, about("Learn an offset, β.", show="rare")] = True
    scale: Annotated[bool, about("Learn a scale, γ.", show="rare")] = True

    def summary(self) -> str:
        return f"momentum {self.momentum:.3g}"

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def weights(self, shape: Shape) -> list[Weight]:
        learned = [Weight(shape[-1:])] * (self.scale + self.center)
        return learned + [Weight(shape[-1:], trainable=False)] * 2

    def forward(self, built: KerasLayer, x: Tensor, training: bool) -> Tensor:
        from keras import ops

        from lab.backends import backend

        if not training:
            return built(x, training=False)
        gamma = built.gamma.value if self.scale else ops.ones(x.shape[-1:])
        beta = built.beta.value if self.center else ops.zeros(x.shape[-1:])
        x, mean, variance = backend.batch_norm(x, gamma, beta, self.epsilon)
        for moving, now in ((built.moving_mean, mean), (built.moving_variance, variance)):
            moving.assign(moving.value * self.momentum + now * (1 - self.momentum))
        return x
