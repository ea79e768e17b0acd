"""Build's picture and list of layers, and the form of the selected one."""

from functools import partial

import streamlit as st

from dashboard import components, draft, drawing, forms, palette, text
from dashboard.components import Cell, Event, TableRow
from dashboard.views import search_editor, starting
from lab import formatting
from lab.architecture import Analysis, Row
from lab.errors import Refusal
from lab.experiment import Experiment, editing, setting_at
from lab.experiment.paths import settings_in
from lab.layers import Layer
from lab.layers.base import INPUT
from lab.recipe import calculate, prepare

TAB = "build-tab"
_MENUS = {
    "Dense": ("dense", "activation", "output"),
    "Convolution": ("convolution",),
    "Pooling": ("pooling",),
    "Recurrent": ("recurrent",),
    "Regularise": ("regularization",),
    "Reshape": ("reshaping",),
}


def selected_name() -> str:
    current = draft.current()
    names = [*editing.layer_names(current.experiment), INPUT]
    return current.selected if current.selected in names else names[0]


def _select(name: str) -> None:
    draft.current().selected = name
    st.session_state[TAB] = "Layer"


def check(experiment: Experiment) -> tuple[Analysis, str | None]:
    """Count as much as can be counted, and say what stands in the way of training."""
    analysis = Analysis((), tuple(map(Row, experiment.model.layers)))
    try:
        if experiment.model.input:
            analysis = calculate(experiment, None)
        dataset = starting.dataset(experiment)
        analysis = calculate(experiment, dataset.card)
        prepare(experiment, dataset)
    except Refusal as refusal:
        return analysis, str(refusal)
    return analysis, None


def picture(analysis: Analysis) -> None:
    components.picker(drawing.network_svg(analysis, selected_name()), "drawing", _select)


def totals(analysis: Analysis, obstacle: str | None) -> None:
    """An obstacle to training takes the place of totals that are unknown, so nothing jumps."""
    if obstacle:
        text.problem(obstacle)
    if any(row.params is None for row in analysis.rows):
        return

    def figure(label: str, number: int, unit: str, short: str) -> tuple[str, str, str]:
        return label, short, f"{number:,} {unit}"

    params, macs = analysis.params, analysis.macs
    text.figures(
        figure("Parameters", params, "parameters", formatting.count(params)),
        figure("MACs per example", macs, "multiply-accumulates", formatting.count(macs)),
        figure("Weights in memory", 4 * params, "bytes", formatting.memory(4 * params)),
    )


def add_menus() -> None:
    def add(key: str) -> None:
        current = draft.current()
        experiment, name = editing.add_layer(
            current.experiment, st.session_state[key], selected_name()
        )
        current.replace(experiment)
        _select(name)

    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.caption("Add", width="content", help="A new layer goes after the selected one.")
        for label, families in _MENUS.items():
            types = [name for name, layer in Layer.types.items() if layer.family in families]
            key = f"add-{label}"
            st.menu_button(label, types, key=key, on_click=add, args=(key,), size="small")


def layer_list(analysis: Analysis) -> None:
    data = draft.current().experiment.data
    source: Cell = {"text": INPUT, "below": data.name if data else "no data yet"}
    first: TableRow = {
        "id": INPUT,
        "color": palette.FAMILIES["input"],
        "cells": [source, {"text": formatting.shape(analysis.input_shape)}, {}, {}],
    }
    headings = ["Layer (drag to reorder)", ">Output", ">Parameters", ">MACs"]
    rows = [first, *map(_row, analysis.rows)]
    components.table(headings, rows, "layers", selected_name(), _on_event)


def _row(row: Row) -> TableRow:
    layer = row.layer
    about = " · ".join(filter(None, (layer.type, layer.summary())))
    counts: list[Cell] = [
        {"text": formatting.count(number), "title": "" if number is None else f"{number:,}"}
        for number in (row.params, row.macs)
    ]
    return {
        "id": layer.name,
        "color": palette.FAMILIES[layer.family],
        "cells": [
            {"text": layer.name, "below": about, "title": about},
            {"text": formatting.shape(row.output_shape)},
            *counts,
        ],
        "problem": row.problem and f"{layer.name}: {row.problem}",
        "movable": True,
    }


def _on_event(event: Event) -> None:
    current, name, action = draft.current(), event["id"], event["action"]
    names = editing.layer_names(current.experiment)
    if name not in (*names, INPUT):  # a second click on a layer that the first deleted
        return
    if action == "duplicate":
        experiment, name = editing.duplicate_layer(current.experiment, name)
        current.replace(experiment)
    elif action == "move":
        current.replace(editing.move_layer(current.experiment, name, event["to"]))
    elif action == "delete":
        current.replace(editing.remove_layer(current.experiment, name))
        name = [INPUT, *names][names.index(name)]
    _select(name)


def layer_form() -> None:
    experiment, name = draft.current().experiment, selected_name()
    if name == INPUT:
        text.heading(INPUT, "The data gives its shape. Fix one here only to count without data.")
        forms.grid([setting_at(experiment, "model.input")])
        st.page_link("pages/data.py", label="Choose data", icon=":material/photo_library:")
        return
    path = f"model.layers.{name}"
    layer: Layer = setting_at(experiment, path).value
    text.heading(name, layer.type)
    text.caption(layer.__doc__ or "")
    settings = [each for each in settings_in(layer, path) if each.path != f"{path}.name"]
    forms.form(settings, more=partial(_name_field, name))
    search_editor.marks(settings, path)


def _name_field(name: str) -> None:
    def rename(typed: str) -> None:
        current, new = draft.current(), typed.strip()
        if current.edit("layer-name", lambda e: editing.rename_layer(e, name, new)):
            current.selected = new

    forms.bound(st.text_input, "layer-name", name, rename, label="Layer name")
