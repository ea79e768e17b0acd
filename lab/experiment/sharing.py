"""Giving every layer the same initialiser, penalty or dropout."""

from typing import Any

from lab.experiment import editing
from lab.experiment.parts import Experiment
from lab.experiment.paths import settings_in, with_values
from lab.layers import Layer
from lab.layers.core import Dense, Output
from lab.layers.regularization import Dropout
from lab.settings import hints

DROPOUT = "model.dropout"


def takes_dropout(layer: Layer) -> bool:
    return isinstance(layer, Dropout) and layer.rate is None


def shared_path(layer: Layer, name: str) -> str | None:
    """The network's setting that a layer's inherits. `name` is as in `kernel_regularizer.l2`."""
    first, dot, rest = name.partition(".")
    source = hints(type(layer).model_fields[first]).get("inherits")
    return source and f"model.{source}{dot}{rest}"


def exceptions(experiment: Experiment, path: str) -> list[str]:
    """The paths of the layers' own values that take the place of the network's at `path`."""
    return [
        f"model.layers.{layer.name}{setting.path}"
        for layer in experiment.model.layers
        for setting in settings_in(layer, "")
        if setting.value is not None and shared_path(layer, setting.path[1:]) == path
    ]


def with_shared(experiment: Experiment, path: str, value: Any) -> Experiment:
    """Set the network's value. Dropout brings its layers along, and leaves them their rate."""
    layers = experiment.model.layers
    if path == DROPOUT and value is None:
        rates = [f"model.layers.{layer.name}.rate" for layer in layers if takes_dropout(layer)]
        return with_values(
            experiment, dict.fromkeys(rates, experiment.model.dropout) | {path: None}
        )
    experiment = with_values(experiment, {path: value})
    if path != DROPOUT or any(map(takes_dropout, layers)):
        return experiment
    if own := exceptions(experiment, path):
        return with_values(experiment, dict.fromkeys(own))
    wired = editing.wired(layers)
    hidden = [layer.name for layer in wired if isinstance(layer, Dense) and not layer.is_linear]
    for name in hidden or [layer.inputs[0] for layer in wired[-1:] if isinstance(layer, Output)]:
        dropout = editing.new_layer(experiment, "Dropout", rate=None)
        experiment = editing.insert_after(experiment, name, dropout)
    return experiment


def everywhere(experiment: Experiment, path: str, value: Any) -> Experiment:
    """Set the network's value, and let no layer keep its own."""
    experiment = with_shared(experiment, path, value)
    return with_values(experiment, dict.fromkeys(exceptions(experiment, path)))
