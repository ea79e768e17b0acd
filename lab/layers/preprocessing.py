"""Layers that prepare raw values. Fed by the input, they get it before any standardising."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import NonNegativeFloat

from lab.layers.base import Keras, KerasLayer, Layer, Misfit, Pointwise, Shape, Signal, Weight
from lab.layers.normalization import AlongAxes
from lab.layers.receptive import Field
from lab.settings import Tensor, about

Numbers = float | tuple[float, ...]


def _require_one_each(layer: Layer, size: int, *keys: str) -> None:
    for key in keys:
        if isinstance(given := getattr(layer, key), tuple) and len(given) not in (1, size):
            raise Misfit(f"{key} has {len(given)} numbers, but its input has {size} channels.")


@Layer.register
class Rescaling(Pointwise):
    """Multiplies by a constant and adds another, as to bring pixels into 0 to 1."""

    family = "normalization"
    starter: ClassVar[dict[str, Any]] = {"scale": 1 / 255}
    reads_raw = True

    scale: Annotated[Numbers, about("The factor, or one per channel.")]
    offset: Annotated[Numbers, about("Added afterwards.")] = 0.0

    def summary(self) -> str:
        return f"× {self.scale:.3g}" if isinstance(self.scale, float) else "per channel"

    def shape_after(self, shape: Shape) -> Shape:
        _require_one_each(self, shape[-1], "scale", "offset")
        return shape


@Layer.register
class Normalization(AlongAxes):
    """Standardises each channel by a fixed mean and variance: given, or the training data's."""

    reads_raw = True

    mean: Annotated[Numbers | None, about("One, or one per channel. Left out: measured.")] = None
    variance: Annotated[
        NonNegativeFloat | tuple[NonNegativeFloat, ...] | None, about("Goes with the mean.")
    ] = None

    @property
    def adapts(self) -> bool:
        return self.mean is None

    def summary(self) -> str:
        return "by the training data" if self.adapts else "by fixed numbers"

    def shape_after(self, shape: Shape) -> Shape:
        if (self.mean is None) != (self.variance is None):
            raise Misfit("needs both mean and variance, or neither.")
        _require_one_each(self, self.built_for(shape)[0], "mean", "variance")
        return super().shape_after(shape)

    def weights(self, shape: Shape) -> list[Weight]:
        """The mean, the variance, and a count of the examples behind them."""
        sizes = self.built_for(shape)
        return [Weight(each, trainable=False) for each in (sizes, sizes, ()) if self.adapts]

    def receptive_field(self, field: Field, shape: Shape) -> Field:
        return field

    def keras_arguments(self, keras: Keras) -> dict[str, Any]:
        arguments = super().keras_arguments(keras)
        if isinstance(self.mean, tuple) or isinstance(self.variance, tuple):  # Keras wants both so
            both = np.broadcast_arrays(self.mean, self.variance)  # type: ignore[arg-type]
            arguments |= {"mean": both[0].tolist(), "variance": both[1].tolist()}
        return arguments

    def forward(self, keras: Keras, built: KerasLayer, *signals: Signal, training: bool) -> Tensor:
        if not self.adapts:
            return super().forward(keras, built, *signals, training=training)
        # Keras would freeze its copy of the numbers into a step that other runs share.
        ops, x = keras.ops, keras.ops.swapaxes(signals[0].x, self.axis, -1)
        spread = ops.maximum(ops.sqrt(built.adapt_variance), keras.config.epsilon())
        return ops.swapaxes(ops.subtract(x, built.adapt_mean) / spread, self.axis, -1)


@Layer.register
class Masking(Layer):
    """Marks the steps that hold only one value as padding, which later layers skip."""

    family = "recurrent"
    reads_raw = True

    mask_value: Annotated[float, about("The value that padding is filled with.")] = 0.0

    def summary(self) -> str:
        return f"steps of {self.mask_value:g}"

    def shape_after(self, shape: Shape) -> Shape:
        self.require_rank(shape, 2, "It marks steps, so put it on a sequence.")
        return shape

    @property
    def makes_mask(self) -> bool:
        return True

    def mask_of(self, keras: Keras, x: Tensor) -> Tensor:
        return keras.ops.any(keras.ops.not_equal(x, self.mask_value), axis=-1)
