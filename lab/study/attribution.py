"""Which parts of an input drove an answer. Each method gives a value for each of its positions.

All of them explain the evidence for one output, which is taken before the softmax.
"""

from itertools import product
from math import ceil

import numpy as np

from lab.architecture import Row
from lab.data.examples import Array
from lab.layers.base import INPUT
from lab.portable.batch import Progress, quietly
from lab.study.features import columns_of
from lab.study.remembering import remembered
from lab.study.subject import Subject

_COVERS = {1: 24, 2: 6, 3: 4}  # by the number of axes: how many covers span one
_MOST_PLACES = 512


def grad_cam_layers(subject: Subject) -> list[Row]:
    """The maps that come of a convolution and lead to the answer. The best to use is the last."""
    rows, convolved = subject.analysis.rows, set[str]()
    for row in rows:
        if row.applied.family == "convolution" or convolved.intersection(row.layer.inputs):
            convolved.add(row.name)
    leading = {rows[-1].name}
    for row in reversed(rows):
        leading.update(row.layer.inputs if row.name in leading else ())
    maps = [row for row in rows if row.name in convolved & leading and subject.footprint(row.name)]

    def suits(row: Row) -> bool:
        return row.applied.family != "recurrent" and min((row.output_shape or ())[:-1]) >= 3

    last = max((index for index, row in enumerate(maps) if suits(row)), default=0)
    return maps[: last + 1]


@remembered
def grad_cam(subject: Subject, example: Array, output: int, layer: str) -> Array:
    """The layer's maps, each weighted by its mean gradient. Only what speaks for it is kept."""
    view, footprint = subject.view(layer, example), subject.footprint(layer)
    assert footprint
    slopes = subject.ask("slopes", layer, example, output)[: view.steps]
    weights = slopes.reshape(-1, slopes.shape[-1]).mean(axis=0)
    return footprint.spread((view.unpadded @ weights).clip(0), subject.unpadded(example).shape)


@remembered
def saliency(subject: Subject, example: Array, output: int, is_plain: bool = False) -> Array:
    """The gradient times the input's distance from its mean. A word's is taken at its vector.

    The plain one is the gradient's size per deviation, which is high wherever something could be.
    """
    layer, steps = subject.embedding, len(subject.unpadded(example))
    slopes = subject.ask("slopes", layer.name if layer else INPUT, example, output)[:steps]
    if is_plain:
        terms = np.abs(slopes) * (1 if layer else np.sqrt(subject.card.variance or 1))
    elif layer:
        terms = slopes * subject.view(layer.name, example).activations[:steps]
    else:
        terms = slopes * (example[:steps] - _filler(subject, example))
    join = np.max if is_plain else np.sum
    if terms.ndim == 1:
        return np.array([join(terms[each]) for each in columns_of(subject.card).values()])
    return np.asarray(join(terms, axis=-1))


@remembered
def occlusion(
    subject: Subject, example: Array, output: int, *, progress: Progress = quietly
) -> Array:
    """How much the evidence falls without each part. A position gets the mean of its covers'."""
    card, shape = subject.card, subject.unpadded(example).shape
    is_vector = example.ndim == 1 and not subject.embedding
    columns = list(columns_of(card).values()) if is_vector else []
    places = (len(columns),) if is_vector else shape if subject.embedding else shape[:-1]
    covers = _covers(places, one_each=example.ndim == 1)
    filler = np.broadcast_to(_filler(subject, example), example.shape)

    def without(cover: tuple[slice, ...]) -> Array:
        if card.kind == "text":
            rest = np.delete(example, cover[0])
            return np.pad(rest if rest.any() else [1], (0, len(example)))[: len(example)]
        hidden = np.concatenate(columns[cover[0]]) if is_vector else cover
        covered = example.astype(np.float32)
        covered[hidden] = filler[hidden]
        return covered

    logits = subject.over(
        lambda part: np.stack([*map(without, covers[part])]), len(covers), progress, "logits"
    )
    falls = (subject.journey(example).logits - logits) @ subject.task.evidence(card, output)
    total, count = np.zeros(places), np.zeros(places)
    for cover, fall in zip(covers, falls, strict=True):
        total[cover] += fall
        count[cover] += 1
    return total / count


def _filler(subject: Subject, example: Array) -> Array:
    if subject.embedding:
        return np.zeros(1)
    if subject.card.mean:
        return np.array(subject.card.mean)
    cells = subject.unpadded(example).reshape(-1, example.shape[-1])
    return np.asarray(cells.mean(axis=0) if example.ndim > 1 else 0)


def _covers(places: tuple[int, ...], one_each: bool) -> list[tuple[slice, ...]]:
    """Words and columns go one at a time. Other covers overlap by half."""
    axes = []
    for length in places:
        size = ceil(length / (_MOST_PLACES if one_each else _COVERS.get(len(places), 2)))
        starts = {*range(0, length - size, size if one_each else ceil(size / 2)), length - size}
        axes.append([slice(start, start + size) for start in sorted(starts)])
    return list(product(*axes))
