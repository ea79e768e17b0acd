"""Studying a network that writes: its surprise, its search, and its mistakes."""

from typing import Any, NamedTuple

import numpy as np

from lab.data.examples import Array
from lab.portable.batch import Progress, quietly
from lab.portable.beams import Hypothesis
from lab.portable.decoding import Decoding
from lab.study.remembering import remembered
from lab.study.subject import Subject
from lab.tasks.steps import unpadded

MOST_MARKED, _AT_ONCE = 2000, 256


class Search(NamedTuple):
    answers: list[Hypothesis]  # the best first
    prefixes: list[Hypothesis]  # all that a decoder's beam held


class Mistake(NamedTuple):
    number: int  # in the data
    answer: str
    truth: str
    confidence: float
    blame: str = ""  # "search" or "model", if that is known


def chances(subject: Subject, example: Array) -> Array:
    """Steps × tokens, without padding."""
    return subject.task.activated(subject.card, unpadded(subject.journey(example).logits))


@remembered
def search(subject: Subject, example: Array, how: Decoding) -> Search:
    return Search(*subject.ask("searched", example, how))


@remembered
def attention(subject: Subject, example: Array, answer: Hypothesis) -> dict[str, Array]:
    return dict(subject.ask("attention", example, answer.ids))


@remembered
def mistakes(
    subject: Subject, part: str, how: Decoding, *, progress: Progress = quietly
) -> tuple[list[Mistake], int]:
    """The most confident first, and how many examples were tried."""
    indices, found = subject.dataset.mixed(part)[:MOST_MARKED], list[Mistake]()
    for done, some in enumerate(np.split(indices, range(_AT_ONCE, len(indices), _AT_ONCE))):
        progress(done * _AT_ONCE, len(indices))
        table: dict[str, list[Any]] = subject.ask("marked", subject.task, some, how)[1]
        found += map(Mistake, some.tolist(), *table.values())
    wrong = [each for each in found if each.answer.split() != each.truth.split()]
    return sorted(wrong, key=lambda each: -each.confidence), len(indices)
