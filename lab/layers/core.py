"""Fully connected layers, look-ups, and the head."""

from math import prod
from typing import Annotated, Any, ClassVar, NamedTuple, Self

from lab.layers import fields
from lab.layers.base import (
    Keras,
    KerasLayer,
    Layer,
    Layout,
    Misfit,
    Needs,
    Repeatable,
    Shape,
    Signal,
    Weight,
    Weighted,
)
from lab.layers.fields import MAX_SIZE, Penalty
from lab.layers.initializers import Initializer
from lab.layers.receptive import Field, Reach
from lab.settings import Tensor, about

IMPOSSIBLE = -1e4  # a logit whose probability is 0


class Factors(NamedTuple):
    """A sampled head's logits, before they are multiplied out."""

    x: Tensor
    kernel: Tensor  # a row for each unit
    bias: Tensor | None


class Biased(Weighted):
    """A layer that applies its kernels at each position, then adds one bias per channel."""

    use_bias: fields.UseBias = True
    bias_initializer: fields.BiasInitializer = "zeros"
    bias_regularizer: fields.BiasRegularizer = Penalty()

    def channels(self, shape: Shape) -> int:
        return self.shape_after(shape)[-1]

    def kernels(self, shape: Shape) -> list[Shape]:
        return [(shape[-1], self.channels(shape))]

    def weights(self, shape: Shape) -> list[Weight]:
        bias = [(self.channels(shape),)] if self.use_bias else []
        return [Weight(each) for each in self.kernels(shape) + bias]

    def applications(self, shape: Shape) -> Shape:
        """The positions at which the kernels are applied."""
        return shape[:-1]

    def macs(self, shape: Shape) -> int:
        return prod(self.applications(shape)) * sum(map(prod, self.kernels(shape)))


class Affine(Biased):
    kernel_initializer: fields.KernelInitializer = None
    kernel_regularizer: fields.KernelRegularizer = Penalty()


@Layer.register
class Dense(Repeatable, Affine):
    """Connects every input on the last axis to every unit."""

    family = "dense"
    starter: ClassVar[dict[str, Any]] = {"units": 64, "activation": "relu"}

    units: fields.Units
    activation: fields.ActivationField = "linear"

    def summary(self) -> str:
        return f"{self.units} units, {self.activation}"

    def shape_after(self, shape: Shape) -> Shape:
        return (*shape[:-1], self.units)


@Layer.register
class Embedding(Weighted):
    """Looks up a learned vector for each id, such as a word's number."""

    family = "dense"
    starter: ClassVar[dict[str, Any]] = {"output_dim": 32}
    reads_raw = True
    our_own = ("vectors",)

    input_dim: Annotated[
        int | None, about("How many ids there are. Left out, the data says.", ge=1, le=MAX_SIZE)
    ] = None
    output_dim: Annotated[int, fields.width("The length of each vector.")]
    mask_zero: Annotated[bool, about("Id 0 is padding, which later layers skip.")] = False
    vectors: Annotated[
        str | None,
        about(
            "Words' vectors to start from: a word2vec or GloVe text file, or a run's id.",
            min_length=1,
            show="never",
        ),
    ] = None
    embeddings_initializer: Annotated[Initializer, about("How the vectors start.", show="rare")] = (
        "random_uniform"
    )
    embeddings_regularizer: Annotated[
        fields.Regularizer, about("A penalty on the vectors.", show="rare")
    ] = Penalty()

    def summary(self) -> str:
        return (
            f"vectors of {self.output_dim}"
            + ", masks 0" * self.mask_zero
            + ", pretrained" * bool(self.vectors)
        )

    def fitted(self, needs: Needs | None) -> Self:
        if needs is None:
            return self
        if not needs.tokens:
            raise Misfit("needs ids, but the data is not rows of whole numbers from 0. Remove it.")
        if self.input_dim and self.input_dim < needs.tokens:
            raise Misfit(
                f"has input_dim {self.input_dim}, but the data's ids go up to "
                f"{needs.tokens - 1}. Leave input_dim out."
            )
        masks = self.mask_zero or needs.is_text
        return self.but(input_dim=self.input_dim or needs.tokens, mask_zero=masks)

    def shape_after(self, shape: Shape) -> Shape:
        if self.input_dim is None:
            raise Misfit("does not know how many ids there are. Choose data, or give input_dim.")
        if self.mask_zero:
            self.require_rank(shape, 1, "Turn off mask_zero, or give it one id per step.")
        return (*shape, self.output_dim)

    def weights(self, shape: Shape) -> list[Weight]:
        return [Weight((self.input_dim or 0, self.output_dim))]

    def receptive_field(self, field: Field, shape: Shape) -> Field:
        return (*field, Reach())

    @property
    def makes_mask(self) -> bool:
        return self.mask_zero

    def precision_under(self, policy: str) -> str:
        return policy  # Keras leaves the ids as they are

    def mask_of(self, keras: Keras, x: Tensor) -> Tensor:
        return keras.ops.not_equal(x, 0)


@Layer.register
class Output(Affine):
    """A head: a dense layer sized by the task. The last predicts; any others only add a loss."""

    family = "output"
    our_own = ("weight", "layout")

    units: Annotated[int | None, about("Needed only without data.", ge=1, le=MAX_SIZE)] = None
    weight: Annotated[
        float,
        about("Multiplies its loss in training.", ge=0, live=True, search={"low": 0, "high": 1}),
    ] = 1.0
    activation: Annotated[
        fields.ActivationName | None, about("The task decides it.", show="never")
    ] = None
    layout: Annotated[
        Layout | None, about("The task decides it. Given, it answers at each step.", show="never")
    ] = None

    def summary(self) -> str:
        size = f"{self.units} units" if self.units else None
        weight = None if self.weight == 1 else f"loss × {self.weight:g}"
        return ", ".join(
            filter(None, (size, self.activation, self.layout and "at each step", weight))
        )

    def fitted(self, needs: Needs | None) -> Self:
        if needs is None:
            return self
        for key, needed in needs.head._asdict().items():
            if (given := getattr(self, key)) not in (None, needed):
                raise Misfit(f"has {key} {given}, but this data needs {needed}. Leave {key} out.")
        return self.but(**needs.head._asdict())

    def shape_after(self, shape: Shape) -> Shape:
        if self.layout:
            fix = "It answers at each step: turn on return_sequences, and remove any pooling."
            self.require_rank(shape, 2, fix)
        else:
            self.require_rank(shape, 1, "Add a Flatten or a global pooling layer before it.")
        if self.units is None:
            raise Misfit("has no size. Choose data, or give it units.")
        return (*shape[:-1], self.units)

    def kernels(self, shape: Shape) -> list[Shape]:
        return [each[:: -1 if self.layout == "sampled" else 1] for each in super().kernels(shape)]

    def precision_under(self, policy: str) -> str:
        return "float32"

    def build(self, keras: Keras) -> KerasLayer:
        arguments = self.keras_arguments(keras)
        if self.layout != "sampled":
            return keras.layers.Dense(**arguments)
        # A unit's weights lie side by side, so that a step can fetch and update just a few.
        bias = {"bias_axes": "u"} if arguments.pop("use_bias", True) else {}
        shape = (None, arguments.pop("units"))
        return keras.layers.EinsumDense("nsd,ud->nsu", shape, **bias, **arguments)

    def connect(self, keras: Keras, built: KerasLayer, *signals: Signal, **mode: bool) -> Tensor:
        """A step of padding is certain of unit 0. So it adds nothing to a loss or to a text."""
        ((x, mask),) = signals
        if self.layout != "steps" or mask is None:
            return built(x)
        return keras.ops.where(mask[..., None], built(x), keras.ops.one_hot(0, self.units))

    def factors(self, keras: Keras, built: KerasLayer, x: Tensor) -> Factors:
        bias = built.bias.value if self.use_bias else None
        return Factors(keras.ops.cast(x, "float32"), built.kernel.value, bias)

    def logits(self, keras: Keras, built: KerasLayer, signal: Signal) -> Tensor:
        """Its values before the activation: losses are exact only on these."""
        ops, (x, kernel, bias) = keras.ops, self.factors(keras, built, signal.x)
        product = ops.matmul(x, ops.transpose(kernel) if self.layout == "sampled" else kernel)
        logits = product if bias is None else ops.add(product, bias)
        if self.layout != "steps" or signal.mask is None:
            return logits
        return ops.where(
            signal.mask[..., None], logits, IMPOSSIBLE * (1 - ops.one_hot(0, self.units))
        )
