"""The compiled training and scoring steps.

They are pure functions of the state, the data and the live numbers, so one compilation serves
every run that differs only in numbers or in its seed.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from math import prod
from typing import Any

import keras
import numpy as np
from keras import ops

from lab.backends import backend
from lab.engine import scaling
from lab.engine.narrowing import narrowed
from lab.engine.network import Network
from lab.engine.scoring import score
from lab.engine.state import Batches, Constants, State, Sums
from lab.layers import Layer, Shape, noise
from lab.layers.core import Output
from lab.optimizers import Slots
from lab.plan import Plan
from lab.recipe import Recipe
from lab.settings import Tensor
from lab.tasks.base import COST

PENALTY, AUXILIARY, EXAMPLES = "penalty", "auxiliary_loss", "examples"
# A random layer's state is (its seed, a counter). Each step owns this many draws.
_DRAWS_PER_STEP = 64
_WATCHED_VALUES, _FEWEST_WATCHED_EXAMPLES = 100_000, 16  # of each layer's activations

Carried = tuple[State, Sums, Tensor]  # the last: each gradient's squared norm, if it is watched


class Program:
    """It trains in the precision asked for, and scores in float32, as the kept model answers."""

    def __init__(self, network: Network, recipe: Recipe, plan: Plan, skipped: int) -> None:
        """The data that it is given has already been through the `skipped` first layers."""
        training = recipe.experiment.training
        self.network, self.task, self.optimizer, self.plan = (
            network,
            recipe.task,
            training.optimizer,
            plan,
        )
        self._card, self._fine_tuned, self._skipped = (
            recipe.dataset.card,
            recipe.fine_tuned,
            skipped,
        )
        self._augmentation = training.augmentation
        self._widths = recipe.buckets.widths if recipe.buckets else ()
        # Fused, it is several times faster than as TensorFlow's separate operations.
        self._augment = backend.compiled(self._augmented, True)
        self._trained = network.in_precision(training.precision)
        self._no_norms = ops.convert_to_tensor(np.zeros(len(network.owners), np.float32))
        self._train = backend.compiled(self._loop if plan.compiled_loop else self._step, plan.xla)
        self.predict = backend.compiled(network.apply, plan.xla)
        # On a CPU, a few large batches never repay XLA's compilation.
        self.score = backend.compiled(self._score, plan.xla and plan.device == "gpu")

    def no_sums(self) -> Sums:
        zero = ops.convert_to_tensor(np.float32(0))
        has_auxiliary = any(isinstance(layer, Output) for layer in self.network.layers[:-1])
        names = [*self.task.metrics, *[AUXILIARY] * has_auxiliary, PENALTY, EXAMPLES]
        return dict.fromkeys(names, zero)

    def train(
        self, state: State, sums: Sums, constants: Constants, batches: Batches, rows: range
    ) -> Carried:
        """Take a step for each of these rows of `batches`."""
        carried = (state, sums, self._no_norms)
        if self.plan.compiled_loop:
            bounds = np.array([rows.start, rows.stop], np.int32)
            carried = self._train(carried, constants, batches, bounds)
        else:
            for row in rows:
                carried = self._train(carried, constants, batches, np.int32(row))
        return carried

    def _loop(
        self, carried: Carried, constants: Constants, batches: Batches, bounds: Tensor
    ) -> Carried:
        def body(row: Tensor, carried: Carried) -> Carried:
            return self._step(carried, constants, batches, row)

        carried = ops.fori_loop(bounds[0], bounds[1], body, carried)
        return carried

    def _step(
        self, carried: Carried, constants: Constants, batches: Batches, row: Tensor
    ) -> Carried:
        network, (state, sums, norms) = self._trained, carried
        pairs = zip(network.layers, constants.layer_numbers, strict=True)
        layers = [layer.with_numbers(numbers) for layer, numbers in pairs]
        example_weights = batches.weights[row]
        count = ops.sum(example_weights)
        batch = _gather(constants.arrays, batches.indices[row])
        counter = state.step * _DRAWS_PER_STEP
        if self._augmentation.active:
            batch["x"] = self._augment(batch["x"], constants.augmentation, counter)

        def draw(count: int) -> Tensor:
            shape = example_weights.shape[0], count
            return noise.uniform(shape, ops.stack([constants.seed, counter]))

        batch |= self.task.drawn(batch, draw, self._card)
        state, batch, widened = narrowed(
            self.network, state, batch, self.task.looked_up, self._card.tokens
        )
        seeds = [
            ops.cast(ops.stack([seed, counter]), variable.dtype)
            for seed, variable in zip(constants.seeds, network.seed_states, strict=True)
        ]

        def cost(
            batch: dict[str, Tensor], weights: list[Tensor]
        ) -> tuple[Tensor, tuple[Sums, list[Tensor]]]:
            variables = [*network.variables, *network.seed_states]
            with _scope(variables, [*weights, *state.statistics, *seeds]):
                loss, measured = self._costs(layers, batch, constants.shaping, example_weights)
                owners = (layer for layer in layers if layer.name in network.built)
                terms = [t for layer in owners for t in layer.penalties(network.built[layer.name])]
                statistics = [variable.value for variable in network.keras.non_trainable_weights]
            penalty = sum(terms, ops.zeros(()))
            measured |= {PENALTY: penalty * count, EXAMPLES: count}
            total = loss / count + penalty
            return total * state.scaling["scale"] if state.scaling else total, (
                measured,
                statistics,
            )

        def slopes(widths: Sequence[int] = ()) -> Any:
            cut = {name: batch[name][:, :width] for name, width in zip("xy", widths, strict=False)}
            return backend.gradients(partial(cost, batch | cut), state.weights)

        if self._widths:
            bucket = ops.max(ops.take(constants.buckets, batches.indices[row]))
            branches = [partial(slopes, widths) for widths in self._widths]
            gradients, (measured, statistics) = ops.switch(bucket, branches)
        else:
            gradients, (measured, statistics) = slopes()
        if state.scaling:
            gradients = [gradient / state.scaling["scale"] for gradient in gradients]
        new = self._descend(state, gradients, layers, constants, batches.factors[row])
        new = new._replace(statistics=statistics)
        return (
            widened(scaling.settled(state, new, gradients) if state.scaling else new),
            {name: total + measured[name] for name, total in sums.items()},
            ops.cond(constants.watches, lambda: backend.squared_norms(gradients), lambda: norms),
        )

    def _descend(
        self,
        state: State,
        gradients: list[Tensor],
        layers: list[Layer],
        constants: Constants,
        factor: Tensor,
    ) -> State:
        shared = self.optimizer.with_numbers(constants.optimizer_numbers)
        own = {x.name: optimizer for x in layers if (optimizer := getattr(x, "optimizer", None))}
        default, *scheduled = (
            each.but(learning_rate=each.learning_rate * factor) for each in (shared, *own.values())
        )
        by_layer, step = dict(zip(own, scheduled, strict=True)), state.step + 1
        each = (self.network.owners, state.weights, shared.clip(gradients), state.slots)
        number = ops.cast(step, "float32")

        def update(owner: str, weight: Tensor, gradient: Tensor, slots: Slots) -> Any:
            if owner not in self._fine_tuned:
                return by_layer.get(owner, default).apply(weight, gradient, slots, number)
            share, waited = self._fine_tuned[owner]  # its optimiser counts from its own first step
            slow = default.but(learning_rate=default.learning_rate * share)
            return slow.apply(weight, gradient, slots, ops.maximum(number - waited, 1))

        updates = [update(*arguments) for arguments in zip(*each, strict=True)]
        weights, slots = [weight for weight, _ in updates], [slots for _, slots in updates]
        return state._replace(weights=weights, slots=slots, step=step)

    def _score(
        self, values: list[Tensor], arrays: dict[str, Tensor], indices: Tensor
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """Each example's measures, with dropout off, and a sample of the layers' activations."""
        network, layers = self.network, self.network.layers[self._skipped :]

        def sample(x: Tensor) -> Tensor:
            count = max(_FEWEST_WATCHED_EXAMPLES, _WATCHED_VALUES // prod(x.shape[1:]))
            return x[:count] if count < x.shape[0] else x

        batch = _gather(arrays, indices)
        measures, seen = score(network, layers, self.task, self._card, values, batch, indices)
        watched = {name: seen[name] for name in network.watched if ops.is_tensor(seen.get(name))}
        return measures, {name: sample(x) for name, x in watched.items()}

    def _augmented(self, x: Tensor, given: dict[str, Any], counter: Tensor) -> Tensor:
        draws = iter(range(_DRAWS_PER_STEP))

        def draw(shape: Shape) -> Tensor:
            return noise.uniform(shape, ops.stack([given["seed"], counter + next(draws)]))

        changed = self._augmentation.with_numbers(given["numbers"]).apply(
            ops, x, draw, given["axes"]
        )
        padding = self._card.padding
        return changed if padding is None else ops.where(x == padding, x, changed)

    def _costs(
        self,
        layers: list[Layer],
        batch: Mapping[str, Tensor],
        shaping: Mapping[str, Tensor],
        weights: Tensor,
    ) -> tuple[Tensor, Sums]:
        """The weighted cost of all the heads, and the last head's metrics."""
        passes: list[dict[str, Tensor]] = []

        def summed(predict: Any) -> Sums:
            measures = self.task.measure(predict, batch, shaping, self._card)
            names = (name for name in (*self.task.metrics, COST) if name in measures)
            sums = {name: ops.sum(measures[name] * weights) for name in names}
            return {COST: sums["loss"]} | sums

        def predict(x: Tensor) -> Tensor:
            passes.append(self._trained.forward(layers[self._skipped :], x, True, factored=True))
            return passes[-1][layers[-1].name]

        def cost_of(head: Output) -> Tensor:
            results = (outputs[head.name] for outputs in passes)  # the task asks in the same order
            return summed(lambda _: next(results))[COST]

        measured = summed(predict)
        cost = getattr(layers[-1], "weight", 1) * measured[COST]
        others = [head.weight * cost_of(head) for head in layers[:-1] if isinstance(head, Output)]
        if not others:
            return cost, measured
        return cost + sum(others), measured | {AUXILIARY: sum(others)}


def _scope(variables: list[Any], values: list[Tensor]) -> Any:
    """Filled after it is made, as its constructor would refuse a narrowed table."""
    scope = keras.StatelessScope()
    for pair in zip(variables, values, strict=True):
        scope.add_update(pair)
    return scope


def _gather(arrays: Mapping[str, Tensor], indices: Tensor) -> dict[str, Tensor]:
    return {name: ops.take(array, indices, axis=0) for name, array in arrays.items()}
