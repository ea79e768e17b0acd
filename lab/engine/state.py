"""What goes into and out of the compiled step."""

from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from lab.optimizers import Slots
from lab.settings import Tensor

Sums = dict[str, Tensor]  # each metric summed over the examples so far


class State(NamedTuple):
    """All that training changes. Randomness has no state: it is keyed by seed, step and layer."""

    weights: list[Tensor]
    statistics: list[Tensor]  # weights that are not trained, such as moving averages
    slots: list[Slots]
    step: Tensor
    scaling: dict[str, Tensor]  # of the loss, in float16 alone

    @property
    def values(self) -> list[Tensor]:
        """In the order of a network's `variables`."""
        return [*self.weights, *self.statistics]


class Constants(NamedTuple):
    """What a run gives the step besides its state."""

    arrays: dict[str, Tensor]  # the data, resident on the device
    layer_numbers: list[dict[str, Any]]
    optimizer_numbers: dict[str, Any]
    shaping: dict[str, Tensor]
    augmentation: dict[str, Any]  # its numbers, its seed, and the channels' axes
    seeds: list[Tensor]  # of the layers
    seed: Tensor  # of what the task draws
    buckets: Tensor  # each example's, if there are any
    watches: Tensor  # whether to measure the gradients


class Batches(NamedTuple):
    """A row per step."""

    indices: Tensor  # which examples
    weights: Tensor  # what each weighs: padding weighs 0
    factors: Tensor  # on the learning rate


def on_device(tree: Any) -> Any:
    def convert(value: Any) -> Any:
        if value is None:
            return None
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        return ops.convert_to_tensor(array)

    return keras.tree.map_structure(convert, tree)


def names_in(state: State, sums: Sums, keys: list[str]) -> tuple[State, Sums]:
    """The same structure, holding each array's name in a checkpoint. `keys` name the values."""
    trained, others = keys[: len(state.weights)], keys[len(state.weights) :]
    slots = [
        {x: f"{key}/{x}" for x in each} for key, each in zip(trained, state.slots, strict=True)
    ]
    scaling = {name: f"scaling/{name}" for name in state.scaling}
    return State(trained, others, slots, "step", scaling), {x: f"sums/{x}" for x in sums}
