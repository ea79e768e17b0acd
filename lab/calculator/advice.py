"""What is odd about a network that is nonetheless possible."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lab import formatting
from lab.architecture import Analysis, Row
from lab.layers.base import INPUT
from lab.layers.convolution import Depthwise, Filtering, Transposed
from lab.layers.core import Dense, Output
from lab.layers.window import Sliding, Window

# A dense layer's share of the weights that is worth a word, with and without convolutions.
_HEAVY_AFTER_CONVOLUTIONS, _HEAVY = 0.7, 0.9
_FEW_PARAMETERS = 10_000
_LONGEST_AXIS = 20_000  # that is checked cell by cell


class Advice(NamedTuple):
    layer: str
    text: str


def advise(analysis: Analysis) -> list[Advice]:
    """The first case of each kind, with the names of any others."""
    found = []
    checks = (_loose_ends, _fed_by_softmax, _linear_pairs, _lost_masks, _heavy_dense, _unread)
    for check in checks if analysis.is_complete else ():
        if cases := list(check(analysis)):
            (row, text), *rest = cases
            others = list(dict.fromkeys(each.owner for each, _ in rest if each.owner != row.owner))
            also = f" Likewise {formatting.listing(others)}." if others else ""
            found.append(Advice(row.name, f"{row.name} {text}{also}"))
    return found


Cases = Iterator[tuple[Row, str]]


def _loose_ends(analysis: Analysis) -> Cases:
    for row in analysis.rows[:-1]:
        answers = getattr(row.applied, "activation", None) in ("softmax", "sigmoid")
        if not (analysis.readers[row.name] or answers or isinstance(row.layer, Output)):
            yield row, "feeds nothing. Name it in a later layer's inputs, or remove it."


def _fed_by_softmax(analysis: Analysis) -> Cases:
    for row in analysis.rows:
        is_softmax = getattr(row.applied, "activation", None) == "softmax"
        for reader in analysis.readers[row.name]:
            if isinstance(row.layer, Output):
                source = row.layer.inputs[0]
                yield reader, f"reads the prediction of {row.name}. Set its inputs to {source}."
            elif is_softmax and isinstance(reader.layer, Output):
                yield row, f"ends in a softmax, and {reader.name} adds its own. Use relu here."


def _is_affine(row: Row) -> bool:
    return isinstance(row.applied, Dense | Output | Filtering)


def _linear_pairs(analysis: Analysis) -> Cases:
    """Depthwise convolutions, and the 1×1 ones that go with them, are linear on purpose."""
    is_mobile = any(isinstance(row.applied, Depthwise) for row in analysis.rows)
    pending: dict[str, Row] = {}  # an output → the linear layer that it still is a linear map of
    for row in analysis.rows:
        first = next((pending[name] for name in row.layer.inputs if name in pending), None)
        if first and _is_affine(row):
            yield (
                first,
                f"reaches {row.name} with no non-linearity between, so the two can learn only what "
                "one linear layer could. Give it an activation.",
            )
        if not row.applied.is_linear or isinstance(row.applied, Depthwise | Output):
            continue
        if is_mobile and getattr(row.applied, "kernel_size", None) == 1:
            continue
        if _is_affine(row):
            pending[row.name] = row
        elif first:
            pending[row.name] = first


def _lost_masks(analysis: Analysis) -> Cases:
    masks: dict[str, bool | None] = {INPUT: None}
    for row in analysis.rows:
        layer, given = row.applied, [masks[name] for name in row.layer.inputs]
        masks[row.name] = layer.makes_mask or layer.mask_after(*given)
        if any(given) and not masks[row.name] and not layer.takes_mask:
            yield row, "ignores the padding mask, so padding counts as data from there on."


def _heavy_dense(analysis: Analysis) -> Cases:
    total, convolves = analysis.params, any(row.applied.slides for row in analysis.rows)
    least = _HEAVY_AFTER_CONVOLUTIONS if convolves else _HEAVY
    for row in analysis.rows:
        share = (row.params or 0) / max(total, 1)
        if isinstance(row.layer, Dense | Output) and total > _FEW_PARAMETERS and share >= least:
            fix = "Global pooling, or more pooling," if convolves else "A convolution or a pool"
            yield (
                row,
                f"holds {share:.0%} of the weights, as it has {row.input_shapes[0][-1]:,} inputs. "
                f"{fix} before it would shrink it.",
            )


def _unread(analysis: Analysis) -> Cases:
    """A tensor's readers count together: what a skip's 1×1 misses, the main branch may see."""
    for name, readers in analysis.readers.items():
        layers = [row.applied for row in readers]
        windows = [
            x.windows() for x in layers if isinstance(x, Sliding) and not isinstance(x, Transposed)
        ]
        if not windows or len(windows) < len(layers):
            continue
        if all(x.owner != x.name and getattr(x.applied, "kernel_size", None) == 1 for x in readers):
            continue  # a bottleneck block strides so by design
        sizes = (analysis.shape_of(name) or ())[:-1]
        read = list(map(_cells_read, zip(*windows, strict=True), sizes))
        if tuple(read) != sizes:
            yield (
                readers[0],
                f"reads only {formatting.shape(read)} of its {formatting.shape(sizes)} input: its "
                "stride never reaches the rest. Change its size, stride or padding.",
            )


def _cells_read(windows: tuple[Window, ...], length: int) -> int:
    if length > _LONGEST_AXIS or any(window.stride == 1 for window in windows):
        return length
    read = np.zeros(length, bool)
    for window in windows:
        cells = np.arange(length) + window.margins(length)[0]
        latest = np.minimum(cells // window.stride, window.positions(length) - 1)
        read |= cells - latest * window.stride < window.extent
    return int(read.sum())
