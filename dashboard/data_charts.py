"""Charts of a data set, and of a forecast."""

from typing import Any

import numpy as np

from dashboard import palette
from dashboard.charts import Figure, figure_of, plain, thinned
from lab.data import PARTS, Dataset
from lab.tasks.regress import Forecast

_MOST_POINTS, _BINS = 1500, 30


def class_counts(dataset: Dataset) -> Figure:
    names = list(map(plain, dataset.examples.classes))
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


def target_spread(dataset: Dataset) -> Figure:
    y, name = dataset.examples.y[:, 0], dataset.card.encoding["target"]["columns"][0]
    edges = np.histogram_bin_edges(y.astype(float), _BINS)
    traces = [
        {
            "type": "bar",
            "name": part,
            "x": ((edges[1:] + edges[:-1]) / 2).tolist(),
            "y": np.histogram(y[indices], edges)[0].tolist(),
            "marker": {"color": palette.PARTS[part]},
        }
        for part, indices in dataset.indices.items()
    ]
    return figure_of(traces, "The target", plain(name), "examples", barmode="stack", bargap=0.05)


def targets_over_time(dataset: Dataset) -> Figure:
    y, traces = dataset.examples.y[:, 0], []
    for part, indices in dataset.indices.items():
        rows = thinned([{"x": i, "y": float(y[i])} for i in indices.tolist()], "y")
        points = {axis: [row[axis] for row in rows] for axis in "xy"}
        traces.append(
            points
            | {"name": part, "mode": "lines", "line": {"color": palette.PARTS[part], "width": 1.2}}
        )
    name = Forecast().output_names(dataset.card)[0]
    return figure_of(traces, f"What it learns to predict: {name}", "window")


def points_by_class(dataset: Dataset) -> Figure:
    shown, traces = dataset.mixed("train")[:_MOST_POINTS], []
    x, y = dataset.examples.x[shown], dataset.examples.y[shown]
    for label, name in enumerate(dataset.card.classes[:20]):
        across, up = x[y == label].T.tolist()
        marker = palette.of_class(label) | {"size": 5}
        traces.append(
            {"x": across, "y": up, "name": plain(name), "mode": "markers", "marker": marker}
        )
    return figure_of(traces, "Training examples", "x[0]", "x[1]")


def forecast(past: Any, ahead: Any, name: str) -> Figure:
    """Both are tables. Enough of the past shows to judge the forecast by."""
    past = past.dropna()[-max(100, 5 * len(ahead)) :]
    known, later = (
        {"x": list(map(plain, table["input"])), "y": table[column].tolist(), "mode": "lines"}
        for table, column in ((past, "value"), (ahead, "prediction"))
    )
    later |= {"mode": "lines+markers", "marker": {"size": 4}}
    traces = [
        known | {"name": "known", "line": {"color": palette.BLUE}},
        later | {"name": "forecast", "line": {"color": palette.ORANGE}},
    ]
    return figure_of(traces, name, xaxis={"autotypenumbers": "convert types"}, uirevision=name)
