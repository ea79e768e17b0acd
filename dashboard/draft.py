"""The experiment that the user is editing, with undo and redo. It survives a reload."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from dashboard import components
from lab.errors import Refusal
from lab.experiment import Experiment, validate, with_values
from lab.experiment.editing import layer_names
from lab.presets import presets

_UNDO_STEPS, _STEPS_KEPT = 200, 30
_FIRST = "small-cnn"


@dataclass
class Draft:
    experiment: Experiment
    undone: list[Experiment] = field(default_factory=list)
    earlier: list[Experiment] = field(default_factory=list)
    selected: str | None = None  # a layer's name
    problems: dict[str, str] = field(default_factory=dict)  # why the last edit was refused, by key

    def replace(self, experiment: Experiment) -> None:
        self.problems.clear()
        if experiment != self.experiment:
            self.earlier = [*self.earlier[-_UNDO_STEPS:], self.experiment]
            self.experiment, self.undone = experiment, []

    def edit(self, key: str, change: Callable[[Experiment], Experiment]) -> bool:
        """Apply a change, or note its refusal for the widget with this key to show."""
        try:
            self.replace(change(self.experiment))
        except Refusal as refusal:
            self.problems = {key: str(refusal)}
        return not self.problems

    def set(self, path: str, value: Any) -> None:
        self.edit(path, lambda experiment: with_values(experiment, {path: value}))

    def undo(self) -> None:
        self._travel(self.earlier, self.undone)

    def redo(self) -> None:
        self._travel(self.undone, self.earlier)

    def _travel(self, source: list[Experiment], target: list[Experiment]) -> None:
        self.problems.clear()
        if source:
            target.append(self.experiment)
            before, self.experiment = layer_names(self.experiment), source.pop()
            after = layer_names(self.experiment)
            if after and self.selected in before and self.selected not in after:
                self.selected = after[min(before.index(self.selected), len(after) - 1)]


def current() -> Draft:
    draft: Draft = st.session_state["draft"]
    return draft


def is_restored() -> bool:
    return "draft" in st.session_state


def keep() -> None:
    """Save the draft in the browser or, at the start of a session, ask for it back."""
    text = None
    if is_restored():
        steps = [*current().earlier[-_STEPS_KEPT:], current().experiment]
        text = f"[{','.join(step.model_dump_json(exclude_defaults=True) for step in steps)}]"
    components.keeper(text, _restore)


def _restore(text: str | None) -> None:
    try:
        *earlier, experiment = map(validate, json.loads(text or ""))
    except ValueError:
        earlier, experiment = [], presets()[_FIRST].experiment
    st.session_state.setdefault("draft", Draft(experiment, earlier=earlier))


def open_in_build(experiment: Experiment) -> None:
    """Undo brings back what was being edited."""
    current().replace(experiment)
    st.switch_page("pages/build.py")
