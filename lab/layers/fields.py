"""Settings that several layer types share."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from lab.errors import Refusal, unknown
from lab.layers.initializers import Initializer
from lab.settings import Settings, Tensor, about, is_on

ActivationName = Literal[
    "linear", "relu", "leaky_relu", "relu6", "elu", "selu", "gelu", "silu", "hard_silu", "mish",
    "tanh", "sigmoid", "hard_sigmoid", "softplus", "softsign", "exponential", "softmax",
    "log_softmax",
]  # fmt: skip

MAX_SIZE = 10**12  # of an axis, a window or a layer's width


def _strength(help: str, norm: str) -> Any:
    search = {"low": 1e-6, "high": 1e-2, "scale": "log"}
    return about(help, ge=0, live=True, search=search, inherits=norm)


class Penalty(Settings):
    """A cost on large weights, added to the loss."""

    l1: Annotated[float | None, _strength("Adds l1·Σ|w|, which zeroes weights.", "l1")] = None
    l2: Annotated[float | None, _strength("Adds l2·Σw², which shrinks weights.", "l2")] = None

    def build(self, keras: Any) -> Any:
        if self.l1 and self.l2:
            return keras.regularizers.L1L2(self.l1, self.l2)
        if self.l1:
            return keras.regularizers.L1(self.l1)
        return keras.regularizers.L2(self.l2) if self.l2 else None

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


def _is_whole(given: Any, least: int) -> bool:
    sizes = given if isinstance(given, list | tuple) else [given]
    return bool(sizes) and all(type(size) is int and least <= size <= MAX_SIZE for size in sizes)


def _sizes(given: Any) -> Any:
    if not _is_whole(given, 1):
        raise Refusal(f"must be a positive whole number, or one per axis; got {given!r}.")
    return given


def _amounts(given: Any) -> Any:
    if not _is_whole(given, 0):
        raise Refusal(f"must be a whole number from 0, or one per axis; got {given!r}.")
    return given


def _margins(given: Any) -> Any:
    for margin in given if isinstance(given, list | tuple) else [given]:
        if not _is_whole(margin, 0) or (not isinstance(margin, int) and len(margin) != 2):
            raise Refusal(
                "must be a whole number from 0, one per axis, or [before, after] per axis; "
                f"got {given!r}."
            )
    return given


def padding_among(*words: str) -> BeforeValidator:
    def check(given: Any) -> Any:
        if not (given in words if isinstance(given, str) else _is_whole(given, 0)):
            listed = ", ".join(f'"{word}"' for word in words)
            raise Refusal(f"must be {listed}, or a whole number from 0; got {given!r}.")
        return given

    return BeforeValidator(check)


def _activation(given: Any) -> Any:
    if isinstance(given, str):
        return given.replace("swish", "silu")
    return "linear" if given is None else given


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, int | float | str) else given


def width(help: str) -> Any:
    return about(help, ge=1, le=MAX_SIZE, width=True)


def inherited_initializer(help: str, **more: Any) -> Any:
    search = {"values": ["glorot_uniform", "he_normal", "lecun_normal"]}
    return about(help, search=search, inherits="kernel_initializer", **more)


def inherited_penalty(help: str, **more: Any) -> Any:
    return about(help, inherits="kernel_regularizer", **more)


OneOrMore = BeforeValidator(_listed)
Sizes = Annotated[int | tuple[int, ...], BeforeValidator(_sizes)]
Amounts = Annotated[int | tuple[int, ...], BeforeValidator(_amounts)]
Margins = Annotated[int | tuple[int | tuple[int, int], ...], BeforeValidator(_margins)]
Regularizer = Annotated[Penalty, BeforeValidator(_penalty)]

Units = Annotated[int, width("How many numbers come out.")]
Filters = Annotated[int, width("How many feature maps come out.")]
KernelSize = Annotated[Sizes, about("The size of a filter.", search={"values": [3, 5]})]
Axis = Annotated[
    int, about("As Keras counts: 1 is the first after the batch, -1 the last.", show="rare")
]
ActivationField = Annotated[
    ActivationName,
    BeforeValidator(_activation),
    about("The non-linearity on each output.", search={"values": ["relu", "elu", "tanh"]}),
]
Padding = Annotated[
    Literal["valid", "same"] | int | tuple[int, ...],
    padding_among("valid", "same"),
    about('"valid" lets the output shrink; "same" pads the edges; a number pads each side.'),
]
UseBias = Annotated[bool, about("Learn an offset for each output.", show="rare")]
KernelInitializer = Annotated[
    Initializer | None,
    inherited_initializer("How the weights start. He suits ReLU; Glorot suits tanh."),
]
BiasInitializer = Annotated[Initializer, about("How the biases start.", show="rare")]
KernelRegularizer = Annotated[Regularizer, inherited_penalty("A penalty on the weights.")]
BiasRegularizer = Annotated[Regularizer, about("A penalty on the biases.", show="rare")]
