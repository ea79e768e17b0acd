"""Which settings matter, and how the score varies over two of them."""

import numpy as np

from lab.data.examples import Array
from lab.sweeps.axes import Axis, are_numbers
from lab.sweeps.board import Board

_SPARE_TRIALS = 4  # beyond the terms of the fit, to tell an effect from noise
_TRIALS_PER_TERM, _MOST_DEGREES = 5, 6
_CELLS = 40


def importances(board: Board) -> dict[str, float] | None:
    """The share of the differences in rank that only this setting explains, beyond chance.

    The ranks are fitted by a sum of one curve per setting, and again without each. They are ranks
    in the first round: a narrower round's many near ties would otherwise outweigh the whole space.
    None if there are too few trials.
    """
    judged = board.judged
    merits = np.nan_to_num(board.merits[judged], neginf=-1e30)
    is_first = [board.trials[index].header.round == 1 for index in judged]
    marks, ties = np.unique(merits[is_first], return_counts=True)
    if len(marks) < 2:
        return None
    ranks = np.interp(merits, marks, np.cumsum(ties) - ties / 2)
    degree = int(np.clip(len(judged) // (_TRIALS_PER_TERM * len(board.axes)), 2, _MOST_DEGREES))
    terms = {
        path: _terms(axis, board.columns[path][judged], degree) for path, axis in board.axes.items()
    }

    def fit(paths: list[str]) -> tuple[float, int]:
        """What is left unexplained, and with how many terms."""
        design = np.hstack([np.ones((len(judged), 1)), *map(terms.__getitem__, paths)])
        weights, _, count, _ = np.linalg.lstsq(design, ranks, rcond=1e-9)
        return float(np.square(ranks - design @ weights).sum()), int(count)

    (left, count), total = fit(list(terms)), fit([])[0]
    if len(judged) < count + _SPARE_TRIALS:
        return None
    noise, shares = left / (len(judged) - count), {}
    for path in terms:
        without, fewer = fit([other for other in terms if other != path])
        shares[path] = max(0.0, (without - left - noise * (count - fewer)) / total)
    return dict(sorted(shares.items(), key=lambda item: -item[1]))


def _terms(axis: Axis, places: Array, degree: int) -> Array:
    """Zero where the setting had no effect, and zero on average elsewhere."""
    known, (low, high) = ~np.isnan(places), axis.ends
    if axis.options and not (are_numbers(axis.options) and len(axis.options) > degree):
        terms = (places[:, None] == np.arange(len(axis.options))).astype(float)
    else:
        across = 2 * (np.nan_to_num(places) - low) / (high - low) - 1
        terms = np.polynomial.legendre.legvander(across, degree)[:, 1:]
    terms -= terms[known].sum(axis=0) / max(1, known.sum())
    terms[~known] = 0
    return np.asarray(terms)


def surface(
    board: Board, x: str, y: str, floor: float | None = None
) -> tuple[Array, Array, Array] | None:
    """Places along each axis, and over that grid a mean of the nearby trials' scores."""
    merits = board.merits
    known = ~np.isnan(merits + board.columns[x] + board.columns[y])
    if np.isfinite(merits[known]).sum() < 4:
        return None
    # A few hopeless trials would otherwise use up the whole scale of colours.
    poor = float(np.quantile(merits[known & np.isfinite(merits)], 0.15))
    floor = poor if floor is None else max(poor, floor)
    merits, reach = np.maximum(merits[known], floor), 0.5 / np.cbrt(known.sum())

    def nearness(path: str) -> tuple[Array, Array]:
        axis, places = board.axes[path], board.columns[path][known]
        low, high = axis.ends
        grid = np.linspace(low, high, len(axis.options) or _CELLS)
        width = 0.2 if axis.options else 0.6 * reach * (high - low)
        return grid, np.exp(-0.5 * np.square((grid[:, None] - places) / width))

    (across, by_x), (up, by_y) = nearness(x), nearness(y)
    weights = by_y @ by_x.T
    means = (by_y * merits) @ by_x.T / np.where(weights > 0.01, weights, np.nan)
    return across, up, board.sign * means
