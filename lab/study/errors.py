"""A split's answers beside its targets."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lab.data.describing import in_words
from lab.data.examples import Array
from lab.portable.batch import Progress, quietly
from lab.study.intervals import Estimate, of_score, of_share
from lab.study.remembering import remembered
from lab.study.subject import Subject

_BINS = 10


class Calibration(NamedTuple):
    """For each tenth of probability that has answers."""

    said: Array
    happened: Array
    counts: Array

    @classmethod
    def of(cls, chances: Array, truth: Array) -> "Calibration":
        bins = np.searchsorted(np.linspace(0, 1, _BINS + 1)[1:-1], chances)
        counts, said, happened = (np.bincount(bins, x) for x in (None, chances, truth))
        used = counts > 0
        return cls(said[used] / counts[used], happened[used] / counts[used], counts[used])

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(np.average(abs(self.said - self.happened), weights=self.counts))


class Decision(NamedTuple):
    """Saying yes from a threshold on."""

    hits: int
    false_alarms: int
    misses: int
    rejections: int

    @property
    def precision(self) -> Estimate | None:
        return _share(self.hits, self.false_alarms)

    @property
    def recall(self) -> Estimate | None:
        return _share(self.hits, self.misses)

    @property
    def false_rate(self) -> Estimate | None:
        return _share(self.false_alarms, self.rejections)

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(1, 2 * self.hits + self.false_alarms + self.misses)


def _share(some: int, others: int) -> Estimate | None:
    return of_share(some / (some + others), some + others) if some + others else None


@dataclass(frozen=True)
class YesOrNo:
    """One class against the rest, or one label where it is known."""

    chances: Array
    truth: Array

    @property
    def has_both(self) -> bool:
        return bool(self.truth.any() and not self.truth.all())

    def at(self, threshold: float) -> Decision:
        says, is_so = self.chances >= threshold, self.truth
        cases = (says & is_so, says & ~is_so, ~says & is_so, ~says & ~is_so)
        return Decision(*(int(case.sum()) for case in cases))

    def roc(self) -> tuple[Array, Array, float]:
        """The false and the true positive rates, and the area under them."""
        from sklearn.metrics import auc, roc_curve

        false, true, _ = roc_curve(self.truth, self.chances)
        return false, true, float(auc(false, true))

    def precision_recall(self) -> tuple[Array, Array, float]:
        """The recalls, the precisions, and the average precision."""
        from sklearn.metrics import average_precision_score, precision_recall_curve

        precisions, recalls, _ = precision_recall_curve(self.truth, self.chances)
        return recalls, precisions, float(average_precision_score(self.truth, self.chances))

    def calibration(self) -> Calibration:
        return Calibration.of(self.chances, self.truth)


@dataclass(frozen=True)
class Marked:
    """Each array has an entry for each example of the split."""

    subject: Subject
    part: str
    indices: Array  # into the data
    y: Array
    outputs: Array

    @classmethod
    def of(cls, subject: Subject, part: str, progress: Progress = quietly) -> "Marked":
        logits, indices = subject.logits(part, progress=progress), subject.dataset.indices[part]
        outputs = subject.task.activated(subject.card, logits)
        return cls(subject, part, indices, subject.dataset.examples.y[indices], outputs)

    @cached_property
    def guessed(self) -> Array:
        return self.subject.labelling.guessed(self.outputs)

    @cached_property
    def severity(self) -> Array:
        return self.subject.labelling.mistakes(self.subject.card, self.outputs, self.y)

    def places_of(self, indices: Array) -> Array:
        order = np.argsort(self.indices)
        return np.asarray(order[np.searchsorted(self.indices, indices, sorter=order)])

    def has_the_examples_of(self, other: "Marked") -> bool:
        own, theirs = (x.subject.dataset.examples.names[x.indices] for x in (self, other))
        return np.array_equal(np.sort(own), np.sort(theirs)) and self.y.shape == other.y.shape

    def in_words(self, place: int) -> tuple[str, str]:
        """The target, and the answer."""
        classes = self.subject.card.classes
        return in_words(self.y[place], classes), in_words(self.guessed[place], classes)

    def worst(self) -> Array:
        """The places of the mistakes, the most confident or the largest first."""
        return np.argsort(-self.severity, kind="stable")[: np.count_nonzero(self.severity)]

    def confusion(self) -> Counter[tuple[int, int]]:
        """By the true class and the answer. With thousands of classes, most pairs never occur."""
        return Counter(zip(self.y.tolist(), self.guessed.tolist(), strict=True))

    def confused(self, real: int, said: int) -> Array:
        """The places of one cell's examples, the most confident first."""
        places = np.flatnonzero((self.y == real) & (self.guessed == said))
        return places[np.argsort(-self.outputs[places, said], kind="stable")]

    def breakdown(self) -> dict[str, dict[str, Any]]:
        return self.subject.labelling.breakdown(self.subject.card, self.outputs, self.y)

    def yes_or_no(self, output: int) -> YesOrNo:
        truth = self.subject.labelling.truth(self.y, output)
        return YesOrNo(self.outputs[truth >= 0, output], truth[truth >= 0] == 1)

    def calibration(self) -> Calibration:
        """Of the class that it names; or of all the labels that are known."""
        if self.y.ndim == 1:
            return Calibration.of(self.outputs.max(axis=1), self.guessed == self.y)
        return Calibration.of(self.outputs[self.y >= 0], self.y[self.y >= 0])

    def scores(self) -> dict[str, Estimate]:
        return _scores(self.subject, self.part)

    def baseline(self) -> dict[str, float]:
        subject = self.subject
        return subject.task.baseline(subject.card, subject.dataset.examples, self.indices)


@remembered
def _scores(subject: Subject, part: str) -> dict[str, Estimate]:
    dataset, task = subject.dataset, subject.labelling
    measures = subject.measures(subject.logits(part), dataset.examples.y[dataset.indices[part]])
    directions = task.metrics | task.split_metrics
    return {name: of_score(x, directions[name] == "max") for name, x in measures.items()}
