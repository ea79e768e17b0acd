"""Recurrent layers, one-way or bidirectional."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np

from lab.layers import fields
from lab.layers.base import Keras, KerasLayer, Layer, Repeatable, Shape, Signal, Weight
from lab.layers.core import Affine
from lab.layers.fields import Penalty
from lab.layers.initializers import Initializer
from lab.layers.receptive import Field
from lab.settings import Tensor, about

_RATES = {"low": 0, "high": 0.5}
_NO_STEPS = "Turn on return_sequences in the recurrent layer before it, or add a Reshape."
GateActivation = Annotated[fields.ActivationName, about("The gates' non-linearity.", show="rare")]


class Recurrent(Repeatable, Affine):
    family = "recurrent"
    starter: ClassVar[dict[str, Any]] = {"units": 64}
    takes_mask = True
    our_own = ("bidirectional",)
    gates: ClassVar[int]
    state_names: ClassVar[tuple[str, ...]] = ("hidden state",)

    units: fields.Units
    activation: fields.ActivationField = "tanh"
    return_sequences: Annotated[
        bool, about("Pass on every step's state, as another recurrent layer needs.")
    ] = False
    bidirectional: Annotated[bool, about("Also read backwards, and join the two results.")] = False
    dropout: Annotated[
        float, about("The share of inputs dropped.", ge=0, lt=1, show="rare", search=_RATES)
    ] = 0.0
    recurrent_dropout: Annotated[
        float, about("The share of the state dropped.", ge=0, lt=1, show="rare", search=_RATES)
    ] = 0.0
    recurrent_initializer: Annotated[
        Initializer, about("How the weights on the state start.", show="rare")
    ] = "orthogonal"
    recurrent_regularizer: Annotated[
        fields.Regularizer,
        fields.inherited_penalty("A penalty on the weights on the state.", show="rare"),
    ] = Penalty()

    @property
    def directions(self) -> int:
        return 2 if self.bidirectional else 1

    def summary(self) -> str:
        return f"{self.units} units" + ", both ways" * self.bidirectional

    def repetition(self, number: int) -> Self:
        return self if number == self.repeat else self.but(return_sequences=True)

    @property
    def is_linear(self) -> bool:
        return False

    def mask_after(self, *masks: Tensor | None) -> Tensor | None:
        return masks[0] if self.return_sequences else None

    def shape_after(self, shape: Shape) -> Shape:
        self.require_rank(shape, 2, _NO_STEPS if len(shape) == 1 else "")
        width = self.units * self.directions
        return (shape[0], width) if self.return_sequences else (width,)

    def bias_shape(self) -> Shape:
        return (self.gates * self.units,)

    def weights(self, shape: Shape) -> list[Weight]:
        width = self.gates * self.units
        shapes: list[Shape] = [(shape[-1], width), (self.units, width)]
        shapes += [self.bias_shape()] * self.use_bias
        return [Weight(each) for each in shapes] * self.directions

    def macs(self, shape: Shape) -> int:
        steps, features = shape
        return self.directions * steps * (features + self.units) * self.gates * self.units

    def workings(self, shape: Shape) -> int:
        """At each step: the gates, and each state before and after it."""
        kept = self.gates + 2 * len(self.state_names)
        return self.directions * shape[0] * kept * self.units

    def receptive_field(self, field: Field, shape: Shape) -> None:
        return None

    def build(self, keras: Keras) -> KerasLayer:
        kind, arguments = getattr(keras.layers, self.type), self.keras_arguments(keras)
        if not self.bidirectional:
            return kind(**arguments)
        frozen = {} if self.trainable else {"trainable": False}
        return keras.layers.Bidirectional(kind(**arguments), name=self.name, **frozen)

    def states_of(self, built: KerasLayer, signal: Signal) -> dict[str, Tensor]:
        x = np.asarray(signal.x)[0]
        real = np.ones(len(x), bool) if signal.mask is None else np.asarray(signal.mask)[0]
        if not self.bidirectional:
            return self._read(built.cell, x, real)
        forward = self._read(built.forward_layer.cell, x, real)
        backward = self._read(built.backward_layer.cell, x[::-1], real[::-1])
        return {f"{name}, forward": steps for name, steps in forward.items()} | {
            f"{name}, backward": steps[::-1] for name, steps in backward.items()
        }

    def _read(self, cell: KerasLayer, x: Tensor, real: Tensor) -> dict[str, Tensor]:
        from keras import ops

        history = [cell.get_initial_state(1)]
        for step, is_real in zip(x, real, strict=True):
            inputs = ops.convert_to_tensor(step[None])
            history.append(cell.call(inputs, history[-1])[1] if is_real else history[-1])
        by_state = zip(*history[1:], strict=True)
        return dict(zip(self.state_names, map(ops.concatenate, by_state), strict=True))


@Layer.register
class SimpleRNN(Recurrent):
    """Reads a sequence step by step, carrying one state."""

    gates = 1


@Layer.register
class LSTM(Recurrent):
    """Reads a sequence with gates that guard a long-lived cell state."""

    gates = 4
    state_names = ("hidden state", "cell state")

    recurrent_activation: GateActivation = "sigmoid"
    unit_forget_bias: Annotated[bool, about("Start with the forget gate open.", show="rare")] = True

    def keras_arguments(self, keras: Keras) -> dict[str, Any]:
        # Keras's cuDNN path on JAX returns a backward pass's steps in another order than its own
        # reference does.
        doubtful = self.bidirectional and keras.backend.backend() == "jax"
        return super().keras_arguments(keras) | ({"use_cudnn": False} if doubtful else {})


@Layer.register
class GRU(Recurrent):
    """Reads a sequence with two gates: lighter than an LSTM."""

    gates = 3

    recurrent_activation: GateActivation = "sigmoid"
    reset_after: Annotated[
        bool, about("Apply the reset gate after the matrix product, not before.", show="rare")
    ] = True

    def bias_shape(self) -> Shape:
        return (2, *super().bias_shape()) if self.reset_after else super().bias_shape()
