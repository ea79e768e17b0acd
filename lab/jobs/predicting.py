"""Answers for new files, rows or texts, from one run or from the average of several."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lab.errors import Refusal
from lab.jobs import inspector
from lab.portable.answers import Answers, answer, tabulated
from lab.portable.batch import Batch, Progress, quietly
from lab.portable.decoding import Decoding
from lab.portable.inputs import Source
from lab.store import Run


def can_average(a: Run, b: Run) -> bool:
    """They may read their inputs differently, but must answer the same question."""
    first, second = (
        (
            each["kind"],
            each["target"]["kind"],
            each["target"]["classes"] or each["target"]["columns"],
        )
        for each in (a.card.encoding, b.card.encoding)
    )
    return first == second and not a.card.is_of_any_length


def predict(
    runs: Sequence[Run],
    source: Source,
    crops: bool = False,
    steps: int | None = None,
    progress: Progress = quietly,
    **options: Any,
) -> Answers:
    """`options` are those of Decoding."""
    first, *others = runs
    how = Decoding.given(first.card.encoding, **options)
    if others and first.card.is_of_any_length:
        raise Refusal(f"the answers of {first.experiment.task} cannot be averaged. Give one run.")
    for other in others:
        if not can_average(first, other):
            raise Refusal(f"{first.id} and {other.id} predict different things: no average fits.")
    inspector.warm_up(first.workspace)  # while the files are read
    steps = steps if steps is not None else first.card.encoding.get("horizon")
    each = [
        answer(
            source,
            run.card.encoding,
            partial(inspector.outputs, run, crops=crops, progress=progress, how=how),
            steps,
            progress,
        )
        for run in runs
    ]
    return _averaged(each, first) if others else each[0]


def _averaged(each: list[Answers], first: Run) -> Answers:
    table, target = each[0].table, first.card.encoding["target"]
    if not all(other.table["input"].equals(table["input"]) for other in each):
        raise Refusal("these runs cut the input into different examples, so no average fits.")
    names = [f"p_{name}" for name in target["classes"]] or list(table.filter(regex="^prediction"))
    mean = np.mean([other.table[names].to_numpy() for other in each], axis=0)
    if target["classes"]:
        table = tabulated(Batch(table["input"].to_numpy(), mean), mean, target).table
    return replace(each[0], table=table.assign(**dict(zip(names, mean.T, strict=True))))
