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
_MOST_PLACES, _STOPS = 512, 16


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


def _start(subject: Subject) -> str:
    """Where gradients end. Ids have none."""
    return subject.embedding.name if subject.embedding else INPUT


def _slopes(subject: Subject, layer: str, example: Array, output: int) -> Array:
    start = _start(subject)
    unmoved = np.zeros((1, *(subject.analysis.shape_of(start) or ())))
    return np.asarray(subject.ask("slopes", layer, example, output, start, unmoved)[0])


@remembered
def grad_cam(subject: Subject, example: Array, output: int, layer: str) -> Array:
    """The layer's maps, each weighted by its mean gradient. Only what speaks for it is kept."""
    view, footprint = subject.view(layer, example), subject.footprint(layer)
    assert footprint
    slopes = _slopes(subject, layer, example, output)[: view.steps]
    weights = slopes.reshape(-1, slopes.shape[-1]).mean(axis=0)
    return footprint.spread((view.unpadded @ weights).clip(0), subject.unpadded(example).shape)


@remembered
def saliency(
    subject: Subject,
    example: Array,
    output: int,
    is_plain: bool = False,
    *,
    progress: Progress = quietly,
) -> Array:
    """Integrated gradients: from the mean to the input, or from nothing to a word's vector.

    The plain one is the gradient's size per deviation. It misses what has saturated a unit.
    """
    start, steps = _start(subject), len(subject.unpadded(example))
    if is_plain:
        deviation = np.sqrt(subject.card.variance or 1) if start == INPUT else 1
        terms = np.abs(_slopes(subject, start, example, output)[:steps]) * deviation
    else:
        way = (example if start == INPUT else subject.view(start, example).activations).astype(
            float
        )
        way -= _filler(subject, example) if start == INPUT else 0
        total = np.zeros_like(way)
        for done, left in enumerate(np.split((np.arange(_STOPS) + 0.5) / _STOPS, _STOPS // 2)):
            progress(done, _STOPS // 2)
            shifts = np.multiply.outer(-left, way)
            total += subject.ask("slopes", start, example, output, start, shifts).sum(axis=0)
        terms = (way * total / _STOPS)[:steps]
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
    filler = _filler(subject, example)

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
    falls = (subject.journey(example).logits - logits) @ subject.labelling.evidence(card, output)
    total, count = np.zeros(places), np.zeros(places)
    for cover, fall in zip(covers, falls, strict=True):
        total[cover] += fall
        count[cover] += 1
    return total / count


def _filler(subject: Subject, example: Array) -> Array:
    """An input that says nothing, with the same padding."""
    filler, real = np.array(example, np.float32), subject.real_steps(example)
    if subject.embedding or (example.ndim == 1 and not subject.card.mean):
        return np.zeros_like(filler)
    filler[real] = subject.card.mean or filler[real].reshape(-1, example.shape[-1]).mean(axis=0)
    return filler


def _covers(places: tuple[int, ...], one_each: bool) -> list[tuple[slice, ...]]:
    """Words and columns go one at a time. Other covers overlap by half."""
    axes = []
    for length in places:
        size = ceil(length / (_MOST_PLACES if one_each else _COVERS.get(len(places), 2)))
        starts = {*range(0, length - size, size if one_each else ceil(size / 2)), length - size}
        axes.append([slice(start, start + size) for start in sorted(starts)])
    return list(product(*axes))
