"""What the layers did over a run."""

from typing import Any

import numpy as np

from dashboard import palette
from dashboard.charts import Figure, figure_of, line, ranked_colors
from lab.store.files import Record

READINGS = {
    "gradient": "Gradient norm",
    "update": "Update-to-weight ratio",
    "stuck": "Dead or saturated units",
}
_MOST_LINES, _MOST_RIDGES, _MOST_DOTS = 40, 10, 16


def depth_colors(names: list[str]) -> dict[str, str]:
    return dict(zip(names, ranked_colors(len(names)), strict=True))


def reading_of(layer: Record, reading: str) -> float | None:
    keys = ("dead", "saturated") if reading == "stuck" else (reading,)
    return next((layer[key] for key in keys if key in layer), None)


def _spread_out(items: list[Any], most: int) -> list[Any]:
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)
    return [items[place] for place in places]


def over_time(probes: list[Record], reading: str, colors: dict[str, str], chosen: str) -> Figure:
    first = probes[0]["layers"]
    names = [name for name in colors if reading_of(first[name], reading) is not None]
    others = [name for name in _spread_out(names, _MOST_LINES) if name != chosen]
    curves = {
        name: [reading_of(probe["layers"][name], reading) for probe in probes]
        for name in [*others, chosen]
    }
    yaxis: dict[str, Any] = {"range": [-0.03, 1.03], "tickformat": ".0%"}
    floor = 0.0
    if reading != "stuck":  # whole decades, with a zero drawn on the lowest
        powers = np.log10([x for values in curves.values() for x in values if x] or [1])
        low, high = int(np.ceil(powers.min())) - 1, int(powers.max() // 1) + 1
        yaxis = {"type": "log", "exponentformat": "e", "dtick": 1 + (high - low) // 6}
        yaxis["range"], floor = [low - 0.05, high + 0.05], 10.0**low
    traces = []
    for name, values in curves.items():
        pairs = zip(probes, values, strict=True)
        rows = [{"epoch": probe["epoch"], reading: floor if x == 0 else x} for probe, x in pairs]
        pen = {"color": colors[name], "width": 3.2 if name == chosen else 1.3}
        dots = {"mode": "lines+markers"} if len(probes) < _MOST_DOTS else {}
        marker = {"color": colors[name], "size": 7 if name == chosen else 4}
        traces.append(line(rows, reading, name, line=pen, marker=marker, **dots))
    return figure_of(traces, READINGS[reading], "epoch", yaxis=yaxis, showlegend=False)


def ridges(probes: list[Record], name: str, kind: str) -> Figure | None:
    """A histogram for each of a few moments, with the latest in front."""
    known = [probe for probe in probes if probe["layers"][name].get(kind)]
    if not (shown := _spread_out(known, _MOST_RIDGES)):
        return None
    traces = []
    for depth, probe in enumerate(shown):
        histogram = probe["layers"][name][kind]
        counts, base = np.array(histogram["counts"]), -depth
        edges = np.linspace(histogram["low"], histogram["high"], len(counts) + 1)
        traces.append(
            {
                "x": [edges[0], *((edges[:-1] + edges[1:]) / 2).tolist(), edges[-1], edges[0]],
                "y": [base, *(base + 1.8 * counts / counts.max()).tolist(), base, base],
                "name": f"epoch {probe['epoch']:.3g}: {edges[0]:.3g} to {edges[-1]:.3g}",
                "mode": "lines",
                "fill": "toself",
                "fillcolor": palette.translucent(palette.BLUE, 0.35),
                "line": {"color": palette.BLUE, "width": 1},
                "hoverinfo": "name",
                "hoverlabel": {"namelength": -1},
            }
        )
    yaxis = {
        "tickvals": [-depth for depth in range(len(shown))],
        "ticktext": [f"{round(probe['epoch'], 2):g} " for probe in shown],
        "showgrid": False,
    }
    title = f"{kind.capitalize()} of {name}"
    return figure_of(traces, title, y="epoch", yaxis=yaxis, showlegend=False, uirevision=title)
