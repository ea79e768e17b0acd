"""The next round's space: round the best trials, in a given region, or past an edge."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from lab import formatting
from lab.data.examples import Array
from lab.errors import Refusal
from lab.experiment import Choice, Experiment, Range
from lab.experiment.branches import ENABLED, TYPE, Key, searched_setting
from lab.experiment.parts import Dimensions
from lab.sweeps.axes import Axis, are_numbers
from lab.sweeps.board import FEWEST_LEADERS, Board, Selection
from lab.sweeps.space import Space, check_dimension, listed, short_name

NextRound = Callable[[Experiment, Board], Dimensions]

_LEADING_SHARE = 0.15  # of the last round's trials
_MARGIN = 0.1  # of the last round's width, on each side of the leaders
_EDGE = 0.08  # of a range
_TRIALS_FOR_AN_EDGE = 6


def round_the_best(experiment: Experiment, board: Board) -> Dimensions:
    scored = [index for index in board.judged if np.isfinite(board.merits[index])]
    if not board.can_narrow:
        raise Refusal(f"narrowing needs {FEWEST_LEADERS} trials with a score; got {len(scored)}.")
    rounds = [board.trials[index].header.round for index in board.judged]
    count = round(_LEADING_SHARE * rounds.count(max(rounds)))
    return _round(experiment, board, np.array(scored[: max(FEWEST_LEADERS, count)]), {})


def round_a_selection(experiment: Experiment, board: Board, selection: Selection) -> Dimensions:
    """Ranges dragged along settings are taken as they are, and the other settings stay. A selection
    by score or cost alone narrows every setting round the trials in it."""
    region = {path: ends for path, ends in selection.items() if path in board.axes}
    chosen = np.flatnonzero(board.selected(selection))
    if not region and not len(chosen):
        raise Refusal("no trial lies in the selection.")
    return _round(experiment, board, chosen[: 0 if region else None], region)


def _round(experiment: Experiment, board: Board, leaders: Array, region: Selection) -> Dimensions:
    space = dict(board.rounds[-1])
    for path, axis in board.axes.items():
        places = board.columns[path][leaders]
        places, narrow = places[~np.isnan(places)], None
        if path in region:
            if not (narrow := axis.between(*region[path])):
                raise Refusal(f"the region holds no value of {short_name(path)}.")
        elif len(places) and axis.options:
            narrow = Choice(values=tuple(map(axis.value, np.unique(places))))
        elif len(places):
            low, high = Axis(space[path]).ends
            # A lone leader says little of where the best lies.
            margin = (high - low) * max(_MARGIN, 0.3 / len(places))
            narrow = axis.between(places.min() - margin, places.max() + margin)
        space[path] = _holding_a_value(experiment, path, narrow or space[path])
    tried = [trial.header.values for trial in board.trials]
    if (new := Space(experiment, space)).is_finite and all(x in tried for x in new.grid()):
        raise Refusal("every combination there has been tried. Add trials, or widen the search.")
    return space


def _holding_a_value(experiment: Experiment, path: str, part: Range | Choice) -> Range | Choice:
    if isinstance(part, Range) and (whole := listed(experiment, path, part)) is not None:
        ends = (
            (whole[0], whole[-1])
            if len(whole) > 1
            else (math.floor(part.low), math.ceil(part.high))
        )
        return part.but(low=float(ends[0]), high=float(ends[1]))
    return part


class Edge(NamedTuple):
    path: str
    value: Any  # the best trial's
    is_high: bool
    wider: Range | Choice


def warning(found: list[Edge]) -> str:
    ends = [
        f"{short_name(edge.path)} ({formatting.value(edge.value)}) at the "
        f"{'top' if edge.is_high else 'bottom'}"
        for edge in found
    ]
    return f"The best trial has {formatting.listing(ends)} of the range. Better may lie beyond."


def edges(experiment: Experiment, board: Board) -> list[Edge]:
    """The settings whose best value is at an end that could be moved."""
    if len(board.judged) < _TRIALS_FOR_AN_EDGE or not np.isfinite(board.merits[board.judged[0]]):
        return []
    found = []
    for path, value in (board.trials[board.judged[0]].header.values or {}).items():
        axis = board.axes[path]
        if axis.options and (len(axis.options) < 3 or not are_numbers(axis.options)):
            continue
        low, high = axis.ends
        share = (axis.place(value) - low) / (high - low)
        if min(share, 1 - share) <= _EDGE:
            with suppress(Refusal):  # the setting can go no further
                wider = _wider(experiment, path, axis, board.rounds[-1][path], share > 0.5)
                check_dimension(experiment, path, wider)
                found.append(Edge(path, value, share > 0.5, wider))
    return found


def _wider(
    experiment: Experiment, path: str, axis: Axis, last: Range | Choice, is_high: bool
) -> Range | Choice:
    """The last round's dimension, reaching a step further, or half as far again."""
    if isinstance(last, Choice):
        end, inner, third = axis.options[:: -1 if is_high else 1][:3]
        is_even = math.isclose(end - inner, inner - third) or end * inner <= 0
        step = end + (end - inner) if is_even else end * end / inner
        further = round(step) if isinstance(end, int) else float(f"{step:.6g}")
        if further in axis.options:
            raise Refusal("it can go no further.")
        return Choice(values=tuple(sorted({*last.values, end, further})))
    (low, high), name = axis.ends, "high" if is_high else "low"
    end = getattr(axis.dimension, name)
    further = axis.value(high + (high - low) / 2 if is_high else low - (high - low) / 2)
    further = float(formatting.value(float(further)))
    for bound in searched_setting(experiment, path).field.metadata:
        if (limit := getattr(bound, "le" if is_high else "ge", None)) is not None:
            further = (min if is_high else max)(further, limit)
        limit = getattr(bound, "lt" if is_high else "gt", None)
        if limit is not None and (further >= limit if is_high else further <= limit):
            further = (end + limit) / 2
    if further <= end if is_high else further >= end:
        raise Refusal("it can go no further.")
    return _holding_a_value(experiment, path, last.but(**{name: float(further)}))


def past_the_edges(experiment: Experiment, board: Board) -> Dimensions:
    if not (found := edges(experiment, board)):
        raise Refusal("no best value lies at an edge that could be moved.")
    return board.rounds[-1] | {edge.path: edge.wider for edge in found}


def described(dimension: Range | Choice) -> str:
    if isinstance(dimension, Choice):
        return ", ".join(map(formatting.value, dimension.values))
    return f"{dimension.low:g} to {dimension.high:g}"


def in_words(space: Dimensions) -> dict[str, str]:
    """By short name. A round may have left the branch that a setting lies in."""

    def words(key: Key) -> str:
        types, states = (space.get(f"{key.owner}.{name}") for name in (TYPE, ENABLED))
        is_off = isinstance(states, Choice) and not any(states.values) and key.name != ENABLED
        is_left = isinstance(types, Choice) and key.only not in (None, *types.values)
        return "unused" if is_off or is_left else described(space[str(key)])

    return {short_name(path): words(Key.of(path)) for path in space}
