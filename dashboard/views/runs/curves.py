"""A run's curves, with the runs laid over it."""

from typing import Any

import streamlit as st

from dashboard import components, curve_charts
from dashboard.curve_charts import AXES, Series, Style
from dashboard.views.runs import selection
from lab.store import State
from lab.store.catalogue import Catalogue, Listed
from lab.store.run import RATE
from lab.tasks import task_named
from lab.tasks.base import VALIDATION

_LOG, _BASELINE, _GROUPS = "Log scale", "Baseline", "Group mean"


def view(catalogue: Catalogue, entry: Listed) -> None:
    summary = entry.summary
    shown = [entry, *selection.overlaid(catalogue, but=summary.id)]
    style, as_groups = _controls(any(each.summary.header.group for each in shown))
    bundles: dict[str, list[Series]] = {}
    for each in shown:
        group = each.summary.header.group
        counted = (State.DONE, State.RUNNING)
        members = [x for x in catalogue.group_of(each.summary) if x.summary.state in counted]
        if group and as_groups and sum(bool(x.summary.history) for x in members) > 1:
            bundles[group.key] = [_series(x) for x in members if x.summary.history]
        else:
            bundles[each.run.id] = [_series(each)]
    series = list(bundles.values())
    if not (summary.state.is_active or any(bundle[0].points for bundle in series)):
        return
    objective = summary.header.objective.name.removeprefix(VALIDATION)
    names = list(dict.fromkeys([objective, *task_named(entry.settings["task"]).metrics]))
    names += [RATE] * any(RATE in point for bundle in series for point in bundle[0].points[:1])
    cells = st.grid(3 if len(names) == 3 else 2, min_column_width=200)
    for name in names:
        with cells.container():
            components.chart(curve_charts.curves(series, name, style), f"curve-{name}", height=310)
    band = (
        "Shaded: ± one deviation, as far as all runs got."
        if any(bundle[1:] for bundle in series)
        else "★ the best epoch."
    )
    baseline = " Dashed: the trivial baseline." * style.baseline
    st.caption(f"Solid: validation. Dotted: training, with dropout. {band}{baseline}")


def _series(entry: Listed) -> Series:
    return Series(entry.summary, entry.run.points())


def _controls(has_groups: bool) -> tuple[Style, bool]:
    kept: dict[str, Any] = {"persist_state": "session", "label_visibility": "collapsed"}
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        axis = st.segmented_control(
            "Axis",
            AXES,
            default=AXES[0],
            format_func=str.capitalize,
            required=True,
            key="axis",
            **kept,
        )
        options = st.pills(
            "Options",
            [_LOG, _BASELINE],
            default=[] if has_groups else [_BASELINE],  # so far away, it would flatten the band
            selection_mode="multi",
            key=f"curve-options-{has_groups}",
            **kept,
        )
        as_groups = has_groups and st.toggle(_GROUPS, True, key="as-groups")
        st.space("stretch")
        st.caption("Smoothing", width="content")
        beta = st.slider("Smoothing", 0.0, 0.99, 0.0, 0.01, key="smoothing", width=130, **kept)
    return Style(axis, _LOG in options, beta, _BASELINE in options), as_groups
