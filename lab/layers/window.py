"""The arithmetic of layers that work along spatial axes, and of a window that slides on them."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import model_validator

from lab import formatting
from lab.arithmetic import UNKNOWN, named
from lab.errors import Refusal
from lab.layers.base import Keras, Layer, Misfit, Shape, Signal
from lab.layers.receptive import Field, Reach, complete
from lab.settings import Tensor


class Spatial(Layer):
    axes: ClassVar[int]

    @model_validator(mode="after")
    def _one_size_per_axis(self) -> Self:
        for key, value in vars(self).items():
            if isinstance(value, tuple) and key != "inputs" and len(value) != self.listed(key):
                raise Refusal(
                    f"{key} needs a number, or a list of {self.listed(key)}; got {list(value)}."
                )
        return self

    def listed(self, key: str) -> int:
        """How many items this setting has when it is a list."""
        return self.axes

    def per_axis(self, sizes: Any) -> Shape:
        return sizes if isinstance(sizes, tuple) else (sizes,) * self.axes

    def mask_after(self, *masks: Tensor | None) -> Tensor | None:
        return None


class Window(NamedTuple):
    """Along one axis."""

    size: int
    stride: int
    padding: str | int
    dilation: int = 1

    @property
    def extent(self) -> int:
        return self.size if self.dilation == 1 else self.dilation * (self.size - 1) + 1

    def margins(self, length: int) -> tuple[int, int]:
        """The zeros before and after an input of this length."""
        if self.padding == "same":
            leftover = 0 if length == UNKNOWN else length % self.stride
            total = max(self.extent - (leftover or self.stride), 0)
            return total // 2, total - total // 2
        if isinstance(self.padding, int):
            return self.padding, self.padding
        return (self.extent - 1 if self.padding == "causal" else 0), 0

    def positions(self, length: int) -> int:
        padding = named("padding", sum(self.margins(length)), beside=length)
        return (length + padding - self.extent) // self.stride + 1

    def widen(self, reach: Reach, length: int) -> Reach | None:
        (before, _), stride, last = self.margins(length), self.stride, self.extent - 1
        return reach.through(lambda i: (i * stride - before, i * stride - before + last), stride)


class Sliding(Spatial):
    slides = True
    noun: ClassVar[str]

    @abstractmethod
    def windows(self) -> list[Window]: ...

    def positions(self, shape: Shape) -> Shape:
        """How many places the window takes along each spatial axis."""
        self.require_rank(shape, self.axes + 1)
        windows = self.windows()
        positions = tuple(map(Window.positions, windows, shape))
        if min(positions) < 1:
            raise Misfit(
                f"a {formatting.shape([window.extent for window in windows])} {self.noun} does "
                f'not fit its {formatting.shape(shape[:-1])} input. Use padding "same".',
                too_small=True,
            )
        return positions

    def receptive_field(self, field: Field, shape: Shape) -> Field | None:
        return complete(list(map(Window.widen, self.windows(), field, shape)))

    def mask_after(self, *masks: Tensor | None) -> Tensor | None:
        return masks[0] if self.axes == 1 else None

    def cleared(self, keras: Keras, signal: Signal) -> Tensor:
        """With zeros for padding, as there are past the end of a sequence that has none."""
        x, mask = signal
        return x if mask is None or self.axes > 1 else keras.ops.where(mask[..., None], x, 0.0)

    def resampled(self, keras: Keras, mask: Tensor) -> Tensor:
        """A step is real if the unpadded sequence would have it. The first always is."""
        [window] = self.windows()
        lag = 0 if window.padding == "same" else window.extent - 1 - sum(window.margins(0))
        if lag:
            added = max(1, -lag)
            rest = mask[:, lag + 1 :] if lag > 0 else mask
            mask = keras.ops.pad(rest, ((0, 0), (added, 0)), constant_values=True)
        return mask if window.stride == 1 else mask[:, :: window.stride]
