"""Scoring a run's kept model beside the baselines."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from keras import ops

from lab.data import PARTS, DataCard, Dataset, Examples
from lab.data.examples import Array
from lab.data.unseen import read_labelled
from lab.engine.kept import model_of
from lab.errors import Refusal
from lab.store import Run
from lab.tasks import Task, task_named
from lab.tasks.base import VALIDATION, means
from lab.tasks.linear import linear_baseline

_VALUES_PER_CHUNK = 2**24


def evaluate(
    run: Run, source: str | None = None, part: str = "test", crops: bool = False
) -> dict[str, Any]:
    """A part of its own data; or of another source, its test part if it has one, or else all."""
    model, card, task = model_of(run), run.card, task_named(run.experiment.task)
    dataset: Dataset | None = None
    if source is None:
        dataset = run.dataset()
        examples, indices = dataset.examples, dataset.indices[part]
        if not len(indices):
            raise Refusal(f"{run.id} has no {part} split. Give other data to score it on.")
    else:
        examples = read_labelled(source, card, run.workspace.cache)
        in_test = examples.part == PARTS.index("test")
        indices = np.flatnonzero(in_test) if in_test.any() else np.arange(len(in_test))
        with suppress(Refusal):  # its own data is needed only for the linear baseline
            dataset = run.dataset()

    def scores(logits: Array, y: Array) -> dict[str, float]:
        return means(measures(task, card, logits, y))

    y, over = examples.y[indices], partial(_over, examples, indices)
    objective, outputs = run.header.objective, over(model)
    name = objective.name.removeprefix(VALIDATION)
    result = {
        "metrics": scores(task.unactivated(card, outputs), y),
        "baseline": task.baseline(card, examples, indices),
        "linear_baseline": None,
        "objective": {"name": name, "direction": objective.direction},
        "examples": len(indices),
        "breakdown": task.breakdown(card, outputs, y),
        "skipped": examples.skipped,
    }
    if dataset:
        linear = linear_baseline(
            task, dataset, lambda *pair: objective.merit({objective.name: scores(*pair)[name]})
        )
        result["linear_baseline"] = scores(over(linear), y)
    if crops:
        result["with_crops"] = scores(task.unactivated(card, over(model_of(run, True))), y)
    return result


def measures(task: Task, card: DataCard, logits: Array, y: Array) -> dict[str, Array]:
    """Each score's value for each example."""
    given, batch = ops.convert_to_tensor(logits.astype(np.float32)), {"y": ops.convert_to_tensor(y)}
    found = task.measure(lambda _: given, batch | {"x": None}, {}, card)
    return task.scored({name: np.asarray(x, float) for name, x in found.items()}, y)


def _over(examples: Examples, indices: Array, predict: Callable[[Array], Array]) -> Array:
    size = max(1, _VALUES_PER_CHUNK // examples.x[0].size)
    chunks = (indices[start : start + size] for start in range(0, len(indices), size))
    return np.concatenate([predict(examples.x[chunk]) for chunk in chunks])
