"""Build's top row: the name, undo and redo, files, and the two buttons that start work."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from dashboard import draft, forms, text
from dashboard.views import starting
from lab.data import anchored
from lab.experiment import Experiment, dump_experiment, parse_experiment, setting_at
from lab.experiment.editing import space_of
from lab.presets import presets

_BLANK = "blank"


def toolbar(can_train: bool) -> None:
    current = draft.current()
    experiment = current.experiment
    start: Callable[[Experiment], None] | None = None
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        with st.container(width=220):
            forms.field(setting_at(experiment, "name"))
        st.button(
            "Undo", icon=":material/undo:", on_click=current.undo, disabled=not current.earlier
        )
        st.button(
            "Redo", icon=":material/redo:", on_click=current.redo, disabled=not current.undone
        )
        st.menu_button("Start from", [*presets(), _BLANK], key="preset", on_click=_start_from)
        with st.popover("Upload", icon=":material/upload:"):
            types = ["yaml", "yml", "json"]
            st.file_uploader("An experiment file", types, key="upload", on_change=_upload)
            if problem := current.problems.get("upload"):
                text.problem(problem)
        st.download_button(
            "Download",
            lambda: dump_experiment(experiment),
            file_name=f"{experiment.name}.yaml",
            mime="application/yaml",
            icon=":material/download:",
            on_click="ignore",
        )
        st.space("stretch")
        marked = len(space_of(experiment))
        if st.button(
            f"Sweep {marked} setting{'s' * (marked > 1)}" if marked else "Sweep",
            key="start-sweep",
            icon=":material/tune:",
            disabled=not (can_train and marked),
            help=None if marked else "First mark settings to search, on the Layer or Training tab.",
        ):
            start = starting.sweep
        if st.button("Train", type="primary", icon=":material/play_arrow:", disabled=not can_train):
            start = starting.train
    if start:
        start(experiment)


def _start_from() -> None:
    """A new network and training, on the data that the user has chosen."""
    current, name = draft.current(), st.session_state["preset"]
    blank = parse_experiment("model: {layers: [Flatten, Output]}")
    start = blank if name == _BLANK else presets()[name].experiment
    current.replace(start.model_copy(update={"data": current.experiment.data or start.data}))


def _upload() -> None:
    if file := st.session_state["upload"]:
        content, name = file.getvalue(), file.name
        draft.current().edit(
            "upload", lambda _: anchored(parse_experiment(content, name), Path.cwd())
        )
