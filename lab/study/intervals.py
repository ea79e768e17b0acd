"""95% intervals, for examples that were drawn independently."""

from math import inf, sqrt
from typing import NamedTuple

from lab.data.examples import Array

_Z = 1.959964


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def of_share(share: float, count: float) -> Estimate:
    """Wilson's, which stays honest for few examples and at 0 or 1."""
    pull = _Z**2 / count
    middle = (share + pull / 2) / (1 + pull)
    margin = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Estimate(share, max(0, middle - margin), min(1, middle + margin))


def of_score(values: Array, is_share: bool) -> Estimate:
    """From each example's value. A share counts as so many examples as would have its error."""
    mean, squared_error = float(values.mean()), float(values.var()) / len(values)
    if is_share:
        mean = min(max(mean, 0), 1)
        worth = mean * (1 - mean) / squared_error if squared_error > 1e-18 else len(values)
        return of_share(mean, min(worth, len(values)))
    if (freedom := len(values) - 1) < 1:
        return Estimate(mean, 0, inf)
    from scipy.special import stdtrit

    margin = float(stdtrit(freedom, 0.975)) * sqrt(squared_error * len(values) / freedom)
    return Estimate(mean, max(0, mean - margin), mean + margin)
