"""Random numbers for the compiled step, as a hash of (seed, counter, position).

A backend's own generator cost more than all the rest of a small network's step under XLA. This one
fuses with what uses it, and gives the same numbers on every backend.
"""

from math import prod

import numpy as np

from lab.layers.base import Shape
from lab.settings import Tensor


def uniform(shape: Shape, key: Tensor, rows: Tensor | None = None) -> Tensor:
    """Values in [0, 1], decided by the two integers in `key`.

    Given a number for each of the `rows`, a row's values do not depend on its place.
    """
    from keras import ops

    def mixed(x: Tensor) -> Tensor:  # the 32-bit finaliser of MurmurHash3
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
            x = (x ^ ops.right_shift(x, shift)) * np.uint32(factor)
        return x ^ ops.right_shift(x, 16)

    seed, counter = ops.unstack(ops.cast(key, "uint32"))
    positions = ops.cast(ops.reshape(ops.arange(prod(shape)), shape), "uint32")
    if rows is not None:
        positions = positions[:1] + mixed(ops.cast(rows, "uint32"))[:, None]
    return ops.cast(mixed(positions + mixed(seed + mixed(counter))), "float32") * 2.0**-32
