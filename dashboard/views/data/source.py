"""Choosing the source, the extra data and the task."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from dashboard import draft, forms, text
from dashboard.views import starting
from lab.data import NAMED, absolute_source
from lab.errors import Refusal
from lab.experiment import Data, Experiment, Training, with_values
from lab.experiment.editing import unsized, without_lost_paths
from lab.store import Workspace
from lab.tasks import TASKS

_PENDING = "to-propose"
_OF_A_TASK = ("objective", "monitor", "goal", "label_smoothing", "class_weights")
_LAYOUT = (
    "A table, a text file, an .npz, or a folder or zip with a folder of pictures, sounds or texts "
    "per class."
)


def with_task(experiment: Experiment, task: str) -> Experiment:
    """Without the sizes and scores of the old one."""
    if task == experiment.task:
        return experiment
    usual = {f"training.{name}": Training.model_fields[name].default for name in _OF_A_TASK}
    return with_values(unsized(experiment), {"task": task, **usual})


def choose(source: str) -> None:
    """All that was said of the old data goes, but for its split."""

    def change(experiment: Experiment) -> Experiment:
        kept = (
            experiment.data.model_dump(include={"split", "standardize"}) if experiment.data else {}
        )
        data = {**kept, "source": absolute_source(source, Path.cwd())}
        return without_lost_paths(with_values(unsized(experiment), {"data": data}))

    if source:
        draft.current().edit("source", change)
        st.session_state[_PENDING] = True


def propose_for_new_source() -> None:
    """It amends the step that chose the source, so that one undo takes back both."""
    from lab.data.proposing import propose

    current = draft.current()
    if not (st.session_state.get(_PENDING) and (data := current.experiment.data)):
        return
    try:
        with starting.reading() as progress:
            kind, settings = propose(data.source, progress)
    except Refusal:  # reading it will say why
        kind, settings = "class", {}
    task = next(name for name, task in TASKS.items() if task.target_kind == kind)
    reasons = settings.pop("ignore", {})
    values = {f"data.{key}": value for key, value in settings.items()} | {"data.ignore": [*reasons]}
    current.experiment = with_values(with_task(current.experiment, task), values)
    st.session_state.update({_PENDING: False, "proposed": (data.source, reasons)})


def left_out(data: Data) -> list[str]:
    """Why the proposal ignored the columns that are still ignored."""
    source, reasons = st.session_state.get("proposed", (None, {}))
    names = [name for name in data.ignore if source == data.source and name in reasons]
    return [f"{name} {reasons[name]}. So it is ignored." for name in names]


def picker() -> None:
    data = draft.current().experiment.data
    source = data.source if data else ""
    is_path = bool(source) and source not in NAMED
    uploaded = is_path and Workspace.default().root in Path(source).parents
    usual = "Upload" if uploaded else "Path" if is_path else "Bundled"
    way = st.segmented_control(
        "Source", ["Bundled", "Path", "Upload"], default=usual, key="way", required=True
    )
    if way == "Bundled":
        chosen = source if source in NAMED else None
        labels = {name: name + " (download)" * ("downloaded" in x) for name, x in NAMED.items()}
        options = {"options": list(NAMED), "format_func": labels.get}
        forms.bound(st.selectbox, "bundled", chosen, choose, label="Data set", **options)
        if chosen:
            text.caption(f"{NAMED[chosen][0].upper()}{NAMED[chosen][1:]}.")
        return
    if way == "Path":
        _path("source", source if is_path else "", choose, "Path on this machine")
    else:
        _uploaders("", choose)
    st.caption(_LAYOUT)


def extra() -> None:
    current = draft.current()
    assert current.experiment.data

    def apply(source: str) -> None:
        current.set("data.extra", absolute_source(source, Path.cwd()) if source else None)

    st.caption("More examples of the same kind, from elsewhere. They join training only.")
    _path("data.extra", current.experiment.data.extra or "", apply, "Path of the extra data")
    _uploaders("extra-", apply)


def task() -> None:
    current = draft.current()
    chosen = current.experiment.task
    forms.bound(
        st.selectbox,
        "task",
        chosen,
        lambda name: current.edit("task", partial(with_task, task=name)),
        label="Task",
        options=list(dict.fromkeys([*TASKS, chosen])),
        help="  \n".join(f"**{name}**: {each.purpose}." for name, each in TASKS.items()),
    )


def _path(key: str, value: str, choose: Callable[[str], None], label: str) -> None:
    def apply(typed: str) -> None:
        choose(typed.strip().strip("\"'"))

    forms.bound(st.text_input, key, value, apply, label=label, placeholder="~/photos")


def _uploaders(prefix: str, choose: Callable[[str], None]) -> None:
    # New keys empty the boxes. Otherwise a second folder would be added to the first.
    turn = st.session_state.get("uploads", 0)
    file, folder = f"{prefix}file-{turn}", f"{prefix}folder-{turn}"
    st.file_uploader("A file", key=file, on_change=_upload, args=(file, choose))
    st.file_uploader(
        "Or a folder", None, "directory", folder, on_change=_upload, args=(folder, choose)
    )
    if problem := draft.current().problems.pop("upload", None):
        text.problem(problem)


def _upload(key: str, choose: Callable[[str], None]) -> None:
    given: Any = st.session_state[key]
    if not given:
        return
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    files = given if isinstance(given, list) else [given]
    try:
        folder = Workspace.default().keep_upload({file.name: file.getvalue() for file in files})
    except (Refusal, OSError) as error:
        draft.current().problems = {"upload": str(error)}
    else:
        choose(str(folder / files[0].name.partition("/")[0]))
