"""Charts with lines and bars: thresholds, calibration, gradient flow and importance."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dashboard import palette
from dashboard.charts import Figure, figure_of, plain
from lab.data.examples import Array
from lab.results import Direction
from lab.study.errors import Calibration, Decision, YesOrNo
from lab.study.features import Importance

_MOST_POINTS, _MOST_BARS = 600, 30
_UNIT: dict[str, Any] = {"range": [-0.02, 1.02]}


def guide(x: list[float], y: list[float]) -> dict[str, Any]:
    pen = {"color": palette.GREY, "width": 1.2, "dash": "dash"}
    return {"x": x, "y": y, "mode": "lines", "line": pen, "hoverinfo": "skip", "showlegend": False}


def _curve(x: Array, y: Array, at: tuple[Any, Any], shape: str) -> list[dict[str, Any]]:
    """A point is kept wherever the curve has moved on by a step, so its corners stay."""
    walked = np.cumsum(abs(np.diff(x, prepend=x[0])) + abs(np.diff(y, prepend=y[0])))
    moved = np.flatnonzero(np.diff(np.floor(walked * _MOST_POINTS / 2)))
    kept = np.unique([0, *moved, *moved + 1, len(x) - 1]).astype(int)
    hover = {"hovertemplate": "%{x:.3f}, %{y:.3f}<extra></extra>"}
    pen = {"color": palette.BLUE, "width": 2, "shape": shape}
    traces = [{"x": x[kept].tolist(), "y": y[kept].tolist(), "mode": "lines", "line": pen} | hover]
    if all(at):
        dot = {"mode": "markers", "marker": {"color": palette.RED, "size": 11}}
        traces.append({"x": [at[0].value], "y": [at[1].value]} | dot | hover)
    return traces


def roc(question: YesOrNo, decision: Decision) -> Figure:
    false, true, area = question.roc()
    at = decision.false_rate, decision.recall
    traces = [guide([0, 1], [0, 1]), *_curve(false, true, at, "linear")]
    titles = f"ROC: area {area:.3f}", "false positive rate", "recall"
    return figure_of(traces, *titles, xaxis=_UNIT, yaxis=_UNIT, showlegend=False)


def precision_recall(question: YesOrNo, decision: Decision) -> Figure:
    recalls, precisions, average = question.precision_recall()
    at, share = (decision.recall, decision.precision), float(question.truth.mean())
    traces = [guide([0, 1], [share, share]), *_curve(recalls, precisions, at, "hv")]
    titles = f"Average precision {average:.3f}", "recall", "precision"
    return figure_of(traces, *titles, xaxis=_UNIT, yaxis=_UNIT, showlegend=False)


def calibration(curves: Mapping[str, Calibration]) -> Figure:
    traces = [guide([0, 1], [0, 1])]
    for (name, each), color in zip(curves.items(), (palette.BLUE, palette.ORANGE), strict=False):
        sizes = 4 + 12 * np.sqrt(each.counts / each.counts.max())
        traces.append(
            {"x": each.said.tolist(), "y": each.happened.tolist(), "text": each.counts.tolist()}
            | {"name": plain(f"{name[:16]}: off by {each.error:.1%}"), "mode": "lines+markers"}
            | {"line": {"color": color, "width": 1.5}, "marker": {"size": sizes.tolist()}}
            | {"hovertemplate": "said %{x:.0%}, was so in %{y:.0%} of %{text}<extra></extra>"}
        )
    legend = {"orientation": "v", "x": 0.02, "y": 1, "yref": "paper", "yanchor": "top"}
    titles = "Calibration", "probability given", "how often it was so"
    legend |= {"bgcolor": "rgba(0,0,0,0)", "font": {"size": 11}}
    return figure_of(traces, *titles, xaxis=_UNIT, yaxis=_UNIT, legend=legend, showlegend=True)


def gradient_flow(sides: Mapping[str, Mapping[str, Direction]]) -> Figure:
    traces = []
    for (label, directions), dash in zip(sides.items(), ("solid", "dot"), strict=False):
        for (way, each), color in zip(
            directions.items(), (palette.BLUE, palette.ORANGE), strict=False
        ):
            name = ", ".join([label] * (len(sides) > 1) + [way])
            traces.append(
                {"y": [x if 0 < x < np.inf else None for x in each.flow.tolist()]}
                | {"name": plain(name), "mode": "lines", "line": {"color": color, "dash": dash}}
                | {"hovertemplate": "step %{x}: %{y:.3~g}<extra></extra>"}
            )
    powers = np.log10([0.1, 1, *(y for trace in traces for y in trace["y"] if y)])
    ends = [float(powers.min()) - 0.1, float(powers.max()) + 0.1]  # a slight fall must look slight
    return figure_of(
        traces,
        "How much gradient reaches each step",
        "step",
        yaxis={
            "type": "log",
            "exponentformat": "e",
            "minorloglabels": "complete",
            "range": ends,
        },
        showlegend=len(traces) > 1,
        uirevision=repr(traces)[:400],
    )


def importance(found: Importance) -> tuple[Figure, int]:
    """And its height."""
    losses = dict(list(found.losses.items())[:_MOST_BARS])
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": list(map(plain, losses)),
        "x": [float(each.mean()) for each in losses.values()],
        "error_x": {"array": [float(x.std()) for x in losses.values()], "color": palette.GREY},
        "marker": {"color": palette.BLUE},
        "hovertemplate": "%{y}: %{x:.4~g}<extra></extra>",
    }
    upright = {"type": "category", "autorange": "reversed", "ticksuffix": " "}
    across = f"how much worse {found.score} gets when it is shuffled"
    return figure_of([trace], "Permutation importance", across, yaxis=upright), 110 + 24 * len(
        losses
    )
