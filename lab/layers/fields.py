"""Settings that several layer types share."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from lab.errors import Refusal, unknown
from lab.settings import Settings, Tensor, about, is_on

ActivationName = Literal[
    "linear", "relu", "leaky_relu", "elu", "selu", "gelu", "silu", "tanh", "sigmoid", "softplus",
    "softmax",
]  # fmt: skip
InitializerName = Literal[
    "glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "lecun_uniform", "lecun_normal",
    "orthogonal", "random_uniform", "random_normal", "zeros", "ones",
]  # fmt: skip

_STRENGTHS = {"low": 1e-6, "high": 1e-2, "scale": "log"}


class Penalty(Settings):
    """A cost on large weights, added to the loss."""

    l1: Annotated[
        float, about("Adds l1·Σ|w|, which zeroes weights.", ge=0, live=True, search=_STRENGTHS)
    ] = 0.0
    l2: Annotated[
        float, about("Adds l2·Σw², which shrinks weights.", ge=0, live=True, search=_STRENGTHS)
    ] = 0.0

    def build(self) -> Any:
        import keras

        return keras.regularizers.L1L2(self.l1, self.l2) if self.l1 or self.l2 else None

    def terms(self, weight: Tensor) -> list[Tensor]:
        from keras import ops

        parts = ((self.l1, ops.abs), (self.l2, ops.square))
        return [strength * ops.sum(size(weight)) for strength, size in parts if is_on(strength)]


def _penalty(given: Any) -> Any:
    """Keras also takes None, and a regulariser's name for a strength of 0.01."""
    if not isinstance(given, str):
        return {} if given is None else given
    if given.lower() not in ("l1", "l2", "l1_l2", "l1l2"):
        raise unknown("regulariser", given, ["l1", "l2", "l1_l2"])
    return {norm: 0.01 for norm in ("l1", "l2") if norm in given.lower()}


def _sizes(given: Any) -> Any:
    sizes = given if isinstance(given, list | tuple) else [given]
    if not sizes or not all(type(size) is int and size > 0 for size in sizes):
        raise Refusal(f"must be a positive whole number, or one per axis; got {given!r}.")
    return given


def _activation(given: Any) -> Any:
    return "linear" if given is None else "silu" if given == "swish" else given


def _initializer(given: Any) -> Any:
    """Keras also takes the class's name, as in HeNormal."""
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", given).lower() if isinstance(given, str) else given


Sizes = Annotated[int | tuple[int, ...], BeforeValidator(_sizes)]
Initializer = Annotated[InitializerName, BeforeValidator(_initializer)]
Regularizer = Annotated[Penalty, BeforeValidator(_penalty)]

Units = Annotated[
    int, about("How many numbers come out.", ge=1, search={"values": [32, 64, 128, 256]})
]
ActivationField = Annotated[
    ActivationName,
    BeforeValidator(_activation),
    about("The non-linearity on each output.", search={"values": ["relu", "elu", "tanh"]}),
]
Padding = Annotated[
    Literal["valid", "same"], about('"same" pads the edges; "valid" lets the output shrink.')
]
UseBias = Annotated[bool, about("Learn an offset for each output.", show="rare")]
KernelInitializer = Annotated[
    Initializer,
    about(
        "How the weights start. He suits ReLU; Glorot suits tanh.",
        search={"values": ["glorot_uniform", "he_normal", "lecun_normal"]},
    ),
]
BiasInitializer = Annotated[Initializer, about("How the biases start.", show="rare")]
KernelRegularizer = Annotated[Regularizer, about("A penalty on the weights.")]
BiasRegularizer = Annotated[Regularizer, about("A penalty on the biases.", show="rare")]
