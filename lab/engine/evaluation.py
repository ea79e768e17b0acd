"""Scoring a run's kept model beside the baselines."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lab.data import PARTS, DataCard, Dataset, Examples
from lab.data.examples import Array
from lab.data.unseen import read_labelled
from lab.engine.answering import KeptModel
from lab.engine.batches import FEWEST, joined, padded
from lab.engine.kept import Kept, Skeleton, kept_at, pin
from lab.engine.scoring import score
from lab.errors import Refusal
from lab.portable.batch import with_width
from lab.portable.decoding import Decoding
from lab.settings import Tensor
from lab.store import Run, Snapshot
from lab.tasks.base import VALIDATION, Exam
from lab.tasks.labelling import Labelling
from lab.tasks.spelling import Spelling

_BATCH = 128  # at most. Longer examples than in training may cost the square of their length.


def evaluate(
    run: Run,
    source: str | None = None,
    part: str = "test",
    crops: bool = False,
    how: Decoding | None = None,
) -> dict[str, Any]:
    """A part of its own data; or of another source, its test part if it has one, or else all."""
    kept = kept_at(snapshot := pin(run))
    card, task = kept.skeleton.card, kept.skeleton.task
    with_crops = KeptModel(kept, crops) if crops else None
    dataset: Dataset | None = None
    if source is None:
        dataset = run.dataset()
        examples, indices = dataset.examples, dataset.indices[part]
        if not len(indices):
            raise Refusal(f"{run.id} has no {part} split. Give other data to score it on.")
    elif quiz := task.quiz(KeptModel(kept), card, Path(source)):
        return quiz
    else:
        examples = read_labelled(source, card, run.workspace.cache)
        in_test = examples.part == PARTS.index("test")
        indices = np.flatnonzero(in_test) if in_test.any() else np.arange(len(in_test))
        with suppress(Refusal):  # its own data is needed only for the better baselines
            dataset = run.dataset()

    exam = _exam(snapshot, examples, indices, how, dataset=dataset, with_crops=with_crops)
    objective = exam.objective
    return {
        "breakdown": {},
        **task.assess(exam),
        "baseline": task.baseline(card, examples, indices),
        "trivial": task.trivial,
        "objective": {
            "name": objective.name.removeprefix(VALIDATION),
            "direction": objective.direction,
        },
        "examples": len(indices),
        "skipped": examples.skipped,
    }


def _exam(
    snapshot: Snapshot, examples: Examples, indices: Array, how: Decoding | None, **more: Any
) -> Exam:
    kept, objective = kept_at(snapshot), snapshot.run.header.objective
    measured = cache(lambda: _measured(kept, examples, indices))
    given = KeptModel(kept), measured, objective, how or Decoding()
    return Exam(kept.skeleton.card, examples, indices, *given, **more)


def _measured(kept: Kept, examples: Examples, indices: Array) -> dict[str, Array]:
    skeleton = kept.skeleton
    task, longer = skeleton.task, max(1, examples.x.shape[1] // skeleton.card.input_shape[0])
    fitting = min(skeleton.largest // longer**2, _BATCH, 2 ** (len(indices) - 1).bit_length())
    size = max(FEWEST, fitting)
    x = with_width(examples.x, max(examples.x.shape[1], skeleton.shortest))
    parts = [
        skeleton.compiled(_score)(kept.values, {"x": x[row], "y": examples.y[row]}, row)
        for row in padded(indices, size)
    ]
    measures = joined(parts, len(indices))
    ordered = {name: measures[name] for name in task.metrics} | measures
    return task.scored(skeleton.card, ordered, examples.y[indices])


def _score(skeleton: Skeleton, *given: Tensor) -> dict[str, Tensor]:
    network = skeleton.network
    return score(network, network.layers, skeleton.task, skeleton.card, *given)[0]


def measures(task: Labelling, card: DataCard, logits: Array, y: Array) -> dict[str, Array]:
    return task.measures_of(card, logits, y)


def marked(snapshot: Snapshot, task: Spelling, indices: Array, how: Decoding) -> Any:
    """Some of its own examples: their scores, and their answers."""
    return task.marked(_exam(snapshot, snapshot.run.dataset().examples, indices, how))
