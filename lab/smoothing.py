"""The exponential moving average, with bias correction."""

from collections.abc import Iterable


def smoothed(values: Iterable[float], beta: float) -> list[float]:
    """v ← βv + (1−β)x, divided by 1−βᵗ, so that its start at zero does not drag it down."""
    average, averages = 0.0, []
    for count, value in enumerate(values, 1):
        average = beta * average + (1 - beta) * value
        averages.append(average / (1 - beta**count))
    return averages
