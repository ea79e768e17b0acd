"""Training the leaders again on fresh seeds, and what came of it."""

from html import escape

import streamlit as st

from dashboard import components, frame, palette, text
from dashboard.charts import Figure, figure_of
from dashboard.components import TableRow
from lab.experiment.data import MAX_FOLDS
from lab.jobs import refining
from lab.sweeps.confirmation import Confirmation, scores_of
from lab.sweeps.findings import Findings

_TONES = {"really better": "helped", "really worse": "hurt"}
_WHY = (
    "The best of many trials is partly lucky. Confirm trains the best few and the starting "
    "experiment again on fresh seeds, and says whether they are really better."
)


def menu(findings: Findings) -> None:
    if not findings.summary.best or (findings.confirmation and findings.confirmation.is_active):
        return
    popover = st.popover("Confirm", icon=":material/verified:", key="confirm", on_change="rerun")
    if popover.open:
        with popover, st.container(width=360), frame.showing_refusals():
            text.caption(_WHY)
            with st.container(horizontal=True):
                top = st.number_input("Best trials", 1, refining.MOST_ENTRANTS, refining.TOP)
                seeds = st.number_input("Seeds", 2, MAX_FOLDS, refining.SEEDS)
            if st.button(f"Train {(top + 1) * seeds} runs", key="confirm-go", type="primary"):
                refining.confirm(findings.sweep, top, seeds)
                del st.session_state["confirm"]
                st.session_state["show-confirmation"] = True
                st.rerun()


def conclusion(confirmation: Confirmation) -> None:
    tone = _TONES.get((confirmation.leader and confirmation.leader.verdict) or "", "")
    st.html(f'<p class="ll-verdict" data-verdict="{tone}">{escape(confirmation.conclusion)}</p>')


def pane(findings: Findings) -> None:
    if not (confirmation := findings.confirmation):
        when = "once the sweep has ended" if findings.summary.state.is_active else "above"
        return text.caption(f"{_WHY} Press Confirm {when}.")
    if id := st.session_state.pop("open-confirming-run", None):
        st.switch_page("pages/runs.py", query_params={"run": id})
    left, right = st.columns(2, gap="large")
    with left:
        height = 110 + 45 * len(confirmation.standings)
        components.chart(_intervals(confirmation), f"intervals-{findings.sweep.id}", height)
    with right:
        rows: list[TableRow] = [
            {"id": standing.runs[0].id, "cells": [{"text": cell} for cell in standing.cells]}
            for standing in confirmation.standings
            if standing.runs
        ]
        components.table(
            [
                "On fresh seeds",
                ">runs",
                f">{confirmation.objective.name}",
                ">difference",
                "verdict",
            ],
            rows,
            key="standings",
            selected=None,
            on_event=lambda event: st.session_state.update({"open-confirming-run": event["id"]}),
        )
        text.caption(
            "The intervals are 95%, and the differences share that risk. All of it is on the "
            "validation split, so the test split stays unspent. Click a row to open its runs."
        )


def _intervals(confirmation: Confirmation) -> Figure:
    standings = confirmation.standings
    runs = [(score, each.cells[0]) for each in standings for score in scores_of(each.runs)]
    means = [(each.mean, each.cells[0]) for each in standings if each.mean]
    traces = [
        {"x": [x for x, _ in runs], "y": [y for _, y in runs], "name": "a seed"}
        | {"mode": "markers", "marker": {"color": palette.GREY, "size": 6}},
        {"x": [x.mean for x, _ in means], "y": [y for _, y in means], "name": "mean, with interval"}
        | {"mode": "markers", "marker": {"color": palette.BLUE, "size": 11}}
        | {"error_x": {"array": [x.margin for x, _ in means], "color": palette.BLUE}},
    ]
    upright = {"type": "category", "autorange": "reversed", "ticksuffix": " "}
    return figure_of(traces, f"{confirmation.objective.name} on fresh seeds", yaxis=upright)
