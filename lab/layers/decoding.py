"""Where a decoder starts, and how it reads its encoder."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Self

from lab import formatting
from lab.layers import fields
from lab.layers.base import INPUT, Keras, KerasLayer, Layer, Misfit, Needs, Shape, Weighted
from lab.layers.blocks import part
from lab.layers.fields import MAX_SIZE
from lab.layers.receptive import Field
from lab.settings import Tensor, about

ENCODED = "0_encoded"  # what a block calls the encoder's last layer
TARGET = "0_target"  # the model's second input


class Tokens(Layer):
    """The answer so far. It comes from the model's second input, and not from the layer before."""

    family = "decoding"
    reads_raw = True

    steps: int

    def summary(self) -> str:
        return "the answer so far"

    def shape_after(self, shape: Shape) -> Shape:
        return (self.steps,)

    def receptive_field(self, field: Field, shape: Shape) -> None:
        return None

    def mask_after(self, *masks: Tensor | None) -> None:
        return None

    def build(self, keras: Keras) -> KerasLayer:
        return keras.layers.Identity(name=self.name)


@Layer.register
class Decoder(Layer):
    """Ends the encoder. The next layer reads the answer so far, and the next recurrent layer
    starts from what the encoder made."""

    family = "decoding"

    steps: Annotated[
        int | None, about("The answer's length. Needed only without data.", ge=1, le=MAX_SIZE)
    ] = None

    def summary(self) -> str:
        return "from here on, it reads the answer so far"

    def fitted(self, needs: Needs | None) -> Self:
        if needs and not needs.target_steps:
            raise Misfit("only the task seq2seq has a decoder. Remove it, or change the task.")
        return self.but(steps=needs.target_steps) if needs else self

    def handing_over(self, shape: Shape, units: int | None, steps: int) -> list[Layer]:
        """Its parts. The one before the last gives a first state of so many `units`."""
        if len(shape) > 2:
            raise Misfit(f"needs a vector or a sequence, but gets {formatting.shape(shape)}.")
        layers = []
        if units and len(shape) == 2:
            layers.append(part("GlobalAveragePooling1D", "summary"))
        if units and shape != (units,):
            layers.append(part("Dense", "state", units=units, activation="tanh"))
        return [*layers, Tokens(name="tokens", steps=1).but(steps=self.steps or steps)]


@Layer.register
class CrossAttention(Weighted):
    """Lets each step of a decoder gather from the encoder's steps, and joins that to its input."""

    family = "decoding"
    starter: ClassVar[dict[str, Any]] = {"key_dim": 64}

    key_dim: Annotated[int, fields.width("The size of a head's queries and keys.")] = 64
    num_heads: Annotated[
        int, about("How many ways it attends.", ge=1, le=MAX_SIZE, search={"values": [1, 2, 4]})
    ] = 1

    def summary(self) -> str:
        return f"on the encoder, {self.num_heads} × {self.key_dim}"

    def parts(self, shape: Shape) -> Sequence[Layer]:
        own = {key: getattr(self, key) for key in ("key_dim", "num_heads", "trainable")}
        return [
            part("MultiHeadAttention", "attend", INPUT, ENCODED, optimizer=self.optimizer, **own),
            part("Concatenate", "join", INPUT, "attend"),
        ]
