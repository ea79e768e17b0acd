"""A synthetic set of volumes, for 3D convolutions."""

import numpy as np

from lab.data.examples import Examples

_COUNT, _SIDE = 2000, 16
# Whether a point, in the solid's own axes, lies inside it.
_SOLIDS = {
    "ball": lambda x, y, z: x**2 + y**2 + z**2 < 1,
    "cube": lambda x, y, z: np.maximum(np.maximum(abs(x), abs(y)), abs(z)) < 0.75,
    "ring": lambda x, y, z: (np.hypot(x, y) - 0.85) ** 2 + z**2 < 0.12,
    "rod": lambda x, y, z: (np.hypot(x, y) < 0.45) & (abs(z) < 1.3),
}


def make_solids() -> Examples:
    """Each is turned, moved and scaled at random, and lies in noise."""
    rng = np.random.default_rng(0)
    grid = np.indices((_SIDE,) * 3).transpose(1, 2, 3, 0) - (_SIDE - 1) / 2
    x, y = np.empty((_COUNT, *grid.shape[:3], 1), np.uint8), np.arange(_COUNT) % len(_SOLIDS)
    for volume, is_inside in zip(x, np.array(list(_SOLIDS.values()))[y], strict=True):
        rotation = np.linalg.qr(rng.normal(size=(3, 3)))[0]
        points = (grid - rng.uniform(-2, 2, 3)) @ rotation / rng.uniform(3.5, 5.5)
        volume[..., 0] = 140 * is_inside(*np.moveaxis(points, -1, 0))
        volume += rng.integers(0, 110, volume.shape, np.uint8)
    names = list(_SOLIDS)
    return Examples(x, y.astype(np.int32), np.zeros(_COUNT, np.int8), names, names, False)
