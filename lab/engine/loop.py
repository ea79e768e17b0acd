"""The one training loop. It knows batches, and nothing of tasks or of where results go."""

import time
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

import keras
import numpy as np

from lab.data.examples import Array, Progress
from lab.engine.batches import bucketed, epoch_order, joined, padded, scoring_size, training_batches
from lab.engine.features import features, features_key, frozen_depth
from lab.engine.network import Network
from lab.engine.program import EXAMPLES, Program
from lab.engine.scaling import first_scaling
from lab.engine.state import Batches, Constants, State, Sums, names_in, on_device
from lab.experiment import Training
from lab.plan import SHAPES_KEPT, Plan
from lab.portable.batch import quietly
from lab.recipe import Recipe
from lab.settings import Tensor
from lab.tasks.base import VALIDATION

_SECONDS_PER_CALL = 0.25  # how soon progress shows and Stop is heard
_FIRST_STEPS = 4
_SAMPLE = 2000  # training examples that are scored without dropout


class Point(NamedTuple):
    """The means over the last few steps."""

    step: int
    row: int  # how many steps of the epoch are done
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


_programs = _Recent(SHAPES_KEPT)
_resident = _Recent(1)


class Trainer:
    """One run's training, from fresh weights or from a snapshot."""

    def __init__(
        self,
        recipe: Recipe,
        plan: Plan,
        start: Mapping[str, Array] | None = None,
        progress: Progress = quietly,
    ) -> None:
        """`start` is some of the weights, or a snapshot. `progress` follows the frozen layers."""
        self.recipe = recipe
        training, dataset = recipe.experiment.training, recipe.dataset
        shape = recipe.experiment.model.input_shape or dataset.card.input_shape
        self.network = network = Network(recipe.analysis.layers, shape, dataset.card, training.seed)
        network.adapt(dataset.examples.x, dataset.indices["train"])
        if start:
            network.load(start, all_of_them=False)
        depth = frozen_depth(network, recipe)
        self._program: Program = _programs.fetch(
            (recipe.shape, dataset.card.model_dump_json(), plan, depth),
            partial(Program, network, recipe, plan, depth),
        )
        key = features_key(network, recipe, depth) if depth else dataset.card.digest

        def arrays() -> Any:
            made = {"x": features(network, recipe, depth, key, progress)} if depth else {}
            return on_device(dataset.arrays | made)

        self._constants = Constants(
            arrays=_resident.fetch((key, dataset.card.digest), arrays),
            augmentation=on_device(_augmentation(recipe)),
            layer_numbers=[on_device(layer.live_numbers()) for layer in network.layers],
            optimizer_numbers=on_device(training.optimizer.live_numbers()),
            shaping=on_device(recipe.shaping),
            seeds=[on_device(seed) for seed in _seeds(network, training.seed)],
            seed=on_device(_seed(training.seed, "task")),
            buckets=on_device(np.int32(recipe.buckets.members if recipe.buckets else 0)),
            watches=on_device(False),
        )
        self.state: State = on_device(_first_state(network, training))
        # The sums run through the whole epoch, so that where calls happen to end changes no digit.
        self._sums = self._program.no_sums()
        self._names = names_in(self.state, self._sums, network.keys)
        if start and "step" in start:
            self.restore(start)
        self._steps_per_call = _FIRST_STEPS
        self.validation: dict[str, Array] = {}  # each example's measures, when last scored

    def train_epoch(
        self, epoch: int, factors: Array | None = None, rows: range | None = None
    ) -> Iterator[Point]:
        """Train on every example once, coming back a few times a second.

        `factors` scale each step's learning rate. `rows` are the steps to take, if not all.
        """
        recipe = self.recipe
        order = epoch_order(recipe.dataset.indices["train"], recipe.experiment.training.seed, epoch)
        if recipe.buckets:
            order = bucketed(order, recipe.buckets.members, recipe.batch_size)
        full, short = self._batches(order, 1 if factors is None else factors)
        rows, whole = range(recipe.steps_per_epoch) if rows is None else rows, len(full.indices)
        if not rows.start:
            self._sums = self._program.no_sums()
        totals = _floats(self._sums)
        while rows:
            started, before = time.perf_counter(), totals
            # Even shares: a point over a leftover step or two would be a false spike.
            count = -(-len(rows) // -(-len(rows) // self._steps_per_call))
            now, rows = rows[:count], rows[count:]
            if now.start < whole:
                self._train(full, range(now.start, min(now.stop, whole)))
            if short and now.stop > whole:
                self._train(short, range(1))
            totals = _floats(self._sums)
            pace = _SECONDS_PER_CALL / (time.perf_counter() - started)
            self._steps_per_call = max(1, int(count * min(pace, 16)))
            recent = {name: total - before[name] for name, total in totals.items()}
            yield Point(int(self.state.step), now.stop, _means(recent))

    def _batches(self, order: Array, factors: Array | float) -> tuple[Batches, Batches | None]:
        recipe = self.recipe
        may_pad = not any(row.applied.mixes_examples for row in recipe.analysis.rows)
        each = np.broadcast_to(factors, recipe.steps_per_epoch)
        full, short = on_device(training_batches(order, recipe.batch_size, may_pad, each))
        return full, short

    def _train(self, batches: Batches, rows: range) -> None:
        self.state, self._sums, _ = self._program.train(
            self.state, self._sums, self._constants, batches, rows
        )

    def scores(self) -> dict[str, float]:
        """The epoch's training means, and the validation scores as the weights now stand."""
        if len(indices := self.recipe.dataset.indices["validation"]):
            self.validation = self.measures(self.state.values, indices)
        held_out = {VALIDATION + name: float(x.mean()) for name, x in self.validation.items()}
        return _means(_floats(self._sums)) | held_out

    def measures(self, values: list[Tensor], indices: Array) -> dict[str, Array]:
        """Each example's scores, with dropout off and batch normalisation on its averages."""
        rows = padded(indices, self._scoring_size)
        parts = [self._program.score(values, self._constants.arrays, row)[0] for row in rows]
        measures = joined(parts, len(indices))
        ordered = {name: measures[name] for name in self.recipe.task.metrics} | measures
        return self.recipe.task.scored(
            self.recipe.dataset.card, ordered, self.recipe.dataset.examples.y[indices]
        )

    @cached_property
    def _scoring_size(self) -> int:
        count = len(self.recipe.dataset.indices["validation"]) or len(self.sample)
        return scoring_size(count, self.recipe.analysis, self.recipe.batch_size)

    @cached_property
    def _mixed(self) -> Array:
        return self.recipe.dataset.mixed("train")

    @property
    def sample(self) -> Array:
        """Some of the training examples, always the same."""
        return self._mixed[:_SAMPLE]

    def activations(self, state: State) -> dict[str, Tensor]:
        row = padded(self.sample, self._scoring_size)[0]
        seen: dict[str, Tensor] = self._program.score(state.values, self._constants.arrays, row)[1]
        return seen

    def rehearse(self, state: State, factor: float) -> tuple[list[Tensor], Array]:
        """Take one step on the side. Gives the weights after it, and each one's gradient norm."""
        constants = self._constants._replace(watches=on_device(True))
        batches, _ = self._batches(self._mixed, factor)
        if state.scaling:  # at full scale, the step might overflow
            state = state._replace(scaling=state.scaling | {"scale": state.scaling["scale"] / 256})
        after, _, squares = self._program.train(state, self._sums, constants, batches, range(1))
        return after.weights, np.sqrt(np.asarray(squares))

    def predict(self, x: Tensor) -> Array:
        """The last layer's values, before a head's activation."""
        return np.asarray(self._program.predict(self.state.values, x))

    def weights(self) -> dict[str, Tensor]:
        return dict(zip(self.network.keys, self.state.values, strict=True))

    def snapshot(self) -> Callable[[], dict[str, Tensor]]:
        """All that training has changed, by name. It stays as it is while training goes on."""
        trees = (self._names, (self.state, self._sums))
        return lambda: dict(zip(*map(keras.tree.flatten, trees), strict=True))

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        """A layer that was frozen then starts its optimiser afresh."""
        trees = (self._names, (self.state, self._sums))
        self.state, self._sums = on_device(keras.tree.map_structure(snapshot.get, *trees))


def _first_state(network: Network, training: Training) -> State:
    weights = [variable.numpy() for variable in network.keras.trainable_weights]
    own = {layer.name: getattr(layer, "optimizer", None) for layer in network.layers}
    starts = [(own[owner] or training.optimizer).slots() for owner in network.owners]
    return State(
        weights,
        statistics=[variable.numpy() for variable in network.keras.non_trainable_weights],
        slots=[
            {name: np.full_like(weight, start) for name, start in slots.items()}
            for weight, slots in zip(weights, starts, strict=True)
        ],
        step=np.int32(0),
        scaling=first_scaling(training.precision),
    )


def _augmentation(recipe: Recipe) -> dict[str, Any]:
    training = recipe.experiment.training
    if not training.augmentation.active:
        return {}
    seed = _seed(training.seed, "augmentation")
    numbers = training.augmentation.live_numbers()
    return {"numbers": numbers, "seed": seed, "axes": recipe.dataset.channel_axes}


def _floats(sums: Sums) -> dict[str, float]:
    return {name: float(sums[name]) for name in sorted(sums)}


def _means(totals: dict[str, float]) -> dict[str, float]:
    return {name: total / totals[EXAMPLES] for name, total in totals.items() if name != EXAMPLES}


def _seeds(network: Network, seed: int) -> list[np.int32]:
    """A seed for each source of randomness, keyed by the run's seed and the layer's name."""
    keys = {
        id(variable): f"{name}/{index}"
        for name, layer in network.built.items()
        for index, variable in enumerate(layer.variables)
    }
    return [_seed(seed, keys[id(state)]) for state in network.seed_states]


def _seed(seed: int, use: str) -> np.int32:
    return np.int32(zlib.crc32(f"{seed}/{use}".encode()) >> 1)
