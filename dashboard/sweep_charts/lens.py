"""What all of a sweep's charts share: the selection, each trial's colour, and the axes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from dashboard import palette
from dashboard.charts import plain
from lab import formatting
from lab.data.examples import Array
from lab.store import State
from lab.store.workspace import number_in
from lab.sweeps.board import COSTS, ORDER, SCORE, Board, Selection
from lab.sweeps.space import short_name

FAINT, PRUNED = palette.translucent(palette.GREY, 0.16), palette.translucent(palette.GREY, 0.65)
SELECTING: dict[str, Any] = {
    "dragmode": "select",
    "selectdirection": "d",
    "hovermode": "closest",
    "showlegend": True,
    "legend": {"x": 1, "xanchor": "right", "y": 1, "yref": "paper", "yanchor": "bottom"},
    "modebar": {"orientation": "v"},
    "margin": {"r": 28},
}
FAILED = palette.translucent(palette.PINK, 0.9)
BOX = {"type": "rect", "line": {"color": palette.BLUE, "width": 1.5, "dash": "dot"}}


def numbers(values: Array) -> list[float | None]:
    return [None if x != x else x for x in np.asarray(values, float).round(6).tolist()]


def cost_at(name: str, place: float) -> str:
    cost = 10**place
    return formatting.latency(cost) if name == "seconds" else formatting.count(round(cost))


@dataclass(frozen=True)
class Lens:
    board: Board
    objective: str
    selection: Selection
    chosen: str | None  # a trial's id
    is_focused: bool = True  # on the better trials

    @cached_property
    def inside(self) -> Array:
        return self.board.selected(self.selection)

    @cached_property
    def scored(self) -> Array:
        return np.asarray(~np.isnan(self.board.columns[SCORE]))

    @cached_property
    def failed(self) -> Array:
        return self.board.are(State.FAILED)

    @cached_property
    def pruned(self) -> Array:
        return self.board.are(State.PRUNED)

    @cached_property
    def is_chosen(self) -> Array:
        return np.array([trial.id == self.chosen for trial in self.board.trials], bool)

    @cached_property
    def numbered(self) -> Array:
        return np.array([number_in(trial.id) for trial in self.board.trials])

    @cached_property
    def best_first(self) -> Array:
        """The indices of the trials that have a score, then of those that failed."""
        order = np.argsort(-self.board.sign * self.board.columns[SCORE], kind="stable")
        return np.asarray(order[(self.scored | self.failed)[order]])

    @cached_property
    def shades(self) -> Array:
        """By rank among those not pruned: one hopeless trial cannot wash out the differences."""
        ranked = self.best_first[~(self.pruned | self.failed)[self.best_first]]
        shades = np.zeros(len(self.pruned))
        shades[ranked] = np.linspace(0.9, 0.1, len(ranked))
        return shades

    @cached_property
    def cut(self) -> float | None:
        """The score at which far worse trials can be drawn, so as not to flatten the rest."""
        merits = self.board.sign * self.board.columns[SCORE][self.scored]
        if len(merits) < 6:
            return None
        best, middle = merits.max(), np.median(merits)
        cut = best - 3 * (best - middle)
        return float(self.board.sign * cut) if merits.min() < 2 * cut - best < best else None

    def places(self, name: str) -> Array:
        """A column, as it is drawn. A trial that failed stands with the worst."""
        if name != SCORE:
            return self.board.columns[name]
        merits = self.board.sign * self.board.columns[SCORE]
        floor = np.nanmin(merits) if self.floor is None else self.floor
        return np.asarray(self.board.sign * np.where(self.failed, floor, np.maximum(merits, floor)))

    @property
    def floor(self) -> float | None:
        """The lowest merit that is drawn as it is."""
        return self.board.sign * self.cut if self.is_focused and self.cut is not None else None

    def meant(self, name: str, low: float, high: float) -> tuple[float, float]:
        """A dragged range, with all the trials that are drawn inside it."""
        if name in self.board.axes and self.board.axes[name].options:
            return np.ceil(low - 0.15), np.floor(high + 0.15)
        if name != SCORE or not self.is_focused or self.cut is None or not low <= self.cut <= high:
            return low, high
        scores = self.board.columns[SCORE]
        return (np.nanmin(scores), high) if self.board.sign > 0 else (low, np.nanmax(scores))

    def ends(self, name: str) -> tuple[float, float]:
        """Of a selected range, with room round listed values."""
        (low, high), axis = self.selection[name], self.board.axes.get(name)
        pad = 0.3 if axis and axis.options else 0
        return low - pad, high + pad

    def boxes(self, x: str, y: str, panel: str = "") -> list[dict[str, Any]]:
        if x not in self.selection:
            return []
        (x0, x1), (y0, y1) = self.ends(x), self.ends(y) if y in self.selection else (0, 1)
        refs = {"xref": f"x{panel}", "yref": f"y{panel}" + " domain" * (y not in self.selection)}
        return [BOX | refs | {"x0": x0, "x1": x1, "y0": y0, "y1": y1}]

    def axis(self, name: str) -> dict[str, Any]:
        """For a column of the board."""
        if axis := self.board.axes.get(name):
            (low, high), title = axis.ends, short_name(name)
            pad = 0.5 if axis.options else 0.04 * (high - low)
            drawn = ((trial.header.values or {}).get(name, 0) for trial in self.board.trials)
            is_whole = not axis.options and all(type(value) is int for value in drawn)
            values = [x for x in axis.ticks() if not (is_whole and x % 1)] or axis.ticks()
            ticks = {axis.place(x): plain(formatting.value(x)[:24]) for x in values}
        else:
            low, high = np.nanmin(self.places(name)), np.nanmax(self.places(name))
            pad, ticks = 0.06 * (high - low) or (2 if name == ORDER else 0.05), {}
            title = {ORDER: "in the order started", SCORE: self.objective}.get(name, "")
        if name in COSTS:
            title = f"{COSTS[name]} (log scale)"
            ticks = {place: cost_at(name, place) for place in np.linspace(low, high, 6).tolist()}
        marks = {"tickvals": list(ticks), "ticktext": list(ticks.values())} if ticks else {}
        return {"title": {"text": plain(title)}, "range": [low - pad, high + pad], **marks}
