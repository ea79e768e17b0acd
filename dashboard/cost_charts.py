"""The Calculator's charts."""

from collections.abc import Mapping, Sequence
from typing import Any

from dashboard import palette
from dashboard.charts import Figure as Chart
from dashboard.charts import figure_of
from lab.architecture.folding import Item
from lab.arithmetic import known
from lab.calculator.ledger import Figure

_MOST_LABELS = 45


def _plottable(number: int | None) -> float | None:
    return None if (number := known(number)) is None else float(number)


def _axis(figure: Figure) -> dict[str, Any]:
    suffix = "B" if figure.unit == "bytes" else ""
    return {"tickformat": "~s", "ticksuffix": suffix, "rangemode": "tozero", "nticks": 6}


def by_layer(
    figure: Figure, items: Sequence[Item], values: list[int], pinned: Mapping[str, int] | None
) -> Chart:
    names, total = [item.name for item in items], _plottable(sum(values))
    shares = [f" ({value / total:.0%})" if total else "" for value in values]
    traces: list[dict[str, Any]] = [
        {
            "type": "bar",
            "x": names,
            "y": list(map(_plottable, values)),
            "marker": {"color": [palette.FAMILIES[item.layer.family] for item in items]},
            "customdata": [
                figure.short(n) + share for n, share in zip(values, shares, strict=True)
            ],
            "hovertemplate": "%{x}: %{customdata}<extra></extra>",
        }
    ]
    if pinned:
        marker = {"symbol": "line-ew-open", "size": 14, "color": palette.GREY, "line": {"width": 3}}
        before = [_plottable(pinned.get(name)) for name in names]
        traces.append({"x": names, "y": before, "mode": "markers", "marker": marker, "name": "A"})
    title = figure.label + " (the dashes are A)" * bool(pinned)
    xaxis = {"type": "category", "showticklabels": len(names) <= _MOST_LABELS, "showgrid": False}
    return figure_of(
        traces, title, xaxis=xaxis, yaxis=_axis(figure), showlegend=False, uirevision=len(names)
    )


def memory_parts(parts: Mapping[str, int]) -> Chart:
    figure = Figure("What the training memory holds", "bytes")
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": list(parts),
        "x": list(map(_plottable, parts.values())),
        "text": list(map(figure.short, parts.values())),
        "marker": {"color": palette.SKY},
        "hoverinfo": "skip",
    }
    yaxis = {"autorange": "reversed", "ticksuffix": " "}
    return figure_of([trace], figure.label, xaxis=_axis(figure), yaxis=yaxis)


def curve(figure: Figure, setting: str, points: Mapping[int, int | None], now: int) -> Chart:
    trace = {
        "x": list(points),
        "y": list(map(_plottable, points.values())),
        "mode": "lines+markers",
        "line": {"color": palette.BLUE},
        "marker": {
            "size": [13 if value == now else 6 for value in points],
            "color": [palette.RED if value == now else palette.BLUE for value in points],
            "opacity": 1,
        },
        "customdata": list(map(figure.exact, points.values())),
        "hovertemplate": "At %{x}: %{customdata}<extra></extra>",
    }
    title = f"{figure.label} against {setting}"
    return figure_of(
        [trace], title, setting, yaxis=_axis(figure), uirevision=repr([title, *points])
    )
