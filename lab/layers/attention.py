"""Attention."""

from math import prod
from typing import Annotated, Any, ClassVar

from lab import formatting
from lab.layers import fields
from lab.layers.base import Keras, KerasLayer, Layer, Misfit, Shape, Signal, Weight
from lab.layers.core import Affine
from lab.layers.fields import MAX_SIZE
from lab.layers.receptive import Field
from lab.settings import Tensor, about


def _roles(query: Any, *others: Any) -> tuple[Any, Any, Any]:
    """The query, the value and the key. One left out is the one before it."""
    given = [query, *others]
    return query, given[min(1, len(others))], given[-1]


@Layer.register
class MultiHeadAttention(Affine):
    """Lets each step gather from all others. Its inputs are query, value and key, or just one."""

    family = "recurrent"
    starter: ClassVar[dict[str, Any]] = {"num_heads": 4, "key_dim": 16}
    arity = range(1, 4)
    takes_mask = True
    our_own = ("use_causal_mask", "trainable")

    num_heads: Annotated[
        int, about("How many ways it attends.", ge=1, le=MAX_SIZE, search={"values": [1, 2, 4, 8]})
    ]
    key_dim: Annotated[int, fields.width("The size of a head's queries and keys.")]
    value_dim: Annotated[
        int | None,
        about("The size of a head's values.", ge=1, le=MAX_SIZE, width=True, show="rare"),
    ] = None
    output_shape: Annotated[
        int | None,
        about(
            "Output channels. Left out: the query's.", ge=1, le=MAX_SIZE, width=True, show="rare"
        ),
    ] = None
    dropout: Annotated[
        float, about("The share of attention dropped.", ge=0, lt=1, search={"low": 0, "high": 0.3})
    ] = 0.0
    use_causal_mask: Annotated[bool, about("No step may attend to a later one.")] = False

    def summary(self) -> str:
        return f"{self.num_heads} heads of {self.key_dim}" + ", causal" * self.use_causal_mask

    @property
    def is_linear(self) -> bool:
        return False

    def shape_after(self, shape: Shape, *others: Shape) -> Shape:
        query, value, key = _roles(shape, *others)
        if len(query) < 2 or self.use_causal_mask:
            self.require_rank(query, 2)
        if len(query) != len(value) or value[:-1] != key[:-1]:
            shapes = formatting.listing([formatting.shape(each) for each in (shape, *others)])
            raise Misfit(
                f"gets {shapes}. All need as many axes, and value and key the same positions."
            )
        return (*query[:-1], self.output_shape or query[-1])

    def _projections(self, *shapes: Shape) -> list[tuple[Shape, Shape, Shape]]:
        """For query, key, value and output: the positions, the inputs and the outputs."""
        query, value, key = _roles(*shapes)
        keys = (self.num_heads, self.key_dim)
        values = (self.num_heads, self.value_dim or self.key_dim)
        return [
            (query[:-1], query[-1:], keys),
            (key[:-1], key[-1:], keys),
            (value[:-1], value[-1:], values),
            (query[:-1], values, (self.output_shape or query[-1],)),
        ]

    def _scores(self, *shapes: Shape) -> int:
        query, value, _ = _roles(*shapes)
        return self.num_heads * prod(query[:-1]) * prod(value[:-1])

    def weights(self, shape: Shape, *others: Shape) -> list[Weight]:
        return [
            Weight(each)
            for _, inputs, outputs in self._projections(shape, *others)
            for each in [inputs + outputs, outputs][: 1 + self.use_bias]
        ]

    def macs(self, shape: Shape, *others: Shape) -> int:
        projections = sum(prod(a + b + c) for a, b, c in self._projections(shape, *others))
        depth = self.key_dim + (self.value_dim or self.key_dim)
        return projections + self._scores(shape, *others) * depth

    def workings(self, shape: Shape, *others: Shape) -> int:
        *heads, (positions, gathered, _) = self._projections(shape, *others)
        projected = sum(prod(a + c) for a, _, c in heads) + prod(positions + gathered)
        return projected + 2 * self._scores(shape, *others)

    def receptive_field(self, field: Field, shape: Shape) -> None:
        return None

    def precision_under(self, policy: str) -> str:
        return policy.replace("mixed_float16", "float32")  # JAX has no such kernel for a CPU

    def build(self, keras: Keras) -> KerasLayer:
        if self.value_dim not in (None, self.key_dim) and keras.backend.backend() == "jax":
            # JAX's fused attention needs them equal. Keras avoids it given any dropout at all.
            return super(MultiHeadAttention, self.but(dropout=self.dropout or 1e-12)).build(keras)
        return super().build(keras)

    def connect(self, keras: Keras, built: KerasLayer, *signals: Signal, **mode: bool) -> Tensor:
        query, value, _ = _roles(*signals)
        options: dict[str, Any] = {"use_causal_mask": True} if self.use_causal_mask else {}
        if value.mask is not None:
            options["value_mask"] = value.mask
        output = built(query.x, value.x, *(key.x for key in signals[2:]), **options, **mode)
        if not self.trainable:  # given to the constructor, it misses the parts built on first use
            built.trainable = False
        return output
