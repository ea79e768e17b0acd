"""Fully connected layers, activations, and the head."""

from math import prod
from typing import Annotated, Any, ClassVar, Self

from lab.layers import fields
from lab.layers.base import Head, KerasLayer, Layer, Misfit, Shape, Weight
from lab.layers.fields import Penalty
from lab.settings import Tensor, about


class Affine(Layer):
    """A layer with one kernel and one bias."""

    kernel_initializer: fields.KernelInitializer = "glorot_uniform"
    kernel_regularizer: fields.KernelRegularizer = Penalty()
    use_bias: fields.UseBias = True
    bias_initializer: fields.BiasInitializer = "zeros"
    bias_regularizer: fields.BiasRegularizer = Penalty()

    def kernel_shape(self, shape: Shape) -> Shape:
        return (shape[-1], self.output_shape(shape)[-1])

    def weights(self, shape: Shape) -> list[Weight]:
        kernel = self.kernel_shape(shape)
        return [Weight(kernel), Weight(kernel[-1:])] if self.use_bias else [Weight(kernel)]

    def macs(self, shape: Shape) -> int:
        return prod(self.output_shape(shape)[:-1]) * prod(self.kernel_shape(shape))


@Layer.register
class Dense(Affine):
    """Connects every input on the last axis to every unit."""

    family = "dense"
    starter: ClassVar[dict[str, Any]] = {"units": 64, "activation": "relu"}

    units: fields.Units
    activation: fields.ActivationField = "linear"

    def summary(self) -> str:
        return f"{self.units} units, {self.activation}"

    def output_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], self.units)


@Layer.register
class Activation(Layer):
    """Applies a non-linearity on its own, as after batch normalisation."""

    family = "activation"
    starter: ClassVar[dict[str, Any]] = {"activation": "relu"}

    activation: fields.ActivationField

    def summary(self) -> str:
        return self.activation

    def output_shape(self, shape: Shape) -> Shape:
        return shape


@Layer.register
class Output(Affine):
    """The head: a dense layer whose size, activation and loss come from the task."""

    family = "output"

    units: Annotated[int | None, about("Needed only without data.", ge=1, show="rare")] = None
    activation: Annotated[str | None, about("The task decides it.", show="never")] = None

    def summary(self) -> str:
        return f"{self.units} units, {self.activation}" if self.activation else ""

    def fitted(self, head: Head | None) -> Self:
        if head is None:
            return self
        for key, needed in head._asdict().items():
            if (given := getattr(self, key)) not in (None, needed):
                raise Misfit(f"has {key} {given}, but this data needs {needed}. Leave {key} out.")
        return self.model_copy(update=head._asdict())

    def output_shape(self, shape: Shape) -> Shape:
        self.require_rank(shape, 1, "Add a Flatten or a global pooling layer before it.")
        if self.units is None:
            raise Misfit("has no size. Choose data, or give it units.")
        return (self.units,)

    def build(self) -> KerasLayer:
        import keras

        return keras.layers.Dense(**self.keras_arguments())

    def forward(self, built: KerasLayer, x: Tensor, training: bool) -> Tensor:
        """Stops before the activation: losses are exact only on logits."""
        from keras import ops

        logits = ops.matmul(x, built.kernel)
        return ops.add(logits, built.bias) if self.use_bias else logits
