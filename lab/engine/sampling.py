"""A few of a network's answers after an epoch. They keep to a small share of the time."""

import time

import numpy as np

from lab.engine.answering import KeptModel
from lab.engine.kept import Kept, Skeleton
from lab.engine.loop import Trainer
from lab.portable.decoding import Decoding, decoded
from lab.store import RunRecorder
from lab.tasks.base import Samples

_TIME_SHARE = 0.05


class Sampler:
    def __init__(self, samples: Samples, recorder: RunRecorder) -> None:
        self._samples, self._recorder = samples, recorder
        self._skeleton: Skeleton | None = None
        self._due = 0.0

    def visit(self, trainer: Trainer, epoch: int, is_last: bool) -> None:
        if (started := time.perf_counter()) < self._due and not is_last:
            return
        is_first = self._skeleton is None  # its time is mostly compilation
        self._skeleton = skeleton = self._skeleton or Skeleton(self._recorder.entry)
        model = KeptModel(Kept(skeleton, {k: np.asarray(x) for k, x in trainer.weights().items()}))
        x, inputs, truths, field = self._samples
        answers = decoded(model, x, skeleton.card.encoding, Decoding(beam=1))[field].tolist()
        self._recorder.add_samples(
            {"epoch": epoch, "inputs": inputs, "answers": answers, "truths": truths}
        )
        self._due = 0 if is_first else started + (time.perf_counter() - started) / _TIME_SHARE
