"""The linear baseline: the score of a model with no hidden layer, on simple features."""

import hashlib
import warnings
from collections.abc import Callable
from math import ceil, prod
from typing import TYPE_CHECKING, Any

import numpy as np

from lab.data import DataCard, Dataset
from lab.data.examples import Array
from lab.portable.batch import PADDING

if TYPE_CHECKING:
    from lab.tasks.labelling import Labelling

MOST_EXAMPLES, _MOST_FEATURES, _MOST_VALUES = 20_000, 1000, 2**24
_PENALTIES = (0.1, 10, 1000)
_SPANS = 4
Predictor = Callable[[Array], Array]  # from inputs to what a head gives before its activation


def linear_baseline(
    task: "Labelling", dataset: Dataset, merit: Callable[[Array, Array], float]
) -> Predictor:
    """Its penalty is chosen on validation, by the `merit` of its outputs for the targets."""
    card, examples = dataset.card, dataset.examples
    train = dataset.mixed("train")
    if len(train) > MOST_EXAMPLES:  # with one of each class, however rare
        y = examples.y[train]
        firsts = train[np.unique(y, return_index=True)[1]] if y.ndim == 1 else train[:0]
        train = np.union1d(train[:MOST_EXAMPLES], firsts)
    features, seen = _learn_features(card, examples.x, train)

    def outputs(weights: Array, x: Any) -> Array:
        return np.asarray(x @ weights[:-1] + weights[-1], np.float32)

    key = hashlib.sha256(f"{task.name}{card.digest}".encode() + train.tobytes()).hexdigest()
    file = dataset.cache and dataset.cache / f"linear-{key[:16]}.npy"
    if file and file.exists():
        best = np.load(file)
    else:
        held_out = dataset.mixed("validation")[:MOST_EXAMPLES]
        penalties = _PENALTIES if len(held_out) else _PENALTIES[1:2]
        with warnings.catch_warnings(action="ignore"):  # that the solver stopped at its limit
            best, *others = (task.linear(card, seen, examples.y[train], x) for x in penalties)
        if others:
            x, y = features(examples.x[held_out]), examples.y[held_out]
            best = max(best, *others, key=lambda weights: merit(outputs(weights, x), y))
        if file:
            np.save(partial := file.with_suffix(".partial.npy"), best)
            partial.replace(file)
    return lambda x: outputs(best, features(x))


def _learn_features(card: DataCard, x: Array, train: Array) -> tuple[Callable[[Array], Any], Any]:
    """The function that makes them, and those of the training examples."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import StandardScaler

    if card.kind == "text":
        weighting = TfidfTransformer(sublinear_tf=True)
        seen = weighting.fit_transform(_counts(x[train], card.tokens))
        # Rows of length 1 would make each of the penalties too heavy.
        return lambda ids: 5 * weighting.transform(_counts(ids, card.tokens)), 5 * seen
    summary = _summarised if card.kind in ("recordings", "audio") else _pooled
    chunks = np.array_split(train, 1 + len(train) * x[0].size // _MOST_VALUES)
    scaler = StandardScaler()
    seen = scaler.fit_transform(np.concatenate([summary(x[chunk]) for chunk in chunks]))
    return lambda values: scaler.transform(summary(values)), seen


def _counts(ids: Array, tokens: int) -> Any:
    from scipy.sparse import csr_matrix

    rows, places = np.nonzero(ids)
    return csr_matrix((np.ones(len(rows)), (rows, ids[rows, places])), (len(ids), tokens))


def _pooled(x: Array) -> Array:
    """The values themselves or, if they are many, their means over blocks."""
    x, axes = np.where(x == PADDING, 0, x).astype(np.float32), range(1, x.ndim - 1)
    for axis in axes:
        side = ceil((prod(x.shape[1:]) / _MOST_FEATURES) ** (1 / (x.ndim - 1 - axis)))
        x = np.add.reduceat(x, np.arange(0, x.shape[axis], side), axis)
    return x.reshape(len(x), -1)


def _summarised(x: Array) -> Array:
    """Each channel's mean and deviation, and its means over a few spans of the real steps."""
    rows = []
    for padded in x:
        steps = padded[padded[:, 0] != PADDING]
        spans = np.array_split(steps.repeat(_SPANS, axis=0), _SPANS)
        rows.append([steps.mean(axis=0), steps.std(axis=0), *(each.mean(axis=0) for each in spans)])
    return np.reshape(rows, (len(x), -1))
