"""The Experiment and its parts."""

import re
from collections.abc import Container, Mapping
from itertools import count
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    SerializeAsAny,
    field_validator,
    model_validator,
)

from lab.arithmetic import UNKNOWN
from lab.errors import Refusal
from lab.experiment.data import Data
from lab.experiment.training import MAX_SEED, Training
from lab.layers import Layer, Shape
from lab.layers.base import INPUT
from lab.layers.decoding import Decoder
from lab.layers.fields import MAX_SIZE, Penalty, Regularizer
from lab.layers.initializers import Initializer
from lab.layers.reshaping import MAX_RANK
from lab.settings import Settings, about

MAX_LAYERS = 1000
MAX_TRIALS = 10_000
ENCODER, DECODER = "encoder", "decoder"


def free_name(layer_type: str, taken: Container[str]) -> str:
    names = (f"{layer_type.lower()}_{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def unique_name(wanted: str, taken: set[str]) -> str:
    """The nearest name that a layer may have, which then counts as taken."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", wanted)
    name = (name if name[:1].isalpha() else f"layer_{name}")[:58]
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    taken.add(name := next(each for each in names if each not in taken and each != INPUT))
    return name


def with_parts_joined(model: Any) -> Any:
    """A file's `parts` as one list of layers, in which a Decoder starts the second part."""
    if not isinstance(model, Mapping) or "parts" not in model:
        return model
    parts, rest = model["parts"], {key: x for key, x in model.items() if key != "parts"}
    if "layers" in rest:
        raise Refusal("give layers or parts, and not both.")
    if not isinstance(parts, Mapping) or not all(isinstance(x, list) for x in parts.values()):
        raise Refusal("parts needs a list of layers under each name.")
    if len(parts) == 1 and DECODER not in parts:
        return rest | {"layers": next(iter(parts.values()))}
    if set(parts) != {ENCODER, DECODER}:
        raise Refusal(f"parts must be {ENCODER} and {DECODER}; got {', '.join(map(str, parts))}.")
    return rest | {"layers": [*parts[ENCODER], Decoder(name=DECODER), *parts[DECODER]]}


def with_parts_apart(model: dict[str, Any]) -> dict[str, Any]:
    """The other way, unless the Decoder has settings of its own."""
    layers = model["layers"]
    if (start := {"type": "Decoder", "name": DECODER}) not in layers:
        return model
    place, rest = layers.index(start), {key: x for key, x in model.items() if key != "layers"}
    return rest | {"parts": {ENCODER: layers[:place], DECODER: layers[place + 1 :]}}


class Model(Settings):
    input: Annotated[
        tuple[Annotated[int, Field(gt=0, le=MAX_SIZE)] | None, ...] | None,
        about(
            "One example's shape, with ? for a length that varies. Left out, the data gives it.",
            min_length=1,
            max_length=MAX_RANK,
        ),
    ] = None
    layers: Annotated[
        tuple[Annotated[SerializeAsAny[Layer], BeforeValidator(Layer.parse)], ...],
        about("The layers, from the input on.", max_length=MAX_LAYERS, fail_fast=True),
    ]
    kernel_initializer: Annotated[
        Initializer | None,
        about(
            "For each layer that names none. Left out: glorot_uniform, and he_normal in blocks.",
            search={"values": ["glorot_uniform", "he_normal", "lecun_normal"]},
        ),
    ] = None
    kernel_regularizer: Annotated[
        Regularizer, about("For each layer's weights, unless it gives its own strength, or 0.")
    ] = Penalty()
    dropout: Annotated[
        float | None,
        about(
            "The rate of each dropout layer that gives none.",
            ge=0,
            lt=1,
            search={"low": 0, "high": 0.6},
        ),
    ] = None

    @model_validator(mode="before")
    @classmethod
    def _join_parts(cls, given: Any) -> Any:
        return with_parts_joined(given)

    @field_validator("input", mode="before")
    @classmethod
    def _unknown_sizes(cls, given: Any) -> Any:
        if not isinstance(given, list | tuple):
            return given
        return [None if size in ("?", "None", "none") else size for size in given]

    @field_validator("layers")
    @classmethod
    def _name_every_layer(cls, layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
        taken: set[str] = set()
        for name in (layer.name for layer in layers if layer.name):
            if name in taken:
                raise Refusal(f'two layers are named "{name}". Names must be unique.')
            taken.add(name)
        named = []
        for layer in layers:
            named.append(layer if layer.name else layer.but(name=free_name(layer.type, taken)))
            taken.add(named[-1].name)
        return tuple(named)

    @property
    def settled_layers(self) -> tuple[Layer, ...]:
        """The layers, with the network's settings wherever they leave their own out."""
        shared = (self.kernel_initializer, self.dropout, *dict(self.kernel_regularizer).values())
        if all(value is None for value in shared):
            return self.layers
        return tuple(layer.over(self) for layer in self.layers)

    @property
    def input_shape(self) -> Shape | None:
        return tuple(size or UNKNOWN for size in self.input or ()) or None


class Range(Settings):
    """Numbers to search between. They are whole if the setting is."""

    low: float
    high: float
    scale: Literal["linear", "log", "reverse_log"] = "linear"  # the last: log in 1 − x

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high:
            raise Refusal(f"low ({self.low:g}) must be below high ({self.high:g}).")
        if self.scale == "log" and self.low <= 0:
            raise Refusal(f"a log scale needs low above 0; got {self.low:g}.")
        if self.scale == "reverse_log" and self.high >= 1:
            raise Refusal(f"a reverse log scale needs high below 1; got {self.high:g}.")
        return self


class Choice(Settings):
    """Values to search among."""

    values: Annotated[tuple[Any, ...], Field(min_length=1)]


def _dimension(given: Any) -> Range | Choice:
    if isinstance(given, Range | Choice):
        return given
    if not isinstance(given, Mapping):
        raise Refusal("needs a range, as in {low: 0, high: 1}, or a list, as in {values: [1, 2]}.")
    return (Choice if "values" in given else Range).model_validate(given)


Dimensions = dict[str, Annotated[Range | Choice, BeforeValidator(_dimension)]]


class Search(Settings):
    trials: Annotated[int, about("How many combinations to train.", ge=1, le=MAX_TRIALS)] = 16
    max_minutes: Annotated[
        float | None, about("A time budget. After it, no further trial starts.", gt=0)
    ] = None
    sampler: Annotated[
        Literal["random", "grid", "tpe"],
        about("Random; every combination of listed values; or TPE, which learns as it goes."),
    ] = "random"
    rounds: Annotated[
        int,
        about(
            "They share the trials. Each narrows the ranges round the best so far.", ge=1, le=100
        ),
    ] = 1
    prune: Annotated[bool, about("End trials that fall behind, by successive halving.")] = True
    seed: Annotated[int, about("Decides which values are drawn.", ge=0, le=MAX_SEED)] = 0
    max_params: Annotated[
        int | None, about("Skip samples with more parameters.", ge=1, show="rare")
    ] = None
    max_macs: Annotated[
        int | None, about("Skip samples with more MACs per example.", ge=1, show="rare")
    ] = None
    keep: Annotated[
        int, about("How many of the best trials keep their weights.", ge=1, show="rare")
    ] = 5
    space: Annotated[
        Dimensions,
        about("Each setting's path, with its range or its values.", show="never"),
    ] = Field(default_factory=dict)


class Experiment(Settings):
    name: Annotated[str, about("What its runs are called.", min_length=1, max_length=200)] = (
        "experiment"
    )
    task: Annotated[str, about("What the network is to do.")] = "classify"
    data: Data | None = None
    model: Model
    training: Training = Training()
    sweep: Search | None = None
    parent: Annotated[str | None, about("The run that it was cloned from.", max_length=200)] = None
