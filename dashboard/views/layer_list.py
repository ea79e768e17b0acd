"""The picture and the list of layers, in Build and in the Calculator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from html import escape

import streamlit as st

from dashboard import components, draft, drawing, palette, text
from dashboard.components import Cell, Event, TableRow
from lab import formatting
from lab.architecture import Analysis
from lab.architecture.folding import Item, enclosing, outline, source_label
from lab.calculator.advice import advise
from lab.calculator.repairs import Count, Repair, repairs
from lab.calculator.rewrites import add_starter
from lab.experiment import Experiment, editing
from lab.layers import Layer
from lab.layers.base import INPUT, INSIDE

_MENUS = {
    "Dense": ("dense", "output"),
    "Convolution": ("convolution",),
    "Pooling": ("pooling",),
    "Block": ("block",),
    "Sequence": ("recurrent", "decoding"),
    "Activation": ("activation",),
    "Normalise": ("normalization",),
    "Regularise": ("regularization",),
    "Reshape": ("reshaping",),
    "Join": ("merge",),
}


@cache
def _menus() -> str:
    """The browser's own menus: ten of Streamlit's would slow every edit."""
    menus = "".join(
        f'<select class="ll-chip" aria-label="Add {label}"><option hidden>{label}</option>'
        + "".join(
            f'<option title="{escape(layer.__doc__)}">{name}</option>'
            for name, layer in Layer.types.items()
            if layer.family in families
        )
        + "</select>"
        for label, families in _MENUS.items()
    )
    label = '<span class="ll-caption" title="A new layer goes after the selected one.">Add</span>'
    return f'<div class="ll-chips ll-menus">{label}{menus}</div>'


def tab_key() -> str:
    return f"{st.session_state['editing']}-tab"


@dataclass(frozen=True)
class LayerList:
    """The current draft's network, and how to count another like it."""

    analysis: Analysis
    count: Count

    @property
    def selected(self) -> str:
        """A layer, a block, a part of a block, or the input."""
        name = draft.current().selected or ""
        for candidate in (name, *reversed(enclosing(name))):
            if candidate == INPUT or candidate in self.analysis.by_name:
                return candidate
        return self.analysis.rows[0].owner if self.analysis.rows else INPUT

    @property
    def owner(self) -> str:
        return self.selected.partition(INSIDE)[0]

    def select(self, name: str) -> None:
        draft.current().selected = name
        draft.current().opened.update(enclosing(name))
        st.session_state[tab_key()] = "Layer"

    def svg(self, selected: str | None = None) -> str:
        return drawing.network_svg(self.analysis, selected, draft.current().opened)

    def picture(self) -> None:
        def pick(name: str) -> None:
            if name == draft.current().selected and name in self.analysis.blocks:
                draft.current().opened.add(name)
            self.select(name)

        components.picker(drawing.framed(self.svg(self.selected)), "drawing", pick)

    def advice(self) -> None:
        lines = "".join(
            f'<p class="ll-advice" {text.pickable(each.layer)}>{escape(each.text)}</p>'
            for each in advise(self.analysis)
        )
        with st.container(key="advice"):
            if lines:
                components.picker(lines, "advice-lines", self.select)

    def add_menus(self) -> None:
        def add(type: str) -> None:
            def change(experiment: Experiment) -> Experiment:
                experiment, name = add_starter(experiment, self.analysis, type, self.owner)
                self.select(name)
                return experiment

            draft.current().edit("layers", change)

        components.picker(_menus(), "add-menus", add)

    @cached_property
    def repairs(self) -> list[Repair]:
        return repairs(draft.current().experiment, self.count) if self.analysis.problem else []

    def repair_buttons(self) -> None:
        chips = "".join(
            f'<span class="ll-chip" {text.pickable(str(index))}>{escape(repair.label)}</span>'
            for index, repair in enumerate(self.repairs)
        )
        if chips:
            components.picker(
                f'<div class="ll-chips">{chips}</div>',
                "repairs",
                lambda index: self._repair(int(index)),
            )

    def _repair(self, index: int) -> None:
        if index < len(self.repairs):  # a second click finds the network whole
            draft.current().replace(self.repairs[index].experiment)

    def table(
        self,
        headings: Sequence[str],
        cells: Callable[[Item], list[Cell]],
        detail: Callable[[Item], str] = lambda _: "",
        on_open: Callable[[str, str | None], None] = lambda *_: None,
    ) -> None:
        """The columns after the layer's name. The first is its output."""
        current = draft.current()
        data = current.experiment.data
        source: Cell = {"text": INPUT, "below": data.name if data else "no data"}
        shape: Cell = {"text": formatting.shape(self.analysis.input_shape or None)}
        blank: list[Cell] = [{}] * (len(headings) - 1)
        rows: list[TableRow] = [
            {"id": INPUT, "color": palette.FAMILIES["input"], "cells": [source, shape, *blank]}
        ]
        before = INPUT
        for item in outline(self.analysis, current.opened):
            rows.append(self._row(item, before, cells(item)) | {"detail": detail(item)})
            before = before if item.is_block and item.name in current.opened else item.rows[-1].name

        def on_event(event: Event) -> None:
            if event["action"] == "select":
                on_open(event["id"], event.get("opens"))
            self._on_event(event)

        with st.container():
            if problem := current.problems.pop("layers", None):
                text.problem(problem)
        components.table(["Layer", *headings], rows, "layers", self.selected, on_event)

    def _row(self, item: Item, before: str, cells: list[Cell]) -> TableRow:
        about, inputs = item.description, item.layer.inputs
        if inputs != (before,) and item.layer.family != "merge":
            sources = [source_label(item.name, name) for name in inputs]
            about = f"from {formatting.listing(sources)} · {about}"
        is_open = item.name in draft.current().opened
        problem = None if item.is_block and is_open else item.problem
        name = item.name.rpartition(INSIDE)[2]
        return {
            "id": item.name,
            "color": palette.FAMILIES[item.layer.family],
            "cells": [
                {
                    "text": f"repeat {name}" if name.isdecimal() else name,
                    "below": about,
                    "title": f"{item.name}: {about}",
                },
                *cells,
            ],
            "problem": problem,
            "repairs": [x.label for x in self.repairs] if problem == self.analysis.problem else [],
            "movable": INSIDE not in item.name,
            "depth": item.name.count(INSIDE),
            "unfolded": is_open if item.is_block else None,
        }

    def _on_event(self, event: Event) -> None:
        current, name, action = draft.current(), event["id"], event["action"]
        names = editing.layer_names(current.experiment)
        # A second click can come for a layer that the first deleted.
        if name.partition(INSIDE)[0] not in (*names, INPUT):
            return
        self.select(name)
        if action == "fold":
            current.opened ^= {name}
        elif action == "repair":
            self._repair(event["index"])
        elif action == "duplicate":
            current.edit("layers", self._duplicate)
        elif action == "move":
            current.replace(editing.move_layer(current.experiment, name, event["to"]))
        elif action == "delete":
            current.replace(editing.remove_layer(current.experiment, name))
            self.select([INPUT, *names][names.index(name)])

    def _duplicate(self, experiment: Experiment) -> Experiment:
        experiment, name = editing.duplicate_layer(experiment, draft.current().selected or "")
        self.select(name)
        return experiment


def count_cell(number: int | None) -> Cell:
    return {"text": formatting.count(number), "title": "" if number is None else f"{number:,}"}
