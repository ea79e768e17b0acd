"""The head of the Sweeps page, and what goes below it."""

from functools import partial
from html import escape

import streamlit as st

from dashboard import draft, frame, text
from dashboard.sweep_charts.lens import Lens
from dashboard.views import entries, reporting
from dashboard.views.sweeps import confirming, leaderboard, panes, rounds, selection
from lab import formatting
from lab.jobs.refining import resume_sweep
from lab.store import State, Workspace
from lab.sweeps.findings import Findings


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
    findings = Findings.of(sweep)
    summary = findings.summary
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        with st.container(width=300):
            entries.chooser("sweep", {id: each.name for id, each in sweeps.items()}, sweep.id)
        st.space("stretch")
        with frame.showing_refusals():
            if summary.state is State.FAILED and not summary.best and findings.is_whole:
                if st.button("Change it in Build", type="primary"):
                    draft.open_in_build(sweep.experiment)
            elif not summary.state.is_active and findings.is_whole:
                rounds.narrow_menu(findings)
                confirming.menu(findings)
                remark = "No sample is drawn twice. Any time budget is lifted."
                entries.go_on(summary.state, partial(resume_sweep, sweep), "trial", remark)
            reporting.button([sweep])
            entries.manage(sweep, summary, "sweep")
    text.heading(summary.name, " · ".join(filter(None, _details(findings))), summary.state)
    with st.container(key="notices", gap="xsmall"):
        entries.remarks(summary)
        entries.status(sweep, summary)
        _notices(findings)
    if summary.trials:
        _results(findings)
    return summary.state.is_active or bool(
        findings.confirmation and findings.confirmation.is_active
    )


def _details(findings: Findings) -> list[str | None]:
    sweep, summary, board = findings.sweep, findings.summary, findings.board
    counts = {state: int(board.are(state).sum()) for state in (State.PRUNED, State.FAILED)}
    workers = summary.status.workers if summary.state.is_active else None
    return [
        *(sweep.id, sweep.source_name, summary.progress_text),
        *(f"{count} {state}" for state, count in counts.items() if count),
        f"{len(board.rounds)} rounds" if board.rounds[1:] else None,
        f"{formatting.memory(sweep.bytes_on_disk)} on disk",
        summary.header.cluster,
        f"{workers} worker{'s' * (workers > 1)}" if workers else None,
    ]


def _notices(findings: Findings) -> None:
    status = findings.summary.status
    if status.state is State.RUNNING and status.workers == 0:
        text.problem("The cluster has no worker with LayerLab. The sweep waits for one.")
    if skipped := sum(status.rejected.values()):
        items = "".join(f"<li>{escape(why)} ({n:,})</li>" for why, n in status.rejected.items())
        st.html(
            f'<details class="ll-skipped"{" open" * (len(status.rejected) < 3)}><summary>Skipped '
            f"{skipped:,} sample{'s' * (skipped > 1)}</summary><ul>{items}</ul></details>"
        )
    if findings.confirmation:
        confirming.conclusion(findings.confirmation)
    if not status.state.is_active:
        rounds.edge_warning(findings)


def _results(findings: Findings) -> None:
    summary, named = findings.summary, st.query_params.get("trial")
    chosen = next((trial for trial in summary.trials if trial.id == named), summary.best)
    lens = Lens(
        findings.board,
        summary.header.objective.name,
        selection.of(findings),
        chosen.id if chosen else None,
        is_focused=not st.session_state.get(selection.WHOLE_SCALE),
    )
    with st.container(key="sweep-charts", gap="xsmall"):
        if summary.best and findings.is_whole:
            panes.tabs(findings, lens)
            selection.bar(findings, lens)
    leaderboard.view(findings, lens, chosen)
