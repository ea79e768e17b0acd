"""One text from another: an encoder reads the source, and a decoder writes the target."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

import numpy as np

from lab.architecture import Analysis, sight
from lab.data import DataCard, Dataset, Examples
from lab.data.examples import Array
from lab.errors import Refusal
from lab.portable import beams, words
from lab.portable.batch import Encoding, real_steps
from lab.portable.beams import Hypothesis
from lab.settings import Tensor
from lab.tasks import steps
from lab.tasks.base import Direction, Exam
from lab.tasks.spelling import Ids, Spelling, error_rates, truths


class Seq2Seq(Spelling):
    name = "seq2seq"
    target_kind = "text"
    purpose = "one text from another, such as a translation"
    main = "accuracy"  # with long targets, exact matches are too rare to tell epochs apart
    metrics: ClassVar[dict[str, Direction]] = {
        "accuracy": "max",
        "exact_match": "max",
        "loss": "min",
    }
    exhibits = ("beam",)
    answers = "By greedy search"
    fits_well = 0.6

    def require(self, analysis: Analysis, dataset: Dataset) -> None:
        if not analysis.sources[1:]:
            raise Refusal(
                "seq2seq needs an encoder and a decoder. Put a Decoder between their layers, or "
                "list them under model.parts."
            )
        decoder = {analysis.sources[-1], *sight.sights(analysis)}
        rows = [row for row in analysis.rows if row.name in decoder - {analysis.sources[-1]}]
        for row in analysis.rows:
            if row.layer.family == "output" and row.name not in decoder:
                raise Refusal(f"{row.name}: a head belongs in the decoder.")
        sight.require_causal(analysis)
        if all(decoder.issuperset(row.layer.inputs) for row in rows):
            raise Refusal(
                "the decoder never reads the encoder. Give it a recurrent layer, or a "
                "CrossAttention."
            )
        sight.require_any_length(analysis)

    def measure(
        self,
        network: Callable[[Tensor], Tensor],
        batch: Mapping[str, Tensor],
        shaping: Mapping[str, Tensor],
        card: DataCard,
    ) -> dict[str, Tensor]:
        from keras import ops

        y = batch["y"]
        so_far = beams.forced(y, card.encoding["target"], ops)
        losses, is_right = steps.surprises(ops, network([batch["x"], so_far]), y)
        length = ops.sum(ops.cast(so_far > 0, "float32"), axis=1)
        return {
            "accuracy": 1 - ops.sum(1 - is_right, axis=1) / length,
            "exact_match": ops.min(is_right, axis=1),  # so greedy search would write it
            "loss": ops.sum(losses, axis=1) / length,
        }

    def compared(self, said: Sequence[Ids], y: Array, target: Encoding) -> dict[str, Array]:
        answers, true = [words.decode(ids, target) for ids in said], truths(y, target)
        return {
            "exact_match": np.array([a == b for a, b in zip(answers, true, strict=True)], float),
            "error_rate": error_rates(answers, true),
        }

    def baseline(self, card: DataCard, examples: Examples, indices: Array) -> dict[str, float]:
        y, usual = examples.y[indices], np.argmax(card.encoding["target"]["counts"])
        right = (y == usual).sum(axis=1) if usual else 1
        accuracy = float(np.mean(right / (real_steps(y) + 1)))
        return {"accuracy": accuracy} | super().baseline(card, examples, indices)

    def blamed(self, exam: Exam, best: list[Hypothesis], losses: Array) -> list[str]:
        """The search is, if the truth ranks above what it found."""
        penalty, blame = exam.decoding.length_penalty, []
        for found, ids, loss in zip(best, beams.ended(exam.y), losses, strict=True):
            was_missed = Hypothesis(ids, -loss * len(ids)).score(penalty) > found.score(penalty)
            blame.append("search" if was_missed and 1 not in ids else "model")
        return blame

    def decode(self, card: DataCard, logits: Array) -> dict[str, float]:
        chances = self.activated(card, logits)
        text = words.text_of(chances.argmax(axis=1), card.encoding["target"])
        return {text: float(chances.max(axis=1).prod())}
