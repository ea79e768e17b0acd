"""Updating only the rows of a vocabulary's tables that a batch looks up.

The step runs unchanged on small tables of just those rows, with the batch's ids renumbered to suit.
"""

from collections.abc import Callable
from itertools import accumulate
from math import prod

import keras
from keras import ops

from lab.backends import backend
from lab.engine.network import Network
from lab.engine.state import State
from lab.layers.core import Embedding, Output
from lab.settings import Tensor

Batch = dict[str, Tensor]


def narrowed(
    network: Network, state: State, batch: Batch, names: tuple[str, ...], limit: int
) -> tuple[State, Batch, Callable[[State], State]]:
    """`names` are the batch's arrays of ids below `limit`. The function puts the rows back."""
    if not names:
        return state, batch, lambda new: new
    tables = {layer.name for layer in network.layers if isinstance(layer, Embedding | Output)}
    is_table = [key.rpartition(".")[0] in tables for key in network.keys]
    trained, fixed = is_table[: len(state.weights)], is_table[len(state.weights) :]
    marks = (
        trained,
        [dict.fromkeys(slots, x) for slots, x in zip(state.slots, trained, strict=True)],
    )

    flat = [ops.reshape(ops.cast(batch[name], "int32"), (-1,)) for name in names]
    padding = ops.zeros(1, "int32")  # it keeps the id 0
    ids, places = _distinct(ops.concatenate([padding, *flat]), limit)
    starts = accumulate((prod(batch[name].shape) for name in names), initial=1)
    renumbered = {
        name: ops.reshape(places[start:][: prod(batch[name].shape)], batch[name].shape)
        for name, start in zip(names, starts, strict=False)
    }

    def rows(is_table: bool, x: Tensor) -> Tensor:
        return backend.rows(x, ids) if is_table else x

    def put_back(is_table: bool, old: Tensor, new: Tensor) -> Tensor:
        return backend.with_rows(old, ids, new) if is_table else new

    def widened(new: State) -> State:
        pairs = (state.weights, state.slots), (new.weights, new.slots)
        weights, slots = keras.tree.map_structure(put_back, marks, *pairs)
        others = [*map(put_back, fixed, state.statistics, new.statistics)]
        return new._replace(weights=weights, slots=slots, statistics=others)

    weights, slots = keras.tree.map_structure(rows, marks, (state.weights, state.slots))
    narrow = state._replace(
        weights=weights, slots=slots, statistics=[*map(rows, fixed, state.statistics)]
    )
    return narrow, batch | renumbered, widened


def _distinct(ids: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Each id once, in order, and the ids' places among those. Id 0 fills up to a fixed size."""
    order = ops.argsort(ids)
    ranked = ops.take(ids, order)
    ranks = ops.cumsum(ops.cast(ranked != ops.roll(ranked, 1), "int32"))
    ranks -= ranks[0]
    found = backend.with_rows(ops.zeros(min(limit, ids.shape[0]), "int32"), ranks, ranked)
    return found, backend.with_rows(ops.zeros_like(ids), order, ranks)
