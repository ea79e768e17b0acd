"""What every layer type declares. Only the methods under "With Keras" may import it."""

import re
from dataclasses import dataclass
from math import prod
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from pydantic import field_validator

from lab import formatting
from lab.errors import Refusal
from lab.layers.fields import Penalty
from lab.settings import Tensor, Variant, about

Shape = tuple[int, ...]  # without the batch, channels last
KerasLayer = Any

INPUT = "input"
_INPUT_KINDS = {1: "a flat vector", 2: "a sequence (steps × features)", 3: "an image (h × w × c)"}
_PENALISED = {
    "kernel": "kernel_regularizer",
    "recurrent_kernel": "recurrent_regularizer",
    "bias": "bias_regularizer",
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


@dataclass(frozen=True)
class ReceptiveField:
    """Per spatial axis: how many inputs a cell sees, and how far apart neighbouring cells are."""

    size: Shape
    jump: Shape


class Layer(Variant):
    kind = "layer"
    types: ClassVar[dict[str, Any]] = {}

    family: ClassVar[str]
    starter: ClassVar[dict[str, Any]] = {}  # settings for a layer newly added in the editor
    mixes_examples: ClassVar[bool] = False  # if so, a short batch cannot be padded
    slides: ClassVar[bool] = False  # moves a window over its input

    name: Annotated[str, about("Unique. Sweeps refer to the layer by it.", show="rare")] = ""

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

    def fitted(self, head: Head | None) -> Self:
        """This layer, with the settings that the task decides filled in."""
        return self

    def output_shape(self, shape: Shape) -> Shape:
        """Raises Misfit if the layer cannot take `shape`. There is no default, by design."""
        raise TypeError(f"{self.type} must declare its output shape")

    def weights(self, shape: Shape) -> list[Weight]:
        return []

    def macs(self, shape: Shape) -> int:
        return 0

    def receptive_field(self, field: ReceptiveField) -> ReceptiveField | None:
        return field

    def require_rank(self, shape: Shape, rank: int, fix: str = "") -> None:
        if len(shape) != rank:
            # An image's rows as steps, or one more axis: a matrix as a grey image, say.
            target = [shape[0], prod(shape[1:])] if rank < len(shape) else [*shape, 1]
            fix = fix or f"Add a Reshape{f' to {target}' * (len(target) == rank)} before it."
            raise Misfit(f"needs {_INPUT_KINDS[rank]}, but gets {formatting.shape(shape)}. {fix}")

    # With Keras

    def keras_arguments(self) -> dict[str, Any]:
        return {key: value.build() if isinstance(value, Penalty) else value for key, value in self}

    def build(self) -> KerasLayer:
        import keras

        return getattr(keras.layers, self.type)(**self.keras_arguments())

    def forward(self, built: KerasLayer, x: Tensor, training: bool) -> Tensor:
        """Apply the layer inside the compiled step, where live settings are tensors."""
        return built(x, training=training)

    def penalties(self, built: KerasLayer) -> list[Tensor]:
        return [
            term
            for weight in built.trainable_weights
            if (penalty := getattr(self, _PENALISED.get(weight.name, ""), None))
            for term in penalty.terms(weight.value)
        ]

    def states_of(self, built: KerasLayer, x: Tensor) -> dict[str, Tensor]:
        """What the layer remembers as it reads one example: name → steps × units."""
        return {}

    def filters_of(self, built: KerasLayer) -> Tensor | None:
        """The learned windows: spatial axes × input channels × filters."""
        return None
