"""The split: seeded and stratified, or by group, or by time."""

import numpy as np

from lab.data.examples import PARTS, UNUSED, Array
from lab.errors import Refusal
from lab.experiment import Split


def split_indices(y: Array, part: Array, split: Split) -> dict[str, Array]:
    """Which examples belong to each part. One that the data lacks is cut from its training part."""
    part = np.array(part)
    pool = np.flatnonzero(part == PARTS.index("train"))
    shuffled = np.random.default_rng(split.seed).permutation(pool)
    sizes = np.bincount(y[pool])
    by_class = np.split(shuffled[np.argsort(y[shuffled], kind="stable")], np.cumsum(sizes)[:-1])
    taken = np.zeros_like(sizes)
    # The test part is cut first, so that changing the validation share never moves it.
    for name, share in (("test", split.test), ("validation", split.validation)):
        if (
            share == 0
            or (name == "validation" and split.folds)
            or (part == PARTS.index(name)).any()
        ):
            continue
        # Every class stays in training, and joins this part if it has an example to spare.
        quotas = np.minimum(np.maximum(_apportion(sizes, share), 1), (sizes - taken - 1).clip(0))
        for members, start, quota in zip(by_class, taken, quotas, strict=False):
            part[members[start : start + quota]] = PARTS.index(name)
        taken += quotas
    if split.folds:
        _hold_out_fold(y, part, split.folds, split.fold, split.seed)
    return {name: np.flatnonzero(part == index) for index, name in enumerate(PARTS)}


def _hold_out_fold(y: Array, part: Array, folds: int, fold: int, seed: int) -> None:
    """Deal all but the test part into folds, class by class. A class of one stays in training."""
    pool = np.random.default_rng(seed).permutation(np.flatnonzero(part != PARTS.index("test")))
    part[pool] = PARTS.index("train")
    pool = pool[np.bincount(y[pool])[y[pool]] > 1]
    if len(pool) < folds:
        raise Refusal(f"{len(pool)} examples cannot fill {folds} folds. Use fewer.")
    by_class = pool[np.argsort(y[pool], kind="stable")]
    part[by_class[fold - 1 :: folds]] = PARTS.index("validation")


def _apportion(sizes: Array, share: float) -> Array:
    """Round each class's share so that the total is right too: largest remainders go up."""
    exact = sizes * share
    quotas: Array = np.floor(exact).astype(int)
    missing = round(float(sizes.sum()) * share) - quotas.sum()
    quotas[np.argsort(quotas - exact, kind="stable")[:missing]] += 1
    return quotas


def numbered(indices: dict[str, Array], count: int) -> Array:
    """Each example's part, from each part's examples."""
    part = np.full(count, UNUSED, np.int8)
    for number, members in enumerate(indices.values()):
        part[members] = number
    return part


def split_groups(y: Array, part: Array, group: Array, split: Split) -> Array:
    """Each example's part. A group stays whole, and is stratified if it has but one class."""
    _, first, member = np.unique(group * len(PARTS) + part, return_index=True, return_inverse=True)
    strata = y[first] if (y[first][member] == y).all() else np.zeros(len(first), int)
    return numbered(split_indices(strata, part[first], split), len(first))[member]


def split_times(times: Array, part: Array, split: Split) -> Array:
    """Each row's part: the latest are tested, and those before them validate.

    Each fold validates on a later stretch, and trains on all that comes before it.
    """
    part = np.array(part)
    pool = np.sort(times[part == 0])

    def cut(rows: int, number: int) -> None:
        if rows := min(rows, (part == 0).sum() - 1):
            part[(part == 0) & (times >= pool[(part == 0).sum() - rows])] = number

    if not len(pool):
        return part
    if split.test and not (part == 2).any():
        cut(max(1, round(split.test * len(pool))), 2)
    if split.folds:
        stretch = int((part == 0).sum()) // (split.folds + 1)
        cut(stretch * (split.folds - split.fold), UNUSED)
        cut(stretch, 1)
    elif split.validation and not (part == 1).any():
        cut(max(1, round(split.validation * len(pool))), 1)
    return part
