"""Each example's scores, with dropout off. Validation and evaluation share this."""

from collections.abc import Mapping, Sequence

import numpy as np

from lab.data import DataCard
from lab.engine.network import Network
from lab.layers import Layer, noise
from lab.settings import Tensor
from lab.tasks import Task
from lab.tasks.base import COST

_KEY = np.zeros(2, np.int32)


def score(
    network: Network,
    layers: Sequence[Layer],
    task: Task,
    card: DataCard,
    values: list[Tensor],
    batch: Mapping[str, Tensor],
    indices: Tensor,
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The task's measures, and the layers' outputs. An example's index decides what it draws."""
    seen: dict[str, Tensor] = {}

    def predict(x: Tensor) -> Tensor:
        seen.update(network.forward(layers, x, training=False, factored=True))
        return seen[layers[-1].name]

    def draw(count: int) -> Tensor:
        return noise.uniform((indices.shape[0], count), _KEY, indices)

    with network.holding(values):
        measures = task.measure(predict, {**batch, **task.drawn(batch, draw, card)}, {}, card)
    return {name: x for name, x in measures.items() if name != COST}, seen
