"""A kept model, as the searches for an answer use it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lab.portable.batch import Array, real_steps, with_width

# Given which of its last rows go on, and a row of tokens for each: the next token's probabilities.
Step = Callable[[Array, Array], Array]
_ROUND = 16  # lengths are multiples of it, so that few are ever compiled


class Model:
    """Over a Keras model. Inputs are padded to `shortest` steps or more."""

    largest = 32  # examples in a batch

    def __init__(self, keras_model: Any, shortest: int) -> None:
        self.keras, self.shortest = keras_model, shortest

    def __call__(self, *inputs: Array) -> Array:
        """For sequences of any length. The result has some steps of padding."""
        return self.run(*self.trimmed(*inputs))

    def trimmed(self, *inputs: Array) -> list[Array]:
        least = [self.shortest, *[1] * len(inputs[1:])]
        widths = (max(n, real_steps(x).max()) for n, x in zip(least, inputs, strict=True))
        return [with_width(x, n + -n % _ROUND) for x, n in zip(inputs, widths, strict=True)]

    def run(self, *inputs: Array) -> Array:
        count, parts = len(inputs[0]), []
        size = min(self.largest, 2 ** (count - 1).bit_length())
        for rows in np.resize(np.arange(count), (-(-count // size), size)):
            batch = [x[rows].astype(np.float32) for x in inputs]
            parts.append(self.keras.predict_on_batch(batch if batch[1:] else batch[0]))
        return np.concatenate(parts)[:count]

    def stepper(self, *sources: Array) -> Step:
        """A decoder has `sources`, and its first rows are theirs. This one reads all afresh."""
        inputs = list(sources)

        def step(rows: Array, tokens: Array) -> Array:
            inputs[:] = [x[rows] for x in inputs]
            inputs[len(sources) :] = [np.hstack([*inputs[len(sources) :], tokens])]
            return self(*inputs)[:, inputs[-1].shape[1] - 1]

        return step

    def vectors(self) -> Array:
        """Of its first Embedding."""
        layer = next(each for each in self.keras.layers if type(each).__name__ == "Embedding")
        return np.asarray(layer.get_weights()[0])


def log(probabilities: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probabilities, dtype=float))


def chances_of(y: Array, outputs: Array) -> Array:
    """Each step's probability for its own id."""
    y = with_width(y, outputs.shape[1]).astype(int)
    return np.take_along_axis(outputs, y[..., None], axis=-1)[..., 0]
