"""A run's kept model, loaded and compiled once for all the questions about it."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import keras
import numpy as np
from cachetools import LRUCache

from lab.architecture import Row
from lab.architecture.sight import fewest_steps
from lab.backends import backend
from lab.data.examples import Array
from lab.engine.batches import padded, scoring_size
from lab.engine.network import Network
from lab.engine.state import on_device
from lab.errors import Refusal, unknown
from lab.layers import Layer
from lab.layers.base import INPUT
from lab.layers.preprocessing import Normalization
from lab.settings import Tensor
from lab.store import Outdated, Run, Snapshot
from lab.tasks import task_named
from lab.weights import starting_weights

_FEW = 8  # examples cost no more than one
_ENOUGH = 16  # examples in a batch keep a CPU busy, in a large network


class Skeleton:
    """What all of a run's epochs share."""

    def __init__(self, run: Run) -> None:
        self.experiment, self.card, self.analysis = run.experiment, run.card, run.analysis()
        self.task = task_named(self.experiment.task)
        shape, training = self.experiment.model.input_shape, self.experiment.training
        self.network = Network(
            self.analysis.layers, shape or self.card.input_shape, self.card, training.seed
        )
        self.largest = scoring_size(2**20, self.analysis, min(_ENOUGH, training.batch_size))
        self.shortest = fewest_steps(self.analysis) if self.task.layout else 1
        self._compiled = LRUCache[Any, Callable[..., Any]](24)

    def row(self, name: str) -> Row:
        if name not in self.analysis.by_name:
            raise unknown("layer", name, self.analysis.by_name)
        return self.analysis.by_name[name]

    def require_known_ids(self, x: Array) -> None:
        for row in self.analysis.readers[INPUT]:
            if (
                count := getattr(row.applied, "input_dim", None)
            ) and not 0 <= x.min() <= x.max() < count:
                raise Refusal(
                    f"the input has ids from {x.min():g} to {x.max():g}, and {row.name} knows 0 to "
                    f"{count - 1}."
                )

    def up_to(self, name: str) -> list[Layer]:
        layers = self.network.layers
        return layers[: [layer.name for layer in layers].index(name) + 1]

    def compiled(self, function: Callable[..., Any], *fixed: Any) -> Callable[..., Any]:
        """Its first arguments are this skeleton and the `fixed` ones, and the rest are tensors."""
        if (function, fixed) not in self._compiled:
            bound = backend.compiled(lambda *tensors: function(self, *fixed, *tensors), False)
            self._compiled[function, fixed] = bound
        return self._compiled[function, fixed]


class Kept:
    def __init__(self, skeleton: Skeleton, weights: dict[str, Array]) -> None:
        self.skeleton, self.weights = skeleton, weights
        self.values = on_device([weights[key] for key in skeleton.network.keys])

    def weights_of(self, layer: Layer) -> list[Array]:
        count = len(self.skeleton.network.built[layer.name].weights)
        return [self.weights[f"{layer.name}.{index}"] for index in range(count)]

    def in_batches(self, function: Callable[..., Any], *inputs: Array) -> Any:
        """The function's arrays, joined."""
        self.skeleton.require_known_ids(inputs[0])
        count = len(inputs[0])
        # A power of two, so that few sizes are ever compiled.
        size = min(self.skeleton.largest, max(_FEW, 2 ** (count - 1).bit_length()))
        parts = [
            function(*(x[row].astype(np.float32) for x in inputs))
            for row in padded(np.arange(count), size)
        ]
        return keras.tree.map_structure(lambda *each: np.concatenate(each)[:count], *parts)

    def logits(self, *inputs: Array) -> Array:
        return np.asarray(self.skeleton.compiled(_logits)(self.values, list(inputs)))


def _logits(skeleton: Skeleton, values: list[Tensor], x: Tensor) -> Tensor:
    return skeleton.network.apply(values, x)


@lru_cache(maxsize=4)
def _skeleton(run: Run, created: datetime) -> Skeleton:
    return Skeleton(run)


_loaded = LRUCache[Snapshot, Kept](6)


def pin(run: Run) -> Snapshot:
    """The best epoch so far. It stays in memory after a better one has replaced its file."""
    epoch, weights = run.best_weights()
    snapshot = Snapshot(run, run.header.created, epoch)
    if snapshot not in _loaded:
        _loaded[snapshot] = Kept(_skeleton(run, snapshot.created), weights)
    return snapshot


def kept_at(snapshot: Snapshot) -> Kept:
    run, created, epoch = snapshot
    if snapshot not in _loaded and not epoch:
        skeleton = _skeleton(run, created)
        _loaded[snapshot] = Kept(skeleton, _first_weights(run, skeleton))
    if snapshot not in _loaded and pin(run) != snapshot:
        raise Outdated(f"{run.id} has a better epoch than {epoch} by now. Ask again.")
    return _loaded[snapshot]


def hold(snapshot: Snapshot) -> None:
    """Raises Outdated if its weights are gone."""
    kept_at(snapshot)


def _first_weights(run: Run, skeleton: Skeleton) -> dict[str, Array]:
    """The skeleton's own, as it has the run's seed. What Normalization measured never changes."""
    measuring = {x.name for x in skeleton.network.layers if isinstance(x, Normalization)}
    measured = {key: x for key, x in run.weights().items() if key.rpartition(".")[0] in measuring}
    return (
        skeleton.network.weights() | starting_weights(skeleton.experiment, skeleton.card) | measured
    )


def logits(snapshot: Snapshot, x: Array) -> Array:
    kept = kept_at(snapshot)
    return np.asarray(kept.in_batches(kept.logits, x))


def save_model(run: Run, path: Path) -> None:
    network = Skeleton(run).network  # of its own: the shared one holds the first weights
    network.load(run.weights())
    network.predictor().save(path)
