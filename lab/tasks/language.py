"""A language model: each token of a text, from those before it."""

from collections.abc import Callable, Mapping
from math import exp, log
from typing import Any, ClassVar

import numpy as np

from lab.architecture import Analysis, sight
from lab.data import DataCard, Dataset, Examples
from lab.data.examples import Array
from lab.layers import Head
from lab.portable import words
from lab.settings import Tensor
from lab.tasks import steps
from lab.tasks.base import COST, Direction, Exam, Samples, Task, means, ratio
from lab.tasks.ngrams import kneser_ney

_LENGTH = "length"
_ORDERS = {"characters": 4, "words": 3}
_MOST_COUNTED = 5_000_000  # tokens, for the n-gram model


class LanguageModel(Task):
    name = "language_model"
    target_kind = "next"
    purpose = "the next character or word of a text"
    trivial = "answering by the tokens' shares"
    main = "perplexity"
    metrics: ClassVar[dict[str, Direction]] = {"bits": "min", "accuracy": "max", "loss": "min"}
    split_metrics: ClassVar[dict[str, Direction]] = {"perplexity": "min"}
    exhibits = ("surprise",)
    fits_well = 0.12  # most of a text cannot be foreseen
    fixed = ("data.tokens", "data.vocabulary", "data.min_count", "data.text")
    answers = "What comes next"
    layout = "steps"

    def head(self, card: DataCard) -> Head:
        return Head(card.tokens, "softmax", self.layout)

    def require(self, analysis: Analysis, dataset: Dataset) -> None:
        sight.require_causal(analysis)
        sight.require_any_length(analysis)

    def measure(
        self,
        network: Callable[[Tensor], Tensor],
        batch: Mapping[str, Tensor],
        shaping: Mapping[str, Tensor],
        card: DataCard,
    ) -> dict[str, Tensor]:
        from keras import ops

        losses, is_right = steps.surprises(ops, network(batch["x"]), batch["y"])
        real = ops.cast(batch["y"] > 0, "float32")
        total, length = ops.sum(losses, axis=1), ops.sum(real, axis=1)
        return {
            "bits": total / length / log(2),
            "accuracy": ops.sum(is_right * real, axis=1) / length,
            "loss": total / length,
            COST: total / losses.shape[1],
            _LENGTH: length,
        }

    def scored(self, card: DataCard, measures: dict[str, Array], y: Array) -> dict[str, Array]:
        """Every token counts the same, whatever the length of its window."""
        length = measures[_LENGTH]
        each = {name: ratio(measures[name] * length, length) for name in self.metrics}
        loss = each["loss"].mean()
        return each | {"perplexity": exp(min(loss, 700)) * (1 + each["loss"] - loss)}

    def baseline(self, card: DataCard, examples: Examples, indices: Array) -> dict[str, float]:
        y, shares = examples.y[indices], steps.shares(card.encoding["counts"])
        y = y[y > 0]
        return _scores(shares[y]) | {"accuracy": float(np.mean(y == len(words.RESERVED)))}

    def skill(self, metric: str, score: float, baseline: float) -> float:
        if metric == "perplexity":
            score, baseline = log(max(score, 1)), log(baseline)
        return super().skill(metric, score, baseline)

    def decode(self, card: DataCard, logits: Array) -> dict[str, float]:
        return steps.likeliest(self.activated(card, steps.unpadded(logits)[-1]), card.encoding)

    def assess(self, exam: Exam) -> dict[str, Any]:
        result = {"metrics": means(exam.measures())}
        if dataset := exam.dataset:
            train, held_out = (
                y[y > 0] for y in (dataset.examples.y[dataset.indices["train"]], exam.y)
            )
            order = _ORDERS[exam.card.encoding["tokens"]]
            chances = kneser_ney(train[-_MOST_COUNTED:], held_out, exam.card.tokens, order)
            result["ngram_baseline"] = _scores(chances)
        return result

    def samples(self, dataset: Dataset) -> Samples:
        encoding = dataset.card.encoding
        window = words.text_of(dataset.examples.y[dataset.mixed("train")[0]], encoding)
        prompt = " ".join(window.split()[1:4])[:30] or window[:10]  # whole words, if it has any
        return Samples(words.encode([prompt], encoding)[0], [prompt])


def _scores(chances: Array) -> dict[str, float]:
    loss = -float(np.log(chances).mean())
    return {"bits": loss / log(2), "loss": loss, "perplexity": exp(loss)}
