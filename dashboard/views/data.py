"""The Data page: choosing a source, and seeing what was read."""

from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from dashboard import charts, components, draft, forms, text, tiles
from lab import formatting
from lab.data import BUNDLED, PARTS, Dataset, absolute_source
from lab.errors import Refusal
from lab.experiment import Experiment, with_values
from lab.experiment.editing import unsized
from lab.experiment.paths import settings_in
from lab.store import Workspace

_CLASSES_SHOWN, _EXAMPLES_SHOWN = 20, 10
_LAYOUT = "An .npz with x and y, or a folder or zip of images with a folder per class."


def _choose(source: str) -> None:
    """Sizes that were fixed for the old data go, so that the network follows the new."""

    def change(experiment: Experiment) -> Experiment:
        kept = experiment.data.model_dump(exclude={"image_size"}) if experiment.data else {}
        data = {**kept, "source": absolute_source(source, Path.cwd())}
        return with_values(unsized(experiment), {"data": data})

    if source:
        draft.current().edit("source", change)


def source_picker() -> None:
    data = draft.current().experiment.data
    source = data.source if data else ""
    is_path = bool(source) and source not in BUNDLED
    uploaded = is_path and Workspace.default().root in Path(source).parents
    usual = "Upload" if uploaded else "Path" if is_path else "Bundled"
    way = st.segmented_control(
        "Source", ["Bundled", "Path", "Upload"], default=usual, key="way", required=True
    )
    if way == "Bundled":
        chosen = source if source in BUNDLED else None
        forms.bound(
            st.selectbox, "bundled", chosen, _choose, label="Data set", options=list(BUNDLED)
        )
    elif way == "Path":
        forms.bound(
            st.text_input,
            "source",
            source if is_path else "",
            lambda typed: _choose(typed.strip().strip("\"'")),
            label="Path on this machine",
            placeholder="~/photos",
        )
    else:
        # New keys empty the boxes. Otherwise a second folder would be added to the first.
        turn = st.session_state.get("uploads", 0)
        file, folder = f"file-{turn}", f"folder-{turn}"
        st.file_uploader("A file", ["npz", "zip"], key=file, on_change=_upload, args=(file,))
        st.file_uploader(
            "Or a folder", None, "directory", folder, on_change=_upload, args=(folder,)
        )
        if problem := draft.current().problems.get("upload"):
            text.problem(problem)
    if way != "Bundled":
        st.caption(_LAYOUT)


def _upload(key: str) -> None:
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
        _choose(str(folder / files[0].name.partition("/")[0]))


def settings() -> None:
    if data := draft.current().experiment.data:
        forms.grid([each for each in settings_in(data, "data") if each.show == "common"], 2)


def overview(dataset: Dataset) -> None:
    examples = dataset.examples
    brought = [part for index, part in enumerate(PARTS) if index and index in examples.part]
    detail = f"It brings its own {' and '.join(brought)} examples." if brought else ""
    text.heading(dataset.data.name, detail)
    text.figures(
        *((part.capitalize(), f"{len(dataset.indices[part]):,}", "") for part in PARTS),
        ("Classes", f"{len(examples.classes):,}", ""),
        ("Input shape", formatting.shape(examples.x.shape[1:]), ""),
    )
    if skipped := examples.skipped:
        title = f"{len(skipped):,} file{'s were' if len(skipped) > 1 else ' was'} skipped"
        with st.expander(title, icon=":material/warning:"):
            st.text("\n".join(f"{each['item']}: {each['reason']}" for each in skipped[:1000]))
    left, right = st.columns([3, 2], gap="medium")
    left.html(_examples_by_class(dataset))
    if len(examples.classes) > _CLASSES_SHOWN:
        left.caption(f"The first {_CLASSES_SHOWN} of {len(examples.classes):,} classes.")
    with right:
        height = 110 + 36 * min(len(examples.classes), _CLASSES_SHOWN)
        components.chart(charts.class_counts(dataset), "class-counts", height)


def _examples_by_class(dataset: Dataset) -> str:
    examples, train = dataset.examples, dataset.indices["train"]
    rows = []
    for label, name in enumerate(examples.classes[:_CLASSES_SHOWN]):
        members = train[np.flatnonzero(examples.y[train] == label)[:_EXAMPLES_SHOWN]]
        pixels = (tiles.example_pixels(examples.x[index], examples.are_images) for index in members)
        strip = tiles.grid(map(tiles.tile, pixels), 40)
        rows.append(f'<span title="{escape(name)}">{escape(name)}</span>{strip}')
    return f'<div class="ll-rows">{"".join(rows)}</div>'
