"""The Sweeps page: curves, parallel coordinates and the leaderboard."""

from functools import partial

import streamlit as st

from dashboard import charts, components, draft, frame, text
from dashboard.components import Cell, TableRow
from dashboard.views import entries
from lab import formatting
from lab.experiment.editing import space_of
from lab.jobs import again
from lab.store import Run, RunSummary, State, Sweep, SweepSummary, Workspace
from lab.store.catalogue import Listed
from lab.store.workspace import number_in
from lab.sweeps.space import short_name

_LEADERS = 100


def view() -> bool:
    sweeps = {sweep.id: sweep for sweep in Workspace.default().sweeps()}
    if not sweeps:
        advice = "A sweep trains many versions of a network. Mark settings to search in Build."
        frame.empty("No sweeps yet", advice, "build", "Choose what to search")
        return False
    wanted = st.query_params.setdefault("sweep", next(iter(sweeps)))
    if not (sweep := sweeps.get(wanted)):
        text.problem(f'There is no sweep "{wanted}". It may have been deleted.')
        st.button("Show the latest sweep", on_click=st.query_params.clear)
        return False
    summary = sweep.summary()
    trials = {trial.id: trial for trial in summary.trials}
    chosen = trials.get(st.query_params.get("trial", "")) or summary.best

    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=300):
            entries.chooser("sweep", {id: each.name for id, each in sweeps.items()}, sweep.id)
        st.space("stretch")
        if not summary.state.is_active and sweep.source_name:
            remark = "No sample is drawn twice. Any time budget is lifted."
            entries.go_on(summary.state, partial(again.resume_sweep, sweep), "trial", remark)
        entries.manage(sweep, summary, "sweep")
    disk = f"{formatting.memory(sweep.bytes_on_disk)} on disk"
    details = (sweep.id, sweep.source_name, summary.progress_text, disk)
    text.heading(summary.name, " · ".join(filter(None, details)), summary.state)
    with st.container():
        entries.remarks(summary)
        entries.status(sweep, summary)
        for reason, count in summary.status.rejected.items():
            text.caption(f"Skipped {count} sample{'s' * (count > 1)}: {reason}")
    if summary.trials:
        _results(sweep, summary, chosen)
    return summary.state.is_active


def _trial_actions(sweep: Sweep, trial: RunSummary | None, is_winner: bool) -> None:
    label = "Open the winner in Build" if is_winner else "Open this trial in Build"
    if st.button(label, key="to-build", type="primary", disabled=not trial) and trial:
        base = sweep.experiment
        experiment = Run(sweep.workspace, trial.id).experiment
        draft.open_in_build(
            experiment.model_copy(
                update={"name": base.name, "sweep": base.sweep, "parent": trial.id}
            )
        )
    if st.button("Open in Runs", icon=":material/show_chart:", disabled=not trial) and trial:
        st.switch_page("pages/runs.py", query_params={"run": trial.id})
    has_model = bool(trial and Run(sweep.workspace, trial.id).weights_files())
    why_not = None if has_model else "Only the best few trials keep their weights."
    is_pressed = st.button(
        "Inspect", icon=":material/visibility:", disabled=not has_model, help=why_not
    )
    if is_pressed and trial:
        st.switch_page("pages/inspection.py", query_params={"run": trial.id})


def _results(sweep: Sweep, summary: SweepSummary, chosen: RunSummary | None) -> None:
    space, selected = space_of(sweep.experiment), chosen.id if chosen else None
    left, right = st.columns([2, 3], gap="medium")
    if summary.best:
        with left:
            components.chart(charts.trial_curves(summary, selected), f"trials-{sweep.id}", 320)
        with right:
            components.chart(charts.parallel_coordinates(summary, space), f"axes-{sweep.id}", 320)
    with st.container(horizontal=True, gap="xsmall"):
        _trial_actions(sweep, chosen, chosen is summary.best)
        st.space("stretch")
        entries.csv_button(
            sweep.id, [Listed(Run(sweep.workspace, x.id), x) for x in summary.ranked]
        )
    objective = summary.header.objective.name
    settings = (f">{short_name(path)}" for path in space)
    components.table(
        ["Leaderboard", f">{objective}", ">best epoch", *settings, ">time"],
        [_row(rank, trial) for rank, trial in enumerate(summary.ranked[:_LEADERS], 1)],
        key="leaderboard",
        selected=selected,
        on_event=lambda event: st.query_params.update(trial=event["id"]),
    )
    if len(summary.trials) > _LEADERS:
        st.caption(f"The best {_LEADERS} of {len(summary.trials):,} trials.")


def _row(rank: int, trial: RunSummary) -> TableRow:
    values: list[Cell] = [
        {"text": formatting.value(value), "title": str(value)}
        for value in (trial.header.values or {}).values()
    ]
    return {
        "id": trial.id,
        "cells": [
            {
                "text": f"{rank}. Trial {number_in(trial.id)}",
                "below": f"{trial.state}, {trial.progress_text}",
                "title": trial.id,
            },
            {"text": formatting.score(trial.score)},
            {"text": str(trial.best["epoch"]) if trial.best else "–"},
            *values,
            {"text": formatting.duration(trial.seconds)},
        ],
        "problem": trial.status.error,
        "progress": trial.progress if trial.state is State.RUNNING else None,
    }
