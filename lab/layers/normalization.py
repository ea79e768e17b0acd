"""Layers that rescale values by statistics of the batch or of the example."""

from math import prod
from typing import Annotated, Any, ClassVar

from lab import formatting
from lab.arithmetic import UNKNOWN
from lab.layers import fields
from lab.layers.base import (
    Keras,
    KerasLayer,
    Layer,
    Misfit,
    Shape,
    Signal,
    Weight,
    Weighted,
    axis_in,
)
from lab.layers.initializers import Initializer
from lab.layers.receptive import Field
from lab.settings import Tensor, about

_MOST_NEIGHBOURS = 4096  # local response sums by a matrix of channels × channels


class AlongAxes(Layer):
    family = "normalization"

    axis: fields.Axis = -1

    def chosen(self, shape: Shape) -> list[int]:
        axes = self.axis if isinstance(self.axis, tuple) else (self.axis,)
        indices = sorted({axis_in(shape, axis) for axis in axes})
        if len(indices) < len(axes):
            raise Misfit(f"names an axis twice in {list(axes)}.")
        return indices

    def shape_after(self, shape: Shape) -> Shape:
        if UNKNOWN in self.built_for(shape):
            raise Misfit(f"needs a fixed size along its axis, but gets {formatting.shape(shape)}.")
        return shape

    def built_for(self, *shapes: Shape) -> Shape:
        return tuple([shapes[0][index] for index in self.chosen(shapes[0])])

    def receptive_field(self, field: Field, shape: Shape) -> Field | None:
        return field if self.chosen(shape) == [len(shape) - 1] else None


class Standardizing(AlongAxes, Weighted):
    epsilon: Annotated[float, about("Added to the variance.", gt=0, show="rare")] = 0.001
    center: Annotated[bool, about("Learn an offset, β.", show="rare")] = True
    scale: Annotated[bool, about("Learn a scale, γ.", show="rare")] = True
    gamma_initializer: Annotated[Initializer, about("How γ starts.", show="rare")] = "ones"

    def weights(self, shape: Shape) -> list[Weight]:
        return [Weight(self.built_for(shape))] * (self.scale + self.center)


@Layer.register
class BatchNormalization(Standardizing):
    """Standardises each channel over the batch, then learns its scale and offset."""

    mixes_examples = True
    takes_mask = True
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

    def summary(self) -> str:
        return f"momentum {self.momentum:.3g}"

    def weights(self, shape: Shape) -> list[Weight]:
        sizes = (shape[axis_in(shape, self.axis)],)
        return [Weight(sizes)] * (self.scale + self.center) + [Weight(sizes, trainable=False)] * 2

    def receptive_field(self, field: Field, shape: Shape) -> Field:
        return field

    def forward(self, keras: Keras, built: KerasLayer, *signals: Signal, training: bool) -> Tensor:
        from lab.backends import backend

        if not training or not self.trainable:  # frozen, it keeps to its moving averages
            return self.connect(keras, built, *signals, training=False)
        ops, ((x, mask),) = keras.ops, signals
        x = ops.cast(x, "float32")  # statistics need the range, in mixed precision too
        is_last = self.axis in (-1, len(x.shape) - 1)
        x = x if is_last else ops.swapaxes(x, self.axis, -1)
        gamma = built.gamma.value if self.scale else ops.ones(x.shape[-1:])
        beta = built.beta.value if self.center else ops.zeros(x.shape[-1:])
        if mask is None or not is_last:
            x, mean, variance = backend.batch_norm(x, gamma, beta, self.epsilon)
        else:
            real = ops.cast(mask, x.dtype)[..., None]
            shares = real / ops.maximum(ops.sum(real), 1)
            mean = ops.sum(x * shares, axis=(0, 1))
            variance = ops.sum(ops.square(x - mean) * shares, axis=(0, 1))
            x = ops.batch_normalization(x, mean, variance, -1, beta, gamma, self.epsilon)
        for moving, now in ((built.moving_mean, mean), (built.moving_variance, variance)):
            moving.assign(moving.value * self.momentum + now * (1 - self.momentum))
        return ops.cast(x if is_last else ops.swapaxes(x, self.axis, -1), built.compute_dtype)


Axes = Annotated[
    int | Annotated[tuple[int, ...], about("", min_length=1)],
    about("One axis or several: 1 is the first after the batch, -1 the last.", show="rare"),
]


@Layer.register
class LayerNormalization(Standardizing):
    """Standardises each position over its own channels, so the batch plays no part."""

    axis: Axes = -1  # type: ignore[assignment]

    def workings(self, shape: Shape) -> int:
        return prod(shape)


@Layer.register
class GroupNormalization(Standardizing):
    """Standardises groups of channels within each example. It suits small batches."""

    starter: ClassVar[dict[str, Any]] = {"groups": 1}

    groups: Annotated[
        int, about("How many groups. -1 gives each channel its own.", ge=-1, le=fields.MAX_SIZE)
    ] = 32

    def summary(self) -> str:
        return "a group per channel" if self.groups == -1 else f"groups: {self.groups}"

    def shape_after(self, shape: Shape) -> Shape:
        if (index := axis_in(shape, self.axis)) != len(shape) - 1:
            raise Misfit("works on the channels. Set axis to -1.")
        if not self.groups or shape[index] % self.groups:
            raise Misfit(f"{self.groups} groups do not divide its {shape[index]} channels.")
        return super().shape_after(shape)

    def workings(self, shape: Shape) -> int:
        return prod(shape)

    def receptive_field(self, field: Field, shape: Shape) -> None:
        return None


@Layer.register
class UnitNormalization(AlongAxes):
    """Scales each vector to length 1, as for comparing faces."""

    keeps_input = True

    axis: Axes = -1  # type: ignore[assignment]

    @property
    def is_linear(self) -> bool:
        return False


@Layer.register
class LocalResponseNormalization(Layer):
    """AlexNet's: divides each value by (bias + alpha·Σx²)^beta, over neighbouring channels."""

    family = "normalization"
    keeps_input = True

    depth_radius: Annotated[int, about("Channels to each side.", ge=0, le=fields.MAX_SIZE)] = 2
    bias: Annotated[float, about("Added to the sum.", gt=0)] = 2.0
    alpha: Annotated[float, about("Multiplies the sum of squares.", ge=0)] = 1e-4
    beta: Annotated[float, about("The exponent.", ge=0)] = 0.75

    def summary(self) -> str:
        return f"over {2 * self.depth_radius + 1} channels"

    def shape_after(self, shape: Shape) -> Shape:
        if shape[-1] > _MOST_NEIGHBOURS:
            raise Misfit(
                f"takes a fixed number of channels, up to {_MOST_NEIGHBOURS:,}, but gets "
                f"{formatting.shape(shape)}. Move it after a convolution."
            )
        return shape

    def workings(self, shape: Shape) -> int:
        return 2 * prod(shape)

    def build(self, keras: Keras) -> KerasLayer:
        """Keras has no such layer. This one only gives the result a name."""
        return keras.layers.Identity(name=self.name)

    def connect(self, keras: Keras, built: KerasLayer, *signals: Signal, **mode: bool) -> Tensor:
        ops, x, radius = keras.ops, signals[0].x, self.depth_radius
        neighbours = ops.triu(ops.tri(x.shape[-1], k=radius), k=-radius)
        energy = ops.matmul(ops.square(x), ops.multiply(neighbours, self.alpha))
        return built(ops.multiply(x, ops.power(ops.add(energy, self.bias), -self.beta)))
