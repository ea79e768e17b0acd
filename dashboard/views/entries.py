"""What the pages show of runs and sweeps alike."""

import streamlit as st

from dashboard import forms, palette, text
from dashboard.components import Cell, TableRow
from lab import formatting
from lab.jobs.queue import carry_on, is_stranded
from lab.store import Entry, RunSummary, State, SweepSummary


def row(summary: RunSummary | SweepSummary, *middle: Cell) -> TableRow:
    return {
        "id": summary.id,
        "color": palette.of_run(summary.id),
        "cells": [
            {
                "text": summary.name,
                "below": f"{summary.id} · {summary.state}",
                "title": summary.name,
            },
            *middle,
            {"text": formatting.score(summary.score), "below": summary.header.objective.name},
        ],
        "progress": summary.progress if summary.state is State.RUNNING else None,
    }


def chooser(kind: str, names: dict[str, str], chosen: str) -> None:
    """A menu of ids with their names. The URL holds the choice."""
    forms.bound(
        st.selectbox,
        f"choose-{kind}",
        chosen,
        lambda id: st.query_params.update({kind: id}),
        label=kind.capitalize(),
        options=list(names),
        format_func=lambda id: f"{names[id]} ({id})",
    )


def status(entry: Entry, summary: RunSummary | SweepSummary) -> None:
    if summary.state is State.QUEUED and is_stranded(entry):
        text.problem("It is queued, but the workers were shut down, or have crashed.")
        st.button("Start the workers", on_click=carry_on, args=(entry.workspace,))
    elif summary.state is State.QUEUED:
        st.progress(0.0, "Waiting for a worker. The first takes a few seconds to start.")
    elif summary.state is State.RUNNING:
        st.progress(min(1.0, summary.progress), summary.progress_text)
    elif summary.status.error:
        text.problem(summary.status.error)
    elif summary.state is State.INTERRUPTED:
        text.problem("Its process ended before it was done. What it had reached is kept.")


def manage(entry: Entry, summary: RunSummary | SweepSummary, parameter: str) -> None:
    """Stop, rename and delete. `parameter` names the entry in the URL."""
    if summary.state.is_active:
        stopping = entry.stop_requested
        label = "Stopping…" if stopping else "Stop"
        if st.button(label, key="stop", icon=":material/stop:", disabled=stopping):
            entry.stop(wait=False)
    with st.popover("Rename", icon=":material/edit:"), st.form(f"rename-{entry.id}", border=False):
        name = st.text_input("New name", summary.name, key=f"name-{entry.id}", max_chars=200)
        if st.form_submit_button("Save", type="primary"):
            entry.rename(name)
            st.rerun()
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{entry.id}"):
        text.caption(f"This deletes {entry.id} with its curves and weights, for good.")
        if st.button("Delete for good", key=f"confirm-{entry.id}", type="primary"):
            entry.delete()
            st.query_params.pop(parameter, None)
            st.rerun()
