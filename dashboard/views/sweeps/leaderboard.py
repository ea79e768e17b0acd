"""The selected trials by rank, and what can be done with one."""

from collections.abc import Callable

import streamlit as st

from dashboard import components, draft, frame
from dashboard.components import Cell, TableRow
from dashboard.sweep_charts.lens import Lens
from lab import formatting
from lab.experiment.editing import without_lost_paths
from lab.store import Run, RunSummary, State
from lab.store.workspace import number_in
from lab.sweeps import tables
from lab.sweeps.findings import Findings
from lab.sweeps.space import short_name

_ROWS = 25


def view(findings: Findings, lens: Lens, chosen: RunSummary | None) -> None:
    summary, paths = findings.summary, list(findings.board.axes)
    inside = {x.id for x, is_inside in zip(summary.trials, lens.inside, strict=True) if is_inside}
    ranked = [(rank, x) for rank, x in enumerate(summary.ranked, 1) if x.id in inside]
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        _trial_actions(findings, chosen)
        st.space("stretch")
        with st.container(width=300, horizontal_alignment="right"):
            shown = frame.paged(ranked, _ROWS, f"leaders-{summary.id}")
        _downloads(findings, [trial for _, trial in ranked])
    settings = (f">{short_name(path)}" for path in paths)
    components.table(
        ["Leaderboard", f">{summary.header.objective.name}", *settings, ">parameters", ">time"],
        [_row(rank, trial, paths, len(findings.board.rounds) > 1) for rank, trial in shown],
        key="leaderboard",
        selected=lens.chosen,
        on_event=lambda event: st.query_params.update(trial=event["id"]),
    )


def _trial_actions(findings: Findings, trial: RunSummary | None) -> None:
    if not trial:
        return
    run, is_winner = Run(findings.sweep.workspace, trial.id), trial is findings.summary.best
    who = "the winner" if is_winner else f"trial {number_in(trial.id)}"
    if st.button(f"Open {who} in Build", key="to-build", type="primary"):
        base = findings.sweep.experiment
        opened = run.experiment.but(name=base.name, sweep=base.sweep, parent=trial.id)
        draft.open_in_build(without_lost_paths(opened))
    if st.button("Open in Runs", icon=":material/show_chart:"):
        st.switch_page("pages/runs.py", query_params={"run": trial.id})
    why_not = None if run.weights_files() else "Only the best few trials keep their weights."
    if st.button("Inspect", icon=":material/visibility:", disabled=bool(why_not), help=why_not):
        st.switch_page("pages/inspection.py", query_params={"run": trial.id})


def _downloads(findings: Findings, trials: list[RunSummary]) -> None:
    menu = st.popover("Download CSV", icon=":material/download:", key="csv", on_change="rerun")
    if not menu.open:
        return
    makers: dict[str, Callable[[], str]] = {
        "Trials": lambda: tables.trials_csv(findings.board, trials),
        "Curves": lambda: tables.curves_csv(trials),
    }
    if shares := findings.importances:
        makers["Importance"] = lambda: tables.importances_csv(shares)
    if confirmation := findings.confirmation:
        makers["Confirmation"] = lambda: tables.confirmation_csv(confirmation)
    for label, make in makers.items():
        name = f"{findings.sweep.id}-{label.lower()}.csv"
        menu.download_button(label, make, name, "text/csv", on_click="ignore", width="stretch")


def _row(rank: int, trial: RunSummary, paths: list[str], has_rounds: bool) -> TableRow:
    sample, params = trial.header.values or {}, trial.header.costs.get("params")
    values: list[Cell] = [
        {"text": formatting.value(sample[path])[:40], "title": str(sample[path])}
        if path in sample
        else {"text": "–", "title": "It has no effect in this trial."}
        for path in paths
    ]
    below = f"round {trial.header.round}, " * has_rounds + f"{trial.state}, {trial.progress_text}"
    return {
        "id": trial.id,
        "cells": [
            {"text": f"{rank}. Trial {number_in(trial.id)}", "below": below, "title": below},
            {
                "text": formatting.score(trial.score),
                "below": f"epoch {trial.best['epoch']}" if trial.best else "",
            },
            *values,
            {"text": formatting.count(params), "title": f"{params:,}" if params else ""},
            {"text": formatting.duration(trial.seconds)},
        ],
        "problem": trial.status.error,
        "progress": trial.progress if trial.state is State.RUNNING else None,
    }
