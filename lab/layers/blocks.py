"""Blocks: one row in a file or the editor, which unfolds into ordinary layers.

A block suits sequences, images and volumes alike: its input decides.
"""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cache
from math import gcd
from typing import Annotated, Any, ClassVar, Literal, Self

from lab import formatting
from lab.layers import fields
from lab.layers.base import INPUT, Layer, Misfit, Repeatable, Shape, Weighted
from lab.layers.fields import Penalty
from lab.settings import about

NormalizationKind = Annotated[
    Literal["batch", "layer", "group", "none"], about("What follows each convolution.")
]
_NORMS = {
    "batch": "BatchNormalization",
    "layer": "LayerNormalization",
    "group": "GroupNormalization",
}


@cache
def _starter(type: str) -> Layer:
    return Layer.parse({"type": type, **Layer.types[type].starter})


def part(type: str, name: str, *inputs: str, **settings: Any) -> Layer:
    return _starter(type).but(name=name, inputs=inputs, **settings)


class Block(Repeatable, Weighted):
    family = "block"

    activation: fields.ActivationField = "relu"
    normalization: NormalizationKind = "batch"
    kernel_initializer: fields.KernelInitializer = None
    kernel_regularizer: fields.KernelRegularizer = Penalty()
    use_bias: Annotated[
        bool, about("Give convolutions a bias even before a normalisation.", show="rare")
    ] = False
    momentum: Annotated[
        float, about("Decay of batch normalisation's moving averages.", ge=0, le=1, show="rare")
    ] = 0.9

    @abstractmethod
    def unfold(self, shape: Shape) -> list[Layer]: ...

    def parts(self, shape: Shape) -> Sequence[Layer]:
        if not 2 <= len(shape) <= 4:
            raise Misfit(
                f"needs a sequence, an image or a volume, but gets {formatting.shape(shape)}. "
                "Move it earlier, or add a Reshape before it."
            )
        return super().parts(shape) or self.unfold(shape)

    def convolution(
        self,
        shape: Shape,
        name: str,
        *inputs: str,
        activate: bool = True,
        padding: Any = "same",
        **settings: Any,
    ) -> list[Layer]:
        """A convolution, its normalisation and its activation."""
        norm = _NORMS.get(self.normalization)
        shared: dict[str, Any] = {"trainable": self.trainable, "optimizer": self.optimizer}
        for key in ("kernel_size", "strides"):
            if isinstance(sizes := settings.get(key), tuple) and len(sizes) != len(shape) - 1:
                raise Misfit(f"{key} needs a number, or a list of {len(shape) - 1}.")
        layers = [
            part(
                f"Conv{len(shape) - 1}D",
                f"conv{name}",
                *inputs,
                padding=padding,
                activation=self.activation if activate and not norm else "linear",
                use_bias=self.use_bias or not norm,
                kernel_initializer=self.kernel_initializer or "he_normal",
                kernel_regularizer=self.kernel_regularizer,
                **shared,
                **settings,
            )
        ]
        if norm:
            own: dict[str, Any] = (
                {"momentum": self.momentum} if self.normalization == "batch" else {}
            )
            if self.normalization == "group":
                own = {"groups": gcd(settings["filters"], 8)}
            layers.append(part(norm, f"norm{name}", **shared, **own))
        return layers + self.activated(name) if norm and activate else layers

    def activated(self, name: str) -> list[Layer]:
        return [part("Activation", f"act{name}", activation=self.activation)]


class Strided(Block):
    starter: ClassVar[dict[str, Any]] = {"filters": 32}

    filters: fields.Filters
    kernel_size: fields.KernelSize = 3
    strides: Annotated[
        fields.Sizes, about("2 halves the size. Of several repeats, only the first strides.")
    ] = 1

    def repetition(self, number: int) -> Self:
        return self if number == 1 else self.but(strides=1)

    @property
    def stride(self) -> int:
        return max(self.strides) if isinstance(self.strides, tuple) else self.strides

    def summary(self) -> str:
        return f"{self.filters} filters" + f", stride {self.stride}" * (self.stride > 1)


@Layer.register
class ConvBlock(Strided):
    """A convolution, a normalisation and an activation."""

    kernel_size: fields.KernelSize = 3  # again, to come before the padding in a form
    padding: fields.Padding = "same"

    def unfold(self, shape: Shape) -> list[Layer]:
        if isinstance(self.padding, tuple) and len(self.padding) != len(shape) - 1:
            raise Misfit(f"padding needs a number, or a list of {len(shape) - 1}.")
        keys = ("filters", "kernel_size", "strides", "padding")
        return self.convolution(shape, "", **{key: getattr(self, key) for key in keys})


@Layer.register
class ResidualBlock(Strided):
    """Convolutions with a skip round them. A 1×1 projection is added when the shapes differ."""

    bottleneck: Annotated[
        bool, about("1×1, 3×3, then 1×1 to four times the filters, in place of two 3×3.")
    ] = False
    skip: Annotated[bool, about("Off gives the plain twin, with no skip connection.")] = True
    start_as_identity: Annotated[
        bool,
        about(
            "Start the last γ at 0, so that a deep stack learns like a shallow one.", show="rare"
        ),
    ] = False

    def summary(self) -> str:
        return super().summary() + ", bottleneck" * self.bottleneck + ", no skip" * (not self.skip)

    def unfold(self, shape: Shape) -> list[Layer]:
        width, size = self.filters, self.kernel_size
        steps = (
            [(width, 1), (width, size), (4 * width, 1)] if self.bottleneck else [(width, size)] * 2
        )
        layers: list[Layer] = []
        for number, (filters, kernel_size) in enumerate(steps, 1):
            layers += self.convolution(
                shape,
                str(number),
                filters=filters,
                kernel_size=kernel_size,
                strides=self.strides if number == 1 else 1,
                activate=number < len(steps),
            )
        if self.skip:
            if self.start_as_identity and self.normalization != "none":
                layers[-1] = layers[-1].but(gamma_initializer="zeros")
            main, shortcut = layers[-1].name, INPUT
            if self.stride > 1 or shape[-1] != filters:
                projection = {"filters": filters, "kernel_size": 1, "strides": self.strides}
                layers += self.convolution(shape, "_skip", INPUT, activate=False, **projection)
                shortcut = layers[-1].name
            layers.append(part("Add", "add", main, shortcut))
        return layers + self.activated("")


@Layer.register
class InceptionBlock(Block):
    """1×1, 3×3 and 5×5 convolutions and a pool, side by side, with their channels joined."""

    filters_1x1: Annotated[int, fields.width("Filters of the 1×1 branch.")] = 64
    filters_3x3: Annotated[int, fields.width("Filters of the 3×3 branch.")] = 128
    filters_5x5: Annotated[int, fields.width("Filters of the 5×5 branch.")] = 32
    reduce_3x3: Annotated[int, fields.width("The bottleneck before the 3×3.")] = 96
    reduce_5x5: Annotated[int, fields.width("The bottleneck before the 5×5.")] = 16
    reduce_pool: Annotated[int, fields.width("The bottleneck after the pool.")] = 32
    bottlenecks: Annotated[bool, about("Off gives the naive module, without the three.")] = True
    normalization: NormalizationKind = "none"

    def summary(self) -> str:
        widths = f"{self.filters_1x1} + {self.filters_3x3} + {self.filters_5x5} filters"
        return widths + ", no bottlenecks" * (not self.bottlenecks)

    def unfold(self, shape: Shape) -> list[Layer]:
        def conv(name: str, filters: int, size: int = 1) -> list[Layer]:
            return self.convolution(shape, name, filters=filters, kernel_size=size)

        def narrowed(name: str, filters: int) -> list[Layer]:
            return conv(f"_{name}", filters) if self.bottlenecks else []

        pool = part(f"MaxPooling{len(shape) - 1}D", "pool", pool_size=3, strides=1, padding="same")
        branches = [
            conv("1x1", self.filters_1x1),
            narrowed("reduce3", self.reduce_3x3) + conv("3x3", self.filters_3x3, 3),
            narrowed("reduce5", self.reduce_5x5) + conv("5x5", self.filters_5x5, 5),
            [pool, *narrowed("pool", self.reduce_pool)],
        ]
        layers = [each for first, *rest in branches for each in (first.but(inputs=(INPUT,)), *rest)]
        return [*layers, part("Concatenate", "join", *(branch[-1].name for branch in branches))]
