"""Padding, cropping and upsampling: layers that resize the spatial axes, with no weights."""

from abc import abstractmethod
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import model_validator

from lab import formatting
from lab.errors import Refusal
from lab.layers import fields
from lab.layers.base import Layer, Misfit, Shape
from lab.layers.receptive import Field, Reads, Span, complete
from lab.layers.window import Spatial
from lab.settings import about

_FORMS = "One number, one per axis, or [before, after] per axis."
CroppingField = Annotated[fields.Margins, about(f"How much to cut off. {_FORMS}")]


class Bordering(Spatial):
    family = "reshaping"
    grows: ClassVar[bool]

    @abstractmethod
    def given(self) -> Any: ...

    def listed(self, key: str) -> int:
        return max(self.axes, 2)  # a sequence takes [before, after]

    @model_validator(mode="after")
    def _one_pair_for_a_sequence(self) -> Self:
        if self.axes == 1 and not all(isinstance(end, int) for end in self.margins()[0]):
            raise Refusal("a sequence takes one number, or [before, after].")
        return self

    def margins(self) -> list[tuple[int, int]]:
        given: Any = (self.given(),) if self.axes == 1 else self.per_axis(self.given())
        return [each if isinstance(each, tuple) else (each, each) for each in given]

    def summary(self) -> str:
        ends = (str(a) if a == b else f"{a}+{b}" for a, b in self.margins())
        return f"by {' and '.join(dict.fromkeys(ends))}"

    def shape_after(self, shape: Shape) -> Shape:
        self.require_rank(shape, self.axes + 1)
        axes = zip(shape, self.margins(), strict=False)
        sizes = [n + a + b if self.grows else n - a - b for n, (a, b) in axes]
        if min(sizes) < 1:
            raise Misfit(
                f"leaves nothing of its {formatting.shape(shape[:-1])} input. Crop less.",
                too_small=True,
            )
        return (*sizes, shape[-1])

    def receptive_field(self, field: Field, shape: Shape) -> Field | None:
        shifts = (-before if self.grows else before for before, _ in self.margins())
        return complete(
            [
                reach.through(lambda i, shift=shift: (i + shift, i + shift))  # type: ignore[misc]
                for reach, shift in zip(field, shifts, strict=True)
            ]
        )


class ZeroPadding(Bordering):
    grows = True

    padding: Annotated[fields.Margins, about(f"How many zeros to add. {_FORMS}")] = 1

    def given(self) -> Any:
        return self.padding


class Cropping(Bordering):
    grows = False

    cropping: CroppingField = 1

    def given(self) -> Any:
        return self.cropping


class UpSampling(Spatial):
    family = "reshaping"

    size: Annotated[fields.Sizes, about("How many cells each one becomes.")] = 2

    def summary(self) -> str:
        return f"by {formatting.shape(self.per_axis(self.size))}"

    def shape_after(self, shape: Shape) -> Shape:
        self.require_rank(shape, self.axes + 1)
        axes = zip(shape, self.per_axis(self.size), strict=False)
        return (*(length * factor for length, factor in axes), shape[-1])

    def reads(self, factor: int, cell: int) -> Span:
        return cell // factor, cell // factor

    def receptive_field(self, field: Field, shape: Shape) -> Field | None:
        axes = zip(field, self.per_axis(self.size), strict=True)
        return complete([reach.through(partial(self.reads, up), up=up) for reach, up in axes])


@Layer.register
class ZeroPadding2D(ZeroPadding):
    """Adds zeros round an image."""

    axes = 2


@Layer.register
class ZeroPadding1D(ZeroPadding):
    """Adds zeros round a sequence."""

    axes = 1


@Layer.register
class ZeroPadding3D(ZeroPadding):
    """Adds zeros round a volume."""

    axes = 3


@Layer.register
class Cropping2D(Cropping):
    """Cuts the edges off an image."""

    axes = 2
    starter: ClassVar[dict[str, Any]] = {"cropping": 1}

    cropping: CroppingField = 0


@Layer.register
class Cropping1D(Cropping):
    """Cuts the edges off a sequence."""

    axes = 1


@Layer.register
class Cropping3D(Cropping):
    """Cuts the edges off a volume."""

    axes = 3


@Layer.register
class UpSampling2D(UpSampling):
    """Enlarges an image by repeating its cells."""

    axes = 2

    interpolation: Annotated[
        Literal["nearest", "bilinear"], about("Repeat each cell, or blend it with its neighbours.")
    ] = "nearest"

    def reads(self, factor: int, cell: int) -> Span:
        if self.interpolation == "nearest":
            return super().reads(factor, cell)
        first, between = divmod(2 * cell + 1 - factor, 2 * factor)
        return first, first + bool(between)


@Layer.register
class UpSampling1D(UpSampling):
    """Enlarges a sequence by repeating its cells."""

    axes = 1

    size: Annotated[int, about("How many steps each one becomes.", ge=1, le=fields.MAX_SIZE)] = 2


@Layer.register
class UpSampling3D(UpSampling):
    """Enlarges a volume by repeating its cells."""

    axes = 3


@Layer.register
class Resizing(Spatial):
    """Stretches an image to a fixed size, blending neighbouring cells."""

    family = "reshaping"
    axes = 2
    starter: ClassVar[dict[str, Any]] = {"height": 64, "width": 64}

    height: Annotated[int, about("The new height.", ge=1, le=fields.MAX_SIZE)]
    width: Annotated[int, about("The new width.", ge=1, le=fields.MAX_SIZE)]

    def summary(self) -> str:
        return f"to {self.height}×{self.width}"

    def shape_after(self, shape: Shape) -> Shape:
        self.require_rank(shape, 3)
        return (self.height, self.width, shape[-1])

    def receptive_field(self, field: Field, shape: Shape) -> None:
        return None

    def cells_read(self, shape: Shape, output: Shape) -> Reads:
        axes = zip(shape[:2], output, strict=False)
        return [[((i + 0.5) * old / new - 0.5,) * 2 for i in range(new)] for old, new in axes]
