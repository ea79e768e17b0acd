"""One run beside the list, or all of them as a table."""

from functools import partial

import streamlit as st

from dashboard import components, frame
from dashboard.views import entries
from dashboard.views.runs import (
    advice,
    comparison,
    curves,
    header,
    layers,
    samples,
    scores,
    selection,
    table,
)
from lab.store import Workspace
from lab.store.catalogue import Catalogue, Listed, listed
from lab.tasks import task_named

_PER_PAGE = 12


def view() -> bool:
    catalogue = Catalogue.of(Workspace.default())
    if not catalogue.entries and not selection.wanted():
        words = "A run is one training of one network. Its curves are drawn here as it goes."
        frame.empty("No runs yet", words, "build", "Build and train a network")
        return False
    shown: list[Listed] = []
    views = {
        selection.ONE_RUN: partial(_one, catalogue, shown),
        "All runs": partial(table.view, catalogue),
    }
    frame.tabs(selection.TABS, views)
    return any(each.summary.state.is_active for each in (*catalogue.entries, *shown))


def _one(catalogue: Catalogue, shown: list[Listed]) -> None:
    id = selection.wanted() or catalogue.entries[0].run.id
    listing, detail = st.columns([3, 8], gap="medium")
    with listing:
        _list(catalogue, id)
    with detail, frame.showing_refusals():
        shown.append(entry := listed(catalogue.workspace.find_run(id)))
        header.view(catalogue, entry)
        if not entry.settings:  # it is damaged, and the header has said so
            return

        views = {
            "Curves and diagnosis": partial(_overview, catalogue, entry),
            "Scores": partial(scores.view, entry),
            "Layers": partial(layers.view, entry),
            "Compare": partial(comparison.view, catalogue, entry),
        }
        if task_named(entry.settings["task"]).layout:
            views["Samples"] = partial(samples.view, entry)
        frame.tabs("run-tabs", views)


def _overview(catalogue: Catalogue, entry: Listed) -> None:
    with st.container():
        curves.view(catalogue, entry)
    advice.view(catalogue, entry)


def _list(catalogue: Catalogue, selected: str) -> None:
    slot, ids = st.container(), [entry.run.id for entry in catalogue.entries]
    if st.session_state.get("paged-for") != selected and selected in ids:
        st.session_state.update(
            {"paged-for": selected, "runs-page": ids.index(selected) // _PER_PAGE + 1}
        )
    page = frame.paged(catalogue.entries, _PER_PAGE, "runs-page")
    rows = [selection.ticked(entries.row(entry.summary)) for entry in page]
    with slot:
        components.table(
            ["Run (tick to overlay)", ">Best"], rows, "runs", selected, selection.on_event
        )
