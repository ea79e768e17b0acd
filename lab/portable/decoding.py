"""A sequence model's answers, as records: the first field is the prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp
from typing import Any

import numpy as np

from lab.errors import Refusal
from lab.portable import alignments, beams, generating, words
from lab.portable.batch import Array, Encoding, real_steps
from lab.portable.beams import Hypothesis
from lab.portable.model import Model
from lab.portable.vectors import Vectors

LIMITS = {
    "beam": (1, 100),
    "length_penalty": (0, 2),
    "temperature": (0, 10),
    "length": (1, 100_000),
    "seed": (0, 2**32),
}
# By the target's kind.
OPTIONS = {
    "text": ("beam", "length_penalty"),
    "transcript": ("beam",),
    "next": ("temperature", "length", "seed"),
}
_NEIGHBOURS = 10


@dataclass(frozen=True)
class Decoding:
    beam: int = 5  # 1 is greedy
    length_penalty: float = 0.7  # an answer ranks by log P / length^this
    temperature: float = 0.8  # 0 always takes the likeliest token
    length: int = 200  # tokens to generate
    seed: int = 0

    @classmethod
    def given(cls, encoding: Encoding, **options: Any) -> "Decoding":
        """Those that are None are left out. Raises Refusal for one that would have no effect."""
        options = {name: value for name, value in options.items() if value is not None}
        for name, value in options.items():
            if name not in OPTIONS.get(encoding["target"]["kind"], ()):
                raise Refusal(f"{name} does not apply to this run's task. Leave it out.")
            low, high = LIMITS[name]
            if not low <= value <= high:
                raise Refusal(f"{name} must be from {low} to {high:,}; got {value}.")
        return cls(**options)


def records(**columns: Any) -> Array:
    kinds = [(k, object if isinstance(x, list) else x.dtype) for k, x in columns.items()]
    table = np.empty(len(next(iter(columns.values()))), kinds)
    for name, values in columns.items():
        table[name] = values
    return table


def by_length(work: Callable[[Array], Array], x: Array, size: int) -> Array:
    """`work` gets the places of examples of like length. The results are in their own order."""
    order = np.argsort(real_steps(x), kind="stable")
    parts = [work(order[start : start + size]) for start in range(0, len(x), size)]
    return np.asarray(np.concatenate(parts)[np.argsort(order)])


def searched(
    model: Model, x: Array, target: Encoding, decoding: Decoding, **more: Any
) -> list[list[Hypothesis]]:
    """Each example's best answers. One may be twice as long as any in training."""
    if target["kind"] == "text":
        limits = len(x), beams.start_of(target), 2 * target["longest"]
        return beams.search(
            model.stepper(x), *limits, decoding.beam, decoding.length_penalty, **more
        )
    if decoding.beam == 1:
        return [[alignments.greedy(frames)] for frames in model(x)]
    return [alignments.search(frames, decoding.beam) for frames in model(x)]


def _spelled(model: Model, x: Array, encoding: Encoding, decoding: Decoding) -> Array:
    best = [each[0] for each in searched(model, x, encoding["target"], decoding)]
    return records(
        prediction=[words.text_of(each.ids, encoding["target"]) for each in best],
        confidence=np.array([exp(each.log_probability) for each in best]),
    )


def _written(model: Model, x: Array, encoding: Encoding, decoding: Decoding) -> Array:
    settings = decoding.length, decoding.temperature, decoding.seed
    x = x * (x > 1).any(axis=1, keepdims=True)  # an empty prompt is read as one unknown token
    return records(
        prediction=[
            words.text_of(ids, encoding)
            for ids in generating.continued(model, x, encoding, *settings)
        ],
        perplexity=generating.perplexities(model, x, encoding),
    )


def _neighbours(model: Model, x: Array, encoding: Encoding, decoding: Decoding) -> Array:
    """Of the sum of a text's known words."""
    vectors, is_known = Vectors.of(model.vectors(), encoding), x > 1
    places, cosines = vectors.nearest((x - len(words.RESERVED)).clip(0), is_known, _NEIGHBOURS)
    cosines[~is_known.any(axis=1)] = -np.inf
    found = [
        [vectors.words[i] for i in row[x > -np.inf]] for row, x in zip(places, cosines, strict=True)
    ]
    return records(
        prediction=["".join(each[:1]) for each in found],
        similarity=np.where(cosines[:, 0] > -np.inf, cosines[:, 0], np.nan),
        neighbours=[" ".join(each) for each in found],
    )


_BY_KIND = {"text": _spelled, "transcript": _spelled, "next": _written, "context": _neighbours}


def decoded(model: Model, x: Array, encoding: Encoding, decoding: Decoding) -> Array:
    """For any other kind of target, the model's outputs as they are."""
    if not (decode := _BY_KIND.get(encoding["target"]["kind"])):
        return model.run(x)
    size = len(x) if decode is _neighbours else model.largest
    return by_length(lambda rows: decode(model, x[rows], encoding, decoding), x, size)
