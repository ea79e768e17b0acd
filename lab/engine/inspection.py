"""Questions to a run's kept model."""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops

from lab.architecture.wiring import flow
from lab.backends import backend
from lab.data.examples import Array
from lab.engine.batches import FEWEST, padded, scoring_size
from lab.engine.network import Network
from lab.engine.state import on_device
from lab.errors import Refusal, unknown
from lab.layers import Layer, Signal
from lab.layers.core import Output
from lab.results import LayerView
from lab.settings import Tensor
from lab.store import Run
from lab.tasks import task_named

_FEW = 8  # examples cost no more than one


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
        if isinstance(layer, Output):
            seen["prediction"] = task.decode(
                card, np.asarray(layer.logits(keras, built, signals[0].x))[0]
            )
        return output

    task, card = task_named(run.experiment.task), run.card
    x = np.stack([example] * FEWEST).astype(np.float32)
    flow(keras, network.layers, ops.convert_to_tensor(x), apply)
    return LayerView(**seen)


def model_of(run: Run, crops: bool = False) -> Callable[[Array], Array]:
    """Gives probabilities, or numbers in the targets' units. It may average several `crops`."""
    weights, card, analysis = run.weights(), run.card, run.analysis()
    network, compiled = _network(run, run.header.created)
    values = on_device([weights[key] for key in network.keys])
    task, augmentation = task_named(run.experiment.task), run.experiment.training.augmentation
    largest = scoring_size(2**20, analysis, run.experiment.training.batch_size)
    if crops and not card.are_images:
        raise Refusal("only pictures can be cropped.")

    def answer(x: Array) -> Array:
        # A power of two, so that few sizes are ever compiled.
        size = min(largest, max(_FEW, 2 ** (len(x) - 1).bit_length()))
        parts = []
        for row in padded(np.arange(len(x)), size):
            views = augmentation.views(x[row]) if crops else [x[row].astype(np.float32)]
            each = [task.activated(card, np.asarray(compiled(values, view))) for view in views]
            parts.append(np.mean(each, axis=0))
        return np.concatenate(parts)[: len(x)]

    return answer


def outputs(run: Run, x: Array, crops: bool) -> Array:
    return model_of(run, crops)(x)


def save_model(run: Run, path: Path) -> None:
    _kept_network(run).predictor().save(path)


def _kept_network(run: Run) -> Network:
    weights = run.weights()
    network, _ = _network(run, run.header.created)
    network.load(weights)
    return network


@lru_cache(maxsize=4)
def _network(run: Run, created: datetime) -> tuple[Network, Callable[..., Tensor]]:
    """And its compiled function. `created` tells apart two runs that have had the same folder."""
    card = run.card
    network = Network(
        run.analysis().layers, run.experiment.model.input_shape or card.input_shape, card
    )
    return network, backend.compiled(network.apply, False)
