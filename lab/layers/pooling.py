"""Pooling, by window and over the whole input."""

from typing import Annotated, Literal

from lab import formatting
from lab.layers import fields
from lab.layers.base import Keras, KerasLayer, Layer, Shape, Signal
from lab.layers.receptive import Field
from lab.layers.window import Sliding, Spatial, Window
from lab.settings import Tensor, about


class Pooling(Sliding):
    family = "pooling"
    noun = "pool"

    pool_size: Annotated[fields.Sizes, about("The size of the window.")] = 2
    strides: Annotated[
        fields.Sizes | None, about("How far the window moves. Left out: its own size.")
    ] = None
    padding: Annotated[
        Literal["valid", "same"], about('"same" pads the edges; "valid" lets the output shrink.')
    ] = "valid"

    def summary(self) -> str:
        stride = f", stride {max(self.per_axis(self.strides))}" if self.strides else ""
        return f"pools of {formatting.shape(self.per_axis(self.pool_size))}{stride}"

    def windows(self) -> list[Window]:
        settings = (self.pool_size, self.strides or self.pool_size, self.padding)
        return list(map(Window, *map(self.per_axis, settings)))

    def precision_under(self, policy: str) -> str:
        # TensorFlow pools no volume in float16 on a CPU.
        return policy.replace("mixed_float16", "float32") if self.axes == 3 else policy

    def shape_after(self, shape: Shape) -> Shape:
        return (*self.positions(shape), shape[-1])

    def keras_arguments(self, keras: Keras) -> dict[str, object]:
        return {"pool_size": self.pool_size} | super().keras_arguments(keras)

    def connect(self, keras: Keras, built: KerasLayer, *signals: Signal, **mode: bool) -> Tensor:
        return built(self.cleared(keras, signals[0]), **mode)


class GlobalPooling(Spatial):
    family = "pooling"

    keepdims: Annotated[bool, about("Keep the spatial axes, at size 1.", show="rare")] = False

    def shape_after(self, shape: Shape) -> Shape:
        self.require_rank(shape, self.axes + 1, "Remove it, or move it earlier.")
        return (*(1,) * self.axes * self.keepdims, shape[-1])

    def receptive_field(self, field: Field, shape: Shape) -> None:
        return None


class Largest(Layer):
    keeps_input = True

    @property
    def is_linear(self) -> bool:
        return False


@Layer.register
class MaxPooling2D(Pooling, Largest):
    """Shrinks an image to the largest value of each window."""

    axes = 2


@Layer.register
class AveragePooling2D(Pooling):
    """Shrinks an image to the mean of each window."""

    axes = 2


@Layer.register
class GlobalMaxPooling2D(GlobalPooling, Largest):
    """Reduces each feature map of an image to its largest value."""

    axes = 2


@Layer.register
class GlobalAveragePooling2D(GlobalPooling):
    """Reduces each feature map of an image to its mean."""

    axes = 2


@Layer.register
class MaxPooling1D(Pooling, Largest):
    """Shrinks a sequence to the largest value of each window."""

    axes = 1


@Layer.register
class AveragePooling1D(Pooling):
    """Shrinks a sequence to the mean of each window."""

    axes = 1


@Layer.register
class GlobalMaxPooling1D(GlobalPooling, Largest):
    """Reduces each feature of a sequence to its largest value."""

    axes = 1
    takes_mask = True

    def connect(self, keras: Keras, built: KerasLayer, *signals: Signal, **mode: bool) -> Tensor:
        ((x, mask),) = signals
        if mask is not None:  # Keras's layer takes none
            x = keras.ops.where(mask[..., None], x, keras.ops.min(x, axis=1, keepdims=True))
        return built(x, **mode)


@Layer.register
class GlobalAveragePooling1D(GlobalPooling):
    """Reduces each feature of a sequence to its mean."""

    axes = 1
    takes_mask = True


@Layer.register
class MaxPooling3D(Pooling, Largest):
    """Shrinks a volume to the largest value of each window."""

    axes = 3


@Layer.register
class AveragePooling3D(Pooling):
    """Shrinks a volume to the mean of each window."""

    axes = 3


@Layer.register
class GlobalMaxPooling3D(GlobalPooling, Largest):
    """Reduces each channel of a volume to its largest value."""

    axes = 3


@Layer.register
class GlobalAveragePooling3D(GlobalPooling):
    """Reduces each channel of a volume to its mean."""

    axes = 3
