"""The experiments that the user is editing, with undo and redo. They survive a reload."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from dashboard import components
from lab.errors import Refusal
from lab.experiment import Experiment, validate
from lab.experiment.editing import layer_names, without_lost_paths
from lab.experiment.sharing import with_shared
from lab.presets import presets

BUILD, CALCULATOR = "draft", "calculator"
_UNDO_STEPS, _STEPS_KEPT, _CHARACTERS_KEPT = 200, 30, 150_000
_FIRST = {BUILD: "small-cnn", CALCULATOR: "lenet-5"}


@dataclass
class Draft:
    experiment: Experiment
    undone: list[str] = field(default_factory=list)  # as JSON, like `earlier`
    earlier: list[str] = field(default_factory=list)
    selected: str | None = None  # a layer's name
    opened: set[str] = field(default_factory=set)  # the blocks that are unfolded
    problems: dict[str, str] = field(default_factory=dict)  # why the last edit was refused, by key
    notes: tuple[str, ...] = ()  # about the last edit
    examples: int | None = None  # in the training split of its data

    def replace(self, experiment: Experiment, *notes: str) -> None:
        self.problems, self.notes = {}, notes
        if experiment != self.experiment:
            self.earlier = [*self.earlier[-_UNDO_STEPS:], _json(self.experiment)]
            self.experiment, self.undone = experiment, []

    def edit(self, key: str, change: Callable[[Experiment], Experiment]) -> None:
        """Apply a change, or note its refusal for the widget with this key to show."""
        try:
            self.replace(change(self.experiment))
        except Refusal as refusal:
            self.problems = {key: str(refusal)}

    def set(self, path: str, value: Any) -> None:
        self.edit(path, lambda experiment: without_lost_paths(with_shared(experiment, path, value)))

    def undo(self) -> None:
        self._travel(self.earlier, self.undone)

    def redo(self) -> None:
        self._travel(self.undone, self.earlier)

    def _travel(self, source: list[str], target: list[str]) -> None:
        self.problems, self.notes = {}, ()
        if source:
            target.append(_json(self.experiment))
            before = layer_names(self.experiment)
            self.experiment = validate(json.loads(source.pop()))
            after = layer_names(self.experiment)
            if after and self.selected in before and self.selected not in after:
                self.selected = after[min(before.index(self.selected), len(after) - 1)]

    def to_text(self) -> str:
        """The experiment, after as many earlier steps as are quick to send."""
        steps = self.earlier[-_STEPS_KEPT:]
        while sum(map(len, steps)) > _CHARACTERS_KEPT:
            del steps[0]
        return f"[{','.join([*steps, _json(self.experiment)])}]"

    @classmethod
    def from_text(cls, text: str | None, otherwise: str) -> "Draft":
        try:
            *earlier, experiment = map(validate, json.loads(text or ""))
        except ValueError:
            return cls(presets()[otherwise].experiment)
        return cls(experiment, earlier=list(map(_json, earlier)))


def _json(experiment: Experiment) -> str:
    return experiment.model_dump_json(exclude_defaults=True)


def named(name: str) -> Draft:
    draft: Draft = st.session_state["drafts"][name]
    return draft


def current() -> Draft:
    """The Calculator has a draft of its own, so that no what-if disturbs the work in Build."""
    return named(st.session_state["editing"])


def is_restored() -> bool:
    return "drafts" in st.session_state


def keep(editing: str) -> None:
    """Save the drafts in the browser or, at the start of a session, ask for them back."""
    st.session_state["editing"] = editing
    texts = {name: named(name).to_text() for name in _FIRST} if is_restored() else None
    components.keeper(texts, _restore)


def _restore(texts: dict[str, str]) -> None:
    drafts = {name: Draft.from_text(texts.get(name), first) for name, first in _FIRST.items()}
    st.session_state.setdefault("drafts", drafts)


def open_in_build(experiment: Experiment) -> None:
    """Undo brings back what was being edited."""
    named(BUILD).replace(experiment)
    st.switch_page("pages/build.py")
