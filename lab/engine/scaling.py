"""Loss scaling, without which small gradients round to zero in float16.

The scale halves at each overflow, whose step is skipped, and doubles after a calm stretch.
"""

from functools import reduce

import keras
import numpy as np
from keras import ops

from lab.engine.state import State
from lab.settings import Tensor

_FIRST_SCALE, _CALM_STEPS = 2.0**15, 2000


def first_scaling(precision: str) -> dict[str, Tensor]:
    if precision != "mixed_float16":
        return {}
    return {"scale": np.float32(_FIRST_SCALE), "calm": np.int32(0)}


def settled(old: State, new: State, gradients: list[Tensor]) -> State:
    """The new state or, if the gradients overflowed, the old weights with a smaller scale."""
    is_finite = reduce(ops.logical_and, (ops.all(ops.isfinite(each)) for each in gradients))
    weights, slots = keras.tree.map_structure(
        lambda after, before: ops.where(is_finite, after, before),
        (new.weights, new.slots),
        (old.weights, old.slots),
    )
    calm = ops.where(is_finite, old.scaling["calm"] + 1, 0)
    change = ops.where(is_finite, ops.where(calm == _CALM_STEPS, 2.0, 1.0), 0.5)
    scaling = {"scale": old.scaling["scale"] * change, "calm": calm % _CALM_STEPS}
    return new._replace(weights=weights, slots=slots, scaling=scaling)
