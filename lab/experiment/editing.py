"""Edits to the list of layers. Each returns a new experiment, whose search space follows."""

from collections.abc import Sequence
from typing import Any

from lab.errors import Refusal
from lab.experiment.parts import Experiment, free_name
from lab.experiment.paths import setting_at, with_values
from lab.experiment.validation import validate
from lab.layers import Layer
from lab.layers.base import INPUT
from lab.layers.core import Output


def layer_names(experiment: Experiment) -> list[str]:
    return [layer.name for layer in experiment.model.layers]


def add_layer(experiment: Experiment, type: str, after: str | None) -> tuple[Experiment, str]:
    """Insert a layer after the named one, or at the end, but never after the head."""
    names, layers = [INPUT, *layer_names(experiment)], experiment.model.layers
    layer = Layer.parse({"type": type, **Layer.types[type].starter})
    position = names.index(after) if after in names else len(layers)
    if isinstance(layer, Output):
        position = len(layers)
    elif position and isinstance(layers[position - 1], Output):
        position -= 1
    return _insert(experiment, layer, position)


def duplicate_layer(experiment: Experiment, name: str) -> tuple[Experiment, str]:
    position = layer_names(experiment).index(name)
    return _insert(experiment, experiment.model.layers[position], position + 1)


def _insert(experiment: Experiment, layer: Layer, position: int) -> tuple[Experiment, str]:
    name = free_name(layer.type, layer_names(experiment))
    layers = list(experiment.model.layers)
    layers.insert(position, layer.model_copy(update={"name": name}))
    return _with_layers(experiment, layers), name


def move_layer(experiment: Experiment, name: str, position: int) -> Experiment:
    layers = list(experiment.model.layers)
    layers.insert(position, layers.pop(layer_names(experiment).index(name)))
    return _with_layers(experiment, layers)


def remove_layer(experiment: Experiment, name: str) -> Experiment:
    return _with_layers(experiment, [x for x in experiment.model.layers if x.name != name])


def rename_layer(experiment: Experiment, old: str, new: str) -> Experiment:
    if not new:
        raise Refusal("a layer needs a name.")
    renamed = with_values(experiment, {f"model.layers.{old}.name": new})
    before, after = f"model.layers.{old}.", f"model.layers.{new}."
    space = {path.replace(before, after): value for path, value in space_of(renamed).items()}
    return with_space(renamed, space)


def _with_layers(experiment: Experiment, layers: Sequence[Layer]) -> Experiment:
    return without_lost_paths(with_values(experiment, {"model.layers": layers}))


def space_of(experiment: Experiment) -> dict[str, Any]:
    return dict(experiment.sweep.space) if experiment.sweep else {}


def with_space(experiment: Experiment, space: dict[str, Any]) -> Experiment:
    if not space and experiment.sweep is None:
        return experiment
    return validate({**dict(experiment), "sweep": {**dict(experiment.sweep or {}), "space": space}})


def without_lost_paths(experiment: Experiment) -> Experiment:
    """Stop searching the settings that no longer exist."""
    space = space_of(experiment)
    for path in list(space):
        try:
            setting_at(experiment, path)
        except Refusal:
            del space[path]
    return with_space(experiment, space)
