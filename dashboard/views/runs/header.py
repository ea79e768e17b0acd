"""A run's name, state and figures, and what can be done with it."""

from functools import partial
from typing import Literal

import streamlit as st

from dashboard import draft, text
from dashboard.views import entries, reporting
from dashboard.views.runs import selection
from lab import formatting
from lab.experiment.data import MAX_FOLDS
from lab.jobs import again, inspector
from lab.store import Run
from lab.store.catalogue import Catalogue, Listed, spread

_SPREAD = (
    "± the deviation between the runs. Each counts with its best epoch, which flatters a little."
)


def view(catalogue: Catalogue, entry: Listed) -> None:
    run, summary = entry.run, entry.summary
    parent = catalogue.parent_of(summary)
    details = [run.id, run.source_name, summary.status.plan, parent and f"from {parent.id}"]
    text.heading(summary.name, " · ".join(str(each) for each in details if each), summary.state)
    with st.container(horizontal=True, gap="xsmall"):
        _actions(catalogue, entry)
    with st.container():
        entries.remarks(summary)
        entries.status(run, summary)
        if not summary.state.is_active:
            _check_source(run)
    best, name = summary.best, summary.header.objective.name
    figures = [
        (f"Best {name}", formatting.score(summary.score), ""),
        ("Best epoch", str(best["epoch"]) if best else "–", "Its weights are the kept model."),
        ("Epochs", f"{len(summary.history)} of {summary.header.planned}", ""),
        ("Training time", formatting.duration(summary.seconds), ""),
    ]
    members = [each.summary for each in catalogue.group_of(summary)]
    if summary.header.group and (result := spread(members)):
        label = f"Mean of {result.runs} {summary.header.group.kind}"
        figures.append((label, str(result), _SPREAD))
    text.figures(*figures)
    if best and not summary.state.is_active and st.session_state.get("warmed-for") != run.id:
        st.session_state["warmed-for"] = run.id
        inspector.warm_up(run.workspace)  # Inspect is the likely next step


def _check_source(run: Run) -> None:
    """Once, as it is opened: a large folder takes a while to look over."""
    if st.session_state.get("source-checked", (None,))[0] != run.id:
        st.session_state["source-checked"] = (run.id, run.source_problem())
    if problem := st.session_state["source-checked"][1]:
        text.warnings([problem])


def _actions(catalogue: Catalogue, entry: Listed) -> None:
    run, summary = entry.run, entry.summary
    if entry.settings and not again.obstacle_to_resuming(run, summary.status):
        remark = "It goes on from its last epoch, without early stopping."
        remark += " It leaves its group." * bool(summary.header.group)
        entries.go_on(summary.state, partial(again.resume, run), "epoch", remark)
    if entry.settings:
        _repeat(run)
        if st.button("Clone", icon=":material/content_copy:", help="Open its settings in Build."):
            draft.open_in_build(run.experiment.but(parent=run.id))
    if st.button("Inspect", icon=":material/visibility:", disabled=not summary.best):
        st.switch_page("pages/inspection.py", query_params={"run": run.id})
    if st.button("Predict", icon=":material/bolt:", disabled=not summary.best):
        st.switch_page("pages/predict.py", query_params={"run": run.id})
    if entry.settings:
        reporting.button([run, *(each.run for each in selection.overlaid(catalogue, run.id))])
    entries.manage(run, summary, "run")


def _repeat(run: Run) -> None:
    menu = st.popover("Repeat", icon=":material/repeat:", key="repeat", on_change="rerun")
    if not menu.open:
        return
    with menu:
        count = st.number_input("Runs", 2, MAX_FOLDS, 5)
        offers: dict[Literal["seeds", "folds"], tuple[str, str]] = {
            "seeds": (f"Repeat with {count} seeds", "How much of the score is luck?"),
            "folds": (f"{count}-fold validation", "For small data: each example validates once."),
        }
        for kind, (label, why) in offers.items():
            is_pressed = st.button(label, key=f"repeat-{kind}", width="stretch")
            text.caption(why)
            if is_pressed:
                st.query_params["run"] = again.repeat(run, kind, count)[0].id
                del st.session_state["repeat"]
                st.rerun()
