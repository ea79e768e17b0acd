"""The Home page's cards and its list of recent work."""

import streamlit as st

from dashboard import components, draft, drawing
from dashboard.views import entries, starting
from lab import formatting
from lab.jobs.queue import recipe_in
from lab.presets import Preset
from lab.store import Sweep, Workspace

_RECENT = 6


def preset_card(preset: Preset, title: str, action: str) -> None:
    experiment = preset.experiment
    analysis = recipe_in(Workspace.default(), experiment).analysis
    with st.container(border=True, height="stretch"):
        components.picker(drawing.thumbnail_svg(analysis), f"preset-{experiment.name}")
        st.subheader(title, anchor=False)
        st.caption(f"{preset.description}  \n{formatting.count(analysis.params)} parameters")
        st.space("stretch")
        with st.container(horizontal=True):
            wants_training = st.button(action, type="primary", icon=":material/play_arrow:")
            if st.button("Open in Build", key=f"open-{experiment.name}", type="tertiary"):
                draft.open_in_build(experiment)
        if wants_training:
            starting.train(experiment)


def recent() -> bool:
    workspace = Workspace.default()
    if id := st.session_state.pop("open-entry", None):
        kind = "sweep" if isinstance(workspace.find(id), Sweep) else "run"
        st.switch_page(f"pages/{kind}s.py", query_params={kind: id})
    summaries = [entry.summary() for entry in workspace.entries()[:_RECENT]]
    if not summaries:
        st.caption("Nothing yet. Train one of the networks above: its curves appear in seconds.")
        return False
    components.table(
        ["Name", "Progress", ">Best score"],
        [entries.row(summary, {"text": summary.progress_text}) for summary in summaries],
        key="recent",
        selected=None,
        on_event=lambda event: st.session_state.update({"open-entry": event["id"]}),
    )
    return any(summary.state.is_active for summary in summaries)
