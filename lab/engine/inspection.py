"""What a kept model's layers give: for one example, and in brief for many."""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil
from typing import Any

import numpy as np

from lab.data.examples import Array
from lab.engine.answering import KeptModel
from lab.engine.batches import FEWEST, padded
from lab.engine.kept import Kept, Skeleton, kept_at
from lab.engine.recurrence import directions_of
from lab.layers import Signal
from lab.layers.core import Output
from lab.layers.recurrent import Recurrent
from lab.results import Journey, LayerView, strengths
from lab.settings import Tensor
from lab.store import Snapshot

_GLIMPSED_CHANNELS, _GLIMPSED_SIDE, _GLIMPSED_UNITS = 4, 40, 256
_LONGEST_VECTOR = 2048


def _all_layers(skeleton: Skeleton, values: list[Tensor], x: Tensor) -> dict[str, Any]:
    with skeleton.network.holding(values):
        signals = skeleton.network.signals(skeleton.network.layers, x, training=False)
    return {name: tuple(signal) for name, signal in signals.items()}


def _one_layer(skeleton: Skeleton, name: str, values: list[Tensor], x: Tensor) -> Any:
    with skeleton.network.holding(values):
        return tuple(skeleton.network.signals(skeleton.up_to(name), x, training=False)[name])


def _signal(kept: Kept, name: str, values: Tensor, mask: Tensor | None) -> Signal:
    """In NumPy, and a head's after its activation."""
    row = kept.skeleton.analysis.by_name.get(name)
    if row and isinstance(row.layer, Output):
        values = kept.skeleton.network.built[name].activation(values)
    values = np.asarray(values)
    mask = None if mask is None else np.asarray(mask)
    return Signal(values, mask if mask is not None and mask.shape == values.shape[:2] else None)


@lru_cache(maxsize=2)
def _traced(kept: Kept, example: bytes, shape: tuple[int, ...]) -> dict[str, Any]:
    x = np.stack([np.frombuffer(example, np.float32).reshape(shape)] * FEWEST)
    return dict(kept.skeleton.compiled(_all_layers)(kept.values, KeptModel(kept).fed(x)))


def _trace(kept: Kept, example: Array) -> dict[str, Any]:
    kept.skeleton.require_known_ids(example)
    return _traced(kept, example.astype(np.float32).tobytes(), example.shape)


def _steps(signal: Signal) -> int:
    if signal.mask is None or not signal.mask[0].any():
        return len(signal.x[0])
    return int(np.flatnonzero(signal.mask[0])[-1]) + 1


def view_layer(snapshot: Snapshot, name: str, example: Array) -> LayerView:
    kept = kept_at(snapshot)
    row, trace = kept.skeleton.row(name), _trace(kept, example)
    layer, weights = row.applied, kept.weights_of(row.applied)
    signal, directions = _signal(kept, row.name, *trace[row.name]), {}
    if isinstance(layer, Recurrent):
        source, *start = kept.skeleton.up_to(row.name)[-1].inputs
        given = _signal(kept, source, *trace[source])
        first = np.asarray(trace[start[0]][0])[0] if start else 0
        directions = directions_of(kept.skeleton, layer, weights, given, _steps(given), first)
    return LayerView(signal.x[0], _steps(signal), layer.filters_of(weights), directions)


def journey(snapshot: Snapshot, example: Array, names: Sequence[str]) -> Journey:
    kept = kept_at(snapshot)
    trace, glimpses = _trace(kept, example), {}
    for name in names:
        own = kept.skeleton.row(name).name
        signal = _signal(kept, own, *trace[own])
        glimpses[name] = _glimpse(signal.x[0, : _steps(signal)])
    return Journey(glimpses, np.asarray(trace[kept.skeleton.network.layers[-1].name][0])[0])


def _glimpse(values: Array) -> Array:
    if values.ndim == 1:
        return values[:: ceil(len(values) / _GLIMPSED_UNITS)]
    channels = _GLIMPSED_CHANNELS**2 if values.ndim == 2 else _GLIMPSED_CHANNELS
    values = values[..., np.argsort(-strengths(values), kind="stable")[:channels]]
    while values.ndim > 3:
        values = values[len(values) // 2]
    return values[*(slice(None, None, ceil(n / _GLIMPSED_SIDE)) for n in values.shape[:-1])]


def dead_channels(snapshot: Snapshot, x: Array) -> dict[str, Array]:
    """By layer: the channels that have one value, at every place of all these examples."""
    kept = kept_at(snapshot)
    suspects = {
        row.name: np.arange(row.output_shape[-1])
        for row in kept.skeleton.analysis.rows
        if row.output_shape
    }
    levels: dict[str, Array] = {}
    for pair in padded(np.arange(len(x)), FEWEST):
        trace = kept.skeleton.compiled(_all_layers)(kept.values, KeptModel(kept).fed(x[pair]))
        for name, channels in list(suspects.items()):
            values, mask = _signal(kept, name, *trace[name])
            cells = (values if mask is None else values[mask]).reshape(-1, values.shape[-1])
            if len(cells):
                level = levels.setdefault(name, cells[0].copy())
                suspects[name] = channels[(cells[:, channels] == level[channels]).all(axis=0)]
            if not len(suspects[name]):
                del suspects[name]
    return suspects


def _over(snapshot: Snapshot, name: str, x: Array, digest: Any) -> Any:
    kept = kept_at(snapshot)
    name = kept.skeleton.row(name).name
    compiled = kept.skeleton.compiled(_one_layer, name)
    fed = KeptModel(kept).fed
    return kept.in_batches(
        lambda each: digest(*_signal(kept, name, *compiled(kept.values, fed(each)))), x
    )


def peaks(snapshot: Snapshot, name: str, channels: slice, x: Array) -> Array:
    """Examples × channels × (the channel's highest value, the number of the cell that has it)."""

    def digest(values: Array, mask: Array | None) -> Array:
        values = values[..., channels].copy()
        if mask is not None:
            values[~mask] = -np.inf
        cells = values.reshape(len(values), -1, values.shape[-1])
        return np.stack([cells.max(axis=1), cells.argmax(axis=1)], axis=-1)

    return np.asarray(_over(snapshot, name, x, digest))


def vectors(snapshot: Snapshot, name: str, x: Array) -> Array:
    """One for each example. Large maps are averaged in blocks, and padded ones over all steps."""

    def digest(values: Array, mask: Array | None) -> Array:
        if mask is not None:
            shares = mask / mask.sum(axis=1, keepdims=True).clip(1)
            values = np.einsum("nt,nt...->n...", shares.astype(np.float32), values)
        while values[0].size > _LONGEST_VECTOR and max(values.shape[1:-1], default=1) > 1:
            for axis, length in enumerate(values.shape[1:-1], 1):
                values = np.add.reduceat(values, range(0, length, 2), axis) / 2
        return _sketched(values.reshape(len(values), -1))

    return np.asarray(_over(snapshot, name, x, digest))


def _sketched(rows: Array) -> Array:
    """Long rows, folded with random signs. That keeps their distances within a few per cent."""
    if (length := rows.shape[1]) <= _LONGEST_VECTOR:
        return rows
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), length)
    padded_rows = np.pad(rows * signs, ((0, 0), (0, -length % _LONGEST_VECTOR)))
    return np.asarray(padded_rows.reshape(len(rows), -1, _LONGEST_VECTOR).sum(axis=1))
