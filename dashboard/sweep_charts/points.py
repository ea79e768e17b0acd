"""Charts with a point for each trial, and the bars of importance."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dashboard import palette
from dashboard.charts import Figure, colorscale, figure_of, plain
from dashboard.sweep_charts.lens import FAILED, FAINT, PRUNED, SELECTING, Lens, numbers
from lab.data.examples import Array
from lab.sweeps.board import COSTS, ORDER, SCORE
from lab.sweeps.importance import surface
from lab.sweeps.space import short_name

SLICES_ACROSS = 3
_SCORE = ": %{text:.4~g}"
_HOVERS = {"pruned": f", pruned{_SCORE}", "failed": ", failed"}
_CROWD = 300  # trials. With more, points that would cover each other are drawn once.


def _spread(lens: Lens, name: str) -> Array:
    """Trials that share a listed value stand a little apart."""
    places, axis = lens.places(name), lens.board.axes.get(name)
    return places + 0.3 * (lens.numbered * 0.618 % 1 - 0.5) if axis and axis.options else places


def _points(lens: Lens, x: str, y: str, panel: str = "", cells: int = 45) -> list[dict[str, Any]]:
    across, up, scores = _spread(lens, x), _spread(lens, y), lens.board.columns[SCORE]
    order = lens.best_first[~np.isnan(across + up)[lens.best_first]]
    is_cut = (lens.places(SCORE) != scores) & (y == SCORE) & ~lens.failed
    inside, size = lens.inside & ~is_cut & ~lens.failed, 5 if len(scores) > _CROWD else 8
    ring = {"line": {"color": palette.RED, "width": 2}, "color": "rgba(0,0,0,0)", "size": size + 7}
    beyond = {"color": PRUNED, "symbol": f"triangle-{'down' if lens.board.sign > 0 else 'up'}"}
    scale = {"colorscale": colorscale(palette.SEQUENTIAL), "cmin": 0, "cmax": 1}
    kinds: dict[str, tuple[Array, dict[str, Any]]] = {
        "not selected": (~lens.inside, {"color": FAINT}),
        "failed": (lens.inside & lens.failed, {"color": FAILED, "symbol": "square"}),
        "off the scale": (lens.inside & is_cut, beyond),
        "pruned": (inside & lens.pruned, {"color": PRUNED, "symbol": "x", "size": size - 1}),
        "not pruned": (inside & ~lens.pruned, scale | {"line": {"color": "#fff", "width": 0.5}}),
        "in view": (lens.is_chosen, ring),
    }

    def apart(indices: Array) -> Array:
        """The best last, so on top."""
        if len(scores) > _CROWD:
            spans = [np.ptp(lens.axis(name)["range"]) for name in (x, y)]
            grid = np.floor(cells * np.c_[across[indices], up[indices]] / spans)
            indices = indices[np.sort(np.unique(grid, axis=0, return_index=True)[1])]
        return indices[::-1]

    return [
        {
            "mode": "markers",
            "name": name,
            "x": numbers(across[shown]),
            "y": numbers(up[shown]),
            "customdata": lens.numbered[shown].tolist(),
            "text": numbers(scores[shown]),
            "marker": {"size": size, "color": numbers(lens.shades[shown])} | marker,
            "hovertemplate": f"Trial %{{customdata}}{_HOVERS.get(name, _SCORE)}<extra></extra>",
            "showlegend": not panel and name in ("pruned", "failed", "off the scale"),
            "xaxis": f"x{panel}",
            "yaxis": f"y{panel}",
        }
        for name, (kind, marker) in kinds.items()
        if len(shown := apart(order[kind[order]]))
    ]


def _plane(lens: Lens, title: str, x: str, y: str, under: Sequence[Any]) -> Figure:
    layout: dict[str, Any] = {
        "xaxis": lens.axis(x),
        "yaxis": lens.axis(y),
        "shapes": lens.boxes(x, y),
    }
    traces = [*under, *_points(lens, x, y)]
    figure = figure_of(traces, title, uirevision=f"{x} {y}", **layout | SELECTING)
    return figure | {"columns": {"x": x, "y": y}}


def _steps(across: Array, up: Array, name: str) -> dict[str, Any]:
    pen = {"color": palette.BLUE, "shape": "hv", "width": 2}
    style = {"mode": "lines", "line": pen, "name": name, "hoverinfo": "skip"}
    return {"x": numbers(across), "y": numbers(up), **style}


def best_so_far(lens: Lens) -> Figure:
    board, order = lens.board, np.argsort(lens.board.columns[ORDER])
    best = board.sign * np.fmax.accumulate(board.sign * lens.places(SCORE)[order])
    line = _steps(board.columns[ORDER][order], best, "best so far")
    figure = _plane(lens, "Best so far", ORDER, SCORE, [line])
    rounds = [board.trials[index].header.round for index in order]
    for round in sorted(set(rounds))[1:]:
        start, pen = rounds.index(round) + 0.5, {"color": palette.GREY, "width": 1, "dash": "dash"}
        label = {"text": f" round {round}", "textposition": "start", "textangle": 0}
        figure["layout"]["shapes"].append(
            {"type": "line", "x0": start, "x1": start, "y0": 0, "y1": 1, "yref": "y domain"}
            | {"line": pen, "label": label | {"xanchor": "left", "yanchor": "bottom"}}
        )
    return figure


def pareto(lens: Lens, cost: str) -> Figure:
    front = lens.board.pareto_front(cost)
    line = _steps(lens.places(cost)[front], lens.places(SCORE)[front], "Pareto front")
    return _plane(lens, f"{lens.objective} against {COSTS[cost]}", cost, SCORE, [line])


def contour(lens: Lens, x: str, y: str) -> Figure:
    board, under = lens.board, []
    if found := surface(board, x, y, lens.floor):
        across, up, scores = found
        is_smooth = not (board.axes[x].options or board.axes[y].options)
        under.append(
            {"x": across.tolist(), "y": up.tolist(), "z": list(map(numbers, scores))}
            | {"type": "contour" if is_smooth else "heatmap", "hoverinfo": "skip"}
            | {"colorscale": colorscale(palette.SEQUENTIAL), "reversescale": board.sign < 0}
            | {"opacity": 0.55, "line": {"width": 0}, "connectgaps": False}
            | {"colorbar": {"thickness": 10, "outlinewidth": 0}}
        )
    return _plane(lens, f"{lens.objective}, smoothed over nearby trials", x, y, under)


def slices(lens: Lens, paths: Sequence[str]) -> Figure:
    across = min(SLICES_ACROSS, len(paths))
    grid = {"rows": -(-len(paths) // across), "columns": across, "pattern": "independent"}
    layout: dict[str, Any] = {"grid": grid | {"xgap": 0.16, "ygap": 0.32}, "shapes": []}
    traces, columns = [], dict[str, str]()
    for number, path in enumerate(paths):
        panel = str(number + 1) if number else ""
        traces += _points(lens, path, SCORE, panel, cells=25)
        layout["shapes"] += lens.boxes(path, SCORE, panel)
        layout[f"xaxis{panel}"] = lens.axis(path)
        layout[f"yaxis{panel}"] = {"range": lens.axis(SCORE)["range"]}
        columns |= {f"x{panel}": path, f"y{panel}": SCORE}
    title, layout["uirevision"] = f"{lens.objective} against each setting", " ".join(paths)
    return figure_of(traces, title, **layout, **SELECTING) | {"columns": columns}


def importance_bars(shares: Mapping[str, float]) -> Figure:
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": [plain(short_name(path)) for path in shares],
        "x": list(shares.values()),
        "marker": {"color": palette.BLUE},
        "texttemplate": "%{x:.0%}",
        "textposition": "outside",
        "hoverinfo": "skip",
    }
    upright = {"type": "category", "autorange": "reversed", "ticksuffix": " "}
    across = {"visible": False, "range": [0, 1.45 * max(0.2, *shares.values())]}
    return figure_of([trace], "Importance", yaxis=upright, xaxis=across)
