"""Questions to a run's kept model."""

from datetime import datetime
from functools import lru_cache
from typing import Any

import keras
import numpy as np
from keras import ops

from lab.architecture.wiring import flow
from lab.data import PARTS
from lab.data.examples import Array
from lab.data.unseen import read_labelled
from lab.engine.batches import joined, padded, scoring_size
from lab.engine.network import Network
from lab.errors import Refusal, unknown
from lab.layers import Layer, Signal
from lab.results import LayerView
from lab.settings import Tensor
from lab.store import Run
from lab.tasks import task_named
from lab.tasks.base import VALIDATION


def view_layer(run: Run, layer_name: str, example: Array) -> LayerView:
    network, rows = _kept_network(run), run.analysis().by_name
    if layer_name not in rows:
        raise unknown("layer", layer_name, rows)
    seen: dict[str, Any] = {}

    def apply(name: str, layer: Layer, signals: list[Signal]) -> Tensor:
        built = network.built[layer.name]
        output = layer.connect(keras, built, *signals, training=False)
        if name == rows[layer_name].name:
            filters, states = layer.filters_of(built), layer.states_of(built, signals[0])
            seen["activations"] = np.asarray(output)[0]
            seen["states"] = {key: np.asarray(steps) for key, steps in states.items()}
            seen["filters"] = None if filters is None else np.asarray(filters)
        return output

    x = ops.convert_to_tensor(example[None].astype(np.float32))
    output = np.asarray(flow(keras, network.layers, x, apply)[network.layers[-1].name])[0]
    return LayerView(**seen, prediction=task_named(run.experiment.task).decode(run.card, output))


def evaluate(run: Run, source: str | None) -> dict[str, Any]:
    """Score the test split, or another source: its test part if it has one, or else all of it."""
    network, task = _kept_network(run), task_named(run.experiment.task)
    if source is None:
        dataset = run.dataset()
        examples, indices = dataset.examples, dataset.indices["test"]
        if not len(indices):
            raise Refusal(f"{run.id} has no test split. Give other data to score it on.")
    else:
        examples = read_labelled(source, run.card, run.workspace.cache)
        in_test = examples.part == PARTS.index("test")
        indices = np.flatnonzero(in_test) if in_test.any() else np.arange(len(in_test))

    parts = [
        task.measure(
            network.predict,
            {"x": examples.x[row], "y": ops.convert_to_tensor(examples.y[row])},
            shaping={},
        )
        for row in padded(indices, scoring_size(len(indices), run.analysis()))
    ]
    measures = task.scored(joined(parts, len(indices)), examples.y[indices])
    objective = run.header.objective
    return {
        "metrics": {name: float(values.mean()) for name, values in measures.items()},
        "baseline": task.baseline(run.card, {"y": examples.y[indices]}),
        "objective": {
            "name": objective.name.removeprefix(VALIDATION),
            "direction": objective.direction,
        },
        "examples": len(indices),
        "skipped": examples.skipped,
    }


def _kept_network(run: Run) -> Network:
    weights = run.weights()
    network = _network(run, run.header.created)
    network.load(weights)
    return network


@lru_cache(maxsize=4)
def _network(run: Run, created: datetime) -> Network:
    """`created` tells apart two runs that have had the same folder."""
    return Network(run.analysis().layers, run.card.input_shape, run.card)
