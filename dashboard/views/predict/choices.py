"""Which runs answer, and how; and taking one away."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import streamlit as st

from dashboard import frame, text
from dashboard.views.runs.scores import evaluated
from lab import formatting
from lab.errors import Refusal
from lab.jobs import exporting, predicting
from lab.store import Run

_MOST_CANDIDATES = 50


def companions(run: Run, names: dict[str, str]) -> list[Run]:
    alike = {}
    for id in list(names)[:_MOST_CANDIDATES]:
        with suppress(Refusal):
            other = run.workspace.find_run(id)
            if other != run and predicting.can_average(run, other):
                alike[id] = other
    if not alike:
        return []
    chosen = st.multiselect(
        "Average with",
        list(alike),
        key=f"companions-{run.id}",
        format_func=lambda id: f"{names[id]} ({id})",
        placeholder="no other run",
        help="Networks err differently, so their average is often better than any of them.",
    )
    return [alike[id] for id in chosen]


def crops(run: Run) -> bool:
    how = "The centre and four corners, and their mirror images if it was trained with those."
    if not (run.card.are_images and st.toggle("Average several crops", help=how)):
        return False
    with frame.showing_refusals():
        result = evaluated(run, "validation", crops=True)
        name = result["objective"]["name"]
        before, after = result["metrics"][name], result["with_crops"][name]
        text.caption(
            f"On its {result['examples']:,} validation examples, {name} goes from "
            f"{formatting.score(before)} to {formatting.score(after)} ({after - before:+.4f})."
        )
    return True


def export(run: Run) -> None:
    key = (run.id, run.header.created, len(run.history()))
    text.label("Take it with you")
    st.caption("The model with its preprocessing, predict.py and train.py. It needs no LayerLab.")
    if st.session_state.get("exported", (None,))[0] != key:
        if not st.button("Export", icon=":material/package_2:", width="stretch"):
            return
        with st.spinner("Exporting, and checking it"), tempfile.TemporaryDirectory() as scratch:
            result = exporting.export(run, Path(scratch, run.id))
            archive = shutil.make_archive(f"{scratch}/export", "zip", scratch, run.id)
            st.session_state["exported"] = (key, Path(archive).read_bytes(), str(result))
        st.rerun()
    _, content, verdict = st.session_state["exported"]
    label = f"Download ({formatting.memory(len(content))})"
    st.download_button(label, content, f"{run.id}.zip", type="primary", width="stretch")
    text.caption(verdict)
