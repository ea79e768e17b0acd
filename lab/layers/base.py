"""What every layer type declares.

The methods under "With Keras" are handed the `keras` module. Code export hands them a stand-in
that writes down what they do, so they must not look inside a tensor.
"""

import re
from collections.abc import Sequence
from math import prod
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BeforeValidator, SerializeAsAny, field_validator

from lab import formatting
from lab.errors import Refusal
from lab.layers import fields, initializers
from lab.layers.fields import Penalty
from lab.layers.receptive import Field, Reach, Reads
from lab.optimizers import Optimizer
from lab.settings import Tensor, Variant, about

Shape = tuple[int, ...]  # without the batch, channels last; a size may be UNKNOWN
Keras = Any
KerasLayer = Any
# A head answers at each step; or, of a whole vocabulary, is asked about a sample in training.
Layout = Literal["steps", "sampled"]

INPUT = "input"
INSIDE = "."  # joins a block's name to those of its parts. No name of the user's has it.
_INPUT_KINDS = {
    1: "a flat vector",
    2: "a sequence (steps × features)",
    3: "an image (h × w × c)",
    4: "a volume (d × h × w × c)",
}
_CHANCES = ("rate", "dropout", "recurrent_dropout", "stddev")
_PLATEAUS = {
    "relu": (0,),
    "relu6": (0,),
    "tanh": (-1, 1),
    "sigmoid": (0, 1),
    "hard_sigmoid": (0, 1),
}


class Misfit(Refusal):
    """A layer cannot take its input. `too_small`: removing an earlier layer could cure it."""

    def __init__(self, message: str, *, too_small: bool = False) -> None:
        super().__init__(message)
        self.too_small = too_small


class Weight(NamedTuple):
    shape: Shape
    trainable: bool = True


class Head(NamedTuple):
    """What a task needs of the Output layer."""

    units: int
    activation: str
    layout: Layout | None = None


class Needs(NamedTuple):
    """What the task and the data decide about a network."""

    head: Head
    tokens: int  # the inputs are ids below this; 0 if they are not ids
    is_text: bool = False  # id 0 is padding
    target_steps: int = 0  # if a decoder reads the target

    @property
    def in_decoder(self) -> "Needs":
        """It reads the head's ids, and one more that starts an answer."""
        return self._replace(tokens=self.head.units + 1)


class Signal(NamedTuple):
    """A tensor, and which of its steps are real rather than padding."""

    x: Tensor
    mask: Tensor | None = None


class Layer(Variant):
    kind = "layer"
    types: ClassVar[dict[str, Any]] = {}

    family: ClassVar[str]
    starter: ClassVar[dict[str, Any]] = {}  # settings for a layer newly added in the editor
    arity: ClassVar[range] = range(1, 2)  # how many inputs it takes
    mixes_examples: ClassVar[bool] = False  # if so, a short batch cannot be padded
    slides: ClassVar[bool] = False  # moves a window over its input
    reads_raw: ClassVar[bool] = False  # standardising the data first would spoil it
    takes_mask: ClassVar[bool] = False
    is_view: ClassVar[bool] = False  # its output shares its input's memory
    keeps_input: ClassVar[bool] = False  # for the backward pass
    our_own: ClassVar[tuple[str, ...]] = ()  # settings that Keras's constructor does not have

    name: Annotated[str, about("Unique. Sweeps and other layers refer to it.", show="never")] = ""
    inputs: Annotated[
        tuple[str, ...],
        fields.OneOrMore,
        about("The earlier layers that feed it. Left out: the one before.", show="never"),
    ] = ()

    @field_validator("name")
    @classmethod
    def _usable_name(cls, name: str) -> str:
        if name and (name == INPUT or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name)):
            raise Refusal(
                f'"{name}" cannot name a layer. Start with a letter, and go on with up to 63 '
                f'letters, digits, "_" or "-". "{INPUT}" is the model\'s input.'
            )
        return name

    def summary(self) -> str:
        """The main settings in a few words."""
        return ""

    def fitted(self, needs: Needs | None) -> Self:
        """This layer, with the settings that the task and the data decide filled in."""
        return self

    def parts(self, shape: Shape) -> Sequence["Layer"]:
        """What a block unfolds into. Among them, `input` is the block's own input."""
        return ()

    def shape_after(self, shape: Shape) -> Shape:
        """Raises Misfit if the layer cannot take `shape`. There is no default, by design."""
        raise TypeError(f"{self.type} must declare its output shape")

    def weights(self, shape: Shape) -> list[Weight]:
        return []

    def built_for(self, *shapes: Shape) -> object:
        """What building the layer fixes, and a reuse must therefore match."""
        return self.weights(*shapes)

    def macs(self, shape: Shape) -> int:
        return 0

    def workings(self, shape: Shape) -> int:
        """Values per example, besides its input and output, that the backward pass needs."""
        return 0

    def receptive_field(self, field: Field, shape: Shape) -> Field | None:
        return field

    def cells_read(self, shape: Shape, output: Shape) -> Reads | None:
        """None if its cells have no place of their own in its input."""
        field = self.receptive_field((Reach(),) * (len(shape) - 1), shape)
        if field is None:
            return None
        return [list(map(x.span, range(n))) for x, n in zip(field, output, strict=False)]

    @property
    def is_linear(self) -> bool:
        return getattr(self, "activation", "linear") == "linear"

    @property
    def plateaus(self) -> tuple[float, ...]:
        """The outputs at which it has no gradient."""
        return _PLATEAUS.get(getattr(self, "activation", ""), ())

    @property
    def keeps_output(self) -> bool:
        """For the backward pass."""
        return not self.is_linear

    @property
    def is_random(self) -> bool:
        """In training."""
        return any(getattr(self, key, 0) for key in _CHANCES)

    def frozen_solid(self) -> Self:
        """Learning nothing, and with no randomness."""
        calm = {"trainable": False} | dict.fromkeys(_CHANCES, 0.0)
        return self.but(**{key: value for key, value in calm.items() if hasattr(self, key)})

    @property
    def makes_mask(self) -> bool:
        return False

    def precision_under(self, policy: str) -> str:
        """Its own, in a network of this precision. Raw values may not fit in 16 bits."""
        return "float32" if self.reads_raw else policy

    def mask_after(self, *masks: Tensor | None) -> Tensor | None:
        """Its input's mask holds while its output still has steps that follow the input's."""
        return masks[0]

    def require_rank(self, shape: Shape, rank: int, fix: str = "") -> None:
        if len(shape) != rank:
            target = reshaped(shape, rank)
            fix = fix or f"Add a Reshape{f' to {list(target)}' * (len(target) == rank)} before it."
            raise Misfit(f"needs {_INPUT_KINDS[rank]}, but gets {formatting.shape(shape)}. {fix}")

    # With Keras

    def keras_arguments(self, keras: Keras) -> dict[str, Any]:
        """The settings that differ from Keras's defaults."""
        declared, ours = type(self).model_fields, ("inputs", "repeat", "optimizer", *self.our_own)
        arguments = {}
        for key in self.declared():
            if key in ours or (value := getattr(self, key)) == declared[key].default:
                continue
            if key.endswith("_initializer"):
                arguments[key] = initializers.build(keras, value)
            elif not isinstance(value, Penalty):
                arguments[key] = value
            elif penalty := value.build(keras):
                arguments[key] = penalty
        return arguments

    def build(self, keras: Keras) -> KerasLayer:
        return getattr(keras.layers, self.type)(**self.keras_arguments(keras))

    def connect(self, keras: Keras, built: KerasLayer, *signals: Signal, **mode: bool) -> Tensor:
        """Apply the layer with stock parts alone, as the kept model does."""
        ((x, mask),) = signals
        # Named, as Keras 3.16 loses a mask that is left to travel through a recurrent layer.
        masks = {"mask": mask} if self.takes_mask and mask is not None else {}
        return built(x, **masks, **mode)

    def forward(self, keras: Keras, built: KerasLayer, *signals: Signal, training: bool) -> Tensor:
        """Apply the layer inside the compiled step, where live settings are tensors."""
        return self.connect(keras, built, *signals, training=training)

    def mask_of(self, keras: Keras, x: Tensor) -> Tensor:
        """For a layer that `makes_mask`: which steps of its input are real."""
        raise TypeError(f"{self.type} makes no mask")

    def resampled(self, keras: Keras, mask: Tensor) -> Tensor:
        """The mask that it passes on, for the steps of its output."""
        return mask

    def penalties(self, built: KerasLayer) -> list[Tensor]:
        return [
            term
            for weight in built.trainable_weights
            if (penalty := self.penalty_on(weight.name))
            for term in penalty.terms(weight.value)
        ]

    def penalty_on(self, weight: str) -> Penalty | None:
        return getattr(self, f"{weight.removesuffix('_kernel')}_regularizer", None)

    def filters_of(self, weights: Sequence[Tensor]) -> Tensor | None:
        """The windows among its weights: spatial axes × input channels × filters."""
        return None


class Pointwise(Layer):
    """A layer whose output has its input's shape."""

    def shape_after(self, shape: Shape) -> Shape:
        return shape


def _own_optimizer(given: Any) -> Optimizer | None:
    optimizer = None if given is None else Optimizer.parse(given)
    if optimizer and optimizer.clipping:
        raise Refusal("clipping is for the whole network. Set it under training.optimizer.")
    return optimizer


class Weighted(Layer):
    keeps_input = True

    trainable: Annotated[bool, about("Off freezes its weights.", show="rare")] = True
    optimizer: Annotated[
        SerializeAsAny[Optimizer] | None,
        BeforeValidator(_own_optimizer),
        about("An optimiser for this layer alone. Left out: the network's.", show="never"),
    ] = None


class Repeatable(Layer):
    repeat: Annotated[
        int,
        about(
            "How many of it in a row, each with its own weights.",
            ge=1,
            le=1000,
            search={"low": 1, "high": 4},
        ),
    ] = 1

    def parts(self, shape: Shape) -> Sequence[Layer]:
        numbers = range(1, self.repeat + 1) if self.repeat > 1 else ()
        return [self.repetition(n).but(name=str(n), inputs=(), repeat=1) for n in numbers]

    def repetition(self, number: int) -> Self:
        return self


def reshaped(shape: Shape, rank: int) -> Shape:
    """An image's rows as steps, say, or one more axis: a matrix as a grey image."""
    return (*shape[: rank - 1], prod(shape[rank - 1 :])) if rank < len(shape) else (*shape, 1)


def axis_in(shape: Shape, axis: int) -> int:
    """The index into `shape` of an axis as Keras counts them, with the batch as 0."""
    if not 1 <= abs(axis) <= len(shape):
        raise Misfit(
            f"has no axis {axis} in its {formatting.shape(shape)} input. Use 1 to {len(shape)}, "
            "or -1 for the last."
        )
    return axis - 1 if axis > 0 else len(shape) + axis
