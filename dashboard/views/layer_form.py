"""The settings of the selected layer, and the one-click edits that suit it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard import draft, forms, text
from dashboard.views import pretrained, search_editor
from dashboard.views.layer_list import LayerList
from lab.calculator import rewrites
from lab.experiment import Experiment, editing, setting_at
from lab.experiment.paths import Setting, settings_in
from lab.layers import Layer
from lab.layers.base import INPUT, Weighted
from lab.layers.core import Embedding
from lab.layers.merging import Reuse
from lab.layers.pretrained import Pretrained
from lab.optimizers import CLIPPING, Optimizer
from lab.settings import Settings


def layer_form(layers: LayerList, in_build: bool) -> None:
    experiment, name = draft.current().experiment, layers.owner
    if name == INPUT:
        _input_form(experiment, in_build)
        return
    path = f"model.layers.{name}"
    layer: Layer = setting_at(experiment, path).value
    text.heading(name, layer.type)
    if layers.selected == name:
        text.caption(layer.__doc__ or "")
    else:
        text.caption(f"{layers.selected} is part of this block, and follows its settings.")
    settings = _without_clipping(layer, path)
    if not in_build:  # the rest changes no number
        settings = [
            x._replace(show="rare") if _only_trains(x.path) and x.show == "common" else x
            for x in settings
        ]
    if isinstance(layer, Pretrained):
        pretrained.controls(layer, path)
    if in_build and isinstance(layer, Embedding):
        pretrained.vectors(layer, path)
    wiring = partial(_wiring, experiment, layer)
    if not (is_single := _has_one_input(layer)):
        wiring()

    def more() -> None:
        _name_field(name)
        if in_build and isinstance(layer, Weighted):
            _own_optimizer(layer, f"{path}.optimizer")

    forms.form(settings, wiring if is_single else None, more)
    _rewrites(layers, name, in_build)
    if in_build:
        search_editor.marks(settings, path, [path])


def _own_optimizer(layer: Weighted, path: str) -> None:
    forms.variant(path, "Its optimiser", Optimizer, unset="the network's")
    if layer.optimizer:
        forms.grid(_without_clipping(layer.optimizer, path))


def _without_clipping(group: Settings, path: str) -> list[Setting]:
    """A layer's own optimiser cannot clip."""
    return [x for x in settings_in(group, path) if x.path.rpartition(".")[2] not in CLIPPING]


def _only_trains(path: str) -> bool:
    return path.endswith(("_initializer", "_regularizer.l1", "_regularizer.l2"))


def _input_form(experiment: Experiment, in_build: bool) -> None:
    if not in_build:
        text.heading(INPUT, "Its shape is set above. New layers now go first.")
        return
    text.heading(INPUT, "The data gives its shape. Fix one here only to count without data.")
    forms.grid([setting_at(experiment, "model.input")])
    st.page_link("pages/data.py", label="Choose data", icon=":material/photo_library:")


def _has_one_input(layer: Layer) -> bool:
    return layer.arity[-1] == 1 and len(layer.inputs) < 2


def _wiring(experiment: Experiment, layer: Layer) -> None:
    names = [INPUT, *editing.layer_names(experiment)]
    earlier = names[names.index(layer.name) - 1 :: -1]
    path = f"model.layers.{layer.name}"
    if isinstance(layer, Reuse):
        forms.bound(
            st.selectbox,
            f"{path}.layer",
            layer.layer,
            partial(draft.current().set, f"{path}.layer"),
            label="Weights of",
            options=list(dict.fromkeys([*earlier[:-1], layer.layer])),
        )
    chosen = list(dict.fromkeys(layer.inputs))
    common = {"label": "Inputs", "help": Layer.model_fields["inputs"].description}
    options = list(dict.fromkeys([*earlier, *chosen]))
    apply = partial(draft.current().set, f"{path}.inputs")
    if _has_one_input(layer):
        forms.bound(
            st.selectbox,
            f"{path}.input",
            (chosen or earlier)[0],
            lambda name: apply([] if name == earlier[0] else [name]),
            options=options,
            **common | {"label": "Input"},
        )
    else:
        forms.bound(
            st.multiselect,
            f"{path}.inputs",
            chosen,
            apply,
            options=options,
            placeholder=earlier[0],
            **common,
        )


def _name_field(name: str) -> None:
    def rename(typed: str) -> None:
        current, new = draft.current(), typed.strip()
        current.edit("layer-name", lambda e: editing.rename_layer(e, name, new))
        if not current.problems:
            current.selected = new

    forms.bound(st.text_input, "layer-name", name, rename, label="Layer name")


def _rewrites(layers: LayerList, name: str, in_build: bool) -> None:
    current, analysis = draft.current(), layers.analysis
    offers: dict[str, Callable[[Experiment], Experiment]] = {}
    if rewrites.can_narrow(current.experiment, analysis, name):
        offers["Add a 1×1 bottleneck here"] = partial(
            rewrites.add_bottleneck, analysis=analysis, name=name
        )
    if name in analysis.blocks and not isinstance(analysis.blocks[name], Pretrained):
        offers["Replace by its layers"] = partial(
            rewrites.unfold_block, analysis=analysis, name=name
        )
    if not in_build and rewrites.has_dense_on_maps(analysis):  # it would leave no head to train
        offers["Rewrite dense layers as convolutions"] = partial(
            rewrites.dense_as_convolutions, analysis=analysis
        )
    with st.container(horizontal=True, gap="xsmall"):
        for label, change in offers.items():
            st.button(label, size="small", on_click=current.edit, args=("rewrite", change))
    if problem := current.problems.pop("rewrite", None):
        text.problem(problem)
