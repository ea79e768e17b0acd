"""The one training loop. It knows batches, and nothing of tasks or of where results go."""

import time
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from lab.data.examples import Array
from lab.engine.batches import epoch_order, scoring_batches, training_batches
from lab.engine.network import Network
from lab.engine.program import EXAMPLES, Batches, Constants, Program, State, Sums, seed_states
from lab.plan import Plan
from lab.recipe import Recipe
from lab.settings import Settings, Tensor
from lab.tasks.base import VALIDATION

_SECONDS_PER_CALL = 0.25  # how soon progress shows and Stop is heard
_FIRST_STEPS = 4


class Point(NamedTuple):
    """The means over the last few steps."""

    step: int
    scores: dict[str, float]


class _Recent(dict[Any, Any]):
    """A small cache that forgets what was used longest ago."""

    def __init__(self, size: int) -> None:
        self.size = size

    def fetch(self, key: Any, make: Callable[[], Any]) -> Any:
        value = self.pop(key, None)
        if value is None:
            while len(self) >= self.size:  # before making another, to bound the peak
                del self[next(iter(self))]
            value = make()
        self[key] = value
        return value


_programs = _Recent(8)
_resident = _Recent(1)


class Trainer:
    """One run's training, from fresh weights."""

    def __init__(self, recipe: Recipe, plan: Plan) -> None:
        self.recipe = recipe
        training, dataset = recipe.experiment.training, recipe.dataset
        shape = recipe.experiment.model.input_shape or dataset.card.input_shape
        self.network = network = Network(recipe.analysis.layers, shape, dataset.card, training.seed)
        network.adapt(dataset.examples.x, dataset.indices["train"])
        structure = [_structure(part) for part in (*network.layers, training.optimizer)]
        self._program: Program = _programs.fetch(
            (repr(structure), recipe.task.name, dataset.card, recipe.batch_size, plan),
            partial(Program, network, recipe.task, training.optimizer, plan),
        )
        self._constants = Constants(
            arrays=_resident.fetch(dataset.card.digest, lambda: _on_device(dataset.arrays)),
            layer_numbers=[_on_device(layer.live_numbers()) for layer in network.layers],
            optimizer_numbers=_on_device(training.optimizer.live_numbers()),
            seeds=[_on_device(seed) for seed in _seeds(network, training.seed)],
        )
        weights = [variable.numpy() for variable in network.keras.trainable_weights]
        starts = training.optimizer.slots().items()
        self._state: State = _on_device(
            State(
                weights,
                statistics=[variable.numpy() for variable in network.keras.non_trainable_weights],
                slots=[{name: np.full_like(w, start) for name, start in starts} for w in weights],
                step=np.int32(0),
            )
        )
        self._steps_per_call = _FIRST_STEPS
        self._totals: dict[str, float] = {}

    def train_epoch(self, epoch: int) -> Iterator[Point]:
        """Train on every example once, coming back a few times a second."""
        recipe = self.recipe
        order = epoch_order(recipe.dataset.indices["train"], recipe.experiment.training.seed, epoch)
        may_pad = not any(row.applied.mixes_examples for row in recipe.analysis.rows)
        # The sums run through the whole epoch, so that where calls happen to end changes no digit.
        sums = self._program.no_sums()
        self._totals = dict.fromkeys(sums, 0.0)
        full, short = _on_device(training_batches(order, recipe.batch_size, may_pad))
        rows = range(len(full.indices))
        while rows:
            started, before = time.perf_counter(), self._totals
            # Even shares: a point over a leftover step or two would be a false spike.
            count = -(-len(rows) // -(-len(rows) // self._steps_per_call))
            sums, rows = self._train(sums, full, rows[:count]), rows[count:]
            if short and not rows:
                sums = self._train(sums, short, range(1))
            self._totals = {name: float(total) for name, total in sums.items()}
            pace = _SECONDS_PER_CALL / (time.perf_counter() - started)
            self._steps_per_call = max(1, int(count * min(pace, 16)))
            recent = {name: total - before[name] for name, total in self._totals.items()}
            yield Point(int(self._state.step), _means(recent))

    def _train(self, sums: Sums, batches: Batches, rows: range) -> Sums:
        self._state, sums = self._program.train(self._state, sums, self._constants, batches, rows)
        return sums

    def scores(self) -> dict[str, float]:
        """The last epoch's training means, and the validation scores as the weights now stand."""
        scores = _means(self._totals)
        if len(indices := self.recipe.dataset.indices["validation"]):
            batches = scoring_batches(indices, self.recipe.analysis)
            validation = self._program.score(self._state, self._constants, batches)
            scores |= {VALIDATION + name: value for name, value in validation.items()}
        return scores

    def predict(self, x: Tensor) -> Array:
        """The last layer's values, before a head's activation."""
        return np.asarray(self._program.predict([*self._state.weights, *self._state.statistics], x))

    def weights(self) -> dict[str, Array]:
        return self.network.named([*self._state.weights, *self._state.statistics])


def _means(totals: dict[str, float]) -> dict[str, float]:
    return {name: total / totals[EXAMPLES] for name, total in totals.items() if name != EXAMPLES}


def _structure(settings: Settings) -> Settings:
    """The settings with the live numbers blanked: all that a compiled step depends on."""
    blank = keras.tree.map_structure(lambda _: "live", settings.live_numbers())
    return settings.with_numbers(blank)


def _seeds(network: Network, seed: int) -> list[np.int32]:
    """A seed for each source of randomness, keyed by the run's seed and the layer's name."""
    keys = {
        id(variable): f"{seed}/{name}/{index}"
        for name, layer in network.built.items()
        for index, variable in enumerate(layer.variables)
    }
    return [np.int32(zlib.crc32(keys[id(state)].encode()) >> 1) for state in seed_states(network)]


def _on_device(tree: Any) -> Any:
    def convert(value: Any) -> Any:
        if value is None:
            return None
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        return ops.convert_to_tensor(array)

    return keras.tree.map_structure(convert, tree)
