"""The Runs page: the list, and the run in view with its curves."""

import streamlit as st

from dashboard import charts, components, draft, frame, text
from dashboard.components import Event
from dashboard.views import entries
from lab import formatting
from lab.jobs import inspector
from lab.store import Run, RunSummary, Workspace
from lab.tasks import task_named

_PER_PAGE = 12


def view() -> bool:
    workspace = Workspace.default()
    runs = workspace.runs()
    compared = st.query_params.get_all("with")
    wanted = st.query_params.get("run")
    if not runs and not wanted:
        advice = "A run is one training of one network. Its curves are drawn here as it goes."
        frame.empty("No runs yet", advice, "build", "Build and train a network")
        return False
    listing, detail = st.columns([3, 8], gap="medium")
    with listing:
        shown = _list(runs, wanted or runs[0].id, compared)
    with detail, frame.showing_refusals():
        run = workspace.find_run(wanted) if wanted else runs[0]
        summary = run.summary()
        shown.append(summary)
        _header(run, summary)
        others = [other for other in runs if other.id in compared and other != run]
        _curves(run, [(summary, run), *((other.summary(), other) for other in others)])
    return any(summary.state.is_active for summary in shown)


def _list(runs: list[Run], selected: str, compared: list[str]) -> list[RunSummary]:
    def on_event(event: Event) -> None:
        if event["action"] == "select":
            st.query_params["run"] = event["id"]
        else:
            st.query_params["with"] = sorted({*st.query_params.get_all("with")} ^ {event["id"]})

    slot, pages = st.container(), -(-len(runs) // _PER_PAGE)
    page = st.pagination(pages, key="runs-page", max_visible_pages=5) if pages > 1 else 1
    summaries = [run.summary() for run in runs[(page - 1) * _PER_PAGE : page * _PER_PAGE]]
    rows = [entries.row(summary) for summary in summaries]
    for row in rows:
        row["checked"] = row["id"] in compared
    with slot:
        components.table(["Run (tick to overlay)", ">Best"], rows, "runs", selected, on_event)
    return summaries


def _header(run: Run, summary: RunSummary) -> None:
    details = [run.id, run.source_name, summary.status.plan]
    text.heading(summary.name, " · ".join(str(each) for each in details if each), summary.state)
    with st.container(horizontal=True):
        if st.button("Inspect", icon=":material/visibility:", disabled=not summary.best):
            st.switch_page("pages/inspection.py", query_params={"run": run.id})
        if st.button("Clone", icon=":material/content_copy:", help="Open its settings in Build."):
            draft.open_in_build(run.experiment)
        entries.manage(run, summary, "run")
    with st.container():
        entries.status(run, summary)
    best = summary.best
    text.figures(
        (f"Best {summary.header.objective.name}", formatting.score(summary.score), ""),
        ("Best epoch", str(best["epoch"]) if best else "–", "Its weights are the kept model."),
        ("Epochs", f"{len(summary.history)} of {summary.header.planned}", ""),
        ("Training time", formatting.duration(summary.seconds), ""),
    )
    if best and not summary.state.is_active and st.session_state.get("warmed-for") != run.id:
        st.session_state["warmed-for"] = run.id
        inspector.warm_up(run.workspace)  # Inspect is the likely next step


def _curves(run: Run, shown: list[tuple[RunSummary, Run]]) -> None:
    series = [(summary, each.points()) for summary, each in shown]
    if not run.source_name or not (run.is_active or any(points for _, points in series)):
        return
    metrics = task_named(run.experiment.task).metrics
    for column, metric in zip(st.columns(len(metrics)), metrics, strict=True):
        with column:
            components.chart(charts.curves(series, metric), f"curve-{metric}", height=420)
    st.caption("Solid: validation. Dotted: training. ★ the best epoch. Drag to zoom.")
