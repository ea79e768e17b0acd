"""Tasks whose answer is a text, which a search finds."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from math import exp
from typing import Any

import numpy as np

from lab.data import DataCard, Dataset, Examples
from lab.data.examples import Array
from lab.layers import Head
from lab.portable import beams, decoding, words
from lab.portable.batch import Encoding, real_steps
from lab.portable.beams import Hypothesis
from lab.tasks import steps
from lab.tasks.base import Exam, Samples, Task, means, ratio

Ids = Sequence[int]

_SAMPLES = 5
_NEVER_SAID = "\ufffd"  # a true token that training never saw


def truths(y: Array, target: Encoding) -> list[list[str]]:
    return [words.decode(row, target, _NEVER_SAID) for row in y.astype(int).tolist()]


def error_rates(said: Sequence[Sequence[str]], true: Sequence[Sequence[str]]) -> Array:
    """Insertions, deletions and substitutions, as a share of all the true tokens."""
    from rapidfuzz.distance import Levenshtein

    edits = np.array(list(map(Levenshtein.distance, said, true)))
    return ratio(edits, np.array(list(map(len, true))))


class Spelling(Task):
    trivial = "giving the commonest answer"
    fixed = ("data.target_tokens", "data.vocabulary", "data.min_count")
    layout = "steps"

    def head(self, card: DataCard) -> Head:
        return Head(beams.start_of(card.encoding["target"]), "softmax", self.layout)

    @abstractmethod
    def compared(self, said: Sequence[Ids], y: Array, target: Encoding) -> dict[str, Array]:
        """The scores of these answers."""

    def baseline(self, card: DataCard, examples: Examples, indices: Array) -> dict[str, float]:
        """Its loss is that of drawing each token, and the end, by their shares."""
        target, y = card.encoding["target"], examples.y[indices]
        losses, length = -np.log(steps.shares(target["counts"])), real_steps(y)
        loss = (np.where(y > 0, losses[y], 0).sum(axis=1) + losses[0]) / (length + 1)
        return means({"loss": loss} | self.compared([target["commonest"]] * len(y), y, target))

    def searched(self, exam: Exam, how: decoding.Decoding) -> list[Hypothesis]:
        """Each example's best answer."""
        x, target = exam.examples.x[exam.indices], exam.card.encoding["target"]

        def best(rows: Array) -> Array:
            found = decoding.searched(exam.model, x[rows], target, how)
            return np.fromiter((each[0] for each in found), object, len(found))

        return list(decoding.by_length(best, x, exam.model.largest))

    def blamed(self, exam: Exam, best: list[Hypothesis], losses: Array) -> list[str] | None:
        """For each answer, if it is wrong: whether the search or the model is at fault."""
        return None

    def marked(self, exam: Exam) -> tuple[dict[str, Array], dict[str, list[Any]]]:
        """Each example's scores, and its answer beside the truth."""
        target, best = exam.card.encoding["target"], self.searched(exam, exam.decoding)
        measures = exam.measures() | self.compared([x.ids for x in best], exam.y, target)
        table: dict[str, list[Any]] = {
            "answer": [words.text_of(each.ids, target) for each in best],
            "truth": [words.joined(each, target) for each in truths(exam.y, target)],
            "confidence": [exp(each.log_probability) for each in best],
        }
        blame = self.blamed(exam, best, measures["loss"])
        return measures, table | ({"blame": blame} if blame else {})

    def assess(self, exam: Exam) -> dict[str, Any]:
        measures, table = self.marked(exam)
        result: dict[str, Any] = {"metrics": means(measures), "beam": exam.decoding.beam}
        if exam.decoding.beam > 1:
            said = [each.ids for each in self.searched(exam, replace(exam.decoding, beam=1))]
            result["greedy"] = means(self.compared(said, exam.y, exam.card.encoding["target"]))
        if "blame" in table:
            blame = np.array(table["blame"])[measures["exact_match"] == 0].tolist()
            faults = {f"the {x} is to blame": blame.count(x) for x in ("model", "search")}
            result["breakdown"] = {name: {"mistakes": count} for name, count in faults.items()}
        return result

    def samples(self, dataset: Dataset) -> Samples:
        few = dataset.mixed("validation" if dataset.is_validated else "train")[:_SAMPLES]
        examples, encoding = dataset.examples, dataset.card.encoding
        return Samples(
            examples.x[few],
            [examples.label_of(index) for index in few],
            [words.text_of(row, encoding["target"]) for row in examples.y[few]],
        )
