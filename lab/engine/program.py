"""The compiled training and scoring steps.

They are pure functions of the state, the data and the live numbers, so one compilation serves
every run that differs only in numbers or in its seed.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from lab.backends import backend
from lab.engine.network import Network
from lab.layers import Layer
from lab.layers.core import Output
from lab.optimizers import Optimizer, Slots
from lab.plan import Plan
from lab.settings import Tensor
from lab.tasks import Task

PENALTY, AUXILIARY, EXAMPLES = "penalty", "auxiliary_loss", "examples"
# A random layer's state is (its seed, a counter). Each step owns this many draws.
_DRAWS_PER_STEP = 64


class State(NamedTuple):
    """All that training changes. Randomness has no state: it is keyed by seed, step and layer."""

    weights: list[Tensor]
    statistics: list[Tensor]  # weights that are not trained, such as moving averages
    slots: list[Slots]
    step: Tensor


class Constants(NamedTuple):
    """What a run gives the step besides its state."""

    arrays: dict[str, Tensor]  # the data, resident on the device
    layer_numbers: list[dict[str, Any]]
    optimizer_numbers: dict[str, Any]
    seeds: list[Tensor]


class Batches(NamedTuple):
    """A row per step: which examples, and what each weighs. Padding weighs 0."""

    indices: Tensor
    weights: Tensor


Sums = dict[str, Tensor]  # each metric summed over the examples so far


def seed_states(network: Network) -> list[Any]:
    weights = {id(variable) for variable in network.variables}
    return [variable for variable in network.keras.variables if id(variable) not in weights]


class Program:
    def __init__(self, network: Network, task: Task, optimizer: Optimizer, plan: Plan) -> None:
        self.network, self.task, self.optimizer, self.plan = network, task, optimizer, plan
        self._seed_states = seed_states(network)
        self._train = backend.compiled(self._loop if plan.compiled_loop else self._step, plan.xla)
        self.predict = backend.compiled(self._predict, plan.xla)
        self._score = backend.compiled(self._score_step, plan.xla)

    def no_sums(self) -> Sums:
        zero = ops.convert_to_tensor(np.float32(0))
        has_auxiliary = any(isinstance(layer, Output) for layer in self.network.layers[:-1])
        names = [*self.task.metrics, *[AUXILIARY] * has_auxiliary, PENALTY, EXAMPLES]
        return dict.fromkeys(names, zero)

    def train(
        self, state: State, sums: Sums, constants: Constants, batches: Batches, rows: range
    ) -> tuple[State, Sums]:
        """Take a step for each of these rows of `batches`."""
        if self.plan.compiled_loop:
            bounds = np.array([rows.start, rows.stop], np.int32)
            state, sums = self._train(state, sums, constants, batches, bounds)
        else:
            for row in rows:
                state, sums = self._train(state, sums, constants, batches, np.int32(row))
        return state, sums

    def score(self, state: State, constants: Constants, batches: Batches) -> dict[str, float]:
        """Each metric's mean, with dropout off and batch normalisation on its moving averages."""
        values = [*state.weights, *state.statistics]
        parts = [
            self._score(values, constants.arrays, indices, weights)
            for indices, weights in zip(*batches, strict=True)
        ]
        count = float(batches.weights.sum())
        return {
            name: sum(float(part[name]) for part in parts) / count for name in self.task.metrics
        }

    def _loop(
        self, state: State, sums: Sums, constants: Constants, batches: Batches, bounds: Tensor
    ) -> tuple[State, Sums]:
        def body(row: Tensor, carried: tuple[State, Sums]) -> tuple[State, Sums]:
            return self._step(*carried, constants, batches, row)

        state, sums = ops.fori_loop(bounds[0], bounds[1], body, (state, sums))
        return state, sums

    def _step(
        self, state: State, sums: Sums, constants: Constants, batches: Batches, row: Tensor
    ) -> tuple[State, Sums]:
        network = self.network
        pairs = zip(network.layers, constants.layer_numbers, strict=True)
        layers = [layer.with_numbers(numbers) for layer, numbers in pairs]
        example_weights = batches.weights[row]
        count = ops.sum(example_weights)
        batch = _gather(constants.arrays, batches.indices[row])
        counter = state.step * _DRAWS_PER_STEP
        seeds = [
            ops.cast(ops.stack([seed, counter]), variable.dtype)
            for seed, variable in zip(constants.seeds, self._seed_states, strict=True)
        ]

        def cost(weights: list[Tensor]) -> tuple[Tensor, tuple[Sums, list[Tensor]]]:
            variables = [*network.variables, *self._seed_states]
            with _scope(variables, [*weights, *state.statistics, *seeds]):
                loss, measured = self._losses(layers, batch, example_weights)
                owners = (layer for layer in layers if layer.name in network.built)
                terms = [t for layer in owners for t in layer.penalties(network.built[layer.name])]
                statistics = [variable.value for variable in network.keras.non_trainable_weights]
            penalty = sum(terms)
            measured |= {PENALTY: penalty * count, EXAMPLES: count}
            return loss / count + penalty, (measured, statistics)

        gradients, (measured, statistics) = backend.gradients(cost, state.weights)
        optimizer = self.optimizer.with_numbers(constants.optimizer_numbers)
        step = state.step + 1
        updates = [
            optimizer.update(gradient, slots, ops.cast(step, "float32"))
            for gradient, slots in zip(optimizer.clip(gradients), state.slots, strict=True)
        ]
        weights = [w - change for w, (change, _) in zip(state.weights, updates, strict=True)]
        return (
            State(weights, statistics, [slots for _, slots in updates], step),
            {name: total + measured[name] for name, total in sums.items()},
        )

    def _score_step(
        self, values: list[Tensor], arrays: dict[str, Tensor], indices: Tensor, weights: Tensor
    ) -> Sums:
        return self._measure(partial(self._predict, values), _gather(arrays, indices), weights)

    def _predict(self, values: list[Tensor], x: Tensor) -> Tensor:
        with _scope(self.network.variables, values):
            return self.network.predict(x)

    def _losses(
        self, layers: list[Layer], batch: Mapping[str, Tensor], weights: Tensor
    ) -> tuple[Tensor, Sums]:
        """The weighted loss of all the heads, and the last head's metrics."""
        passes: list[dict[str, Tensor]] = []

        def predict(x: Tensor) -> Tensor:
            passes.append(self.network.forward(layers, x, training=True))
            return passes[-1][layers[-1].name]

        def loss_of(head: Output) -> Tensor:
            results = (outputs[head.name] for outputs in passes)  # the task asks in the same order
            return self._measure(lambda _: next(results), batch, weights)["loss"]

        measured = self._measure(predict, batch, weights)
        loss = getattr(layers[-1], "weight", 1) * measured["loss"]
        others = [head.weight * loss_of(head) for head in layers[:-1] if isinstance(head, Output)]
        if not others:
            return loss, measured
        return loss + sum(others), measured | {AUXILIARY: sum(others)}

    def _measure(
        self, predict: Callable[[Tensor], Tensor], batch: Mapping[str, Tensor], weights: Tensor
    ) -> Sums:
        measures = self.task.measure(predict, batch)
        return {name: ops.sum(values * weights) for name, values in measures.items()}


def _scope(variables: list[Any], values: list[Tensor]) -> Any:
    return keras.StatelessScope(list(zip(variables, values, strict=True)))


def _gather(arrays: Mapping[str, Tensor], indices: Tensor) -> dict[str, Tensor]:
    return {name: ops.take(array, indices, axis=0) for name, array in arrays.items()}
