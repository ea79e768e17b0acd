"""Convolutions: ordinary, depthwise, separable and transposed."""

from collections.abc import Sequence
from math import prod
from typing import Annotated, Any, ClassVar, Literal, Self

from lab import formatting
from lab.arithmetic import named
from lab.layers import fields
from lab.layers.base import Keras, KerasLayer, Layer, Misfit, Needs, Repeatable, Shape, Signal
from lab.layers.core import Affine, Biased
from lab.layers.fields import MAX_SIZE, Penalty
from lab.layers.initializers import Initializer
from lab.layers.receptive import Field, Reach, complete
from lab.layers.window import Sliding, Window
from lab.settings import Tensor, about

SequencePadding = Annotated[
    Literal["valid", "same", "causal"] | int | tuple[int, ...],
    fields.padding_among("valid", "same", "causal"),
    about('"same" pads both ends; "causal" only the start, so that no step sees a later one.'),
]


class Filtering(Sliding, Repeatable, Biased):
    family = "convolution"
    noun = "kernel"
    starter: ClassVar[dict[str, Any]] = {
        "filters": 32,
        "kernel_size": 3,
        "padding": "same",
        "activation": "relu",
    }
    keras_paddings: ClassVar[tuple[str, ...]] = ("valid", "same")

    kernel_size: fields.KernelSize
    strides: Annotated[fields.Sizes, about("How far a filter moves each time.")] = 1
    padding: fields.Padding = "valid"
    activation: fields.ActivationField = "linear"
    dilation_rate: Annotated[
        fields.Sizes, about("Spreads a filter's taps apart to see further.", show="rare")
    ] = 1

    def summary(self) -> str:
        size = formatting.shape(self.per_axis(self.kernel_size))
        stride = (
            f", stride {max(strides)}" if max(strides := self.per_axis(self.strides)) > 1 else ""
        )
        return (
            f"{getattr(self, 'filters', '')} filters of {size}{stride}, {self.activation}".strip()
        )

    def fitted(self, needs: Needs | None) -> Self:
        """With a stride, where "same" puts its zeros depends on the length of the batch."""
        if not (needs and needs.head.layout and self.axes == 1 and self.padding == "same"):
            return self
        [window] = self.windows()
        return self.but(padding=window.extent // 2) if window.stride > 1 else self

    def windows(self) -> list[Window]:
        settings = (self.kernel_size, self.strides, self.padding, self.dilation_rate)
        return list(map(Window, *map(self.per_axis, settings)))

    def shape_after(self, shape: Shape) -> Shape:
        if max(self.per_axis(self.strides)) > 1 and max(self.per_axis(self.dilation_rate)) > 1:
            raise Misfit("cannot both stride and dilate. Set strides or dilation_rate to 1.")
        return (*self.positions(shape), self.channels(shape))

    def applications(self, shape: Shape) -> Shape:
        return tuple([named("positions", count, beside=count) for count in self.positions(shape)])

    def keras_arguments(self, keras: Keras) -> dict[str, Any]:
        arguments = super().keras_arguments(keras)
        if self.padding not in self.keras_paddings:
            del arguments["padding"]
        return arguments

    def connect(self, keras: Keras, built: KerasLayer, *signals: Signal, **mode: bool) -> Tensor:
        return built(self.padded(keras, self.cleared(keras, signals[0])), **mode)

    def padded(self, keras: Keras, x: Tensor) -> Tensor:
        return x if self.padding in self.keras_paddings else self.trim(keras, "ZeroPadding", x)

    def trim(self, keras: Keras, kind: str, x: Tensor) -> Tensor:
        """Keras takes a number of zeros only as a layer of its own."""
        margins = tuple(window.margins(0) for window in self.windows())
        amount: Any = margins[0] if self.axes == 1 else margins
        amount = self.padding if isinstance(self.padding, int) else amount
        return getattr(keras.layers, f"{kind}{self.axes}D")(amount)(x)


class Mixing(Filtering):
    """A convolution with a chosen number of output channels."""

    filters: fields.Filters

    def channels(self, shape: Shape) -> int:
        return self.filters


class Convolution(Mixing, Affine):
    groups: Annotated[
        int,
        about("Splits the channels into groups that do not mix.", ge=1, le=MAX_SIZE, show="rare"),
    ] = 1

    def shape_after(self, shape: Shape) -> Shape:
        output = super().shape_after(shape)
        if self.groups > 1 and (shape[-1] % self.groups or self.filters % self.groups):
            raise Misfit(
                f"{self.groups} groups must divide both its {shape[-1]} input channels and its "
                f"{self.filters} filters."
            )
        return output

    def kernels(self, shape: Shape) -> list[Shape]:
        inputs = shape[-1] if self.groups == 1 else shape[-1] // self.groups
        return [(*self.per_axis(self.kernel_size), inputs, self.filters)]

    def forward(self, keras: Keras, built: KerasLayer, *signals: Signal, training: bool) -> Tensor:
        strides = self.per_axis(self.strides)
        if max(self.per_axis(self.kernel_size)) > 1 or max(strides) == 1:
            return super().forward(keras, built, *signals, training=training)
        # On a CPU, TensorFlow 2.22's gradient of a strided 1×1 convolution with few channels writes
        # outside its buffer. Skipping the unread cells first is the same function.
        x = self.padded(keras, self.cleared(keras, signals[0]))
        x = x[:, *(slice(None, None, step) for step in strides)]
        x, kernel, *bias = (keras.ops.cast(y, built.compute_dtype) for y in (x, *built.weights))
        return built.activation(sum(bias, keras.ops.conv(x, kernel)))

    def filters_of(self, weights: Sequence[Tensor]) -> Tensor:
        return weights[0]


class PerChannel(Filtering):
    depth_multiplier: Annotated[
        int, about("Filters for each input channel.", ge=1, le=MAX_SIZE, show="rare")
    ] = 1
    depthwise_initializer: fields.KernelInitializer = None
    depthwise_regularizer: fields.KernelRegularizer = Penalty()

    def shape_after(self, shape: Shape) -> Shape:
        if len(set(self.per_axis(self.strides))) > 1:
            raise Misfit("needs the same stride on both axes, as TensorFlow has no other.")
        return super().shape_after(shape)

    def kernels(self, shape: Shape) -> list[Shape]:
        return [(*self.per_axis(self.kernel_size), shape[-1], self.depth_multiplier)]

    def filters_of(self, weights: Sequence[Tensor]) -> Tensor:
        return weights[0].reshape(*weights[0].shape[:-2], 1, -1)


class Depthwise(PerChannel):
    starter: ClassVar[dict[str, Any]] = {"kernel_size": 3, "padding": "same", "activation": "relu"}

    def channels(self, shape: Shape) -> int:
        return shape[-1] * self.depth_multiplier

    def penalty_on(self, weight: str) -> Penalty | None:
        return super().penalty_on("depthwise" if weight == "kernel" else weight)


class Separable(Mixing, PerChannel):
    pointwise_initializer: Annotated[
        Initializer | None, fields.inherited_initializer("How the 1×1 weights start.", show="rare")
    ] = None
    pointwise_regularizer: Annotated[
        fields.Regularizer, fields.inherited_penalty("A penalty on the 1×1 weights.", show="rare")
    ] = Penalty()

    def kernels(self, shape: Shape) -> list[Shape]:
        pointwise = (*(1,) * self.axes, shape[-1] * self.depth_multiplier, self.filters)
        return [*super().kernels(shape), pointwise]

    def workings(self, shape: Shape) -> int:
        return prod(self.positions(shape)) * shape[-1] * self.depth_multiplier


class Transposed(Mixing, Affine):
    starter: ClassVar[dict[str, Any]] = {**Filtering.starter, "strides": 2}

    output_padding: Annotated[
        fields.Amounts | None, about("Extra cells at the far end, below the stride.", show="rare")
    ] = None

    def positions(self, shape: Shape) -> Shape:
        self.require_rank(shape, self.axes + 1)
        if max(self.per_axis(self.kernel_size)) == 1 < max(self.per_axis(self.strides)):
            raise Misfit(
                "with a stride, a kernel of 1 only leaves gaps, and can crash TensorFlow. Make it "
                "as large as the stride."
            )
        positions = tuple(map(_spread, self.windows(), shape, self.per_axis(self.output_padding)))
        if min(positions) < 1:
            raise Misfit(f"padding {self.padding} crops its whole output away. Use less.")
        return positions

    def kernels(self, shape: Shape) -> list[Shape]:
        return [(*self.per_axis(self.kernel_size), self.filters, shape[-1])]

    def applications(self, shape: Shape) -> Shape:
        return shape[:-1]

    def mask_after(self, *masks: Tensor | None) -> None:
        return None

    def receptive_field(self, field: Field, shape: Shape) -> Field | None:
        extras = self.per_axis(self.output_padding)
        return complete(list(map(_gathered, self.windows(), field, extras)))

    def connect(self, keras: Keras, built: KerasLayer, *signals: Signal, **mode: bool) -> Tensor:
        x = built(signals[0].x, **mode)
        return x if self.padding in self.keras_paddings else self.trim(keras, "Cropping", x)

    def filters_of(self, weights: Sequence[Tensor]) -> Tensor:
        return weights[0].swapaxes(-1, -2)


def _last_cell(window: Window, extra: int | None) -> int:
    """How much output a transposed convolution makes from the last input cell on."""
    if extra is not None and extra >= window.stride:
        raise Misfit(f"output_padding {extra} must be below the stride, {window.stride}.")
    if window.padding != "same":
        return max(window.extent, window.stride) if extra is None else window.extent + extra
    if extra == 0 and window.extent % 2 == 0:
        raise Misfit('with an even kernel and padding "same", output_padding must not be 0.')
    return window.stride if extra is None else window.extent % 2 + extra


def _spread(window: Window, length: int, extra: int | None) -> int:
    size = (length - 1) * window.stride + _last_cell(window, extra)
    return size - 2 * window.padding if isinstance(window.padding, int) else size


def _gathered(window: Window, reach: Reach, extra: int | None) -> Reach | None:
    extent, stride = window.extent, window.stride
    if extent < stride:  # some cells see nothing at all
        return None
    cropped = window.padding if isinstance(window.padding, int) else 0
    cropped += max(extent - _last_cell(window, extra), 0) // 2
    return reach.through(
        lambda i: ((i + cropped - extent) // stride + 1, (i + cropped) // stride), up=stride
    )


@Layer.register
class Conv2D(Convolution):
    """Slides learned filters over an image."""

    axes = 2


@Layer.register
class Conv1D(Convolution):
    """Slides learned filters along a sequence."""

    axes = 1
    keras_paddings = ("valid", "same", "causal")

    padding: SequencePadding = "valid"  # type: ignore[assignment]


@Layer.register
class Conv3D(Convolution):
    """Slides learned filters through a volume or a clip."""

    axes = 3


@Layer.register
class SeparableConv2D(Separable):
    """Filters each channel of an image alone, then mixes them: far fewer weights than Conv2D."""

    axes = 2


@Layer.register
class SeparableConv1D(Separable):
    """Filters each feature of a sequence alone, then mixes them."""

    axes = 1

    padding: SequencePadding = "valid"  # type: ignore[assignment]


@Layer.register
class DepthwiseConv2D(Depthwise):
    """Filters each channel of an image alone."""

    axes = 2


@Layer.register
class DepthwiseConv1D(Depthwise):
    """Filters each feature of a sequence alone."""

    axes = 1

    padding: SequencePadding = "valid"  # type: ignore[assignment]


@Layer.register
class Conv2DTranspose(Transposed):
    """Enlarges an image: each cell paints a learned patch. A number as padding crops it."""

    axes = 2


@Layer.register
class Conv1DTranspose(Transposed):
    """Lengthens a sequence: each step paints a learned patch. A number as padding crops it."""

    axes = 1


@Layer.register
class Conv3DTranspose(Transposed):
    """Enlarges a volume: each cell paints a learned patch. A number as padding crops it."""

    axes = 3
