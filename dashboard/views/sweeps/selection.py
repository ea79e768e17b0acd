"""The ranges dragged on the charts. They are kept as values, so new trials fall into them too."""

import math
from functools import partial

import streamlit as st

from dashboard import components, text
from dashboard.charts import Figure
from dashboard.sweep_charts import lines
from dashboard.sweep_charts.lens import Lens, cost_at
from dashboard.views.sweeps import rounds
from lab.sweeps import narrowing
from lab.sweeps.board import COSTS, CURVE, EPOCH, ORDER, SCORE
from lab.sweeps.findings import Findings
from lab.sweeps.space import short_name

WHOLE_SCALE = "whole-scale"


def of(findings: Findings) -> dict[str, tuple[float, float]]:
    """It starts afresh if a wider round moves the listed values' places."""
    lists = [axis.options for axis in findings.board.axes.values()]
    key = f"selection-{findings.sweep.id}-{lists}"
    selection: dict[str, tuple[float, float]] = st.session_state.setdefault(key, {})
    return selection


def chart(findings: Findings, lens: Lens, figure: Figure, name: str, height: int) -> None:
    sweep, selection = findings.sweep, of(findings)

    def handle(event: components.Event) -> None:
        if "point" in event:
            st.query_params["trial"] = sweep.trial(int(event["point"])).id
        if lines.ACROSS in (ranges := event.get("ranges", {})):
            ranges = lines.along_axes(lens, ranges[lines.ACROSS], ranges[lines.UP])
        for column, ends in ranges.items():
            selection[column] = lens.meant(column, *sorted(map(float, ends)))

    components.chart(figure, f"{name}-{sweep.id}", height, handle)


def bar(findings: Findings, lens: Lens) -> None:
    selection = of(findings)
    with st.container(key="selection", horizontal=True, vertical_alignment="center", gap="xsmall"):
        if selection:
            ranges = (_described(findings, name, *ends) for name, ends in selection.items())
            count = f"{lens.inside.sum():,} of {len(lens.inside):,} trials"
            text.label(f"{count}: {'; '.join(ranges)}")
            next_round = partial(narrowing.round_a_selection, selection=dict(selection))
            rounds.menu(findings, "Search this region", "region", next_round)
            st.button("Clear", key="clear-selection", type="tertiary", on_click=selection.clear)
        else:
            text.caption(
                "Drag a box on a chart, or along an axis, to select trials everywhere. Click a "
                "point to pick its trial."
            )
        if lens.cut is not None:
            st.toggle("Whole scale", key=WHOLE_SCALE, help="Make room for the far worse trials.")


def _described(findings: Findings, name: str, low: float, high: float) -> str:
    if axis := findings.board.axes.get(name):
        part = axis.between(low, high)
        return f"{short_name(name)} {narrowing.described(part) if part else 'unused'}"
    if name in COSTS:
        return f"{COSTS[name]} {cost_at(name, low)} to {cost_at(name, high)}"
    if name in (SCORE, CURVE):
        objective = findings.summary.header.objective.name
        return f"{'best ' * (name == SCORE)}{objective} {low:.4g} to {high:.4g}"
    words = {EPOCH: "in epochs", ORDER: "in order from"}.get(name, name)
    return f"{words} {max(1, math.ceil(low))} to {math.floor(high)}"
