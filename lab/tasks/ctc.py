"""A transcript for a sequence of frames, with no alignment given between them."""

from collections.abc import Callable, Mapping, Sequence
from math import exp
from typing import ClassVar

import numpy as np

from lab.architecture import Analysis, sight
from lab.data import DataCard, Dataset
from lab.data.examples import Array
from lab.errors import Refusal
from lab.layers.core import IMPOSSIBLE
from lab.portable import alignments, words
from lab.portable.batch import Encoding, real_steps
from lab.settings import Tensor
from lab.tasks.base import Direction
from lab.tasks.spelling import Ids, Spelling, error_rates, truths

_PATH = "path"


class Ctc(Spelling):
    name = "ctc"
    target_kind = "transcript"
    purpose = "a transcript for each recording or sequence"
    main = "character_error_rate"
    monitor = "loss"  # for many epochs a network may say nothing but blanks
    metrics: ClassVar[dict[str, Direction]] = {"loss": "min"}
    split_metrics: ClassVar[dict[str, Direction]] = {
        "character_error_rate": "min",
        "word_error_rate": "min",
    }
    exhibits = ("frames",)
    answers = "Its likeliest path"

    def require(self, analysis: Analysis, dataset: Dataset) -> None:
        sight.require_any_length(analysis)
        examples = dataset.examples
        needed, given = alignments.frames_needed(examples.y), real_steps(examples.x)
        left = sight.steps_left(analysis, given)
        if len(short := np.flatnonzero(needed > left)):
            names, first = [examples.label_of(index) for index in short[:4]], short[0]
            others = f" So are {len(short) - 1:,} more, such as {', '.join(names[1:])}."
            raise Refusal(
                f"the transcript of {names[0]} is too long for its frames: it needs "
                f"{needed[first]:,}, and the network leaves {left[first]:,} of {given[first]:,}."
                f"{others * (len(short) > 1)} Use smaller strides, or less pooling."
            )

    def measure(
        self,
        network: Callable[[Tensor], Tensor],
        batch: Mapping[str, Tensor],
        shaping: Mapping[str, Tensor],
        card: DataCard,
    ) -> dict[str, Tensor]:
        from keras import ops

        logits, y = network(batch["x"]), batch["y"]
        frames, length = (ops.count_nonzero(x, axis=1) for x in (logits[..., -1] > IMPOSSIBLE, y))
        loss = alignments.losses(ops, ops.log_softmax(logits), y) / ops.cast(length + 1, "float32")
        fits = alignments.frames_needed(y, ops) <= frames  # other data may not
        return {"loss": ops.where(fits, loss, np.inf), _PATH: ops.argmax(logits, axis=-1)}

    def scored(self, card: DataCard, measures: dict[str, Array], y: Array) -> dict[str, Array]:
        said = list(map(alignments.collapsed, measures.pop(_PATH)))
        return measures | self.compared(said, y, card.encoding["target"])

    def compared(self, said: Sequence[Ids], y: Array, target: Encoding) -> dict[str, Array]:
        answers = [words.text_of(ids, target).split() for ids in said]
        true = [words.joined(each, target).split() for each in truths(y, target)]
        spelt = ([" ".join(each) for each in texts] for texts in (answers, true))
        return {
            "character_error_rate": error_rates(*spelt),
            "word_error_rate": error_rates(answers, true),
        }

    def decode(self, card: DataCard, logits: Array) -> dict[str, float]:
        best = alignments.greedy(self.activated(card, logits))
        return {words.text_of(best.ids, card.encoding["target"]): exp(best.log_probability)}
