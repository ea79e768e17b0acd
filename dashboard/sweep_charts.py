"""A sweep's charts. Each plots places on the board's columns, so that a box or a range dragged on
one is a selection that all the others can show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dashboard import palette
from dashboard.charts import Figure, colorscale, figure_of, plain, ranked_colors, thinned
from lab import formatting
from lab.data.examples import Array
from lab.store import State
from lab.store.workspace import number_in
from lab.sweeps.board import COSTS, CURVE, EPOCH, ORDER, SCORE, Board, Selection
from lab.sweeps.importance import surface
from lab.sweeps.space import short_name

SLICES_ACROSS = 3
_POINTS_FOR_WEBGL, _CURVE_POINTS, _SHADES = 1500, 30_000, 12
_FAINT = palette.translucent(palette.GREY, 0.16)
_PRUNED = palette.translucent(palette.GREY, 0.7)


def _numbers(values: Array) -> list[float | None]:
    return [None if x != x else x for x in np.asarray(values, float).round(6).tolist()]


def cost_at(name: str, place: float) -> str:
    return (
        formatting.latency(10**place) if name == "seconds" else formatting.count(round(10**place))
    )


@dataclass(frozen=True)
class SweepCharts:
    board: Board
    objective: str
    selection: Selection
    chosen: str | None  # a trial's id
    is_focused: bool = True

    @cached_property
    def inside(self) -> Array:
        return self.board.selected(self.selection)

    @cached_property
    def _scored(self) -> Array:
        return np.asarray(~np.isnan(self.board.columns[SCORE]))

    @cached_property
    def _pruned(self) -> Array:
        return self.board.are(State.PRUNED)

    @cached_property
    def _is_chosen(self) -> Array:
        return np.array([trial.id == self.chosen for trial in self.board.trials], bool)

    @cached_property
    def _numbered(self) -> Array:
        return np.array([number_in(trial.id) for trial in self.board.trials])

    @cached_property
    def _shades(self) -> Array:
        """By rank among those not pruned: one hopeless trial cannot wash out the differences."""
        ranked = np.flatnonzero(self._scored & ~self._pruned)
        ranked = ranked[np.argsort(self.board.sign * self.board.columns[SCORE][ranked])]
        shades = np.zeros(len(self.board.trials))
        shades[ranked] = 0.1 + 0.8 * np.arange(1, len(ranked) + 1) / max(1, len(ranked))
        return shades

    def _axis(self, name: str) -> dict[str, Any]:
        """For a column of the board."""
        if name in COSTS:
            return self._cost_axis(name)
        if name == ORDER:
            return {"title": {"text": "trials, in order"}}
        if not (axis := self.board.axes.get(name)):
            return {"title": {"text": self.objective}, **self._focus}
        (low, high), ticks = axis.ends, axis.ticks()
        pad = 0.5 if axis.options else 0.04 * (high - low)
        return {
            "title": {"text": plain(short_name(name))},
            "range": [low - pad, high + pad],
            "tickvals": list(map(axis.place, ticks)),
            "ticktext": [plain(formatting.value(tick)[:24]) for tick in ticks],
        }

    @cached_property
    def cut(self) -> float | None:
        """The score at which far worse trials are drawn, so that they do not flatten the rest."""
        merits = self.board.sign * self.board.columns[SCORE][self._scored]
        if len(merits) < 6:
            return None
        best, middle = merits.max(), np.median(merits)
        cut = best - 3 * (best - middle)
        return float(self.board.sign * cut) if merits.min() < 2 * cut - best < best else None

    @cached_property
    def _drawn_scores(self) -> Array:
        scores, sign = self.board.columns[SCORE], self.board.sign
        is_cut = self.is_focused and self.cut is not None
        return sign * np.maximum(sign * scores, sign * (self.cut or 0)) if is_cut else scores

    @property
    def _focus(self) -> dict[str, Any]:
        if not self.is_focused or self.cut is None:
            return {}
        low, high = np.nanmin(self._drawn_scores), np.nanmax(self._drawn_scores)
        return {"range": [low - 0.07 * (high - low), high + 0.07 * (high - low)]}

    def meant(self, low: float, high: float) -> tuple[float, float]:
        """A dragged range of scores. If it holds the cut, it holds the trials drawn there."""
        if not self.is_focused or self.cut is None or not low <= self.cut <= high:
            return low, high
        scores = self.board.columns[SCORE]
        return (np.nanmin(scores), high) if self.board.sign > 0 else (low, np.nanmax(scores))

    def _cost_axis(self, name: str) -> dict[str, Any]:
        costs = self.board.columns[name]
        places = np.unique(np.linspace(np.nanmin(costs), np.nanmax(costs), 6)).tolist()
        ticks = {"tickvals": places, "ticktext": [cost_at(name, place) for place in places]}
        return {"title": {"text": f"{COSTS[name]} (log scale)"}, **ticks}

    def _points(self, x: str, y: str, panel: str = "", panels: int = 1) -> list[dict[str, Any]]:
        columns, inside, pruned = self.board.columns, self.inside, self._pruned
        across, up = self._spread(x), self._spread(y)
        shown = self._scored & ~np.isnan(across + up)
        size = 8 if len(shown) < 200 else 5
        scale = {"colorscale": colorscale(palette.SEQUENTIAL), "cmin": 0, "cmax": 1}
        ring = {
            "color": "rgba(0,0,0,0)",
            "size": size + 7,
            "line": {"color": palette.RED, "width": 2},
        }
        is_cut = (up != columns[y]) & (y == SCORE)
        beyond = {"color": _PRUNED, "symbol": f"triangle-{'down' if self.board.sign > 0 else 'up'}"}
        inside = inside & ~is_cut
        shaded = {"color": _numbers(self._shades[shown & inside & ~pruned]), **scale}
        kinds: dict[str, tuple[Array, dict[str, Any]]] = {
            "not selected": (~self.inside, {"color": _FAINT}),
            "off the scale": (self.inside & is_cut, beyond),
            "pruned": (inside & pruned, {"color": _PRUNED, "symbol": "x", "size": size - 1}),
            "not pruned": (inside & ~pruned, shaded | {"line": {"color": "#fff", "width": 0.5}}),
            "in view": (self._is_chosen, ring),
        }
        return [
            {
                "type": "scattergl" if len(shown) * panels > _POINTS_FOR_WEBGL else "scatter",
                "mode": "markers",
                "name": name,
                "x": _numbers(across[among]),
                "y": _numbers(up[among]),
                "customdata": self._numbered[among].tolist(),
                "text": _numbers(columns[SCORE][among]),
                "marker": {"size": size} | marker,
                "unselected": {"marker": {"opacity": 1}},
                "hovertemplate": f"Trial %{{customdata}}{', pruned' * (name == 'pruned')}: "
                "%{text:.4f}<extra></extra>",
                "showlegend": not panel and name in ("pruned", "off the scale"),
                "xaxis": f"x{panel}",
                "yaxis": f"y{panel}",
            }
            for name, (kind, marker) in kinds.items()
            if (among := kind & shown).any()
        ]

    def _spread(self, name: str) -> Array:
        """Trials that share a listed value stand a little apart."""
        places = self._drawn_scores if name == SCORE else self.board.columns[name]
        axis = self.board.axes.get(name)
        return (
            places + 0.3 * (self._numbered * 0.618 % 1 - 0.5) if axis and axis.options else places
        )

    def _ends(self, name: str) -> list[float]:
        """Of a selected range, with room round listed values."""
        (low, high), axis = self.selection[name], self.board.axes.get(name)
        pad = 0.3 if axis and axis.options else 0
        return [low - pad, high + pad]

    def _boxes(self, x: str, y: str, panel: str = "") -> list[dict[str, Any]]:
        if x not in self.selection:
            return []
        (x0, x1), (y0, y1) = self._ends(x), self._ends(y) if y in self.selection else (0, 1)
        box = {"x0": x0, "x1": x1, "y0": y0, "y1": y1, "xref": f"x{panel}"}
        style = {"line": {"color": palette.BLUE, "width": 1, "dash": "dot"}, "type": "rect"}
        return [box | style | {"yref": f"y{panel}" + " domain" * (y not in self.selection)}]

    def _plane(self, title: str, x: str, y: str, under: Sequence[Any] = ()) -> Figure:
        figure = figure_of(
            [*under, *self._points(x, y)],
            title,
            xaxis=self._axis(x),
            yaxis=self._axis(y),
            shapes=self._boxes(x, y),
            uirevision=f"{x} {y}",
            showlegend=True,
            **_SELECTING,
        )
        return figure | {"columns": {"x": x, "y": y}}

    def _steps(self, x: str, indices: Sequence[int] | Array, name: str) -> dict[str, Any]:
        across, up = (_numbers(self.board.columns[each][indices]) for each in (x, SCORE))
        pen = {"color": palette.BLUE, "shape": "hv", "width": 2}
        return {
            "x": across,
            "y": up,
            "mode": "lines",
            "line": pen,
            "name": name,
            "hoverinfo": "skip",
        }

    def best_so_far(self) -> Figure:
        board = self.board
        order = np.argsort(board.columns[ORDER])
        best = board.sign * np.fmax.accumulate(board.sign * self._drawn_scores[order])
        line = self._steps(ORDER, order, "best so far") | {"y": _numbers(best)}
        figure = self._plane("Best so far", ORDER, SCORE, [line])
        rounds = [board.trials[index].header.round for index in order]
        for round in sorted(set(rounds))[1:]:
            start = rounds.index(round) + 0.5
            label = {"text": f"round {round}", "textposition": "end", "textangle": 0}
            figure["layout"]["shapes"].append(
                {"type": "line", "x0": start, "x1": start, "y0": 0, "y1": 1, "yref": "y domain"}
                | {"line": {"color": palette.GREY, "width": 1, "dash": "dash"}}
                | {"label": label | {"xanchor": "left", "yanchor": "top", "font": {"size": 10}}}
            )
        return figure

    def pareto(self, cost: str) -> Figure:
        front = self._steps(cost, self.board.pareto_front(cost), "Pareto front")
        return self._plane(f"{self.objective} against {COSTS[cost]}", cost, SCORE, [front])

    def contour(self, x: str, y: str) -> Figure:
        under = []
        if found := surface(self.board, x, y):
            across, up, scores = found
            is_smooth = not (self.board.axes[x].options or self.board.axes[y].options)
            under.append(
                {"x": across.tolist(), "y": up.tolist(), "z": list(map(_numbers, scores))}
                | {"type": "contour" if is_smooth else "heatmap", "hoverinfo": "skip"}
                | {
                    "colorscale": colorscale(palette.SEQUENTIAL),
                    "reversescale": self.board.sign < 0,
                }
                | {"opacity": 0.6, "line": {"width": 0}, "connectgaps": False}
                | {"colorbar": {"thickness": 10, "outlinewidth": 0}}
            )
        return self._plane(f"{self.objective}, smoothed over nearby trials", x, y, under)

    def slices(self, paths: Sequence[str]) -> Figure:
        across = min(SLICES_ACROSS, len(paths))
        rows = -(-len(paths) // across)
        grid = {"rows": rows, "columns": across, "pattern": "independent", "xgap": 0.14}
        layout: dict[str, Any] = {"grid": grid | {"ygap": 0.3}, "shapes": [], **_SELECTING}
        traces, columns = [], dict[str, str]()
        for number, path in enumerate(paths):
            panel = str(number + 1) if number else ""
            traces += self._points(path, SCORE, panel, len(paths))
            layout["shapes"] += self._boxes(path, SCORE, panel)
            layout[f"xaxis{panel}"] = self._axis(path)
            layout[f"yaxis{panel}"] = {"matches": "y"} if panel else self._focus
            columns |= {f"x{panel}": path, f"y{panel}": SCORE}
        title = f"{self.objective} against each setting"
        return figure_of(traces, title, uirevision=" ".join(paths), **layout) | {"columns": columns}

    def curves(self) -> Figure:
        """Curves of one colour share a trace, as thousands of traces would take seconds to draw."""
        colors, trials = ranked_colors(_SHADES), self.board.trials
        buckets = max(4, _CURVE_POINTS // (2 * len(trials)))
        groups: dict[tuple[int, str, float], dict[str, list[Any]]] = {}
        for index in np.flatnonzero(self._scored).tolist():
            shade = int(self._shades[index] / 0.901 * _SHADES)
            pen = (2 + shade, colors[shade], 1.4)
            if self._is_chosen[index]:
                pen = (2 + _SHADES, palette.RED, 3)
            elif not self.inside[index] or self._pruned[index]:
                pen = (1, _PRUNED, 1) if self.inside[index] else (0, _FAINT, 1)
            rows = thinned(trials[index].history, self.objective, buckets)
            rows = rows * 2 if len(rows) == 1 else rows
            group = groups.setdefault(pen, {"x": [], "y": [], "customdata": []})
            group["x"] += [*(row[EPOCH] for row in rows), None]
            group["y"] += [*(round(row[self.objective], 6) for row in rows), None]
            group["customdata"] += [int(self._numbered[index])] * (len(rows) + 1)
        is_many = sum(len(group["x"]) for group in groups.values()) > _POINTS_FOR_WEBGL
        traces = [
            points
            | {"type": "scattergl" if is_many else "scatter", "mode": "lines+markers"}
            | {"line": {"color": color, "width": width}, "marker": {"color": color, "size": 3}}
            | {"name": "pruned", "showlegend": color == _PRUNED}
            | {"hovertemplate": "Trial %{customdata}: %{y:.4f} at epoch %{x}<extra></extra>"}
            for (_, color, width), points in sorted(groups.items())
        ]
        style = {"shapes": self._boxes(EPOCH, CURVE), "showlegend": True, **_SELECTING}
        figure = figure_of(traces, "Every trial", EPOCH, yaxis=self._axis(SCORE), **style)
        return figure | {"columns": {"x": EPOCH, "y": CURVE}}

    def parallel_coordinates(self) -> Figure:
        names = [*self.board.axes, SCORE]
        others = {name: ends for name, ends in self.selection.items() if name not in names}
        shown = np.flatnonzero(self._scored & self.board.selected(others))
        shown = shown[np.argsort(self._shades[shown])]
        scale = [
            (0, palette.GREY),
            *((0.05 + 0.95 * x, c) for x, c in colorscale(palette.SEQUENTIAL)),
        ]
        trace = {
            "type": "parcoords",
            "dimensions": [self._upright(name, shown) for name in names],
            "line": {
                "color": _numbers(self._shades[shown]),
                "colorscale": scale,
                "cmin": 0,
                "cmax": 1,
            },
            "unselected": {"line": {"color": palette.GREY, "opacity": 0.08}},
            "labelside": "bottom",
            "labelangle": 0 if len(names) < 9 else 15,
            "labelfont": {"size": 12},
            "tickfont": {"size": 11},
            "rangefont": {"size": 1, "color": "rgba(0,0,0,0)"},
        }
        margin = {"l": 70, "r": 50, "t": 44, "b": 44}
        return figure_of([trace], "Settings against score", margin=margin) | {"columns": names}

    def _upright(self, name: str, shown: Array) -> dict[str, Any]:
        axis = self._axis(name)
        axis |= {"label": axis.pop("title")["text"], "multiselect": False}
        places = self._drawn_scores if name == SCORE else self.board.columns[name]
        if name != SCORE and np.isnan(places).any():
            unused = self.board.axes[name].unused
            places, axis["range"][0] = (
                np.nan_to_num(places, nan=unused),
                unused + 0.2 * (unused - self.board.axes[name].ends[0]),
            )
            axis |= {"tickvals": [unused, *axis["tickvals"]], "ticktext": ["–", *axis["ticktext"]]}
        if name in self.selection:
            axis["constraintrange"] = self._ends(name)
        return axis | {"values": _numbers(places[shown])}


_SELECTING: dict[str, Any] = {
    "dragmode": "select",
    "hovermode": "closest",
    "legend": {"x": 1, "xanchor": "right", "y": 1, "yref": "paper", "yanchor": "bottom"},
}


def importance_bars(shares: Mapping[str, float]) -> Figure:
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": [plain(short_name(path)) for path in shares],
        "x": list(shares.values()),
        "marker": {"color": palette.BLUE},
        "texttemplate": "%{x:.0%}",
        "textposition": "auto",
        "hoverinfo": "skip",
    }
    upright = {"type": "category", "autorange": "reversed", "ticksuffix": " "}
    across = {"tickformat": ".0%", "range": [0, 1]}
    return figure_of([trace], "Importance", yaxis=upright, xaxis=across)
