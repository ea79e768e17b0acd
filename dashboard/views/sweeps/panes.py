"""The tabs of charts."""

from functools import partial
from itertools import permutations

import numpy as np
import streamlit as st

from dashboard import components, frame, text
from dashboard.sweep_charts import lines, points
from dashboard.sweep_charts.lens import Lens
from dashboard.views.sweeps import confirming
from dashboard.views.sweeps.selection import chart
from lab.sweeps.board import COSTS
from lab.sweeps.findings import Findings
from lab.sweeps.space import short_name

_SLICES = 9


def tabs(findings: Findings, lens: Lens) -> None:
    if st.session_state.pop("show-confirmation", False):
        st.session_state["sweep-tab"] = "Is the win real?"
    views = {"Progress": _progress, "What matters": _settings, "Pairs": _pairs, "Cost": _cost}
    frame.tabs(
        "sweep-tab",
        {name: partial(view, findings, lens) for name, view in views.items()}
        | {"Is the win real?": partial(confirming.pane, findings)},
    )


def _progress(findings: Findings, lens: Lens) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        chart(findings, lens, points.best_so_far(lens), "best", 250)
    with right:
        chart(findings, lens, lines.curves(lens), "trials", 250)
    chart(findings, lens, lines.parallel_coordinates(lens), "axes", 270)


def _by_importance(findings: Findings) -> list[str]:
    return list(findings.importances or findings.board.axes)


def _settings(findings: Findings, lens: Lens) -> None:
    left, right = st.columns([1, 3], gap="medium")
    paths = list(findings.board.axes)
    with left:
        if shares := findings.importances:
            components.chart(points.importance_bars(shares), "importance", 90 + 32 * len(shares))
            text.caption(
                "The share of the differences in rank that only this setting explains. The rest is "
                "chance, or settings acting together. A pruned trial counts with the score that it "
                "would probably have reached."
            )
        else:
            text.label("Importance")
            text.caption("It needs more trials, with different scores: about three per setting.")
    with right:
        paths = frame.paged(paths, _SLICES, f"slices-{findings.sweep.id}-page")
        chart(
            findings,
            lens,
            points.slices(lens, paths),
            "slices",
            70 + 220 * -(-len(paths) // points.SLICES_ACROSS),
        )


def _pairs(findings: Findings, lens: Lens) -> None:
    paths, key = list(findings.board.axes), f"pair-{findings.sweep.id}"
    used = {path: ~np.isnan(findings.board.columns[path]) for path in _by_importance(findings)}
    pairs = [(a, b) for a, b in permutations(used, 2) if (used[a] & used[b]).any()]
    if not pairs:
        return text.caption("A contour needs two settings that act in the same trials.")
    first, second = st.session_state.setdefault(key, pairs[0])
    paths = [path for path in paths if any(path == a for a, _ in pairs)]
    left, right = st.columns([1, 3], gap="medium")
    with left:
        x = st.selectbox("Across", paths, paths.index(first), short_name, key=f"{key}-x")
        others = [path for path in paths if (x, path) in pairs]
        index = others.index(second) if second in others else 0
        y = st.selectbox("Up", others, index, short_name, key=f"{key}-y-{x}")
        text.caption("The other settings vary too, so the colours are only a guide.")
    with right:
        chart(findings, lens, points.contour(lens, x, y), "contour", 430)


def _cost(findings: Findings, lens: Lens) -> None:
    known = [name for name in COSTS if not np.isnan(findings.board.columns[name]).all()]
    left, right = st.columns([1, 3], gap="medium")
    with left:
        cost = st.radio("Against", known, format_func=COSTS.__getitem__, key="sweep-cost")
        text.caption(
            "No finished trial beats one on the line at the same cost or less. Training time "
            "leaves out compilation."
        )
    with right:
        chart(findings, lens, points.pareto(lens, cost), "pareto", 430)
