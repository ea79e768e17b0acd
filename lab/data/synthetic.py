"""Data sets that are made on demand. Each gives the arrays that an .npz would hold."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from lab.data.examples import Array

Arrays = dict[str, Array]
_COUNT, _SIDE = 2000, 16
# Whether a point, in the solid's own axes, lies inside it.
_SOLIDS = {
    "ball": lambda x, y, z: x**2 + y**2 + z**2 < 1,
    "cube": lambda x, y, z: np.maximum(np.maximum(abs(x), abs(y)), abs(z)) < 0.75,
    "ring": lambda x, y, z: (np.hypot(x, y) - 0.85) ** 2 + z**2 < 0.12,
    "rod": lambda x, y, z: (np.hypot(x, y) < 0.45) & (abs(z) < 1.3),
}


def solids() -> Arrays:
    """Each is turned, moved and scaled at random, and lies in noise."""
    rng = np.random.default_rng(0)
    grid = np.indices((_SIDE,) * 3).transpose(1, 2, 3, 0) - (_SIDE - 1) / 2
    x, y = np.empty((_COUNT, *grid.shape[:3], 1), np.uint8), np.arange(_COUNT) % len(_SOLIDS)
    for volume, is_inside in zip(x, np.array(list(_SOLIDS.values()))[y], strict=True):
        rotation = np.linalg.qr(rng.normal(size=(3, 3)))[0]
        points = (grid - rng.uniform(-2, 2, 3)) @ rotation / rng.uniform(3.5, 5.5)
        volume[..., 0] = 140 * is_inside(*np.moveaxis(points, -1, 0))
        volume += rng.integers(0, 110, volume.shape, np.uint8)
    return {"x": x, "y": np.array(list(_SOLIDS))[y]}


def shapes() -> Arrays:
    """Outlines in random colours, on noise."""
    rng, side = np.random.default_rng(0), 32
    distances: dict[str, Callable[[Array, Array], Array]] = {
        "circle": np.hypot,
        "wheel": lambda x, y: np.maximum(1 - np.minimum(abs(x), abs(y)), np.hypot(x, y) - 0.2),
        "square": lambda x, y: np.maximum(abs(x), abs(y)) * 1.15,
        "triangle": lambda x, y: np.maximum(-y, y / 2 + abs(x) * 0.866) * 1.6,
    }
    names = np.resize(list(distances), _COUNT)
    x = rng.integers(0, 90, (_COUNT, side, side, 3), np.uint8)
    grid = np.arange(side) + 1j * np.arange(side)[:, None]
    for picture, name in zip(x, names, strict=True):
        centre, turn = complex(*rng.uniform(12, 19, 2)), np.exp(2j * np.pi * rng.random())
        points = (grid - centre) * turn / rng.uniform(6, 10)
        picture[abs(distances[name](points.real, points.imag) - 1) < 0.15] = rng.integers(
            120, 256, 3
        )
    return {"x": x, "y": names}


def _curves(kind: str) -> Arrays:
    rng, y = np.random.default_rng(0), np.arange(1000) % 2
    t = rng.random(len(y))
    points = {
        "moons": np.where(y, 1 + 0.5j - np.exp(1j * np.pi * t), np.exp(1j * np.pi * t)),
        "circles": (1.2 - 0.6 * y) * np.exp(2j * np.pi * t),
        "spirals": (0.3 + 2.2 * t) * np.exp(1j * np.pi * (3 * t + y)),
    }[kind]
    return {"x": np.c_[points.real, points.imag] + rng.normal(0, 0.12, (len(y), 2)), "y": y}


def digits() -> Arrays:
    from sklearn.datasets import load_digits

    data = load_digits()
    return {"x": (data.images * 255 / 16).round().astype(np.uint8), "y": data.target}


def digit_strings() -> Arrays:
    """One to three numbers in a line. Each digit has its own width, and none is in two parts."""
    rng, source, longest = np.random.default_rng(0), digits(), 120
    pools = {"train": (0, 1300, 6000), "val": (1300, 1550, 500), "test": (1550, 1797, 500)}
    order, arrays = rng.permutation(len(source["y"])), Arrays()
    for part, (start, stop, count) in pools.items():
        x, lengths, texts = np.zeros((count, longest, 8), np.float32), np.zeros(count, int), []
        for index in range(count):
            numbers = [
                rng.choice(order[start:stop], n) for n in rng.integers(1, 4, rng.integers(1, 4))
            ]
            for number in numbers:
                for digit in number:
                    columns = np.linspace(0.5, 7.5, rng.integers(7, 12)).astype(int)
                    x[index, lengths[index] :][: len(columns)] = source["x"][digit].T[columns]
                    lengths[index] += len(columns)
                lengths[index] += rng.integers(4, 8)
            texts.append(" ".join("".join(map(str, source["y"][each])) for each in numbers))
        arrays |= {f"x_{part}": x, f"y_{part}": np.array(texts), f"lengths_{part}": lengths}
    return arrays


def shelves() -> Arrays:
    """Two or three clothes side by side. 30% of the labels are unknown, but none in the test."""
    rng = np.random.default_rng(0)
    with np.load(Path(__file__).parent / "bundled/fashion-mnist.npz") as file:
        source = dict(file)
    # No item is in two parts.
    pools = {"train": ("train", 0, 8500), "val": ("train", 8500, 10_000), "test": ("test", 0, 2000)}
    arrays = {"class_names": source["class_names"]}
    for part, (origin, start, stop) in pools.items():
        picks = rng.integers(start, stop, (stop - start, 3))
        items, labels = source[f"x_{origin}"][picks], np.eye(10)[source[f"y_{origin}"][picks]]
        is_empty = rng.integers(0, 6, (len(picks), 1)) == np.arange(3)
        items[is_empty], labels[is_empty] = 0, 0
        y = labels.max(axis=1)
        y[rng.random(y.shape) < (0 if part == "test" else 0.3)] = np.nan
        arrays |= {f"x_{part}": np.concatenate(items.swapaxes(0, 1), axis=2), f"y_{part}": y}
    return arrays


MAKERS: dict[str, Callable[[], Arrays]] = {
    "digits": digits,
    "digit-strings": digit_strings,
    "fashion-shelves": shelves,
    "synthetic-shapes": shapes,
    "synthetic-solids": solids,
    **{f"synthetic-{kind}": partial(_curves, kind) for kind in ("moons", "circles", "spirals")},
}
