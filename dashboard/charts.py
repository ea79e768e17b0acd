"""Plotly figures, as plain dictionaries: `plotly.graph_objects` is too slow for live charts."""

import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from dashboard import palette
from dashboard.tiles import Scale
from lab import formatting
from lab.data import PARTS, Dataset
from lab.data.examples import Array
from lab.experiment import Choice, Range
from lab.store import SweepSummary
from lab.store.files import Record
from lab.sweeps.space import short_name

Figure = dict[str, Any]
_BUCKETS = 400
# Where a value lies on an axis, and which value lies at a place.
_SCALES: dict[str, tuple[Any, Any]] = {
    "linear": (np.array, np.array),
    "log": (np.log10, lambda place: 10**place),
    "reverse_log": (lambda value: -np.log10(1 - value), lambda place: 1 - 10**-place),
}


def figure_of(traces: list[Any], title: str, x: str = "", y: str = "", **layout: Any) -> Figure:
    axes = {"xaxis": {"title": {"text": x}}, "yaxis": {"title": {"text": y}}}
    for name, axis in axes.items():
        axis |= layout.pop(name, {})
    return {"traces": traces, "layout": {"title": {"text": _plain(title)}, **axes, **layout}}


def _plain(text: str) -> str:
    """Plotly reads tags and links in any text."""
    return escape(text, quote=False)


def _colorscale(colors: Sequence[str]) -> list[tuple[float, str]]:
    return [(index / (len(colors) - 1), color) for index, color in enumerate(colors)]


def thinned(rows: list[Record], name: str) -> list[Record]:
    """Few enough rows to draw. Each bucket keeps its lowest and highest, so spikes stay."""
    rows = [row for row in rows if row.get(name) is not None]
    if len(rows) <= 2 * _BUCKETS:
        return rows
    values = np.array([row[name] for row in rows])
    kept = {0, len(rows) - 1}
    for bucket in np.array_split(np.arange(len(rows)), _BUCKETS):
        kept |= {bucket[values[bucket].argmin()], bucket[values[bucket].argmax()]}
    return [rows[index] for index in sorted(kept)]


def line(
    rows: list[Record], name: str, label: str, x: str = "epoch", **style: Any
) -> dict[str, Any]:
    rows = thinned(rows, name)
    return {
        "x": [row[x] for row in rows],
        "y": [row[name] for row in rows],
        "name": _plain(label),
        "uid": re.sub(r"\W", "-", f"{style.get('legendgroup', label)}-{name}"),
        "mode": "lines" if len(rows) > 1 else "markers",
        "hovertemplate": f"{name} %{{y:.4~g}} at {x} %{{x:.5~g}}<extra>%{{fullData.name}}</extra>",
        "hoverlabel": {"namelength": -1},
        **style,
    }


def trial_curves(sweep: SweepSummary, selected: str | None) -> Figure:
    """Every trial's objective, coloured by its best score as in the parallel coordinates."""
    name = sweep.header.objective.name
    scored = [trial for trial in reversed(sweep.ranked) if trial.best]
    traces = []
    for trial, shade in zip(scored, ranked_colors(len(scored)), strict=True):
        color = palette.RED if trial.id == selected else shade
        pen = {"color": color, "width": 3.2 if trial.id == selected else 1.4}
        traces.append(line(trial.history, name, trial.id, line=pen, marker={"color": color}))
    traces.sort(key=lambda trace: trace["name"] == selected)
    return figure_of(traces, "Every trial", "epoch", name, showlegend=False)


def _shades(count: int) -> list[float]:
    """By rank, the best last: one hopeless trial then cannot wash out the differences."""
    return [0.1 + 0.8 * (rank + 1) / count for rank in range(count)]


def ranked_colors(count: int) -> list[str]:
    colors = Scale(0, 1).paint(np.array(_shades(count)))
    return [f"rgb({red},{green},{blue})" for red, green, blue in colors]


def parallel_coordinates(sweep: SweepSummary, space: Mapping[str, Range | Choice]) -> Figure:
    trials = [trial for trial in reversed(sweep.ranked) if trial.best]
    axes = [
        _axis(path, dimension, [(trial.header.values or {})[path] for trial in trials])
        for path, dimension in space.items()
    ]
    axes.append({"label": sweep.header.objective.name, "values": [t.score for t in trials]})
    pen = {"color": _shades(len(trials)), "colorscale": _colorscale(palette.SEQUENTIAL)}
    trace = {
        "type": "parcoords",
        "dimensions": axes,
        "line": pen | {"cmin": 0, "cmax": 1},
        "labelside": "bottom",
        "labelangle": 0 if len(axes) < 6 else 15,
        "labelfont": {"size": 12},
        "tickfont": {"size": 11},
        "rangefont": {"size": 1, "color": "rgba(0,0,0,0)"},
    }
    title = "Settings against score (drag along an axis to filter)"
    return figure_of([trace], title, margin={"l": 60, "r": 50, "t": 50, "b": 50})


def _axis(path: str, dimension: Range | Choice, values: list[Any]) -> dict[str, Any]:
    axis: dict[str, Any] = {"label": short_name(path)}
    if isinstance(dimension, Choice):
        names = list(dict.fromkeys(map(formatting.value, dimension.values)))
        return axis | {
            "values": [names.index(formatting.value(value)) for value in values],
            "range": [-0.2, len(names) - 0.8],
            "tickvals": list(range(len(names))),
            "ticktext": list(map(_plain, names)),
        }
    place, back = _SCALES[dimension.scale]
    low, high = place(np.array([dimension.low, dimension.high])).tolist()
    ticks = back(np.linspace(low, high, 5))
    return axis | {
        "values": place(np.array(values)).tolist(),
        "range": [low, high],
        "tickvals": place(ticks).tolist(),
        "ticktext": [formatting.value(float(tick)) for tick in ticks],
    }


def class_counts(dataset: Dataset) -> Figure:
    names = list(map(_plain, dataset.examples.classes))
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": part,
            "y": names,
            "x": dataset.class_counts(part).tolist(),
            "marker": {"color": palette.PARTS[part]},
        }
        for part in PARTS
    ]
    return figure_of(
        traces,
        "Examples per class",
        yaxis={"type": "category", "autorange": "reversed", "ticksuffix": " "},
        barmode="stack",
        legend={"traceorder": "normal"},
    )


def heat_map(steps: Array, title: str, rows: str) -> Figure:
    """`steps` is steps × rows. Time runs across."""
    scale = Scale.of(steps)
    trace = {
        "type": "heatmap",
        "z": np.nan_to_num(steps).T.astype(float).round(4).tolist(),
        "zmin": scale.low,
        "zmax": scale.high,
        "colorscale": _colorscale(scale.colors),
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "hovertemplate": f"step %{{x}}, {rows} %{{y}}: %{{z}}<extra></extra>",
    }
    return figure_of(
        [trace], title, "step", rows, yaxis={"autorange": "reversed"}, uirevision=title
    )


def bars(values: Array, title: str, names: Sequence[str] | None = None) -> Figure:
    trace = {
        "type": "bar",
        "y": np.nan_to_num(values).astype(float).round(5).tolist(),
        "marker": {"color": palette.BLUE, "line": {"width": 0}},
    }
    if names is None:
        return figure_of([trace], title, "unit", uirevision=title)
    trace["x"] = list(map(_plain, names))
    return figure_of([trace], title, xaxis={"type": "category"}, uirevision=title)
