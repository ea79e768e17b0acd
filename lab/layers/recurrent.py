"""Recurrent layers, one-way or bidirectional."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Self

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
    gate_names: ClassVar[tuple[str, ...]] = ()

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

    def shape_after(self, shape: Shape, *state: Shape) -> Shape:
        self.require_rank(shape, 2, _NO_STEPS if len(shape) == 1 else "")
        width = self.units * self.directions
        return (shape[0], width) if self.return_sequences else (width,)

    def bias_shape(self) -> Shape:
        return (self.gates * self.units,)

    def weights(self, shape: Shape, *state: Shape) -> list[Weight]:
        width = self.gates * self.units
        shapes: list[Shape] = [(shape[-1], width), (self.units, width)]
        shapes += [self.bias_shape()] * self.use_bias
        return [Weight(each) for each in shapes] * self.directions

    def macs(self, shape: Shape, *state: Shape) -> int:
        steps, features = shape
        return self.directions * steps * (features + self.units) * self.gates * self.units

    def workings(self, shape: Shape, *state: Shape) -> int:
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

    def connect(self, keras: Keras, built: KerasLayer, *signals: Signal, **mode: Any) -> Tensor:
        """In a decoder, a second signal is where each of its states starts."""
        for start in signals[1:]:
            mode["initial_state"] = [start.x] * len(self.state_names)
        return super().connect(keras, built, signals[0], **mode)

    @abstractmethod
    def step(
        self, keras: Keras, inputs: Tensor, states: list[Tensor], kernel: Tensor, bias: Tensor
    ) -> tuple[list[Tensor], list[Tensor]]:
        """The next states, and the gates that Keras keeps to itself.

        `inputs` are through their kernel and bias already. `kernel` and `bias` are the state's.
        """

    def functions(self, keras: Keras) -> list[Callable[[Tensor], Tensor]]:
        """Its activation, and that of its gates."""
        names = self.activation, getattr(self, "recurrent_activation", "linear")
        return [keras.activations.get(name) for name in names]


@Layer.register
class SimpleRNN(Recurrent):
    """Reads a sequence step by step, carrying one state."""

    gates = 1

    def step(
        self, keras: Keras, inputs: Tensor, states: list[Tensor], kernel: Tensor, bias: Tensor
    ) -> tuple[list[Tensor], list[Tensor]]:
        return [self.functions(keras)[0](inputs + states[0] @ kernel)], []


@Layer.register
class LSTM(Recurrent):
    """Reads a sequence with gates that guard a long-lived cell state."""

    gates = 4
    state_names = ("hidden state", "cell state")
    gate_names = ("forget gate", "input gate", "candidate", "output gate")

    recurrent_activation: GateActivation = "sigmoid"
    unit_forget_bias: Annotated[bool, about("Start with the forget gate open.", show="rare")] = True

    def keras_arguments(self, keras: Keras) -> dict[str, Any]:
        # Keras's cuDNN path on JAX returns a backward pass's steps in another order than its own
        # reference does.
        doubtful = self.bidirectional and keras.backend.backend() == "jax"
        return super().keras_arguments(keras) | ({"use_cudnn": False} if doubtful else {})

    def step(
        self, keras: Keras, inputs: Tensor, states: list[Tensor], kernel: Tensor, bias: Tensor
    ) -> tuple[list[Tensor], list[Tensor]]:
        (squash, gate), (hidden, cell) = self.functions(keras), states
        write, keep, new, show = keras.ops.split(inputs + hidden @ kernel, 4, axis=-1)
        write, keep, new, show = gate(write), gate(keep), squash(new), gate(show)
        cell = keep * cell + write * new
        return [show * squash(cell), cell], [keep, write, new, show]


@Layer.register
class GRU(Recurrent):
    """Reads a sequence with two gates: lighter than an LSTM."""

    gates = 3
    gate_names = ("update gate", "reset gate", "candidate")

    recurrent_activation: GateActivation = "sigmoid"
    reset_after: Annotated[
        bool, about("Apply the reset gate after the matrix product, not before.", show="rare")
    ] = True

    def bias_shape(self) -> Shape:
        return (2, *super().bias_shape()) if self.reset_after else super().bias_shape()

    def step(
        self, keras: Keras, inputs: Tensor, states: list[Tensor], kernel: Tensor, bias: Tensor
    ) -> tuple[list[Tensor], list[Tensor]]:
        (squash, gate), [hidden] = self.functions(keras), states
        given, kernels, biases = (keras.ops.split(x, 3, axis=-1) for x in (inputs, kernel, bias))
        keep, reset = (gate(given[i] + hidden @ kernels[i] + biases[i]) for i in (0, 1))
        if self.reset_after:
            new = squash(given[2] + reset * (hidden @ kernels[2] + biases[2]))
        else:
            new = squash(given[2] + (reset * hidden) @ kernels[2])
        return [keep * hidden + (1 - keep) * new], [keep, reset, new]
