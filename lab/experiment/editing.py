"""Edits to the layers. Each returns a new experiment, whose wiring and search space follow."""

from collections.abc import Sequence
from typing import Any

from lab.errors import Refusal
from lab.experiment.branches import as_type, searched_setting
from lab.experiment.parts import Dimensions, Experiment, free_name
from lab.experiment.paths import setting_at, with_values
from lab.experiment.validation import validate
from lab.layers import Head, Layer
from lab.layers.activations import Activation
from lab.layers.base import INPUT
from lab.layers.core import Dense, Output
from lab.layers.merging import Reuse


def layer_names(experiment: Experiment) -> list[str]:
    return [layer.name for layer in experiment.model.layers]


def wired(layers: Sequence[Layer]) -> list[Layer]:
    """The layers with every input named, so that they can be rearranged."""
    before = [INPUT, *(layer.name for layer in layers)]
    pairs = zip(layers, before, strict=False)
    return [layer if layer.inputs else layer.but(inputs=(name,)) for layer, name in pairs]


def with_layers(experiment: Experiment, layers: Sequence[Layer]) -> Experiment:
    """An input that is simply the layer before goes unsaid."""
    before = [INPUT, *(layer.name for layer in layers)]
    pairs = zip(layers, before, strict=False)
    tidy = [layer.but(inputs=()) if layer.inputs == (name,) else layer for layer, name in pairs]
    model = {**dict(experiment.model), "layers": tidy}
    return without_lost_paths(validate({**dict(experiment), "model": model}))


def _redirected(layer: Layer, old: str, new: str) -> Layer:
    if old not in layer.inputs:
        return layer
    return layer.but(inputs=tuple(new if name == old else name for name in layer.inputs))


def layer_from(settings: dict[str, Any]) -> Layer:
    return validate({"model": {"layers": [settings]}}).model.layers[0]


def retyped(layer: Layer, type: str, **settings: Any) -> Layer:
    """Another type of layer, with the settings that the two have in common."""
    return layer_from(as_type(layer, type) | settings)


def new_layer(experiment: Experiment, type: str, **settings: Any) -> Layer:
    name = free_name(type, layer_names(experiment))
    return layer_from({"type": type, "name": name, **Layer.types[type].starter, **settings})


def substitute(experiment: Experiment, name: str, chain: Sequence[Layer]) -> Experiment:
    """Put a chain of layers, or none, in one layer's place."""
    layers, position = wired(experiment.model.layers), layer_names(experiment).index(name)
    inputs = layers[position].inputs
    chain = [*(x if x.inputs else x.but(inputs=inputs) for x in chain[:1]), *chain[1:]]
    heir = chain[-1].name if chain else inputs[0]
    later = [_redirected(layer, name, heir) for layer in layers[position + 1 :]]
    return with_layers(experiment, [*layers[:position], *chain, *later])


def insert_after(experiment: Experiment, after: str, layer: Layer) -> Experiment:
    """The new layer goes into the path that follows `after`. An Output branches off it."""
    layers = wired(experiment.model.layers)
    position = [INPUT, *layer_names(experiment)].index(after)
    later = layers[position:]
    if not isinstance(layer, Output):
        readers = [index for index, each in enumerate(later) if after in each.inputs]
        for index in readers[:1] if readers[:1] == [0] else readers:  # a skip keeps its source
            later[index] = _redirected(later[index], after, layer.name)
    layer = layer if layer.inputs else layer.but(inputs=(after,))
    return with_layers(experiment, [*layers[:position], layer, *later])


def add_layer(experiment: Experiment, layer: Layer, after: str | None) -> Experiment:
    """Insert a layer after the named one, or at the end, but never after the head."""
    layers = wired(experiment.model.layers)
    if isinstance(layer, Output) and not any(isinstance(each, Output) for each in layers[-1:]):
        return with_layers(experiment, [*layers, layer])
    if not layers or after == INPUT:
        return insert_after(experiment, INPUT, layer)
    chosen = next((each for each in layers if each.name == after), layers[-1])
    if isinstance(chosen, Output):
        chain = [layer, chosen if isinstance(layer, Output) else chosen.but(inputs=(layer.name,))]
        return substitute(experiment, chosen.name, chain)
    return insert_after(experiment, chosen.name, layer)


def duplicate_layer(experiment: Experiment, name: str) -> tuple[Experiment, str]:
    original: Layer = setting_at(experiment, f"model.layers.{name}").value
    copy = original.but(name=free_name(original.type, layer_names(experiment)))
    if not isinstance(copy, Output):
        copy = copy.but(inputs=(name, *original.inputs[1:]))
    return add_layer(experiment, copy, name), copy.name


def move_layer(experiment: Experiment, name: str, position: int) -> Experiment:
    layers = list(experiment.model.layers)
    layers.insert(position, layers.pop(layer_names(experiment).index(name)))
    return with_layers(experiment, layers)


def remove_layer(experiment: Experiment, name: str) -> Experiment:
    return substitute(experiment, name, [])


def rename_layer(experiment: Experiment, old: str, new: str) -> Experiment:
    if not new:
        raise Refusal("a layer needs a name.")
    renamed = with_values(experiment, {f"model.layers.{old}.name": new})
    before, after = f"model.layers.{old}.", f"model.layers.{new}."
    space = {path.replace(before, after): value for path, value in space_of(renamed).items()}
    layers = [
        _redirected(x.but(layer=new) if isinstance(x, Reuse) and x.layer == old else x, old, new)
        for x in renamed.model.layers
    ]
    return with_layers(with_space(renamed, space), layers)


def unsized(experiment: Experiment) -> Experiment:
    """Without the sizes that were fixed for other data, or for none, so that data decides."""
    decided = {"Output": Head._fields, "Embedding": ("input_dim",), "Decoder": ("steps",)}
    layers = [
        layer.but(**dict.fromkeys(decided.get(layer.type, ()))) for layer in experiment.model.layers
    ]
    match layers[-2:]:
        case [
            Dense(activation="linear", repeat=1) as dense,
            Activation(activation="softmax", inputs=()),
        ]:
            # An imported head in two layers. An Output brings its own softmax.
            layers[-2:] = [retyped(dense, "Output", units=None)]
    return experiment.but(model=experiment.model.but(input=None, layers=tuple(layers)))


def space_of(experiment: Experiment) -> Dimensions:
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
            searched_setting(experiment, path)
        except Refusal:
            del space[path]
    return with_space(experiment, space)
