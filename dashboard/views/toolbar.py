"""The top row of Build, and the part of it that the Calculator shares."""

from collections.abc import Callable
from html import escape
from itertools import groupby
from pathlib import Path

import streamlit as st

from dashboard import components, draft, forms, text
from dashboard.views import starting
from dashboard.views.data.source import with_task
from lab.data import NAMED, anchored
from lab.errors import Refusal
from lab.exchange.keras_files import Opened
from lab.exchange.links import open_link
from lab.exchange.opening import SUFFIXES, open_file
from lab.experiment import Experiment, dump_experiment, parse_experiment, setting_at
from lab.experiment.editing import space_of, unsized
from lab.presets import GROUPS, presets

_BLANK = "blank"
_BLANK_FILE = "{data: {source: fashion-mnist}, model: {layers: [Flatten, Output]}}"
Adopt = Callable[[Experiment], Experiment]


def editing_controls(from_preset: Adopt, from_file: Adopt) -> None:
    """Undo and redo, and ways to start afresh. What they open goes through an `Adopt`."""
    current = draft.current()
    for label, travel, steps in (
        ("Undo", current.undo, current.earlier),
        ("Redo", current.redo, current.undone),
    ):
        st.button(label, icon=f":material/{label.lower()}:", on_click=travel, disabled=not steps)
    if (menu := st.popover("Start from", key="presets-menu", on_change="rerun")).open:
        with menu:
            components.picker(_preset_chips(), "presets", lambda name: _start(name, from_preset))
    menu = st.popover("Open", icon=":material/upload:", key="open-menu", on_change="rerun")
    if menu.open:
        with menu:
            _opening(from_file)


def _preset_chips() -> str:
    def chip(name: str, hint: str) -> str:
        return f'<span class="ll-chip" {text.pickable(name)} title="{escape(hint)}">{name}</span>'

    sections = "".join(
        f'<p class="ll-caption">{GROUPS[group]}</p><div class="ll-chips">'
        + chip(_BLANK, "Only a Flatten and an Output.") * (group == "starters")
        + "".join(chip(preset.name, preset.description) for preset in members)
        + "</div>"
        for group, members in groupby(presets().values(), lambda preset: preset.group)
    )
    return f'<div class="ll-presets">{sections}</div>'


def _start(name: str, adopt: Adopt) -> None:
    start = parse_experiment(_BLANK_FILE) if name == _BLANK else presets()[name].experiment
    _open("presets-menu", lambda: Opened(start), adopt)


def _opening(adopt: Adopt) -> None:
    def upload() -> None:
        if file := st.session_state["upload"]:
            _open("open-menu", lambda: open_file(file, file.name), adopt)

    def paste() -> None:
        if url := st.session_state["pasted"]:
            _open("open-menu", lambda: Opened(open_link(url)), adopt)
            st.session_state["pasted"] = ""

    label = "An experiment file, a .keras model, or a Keras model's JSON"
    st.file_uploader(label, SUFFIXES, key="upload", on_change=upload)
    st.text_input("Or a Calculator link", key="pasted", on_change=paste, placeholder="http://…")
    if problem := draft.current().problems.get("open-menu"):
        text.problem(problem)


def _open(menu: str, read: Callable[[], Opened], adopt: Adopt) -> None:
    current = draft.current()
    try:
        experiment, notes = read()
        current.replace(adopt(anchored(experiment, Path.cwd())), *notes)
    except Refusal as refusal:
        current.problems = {menu: str(refusal)}
    else:
        current.selected, current.opened = None, set()
        st.session_state[menu] = False


def notes() -> None:
    for note in draft.current().notes:
        text.caption(note)


def on_own_data(experiment: Experiment) -> Experiment:
    """A network for Build. It goes onto the user's own data, if they have chosen any."""
    own = draft.named(draft.BUILD).experiment
    if own.data is None or own.data.source in NAMED:
        return experiment
    return with_task(unsized(experiment), own.task).but(data=own.data)


def build_toolbar(can_train: bool) -> None:
    experiment = draft.current().experiment
    start: Callable[[Experiment], None] | None = None
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        with st.container(width=200):
            forms.field(setting_at(experiment, "name"))
        editing_controls(on_own_data, lambda opened: opened if opened.data else on_own_data(opened))
        st.download_button(
            "Download",
            lambda: dump_experiment(experiment),
            file_name=f"{experiment.name}.yaml",
            mime="application/yaml",
            icon=":material/download:",
            on_click="ignore",
        )
        if st.button("What if", icon=":material/calculate:", help="A copy, in the Calculator."):
            start = starting.what_if
        st.space("stretch")
        marked = len(space_of(experiment))
        if st.button(
            f"Sweep {marked} setting{'s' * (marked > 1)}" if marked else "Sweep",
            key="start-sweep",
            icon=":material/tune:",
            disabled=not (can_train and marked),
            help=None if marked else "First choose what to search, on the Search tab.",
        ):
            start = starting.sweep
        if st.button("Train", type="primary", icon=":material/play_arrow:", disabled=not can_train):
            start = starting.train
    notes()
    if start:
        start(experiment)
