"""The sequence tasks in a form that Keras's own `fit` can train."""

from typing import Any

from lab.portable import alignments, beams, contexts
from lab.portable.batch import Encoding

Tensor = Any


def for_sequences(keras: Any, network: Any, encoding: Encoding) -> tuple[Any, Any]:
    """A model that takes {"x": …, "y": …} and gives each example's loss, and a loss to match."""
    ops, kind = keras.ops, encoding["target"]["kind"]

    def of_words(batch: dict[str, Tensor], seeds: Any, training: bool) -> Tensor:
        def draw(count: int) -> Tensor:
            return keras.random.uniform((ops.shape(batch["x"])[0], count), seed=seeds)

        batch = batch | contexts.drawn(ops, batch["x"], draw, encoding)
        factors = body(batch["x"], training=training), head.kernel, head.bias
        total, _ = contexts.losses(ops, batch, factors, encoding)
        return total * ops.cast(ops.shape(total)[0], "float32")  # so a batch costs its sum

    def of_tokens(batch: dict[str, Tensor], _: Any, training: bool) -> Tensor:
        x, y = batch["x"], batch["y"]
        given = [x, beams.forced(y, encoding["target"], ops)] if kind == "text" else x
        chances = network(given, training=training)
        logs, length = ops.log(ops.maximum(chances, 1e-30)), ops.count_nonzero(y, axis=1)
        if kind == "transcript":
            total = alignments.losses(ops, logs, y)
        else:
            total = -ops.sum(ops.one_hot(y, logs.shape[-1]) * logs, axis=(1, 2))
        return total / ops.cast(length + (kind != "next"), "float32")

    class Losses(keras.Model):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.network, self.seeds = network, keras.random.SeedGenerator()

        def call(self, batch: dict[str, Tensor], training: bool = False) -> Tensor:
            return (of_words if kind == "context" else of_tokens)(batch, self.seeds, training)

    if kind == "context":
        head = network.layers[-1]
        body = keras.Model(network.input, head.input)
    return Losses(), lambda _, losses: losses
