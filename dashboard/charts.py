"""Plotly figures, as plain dictionaries: `plotly.graph_objects` is too slow for live charts."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from dashboard import palette
from dashboard.tiles import Scale
from lab.data.examples import Array
from lab.store.files import Record

Figure = dict[str, Any]
_BUCKETS = 400


def figure_of(traces: list[Any], title: str, x: str = "", y: str = "", **layout: Any) -> Figure:
    axes = {"xaxis": {"title": {"text": x}}, "yaxis": {"title": {"text": y}}}
    for name, axis in axes.items():
        axis |= layout.pop(name, {})
    return {"traces": traces, "layout": {"title": {"text": plain(title)}, **axes, **layout}}


def plain(text: str) -> str:
    """Plotly reads tags and links in any text."""
    return escape(text, quote=False)


def colorscale(colors: Sequence[str]) -> list[tuple[float, str]]:
    return [(index / (len(colors) - 1), color) for index, color in enumerate(colors)]


def thinned(rows: list[Record], name: str, buckets: int = _BUCKETS) -> list[Record]:
    """Few enough rows to draw. Each bucket keeps its lowest and highest, so spikes stay."""
    rows = [row for row in rows if row.get(name) is not None]
    if len(rows) <= 2 * buckets:
        return rows
    values = np.array([row[name] for row in rows])
    kept = {0, len(rows) - 1}
    for bucket in np.array_split(np.arange(len(rows)), buckets):
        kept |= {bucket[values[bucket].argmin()], bucket[values[bucket].argmax()]}
    return [rows[index] for index in sorted(kept)]


def line(
    rows: list[Record], name: str, label: str, x: str = "epoch", **style: Any
) -> dict[str, Any]:
    rows = thinned(rows, name)
    return {
        "x": [row[x] for row in rows],
        "y": [row[name] for row in rows],
        "name": plain(label),
        "uid": re.sub(r"\W", "-", f"{style.get('legendgroup', label)}-{name}"),
        "mode": "lines" if len(rows) > 1 else "markers",
        "hovertemplate": f"{name} %{{y:.4~g}} at {x} %{{x:.5~g}}<extra>%{{fullData.name}}</extra>",
        "hoverlabel": {"namelength": -1},
        **style,
    }


def ranked_colors(count: int) -> list[str]:
    """From the worst to the best."""
    colors = Scale(0, 1).paint(0.1 + 0.8 * np.arange(1, count + 1) / count)
    return [f"rgb({red},{green},{blue})" for red, green, blue in colors]


def bars(values: Array, title: str, names: Sequence[str] | None = None) -> Figure:
    trace = {
        "type": "bar",
        "y": np.nan_to_num(values).astype(float).round(5).tolist(),
        "marker": {"color": palette.BLUE, "line": {"width": 0}},
    }
    if names is None:
        return figure_of([trace], title, "unit", uirevision=title)
    trace["x"] = list(map(plain, names))
    return figure_of([trace], title, xaxis={"type": "category"}, uirevision=title)
