"""Charts with a line for each trial: its curve, and its path through the parallel coordinates."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dashboard import palette
from dashboard.charts import Figure, figure_of, ranked_colors, thinned
from dashboard.sweep_charts.lens import BOX, FAILED, FAINT, PRUNED, SELECTING, Lens, numbers
from lab import formatting
from lab.experiment import Range
from lab.sweeps.axes import Axis
from lab.sweeps.board import CURVE, EPOCH, SCORE

ACROSS, UP = "across", "up"  # the parallel coordinates' own axes
_MOST_LINES, _FAINT_LINES, _CURVE_POINTS, _SHADES = 300, 60, 20_000, 12
Line = tuple[Sequence[Any], Sequence[Any]]


def _drawn(lens: Lens) -> tuple[list[int], str]:
    """The trials, and words if some are left out: more lines would only blot each other."""
    inside, others = (lens.best_first[lens.inside[lens.best_first] == x] for x in (True, False))
    best, rest = inside[: _MOST_LINES // 2], inside[_MOST_LINES // 2 :]
    sample = rest[:: 1 + (len(rest) - 1) // (_MOST_LINES // 2) or 1]
    faint = others[:: 1 + len(others) // _FAINT_LINES]
    drawn = np.unique(np.r_[best, sample, faint, np.flatnonzero(lens.is_chosen & lens.scored)])
    return drawn.tolist(), f": the best {len(best)}, and a sample of the rest" * (
        len(sample) < len(rest)
    )


def _traces(
    lens: Lens, indices: list[int], line_of: Callable[[int], Line], hover: str
) -> list[Any]:
    """Lines of one colour share a trace, as each trace takes long to draw."""
    colors = ranked_colors(_SHADES)
    groups: dict[tuple[int, str, float, bool], dict[str, list[Any]]] = {}
    for index in indices:
        shade = int(lens.shades[index] / 0.901 * _SHADES)
        pen = (2 + shade, colors[shade], 1.4)
        if lens.is_chosen[index]:
            pen = (2 + _SHADES, palette.RED, 3)
        elif lens.failed[index] and lens.inside[index]:
            pen = (1, FAILED, 0.7)
        elif not lens.inside[index] or lens.pruned[index]:
            pen = (1, PRUNED, 0.7) if lens.inside[index] else (0, FAINT, 1)
        across, up = line_of(index)
        group = groups.setdefault((*pen, len(up) == 1), {"x": [], "y": [], "customdata": []})
        group["x"] += [*across, None]
        group["y"] += [*up, None]
        group["customdata"] += [int(lens.numbered[index])] * (len(up) + 1)
    first_pruned = next((key for key in sorted(groups) if key[1] == PRUNED), None)
    return [
        groups[key]
        | {"mode": "markers" if key[3] else "lines", "marker": {"color": key[1], "size": 4}}
        | {"line": {"color": key[1], "width": key[2], "simplify": False}}
        | {"name": "pruned", "showlegend": key == first_pruned}
        | {"hovertemplate": f"Trial %{{customdata}}{hover}<extra></extra>"}
        for key in sorted(groups)
    ]


def curves(lens: Lens) -> Figure:
    indices, words = _drawn(lens)
    indices = [index for index in indices if lens.scored[index]]

    def line_of(index: int) -> Line:
        history = lens.board.trials[index].history
        rows = thinned(history, lens.objective, _CURVE_POINTS // (2 * len(indices) + 1))
        return [row[EPOCH] for row in rows], [round(row[lens.objective], 6) for row in rows]

    traces = _traces(lens, indices, line_of, ": %{y:.4f} at epoch %{x}")
    upright = lens.axis(SCORE)
    if lens.cut is None or not lens.is_focused:  # early epochs lie below every best score
        del upright["range"]
    layout: dict[str, Any] = {"yaxis": upright, "shapes": lens.boxes(EPOCH, CURVE)} | SELECTING
    return figure_of(traces, f"Curves{words}", EPOCH, **layout) | {
        "columns": {"x": EPOCH, "y": CURVE}
    }


def _uprights(lens: Lens) -> dict[str, dict[str, Any]]:
    axes = {name: lens.axis(name) for name in (*lens.board.axes, SCORE)}
    for name, axis in lens.board.axes.items():
        if np.isnan(lens.places(name)).any():
            axes[name]["range"][0] += axis.unused - axis.ends[0]
            axes[name]["tickvals"] += [axis.unused]
            axes[name]["ticktext"] += ["unused"]
    low, high = map(float, axes[SCORE]["range"])
    ticks = Axis(Range(low=low, high=high)).ticks()
    axes[SCORE] |= {"tickvals": ticks, "ticktext": list(map(formatting.value, ticks))}
    return axes


def parallel_coordinates(lens: Lens) -> Figure:
    axes, (indices, words) = _uprights(lens), _drawn(lens)

    def heights(name: str, places: Any) -> Any:
        return np.interp(places, axes[name]["range"], (0, 1))

    unused = {name: axis.unused for name, axis in lens.board.axes.items()}
    columns = [heights(x, np.nan_to_num(lens.places(x), nan=unused.get(x, 0))) for x in axes]
    table = np.transpose(columns).round(3)
    traces = _traces(lens, indices, lambda index: (range(len(axes)), table[index].tolist()), "")
    shapes = []
    for x, (name, axis) in enumerate(axes.items()):
        traces.append(
            {"x": [x] * len(axis["tickvals"]), "y": numbers(heights(name, axis["tickvals"]))}
            | {"text": [f"{text} " for text in axis["ticktext"]], "textposition": "middle left"}
            | {"mode": "text", "textfont": {"size": 11, "shadow": "auto"}}
            | {"hoverinfo": "skip", "showlegend": False}
        )
        if name in lens.selection:
            y0, y1 = heights(name, lens.ends(name)).tolist()
            sides = {"xsizemode": "pixel", "xanchor": x, "x0": -6, "x1": 6, "y0": y0, "y1": y1}
            shapes.append(BOX | sides | {"fillcolor": palette.translucent(palette.BLUE)})
    across = {
        "tickvals": list(range(len(axes))),
        "ticktext": [axis["title"]["text"] for axis in axes.values()],
        "range": [-0.1 - 0.05 * len(axes), len(axes) - 0.85],
        "gridcolor": palette.GREY,
        "showline": False,
    }
    layout: dict[str, Any] = {
        "xaxis": across,
        "yaxis": {"visible": False, "range": [-0.02, 1.02]},
        "shapes": shapes,
    }
    figure = figure_of(traces, f"Settings against score{words}", **layout | SELECTING)
    return figure | {"columns": {"x": ACROSS, "y": UP}}


def along_axes(lens: Lens, across: Sequence[float], up: Sequence[float]) -> dict[str, list[float]]:
    """What a box on the parallel coordinates selects: on the axes in it, or else the nearest."""
    axes = list(_uprights(lens).items())
    nearest = min(max(round(sum(across) / 2), 0), len(axes) - 1)
    crossed = [x for place, x in enumerate(axes) if min(across) <= place <= max(across)]
    return {
        name: np.interp(up, (0, 1), axis["range"]).tolist()
        for name, axis in crossed or [axes[nearest]]
    }
