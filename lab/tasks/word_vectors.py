"""A vector for each word, learned from the company that it keeps."""

from collections.abc import Callable, Mapping
from math import log
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from lab.architecture import Analysis, sight
from lab.data import DataCard, Dataset, Examples
from lab.data.examples import Array
from lab.errors import Refusal
from lab.layers import Head
from lab.portable import contexts, words
from lab.portable.model import Model
from lab.portable.vectors import Vectors
from lab.settings import Tensor
from lab.tasks import analogies, steps
from lab.tasks.base import COST, Direction, Exam, Samples, Task, means, ratio

_CASES = "cases"
_WITHIN_REACH = 0.2  # of the baseline's loss: a word's neighbours are mostly chance
_SAMPLED_RANKS = (0.01, 0.02, 0.04, 0.08, 0.16)  # as shares of the vocabulary


class WordVectors(Task):
    name = "word_vectors"
    target_kind = "context"
    purpose = "a vector for each word of a text"
    trivial = "giving every pair of words the same score"
    main = "loss"
    metrics: ClassVar[dict[str, Direction]] = {"loss": "min"}
    exhibits = ("vectors",)
    fits_well = 0.15
    fixed = tuple(
        f"data.{key}"
        for key in ("method", "negatives", "subsample", "window", "vocabulary", "min_count", "text")
    )
    answers = "What its first word meets"
    layout = "sampled"
    looked_up = ("x", "noise")

    def head(self, card: DataCard) -> Head:
        activation = "linear" if card.encoding["method"] == "glove" else "sigmoid"
        return Head(card.tokens, activation, self.layout)

    def require(self, analysis: Analysis, dataset: Dataset) -> None:
        for name, sees in sight.sights(analysis).items():
            if sees != "here":
                raise Refusal(
                    f"{name}: mixes the words of a text, so it sees the context that it should "
                    "predict. Remove it: an Embedding and an Output are enough."
                )

    def drawn(
        self, batch: Mapping[str, Tensor], draw: Callable[[int], Tensor], card: DataCard
    ) -> dict[str, Tensor]:
        from keras import ops

        return dict(contexts.drawn(ops, batch["x"], draw, card.encoding))

    def measure(
        self,
        network: Callable[[Tensor], Tensor],
        batch: Mapping[str, Tensor],
        shaping: Mapping[str, Tensor],
        card: DataCard,
    ) -> dict[str, Tensor]:
        from keras import ops

        total, cases = contexts.losses(ops, batch, network(batch["x"]), card.encoding)
        # A batch costs the sum over its pairs, so that a learning rate means what word2vec's does.
        return {
            "loss": total / ops.maximum(cases, 1e-9),
            COST: total * total.shape[0],
            _CASES: cases,
        }

    def scored(self, card: DataCard, measures: dict[str, Array], y: Array) -> dict[str, Array]:
        return {"loss": ratio(measures["loss"] * measures[_CASES], measures[_CASES])}

    def baseline(self, card: DataCard, examples: Examples, indices: Array) -> dict[str, float]:
        if card.encoding["method"] != "glove":
            noise = card.encoding["negatives"]
            return {"loss": log(1 + noise) + noise * log(1 + 1 / noise)}
        counts = (y := examples.y[indices])[y > 0]
        spread = np.cov(np.log(counts), aweights=contexts.count_weights(np, counts), bias=True)
        return {"loss": float(spread)}

    def skill(self, metric: str, score: float, baseline: float) -> float:
        return min(1, super().skill(metric, score, baseline) / _WITHIN_REACH)

    def activated(self, card: DataCard, logits: Array) -> Array:
        return logits if card.encoding["method"] == "glove" else np.exp(-np.logaddexp(0, -logits))

    def decode(self, card: DataCard, logits: Array) -> dict[str, float]:
        return steps.likeliest(self.activated(card, logits[0]), card.encoding)

    def assess(self, exam: Exam) -> dict[str, Any]:
        return {"metrics": means(exam.measures())}

    def quiz(self, model: Model, card: DataCard, path: Path) -> dict[str, Any] | None:
        if not analogies.is_a_list(path):
            return None
        return analogies.score(Vectors.of(model.vectors(), card.encoding), path)

    def samples(self, dataset: Dataset) -> Samples:
        known = dataset.card.encoding["vocabulary"]
        ranks = np.unique(np.multiply(_SAMPLED_RANKS, min(len(known), 5000)).astype(int))
        x = ranks[:, None] + len(words.RESERVED)
        return Samples(x, [known[rank] for rank in ranks], field="neighbours")
