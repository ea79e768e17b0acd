"""What the pages show of runs and sweeps alike."""

from collections.abc import Callable
from html import escape
from typing import Any

import streamlit as st

from dashboard import forms, frame, palette, text
from dashboard.components import Cell, TableRow
from lab import formatting
from lab.jobs.queue import carry_on, is_stranded
from lab.store import Entry, Run, RunSummary, State, SweepSummary, Workspace
from lab.store.entry import MAX_NOTE_LENGTH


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


def names_of_trained() -> dict[str, str]:
    """By id. A sweep stands for its best trial."""
    return {
        entry.id: entry.name if isinstance(entry, Run) else f"{entry.name}, best trial"
        for entry in Workspace.default().entries()
        if entry.has_model
    }


def trained_runs() -> dict[str, str]:
    """With any trial that the address names."""
    workspace, names = Workspace.default(), names_of_trained()
    if (wanted := st.query_params.get("run")) and wanted not in names:
        with frame.showing_refusals():
            names = {wanted: workspace.find(wanted).name, **names}
    return names


def choose_run(names: dict[str, str]) -> Run:
    wanted = st.query_params.get("run", "")
    chosen = wanted if wanted in names else next(iter(names))
    st.query_params["run"] = chosen  # so that a newer run does not take its place
    chooser("run", names, chosen)
    return Workspace.default().find_run(chosen)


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
    elif summary.status.ending:
        text.caption(summary.status.ending)
    elif summary.state is State.INTERRUPTED:
        text.problem(
            "A shutdown, a restart or a full disk cut it short. What it had reached is kept."
        )


def remarks(summary: RunSummary | SweepSummary) -> None:
    tags, note = summary.header.tags, summary.header.note
    if tags or note:
        chips = "".join(f'<span class="ll-tag">{escape(tag)}</span>' for tag in tags)
        st.html(f'<div class="ll-remarks">{chips}<span>{escape(note)}</span></div>')


def edit_form(
    entry: Entry, summary: RunSummary | SweepSummary, close: Callable[[], Any], wide: bool = False
) -> None:
    header = summary.header
    with st.form(f"edit-{entry.id}", border=False), frame.showing_refusals():
        with st.container(horizontal=wide):
            name = st.text_input("New name", summary.name, max_chars=200)
            tags = st.text_input("Tags", ", ".join(header.tags), placeholder="baseline, keep")
        note = st.text_area("Note", header.note, max_chars=MAX_NOTE_LENGTH, height=68)
        with st.container(horizontal=True):
            is_saved = st.form_submit_button("Save", type="primary")
            is_cancelled = st.form_submit_button("Cancel", type="tertiary")
        if is_saved:
            entry.annotate(tags.split(","), note)
            entry.rename(name)
        if is_saved or is_cancelled:
            close()
            st.rerun()


def go_on(state: State, resume: Callable[[int | None], None], unit: str, remark: str) -> None:
    """Resume or, once it is done, more epochs or trials."""
    if state is not State.DONE:
        if st.button("Resume", icon=":material/play_arrow:", type="primary"):
            resume(None)
            st.rerun()
        return
    menu = st.popover("Train more", icon=":material/play_arrow:", key="more", on_change="rerun")
    if menu.open:
        with menu, frame.showing_refusals():
            count = st.number_input(f"Further {unit}s", min_value=1, value=10)
            text.caption(remark)
            if st.button(f"Train {count} more {unit}{'s' * (count > 1)}", key="on", type="primary"):
                resume(count)
                del st.session_state["more"]
                st.rerun()


def manage(entry: Entry, summary: RunSummary | SweepSummary, parameter: str) -> None:
    """Stop, edit and delete. `parameter` names the entry in the URL."""
    if summary.state.is_active:
        stopping = entry.stop_requested
        label = "Stopping…" if stopping else "Stop"
        if st.button(label, key="stop", icon=":material/stop:", disabled=stopping):
            entry.stop(wait=False)
    menu = st.popover("Edit", icon=":material/edit:", key="edit", on_change="rerun")
    if menu.open:
        with menu:
            edit_form(entry, summary, lambda: st.session_state.pop("edit"))
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{entry.id}"):
        text.caption(f"This deletes {entry.id} with its curves and weights, for good.")
        if st.button("Delete for good", key=f"confirm-{entry.id}", type="primary"):
            entry.delete()
            st.query_params.pop(parameter, None)
            st.rerun()
