"""What each layer of a sequence network sees: later steps, earlier ones, or padding."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Literal

import numpy as np

from lab.architecture.analysis import Analysis, Row
from lab.data.examples import Array
from lab.errors import Refusal
from lab.layers.attention import MultiHeadAttention
from lab.layers.base import INPUT
from lab.layers.core import Output
from lab.layers.pooling import Pooling
from lab.layers.receptive import Field, Reach
from lab.layers.recurrent import Recurrent
from lab.layers.window import Sliding

Sight = Literal["here", "back", "ahead"]
_NUMPY = SimpleNamespace(ops=np)  # stands in for Keras


def _own_field(row: Row) -> Field | None:
    shape = row.input_shapes[0]
    return row.applied.receptive_field((Reach(),) * (len(shape) - 1), shape)


def sights(analysis: Analysis) -> dict[str, Sight]:
    """For each layer that reads the tokens so far: which of their steps one of its own sees."""
    stream, found = {analysis.sources[-1]}, dict[str, Sight]()
    for row in analysis.rows:
        if any(reads := [name in stream for name in row.layer.inputs]):
            stream.add(row.name)
            found[row.name] = _sight(row, reads)
    return found


def _sight(row: Row, reads: list[bool]) -> Sight:
    layer = row.applied
    if not reads[0]:
        return "ahead"
    if isinstance(layer, Recurrent):
        return "back" if layer.return_sequences and not layer.bidirectional else "ahead"
    if isinstance(layer, MultiHeadAttention):
        return "back" if layer.use_causal_mask else "ahead" if any(reads[1:] or reads) else "here"
    field, output = _own_field(row), row.output_shape or ()
    if not field or not all(reads) or output[0] != row.input_shapes[0][0]:
        return "ahead"
    first, last = field[0].span(0)
    return "ahead" if last > 0 or field[0].jump > 1 else "back" if first < 0 else "here"


def require_causal(analysis: Analysis) -> None:
    for name in (name for name, sight in sights(analysis).items() if sight == "ahead"):
        layer = analysis.by_name[name].applied
        if getattr(layer, "bidirectional", False):
            how, fix = "is bidirectional, so it reads", "Turn bidirectional off."
        elif isinstance(layer, MultiHeadAttention):
            how, fix = "attends to", "Turn use_causal_mask on."
        elif layer.family == "convolution":
            how, fix = "has a window that reaches", 'Use a Conv1D with padding "causal", stride 1.'
        else:
            how, fix = "moves or mixes the steps, so it may see", "Remove it."
        raise Refusal(
            f"{name}: {how} later tokens. A network that sees the future copies the token that it "
            f"should predict: it scores well, and cannot generate. {fix}"
        )


def require_any_length(analysis: Analysis) -> None:
    """So that padding changes no result."""
    for row, given, mask in _masks(analysis, np.ones((1, analysis.input_shape[0]), bool)):
        layer, shapes = row.applied, row.input_shapes
        longer = [(shape[0] + 1, *shape[1:]) if shape[1:] else shape for shape in shapes]
        if layer.weights(*longer) != layer.weights(*shapes):
            raise Refusal(f"{row.name}: has weights for each step, and the length varies here.")
        if isinstance(layer, Output) and mask is None:
            raise Refusal(f"{row.name}: its steps no longer follow the input's.")
        if all(each is None for each in given) or layer.takes_mask or row.name in analysis.sources:
            continue
        is_pooled = isinstance(layer, Pooling) and layer.padding == "same"
        if is_pooled or mask is None or layer.makes_mask or not _own_field(row):
            fix = 'Use padding "valid".' if is_pooled else "Remove it."
            raise Refusal(
                f"{row.name}: would take the padding after a short sequence for data. {fix}"
            )


def _masks(
    analysis: Analysis, real: Array
) -> Iterator[tuple[Row, list[Array | None], Array | None]]:
    """Each row, with the masks that it gets and the one that it gives."""
    masks: dict[str, Array | None] = {INPUT: real if analysis.input_shape[1:] else None}
    for row in analysis.rows:
        given = [masks[name] for name in row.layer.inputs]
        if (mask := row.applied.mask_after(*given)) is not None:
            mask = row.applied.resampled(_NUMPY, mask)
        elif row.applied.makes_mask and row.output_shape:
            mask = np.ones((1, row.output_shape[0]), bool)
        masks[row.name] = mask
        if row.applied.makes_mask and row.layer.inputs == (INPUT,):
            given = [None]
        yield row, given, mask


def steps_left(analysis: Analysis, lengths: Array) -> Array:
    """How many steps the head has for inputs of these lengths."""
    distinct, places = np.unique(lengths, return_inverse=True)
    *_, (_, _, mask) = _masks(analysis, np.arange(analysis.input_shape[0]) < distinct[:, None])
    assert mask is not None
    return np.asarray(mask.sum(axis=1)[places])


def fewest_steps(analysis: Analysis) -> int:
    """An input of this length is long enough for every window."""
    steps = 1
    for layer in (row.applied for row in reversed(analysis.rows)):
        if isinstance(layer, Sliding):
            window = layer.windows()[0]
            steps = (steps - 1) * window.stride + window.extent
    return min(steps, analysis.input_shape[0])
