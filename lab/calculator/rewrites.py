"""One-click edits that need to know the network's shapes."""

from typing import Any

from lab.architecture import Analysis
from lab.architecture.folding import item_named
from lab.arithmetic import UNKNOWN
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.experiment.editing import (
    add_layer,
    layer_from,
    layer_names,
    new_layer,
    retyped,
    substitute,
    wired,
)
from lab.experiment.parts import free_name, unique_name
from lab.layers import Layer, Shape
from lab.layers.activations import Activation
from lab.layers.base import INPUT, INSIDE
from lab.layers.blocks import ConvBlock, InceptionBlock
from lab.layers.convolution import Convolution
from lab.layers.core import Dense, Output
from lab.layers.merging import Merge, Reuse
from lab.layers.pooling import GlobalPooling
from lab.layers.pretrained import Pretrained
from lab.layers.reshaping import Flatten
from lab.recipe import analysed


def add_starter(
    experiment: Experiment, analysis: Analysis, type: str, after: str
) -> tuple[Experiment, str]:
    """Add a layer, with a first guess at whatever it must refer to."""
    layers = wired(experiment.model.layers)
    if outputs := [x for x in layers if x.name == after and isinstance(x, Output)]:
        source = outputs[0].inputs[0]
    else:
        source = after
    names = [INPUT, *layer_names(experiment)]
    earlier = layers[: names.index(source)] if source in names else []
    kind, settings = Layer.types[type], dict[str, Any]()
    if issubclass(kind, Merge):
        settings["inputs"] = (source, _skip_source(analysis, source, earlier))
    elif kind is Reuse:
        learned = [x.name for x in earlier if hasattr(x, "trainable") and x.family != "output"]
        settings["layer"] = (learned or [source])[-1]
    elif kind is Output and experiment.data is None:
        settings["units"] = next((x.units for x in layers if isinstance(x, Output)), None) or 10
    elif type == "Embedding" and experiment.data is None:
        settings["input_dim"] = 10_000
    elif type == "Permute":
        rank = max(2, len(analysis.shape_of(source) or ()))
        settings["dims"] = (2, 1, *range(3, rank + 1))
    layer = new_layer(experiment, type, **settings)
    return add_layer(experiment, layer, after), layer.name


def _skip_source(analysis: Analysis, name: str, earlier: list[Layer]) -> str:
    """The nearest layer of the same shape from which a skip would pass something that learns."""
    sources = [
        x.inputs[0] for x in earlier if hasattr(x, "trainable") and x.family != "normalization"
    ]
    sources = [source for source in sources if source == INPUT or source in analysis.by_name]
    shape = analysis.shape_of(name) if sources else None
    fitting = [source for source in sources if analysis.shape_of(source) == shape]
    return (fitting or sources or [INPUT])[-1]


def _is_reused(experiment: Experiment, name: str) -> bool:
    return any(isinstance(x, Reuse) and x.layer == name for x in experiment.model.layers)


def unfold_block(experiment: Experiment, analysis: Analysis, name: str) -> Experiment:
    """Replace a block by its layers, so that each can be edited."""
    if name not in analysis.blocks:
        raise Refusal(f"{name} is not a block that can be unfolded.")
    if isinstance(analysis.blocks[name], Pretrained):
        raise Refusal(f"{name} would lose its pretrained weights, so it must stay one block.")
    if _is_reused(experiment, name):
        raise Refusal(f"{name} is reused as a whole, so it must stay one block.")
    rows, taken = item_named(analysis, name).rows, set(layer_names(experiment))
    names = {row.name: unique_name(row.name, taken) for row in rows}

    def renamed(old: str) -> str:
        return names.get(old) or old.partition(INSIDE)[0]

    if any(isinstance(row.layer, Reuse) for row in rows):
        raise Refusal(f"{name} shares a block's weights, so it must stay one block.")
    chain = [
        row.layer.but(name=names[row.name], inputs=tuple(map(renamed, row.layer.inputs)))
        for row in rows
    ]
    return substitute(experiment, name, chain)


def can_narrow(experiment: Experiment, analysis: Analysis, name: str) -> bool:
    layer = experiment.model.layers[layer_names(experiment).index(name)]
    if isinstance(layer, InceptionBlock):
        return not layer.bottlenecks
    shapes = item_named(analysis, name).rows[0].input_shapes
    is_wide = isinstance(layer, Convolution | ConvBlock) and layer.kernel_size != 1
    return is_wide and not _is_reused(experiment, name) and bool(shapes) and shapes[0][-1] >= 4


def add_bottleneck(experiment: Experiment, analysis: Analysis, name: str) -> Experiment:
    """Put a narrow 1×1 convolution before a wide one."""
    if not can_narrow(experiment, analysis, name):
        raise Refusal("a bottleneck suits a convolution larger than 1×1, on 4 channels or more.")
    layer: Any = experiment.model.layers[layer_names(experiment).index(name)]
    if isinstance(layer, InceptionBlock):
        return substitute(experiment, name, [layer.but(bottlenecks=True)])
    shapes = item_named(analysis, name).rows[0].input_shapes
    groups = getattr(layer, "groups", 1)
    filters = max(1, min(shapes[0][-1] // 4, layer.filters // 2) // groups) * groups
    narrow = layer_from(
        {
            "type": layer.type,
            "name": free_name("bottleneck", layer_names(experiment)),
            "filters": filters,
            "kernel_size": 1,
            "activation": "relu" if layer.activation == "linear" else layer.activation,
            "kernel_initializer": layer.kernel_initializer,
        }
    )
    return substitute(experiment, name, [narrow, layer.but(inputs=())])


def has_dense_on_maps(analysis: Analysis) -> bool:
    """Whether `dense_as_convolutions` is worth offering."""
    kinds = [row.layer for row in analysis.rows] if analysis.is_complete else []
    is_flattened = any(isinstance(layer, Flatten | GlobalPooling) for layer in kinds)
    return is_flattened and any(isinstance(layer, Dense | Output) for layer in kinds)


def dense_as_convolutions(experiment: Experiment, analysis: Analysis) -> Experiment:
    """The same function, but on a larger input it now scores every window in one pass."""
    analysis.checked()
    windows: dict[str, Shape] = {}  # a flat output → the spatial sizes that it stands for
    for layer in wired(experiment.model.layers):
        source, row = layer.inputs[0], analysis.by_name[layer.name]
        shape = analysis.shape_of(source) or ()
        chain: list[Layer] = [layer.but(inputs=())]
        if isinstance(layer, Flatten) and 2 <= len(shape) <= 4:
            windows[layer.name], chain = shape[:-1], []
        elif isinstance(layer, GlobalPooling) and not layer.keepdims:
            windows[layer.name] = (1,) * layer.axes
            pool = layer.type.removeprefix("Global")
            chain = [retyped(chain[0], pool, pool_size=_sizes(shape[:-1]), strides=1)]
        elif source not in windows:
            continue
        elif isinstance(layer, Dense | Output):
            window, fitted = windows[source], layer if isinstance(layer, Dense) else row.layer
            windows[layer.name] = (1,) * len(window)
            chain = _convolutions(fitted, window, set(layer_names(experiment)))
        elif (set(windows[source]) == {1} and getattr(layer, "axis", -1) == -1) or _is_elementwise(
            layer
        ):
            windows[layer.name] = windows[source]
            continue
        else:
            raise Refusal(f"{layer.name} needs flat values, so the dense layers must stay.")
        experiment = substitute(experiment, layer.name, chain)
    if not any(isinstance(x.layer, Dense | Output) and x.owner in windows for x in analysis.rows):
        raise Refusal("there is no dense layer after a Flatten or a global pool to rewrite.")
    after = analysed(experiment, analysis.input_shape)
    if after.problem or (after.params, after.macs) != (analysis.params, analysis.macs):
        culprit = after.misfit.owner if after.misfit else "a layer after the Flatten"
        raise Refusal(
            f"as convolutions it would not be the same network: {culprit} needs flat values."
        )
    return experiment


def _is_elementwise(layer: Layer) -> bool:
    if isinstance(layer, Activation):
        return "softmax" not in layer.activation
    return layer.type in ("Dropout", "GaussianNoise", "ReLU", "LeakyReLU")


def _sizes(window: Shape) -> int | Shape:
    if UNKNOWN in window:
        raise Refusal("the input's size varies, so no window can cover it. Fix the size first.")
    return window[0] if len(set(window)) == 1 else window


def _convolutions(dense: Any, window: Shape, taken: set[str]) -> list[Layer]:
    settings = {"filters": dense.units, "kernel_size": _sizes(window), "inputs": (), "repeat": 1}
    first = retyped(dense, f"Conv{len(window)}D", **settings)
    if (repeat := getattr(dense, "repeat", 1)) == 1:
        return [first]
    return [
        first.but(name=unique_name(f"{dense.name}_first", taken)),
        first.but(kernel_size=1, repeat=repeat - 1),
    ]
