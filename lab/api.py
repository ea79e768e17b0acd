"""LayerLab from Python. The work happens in the same workspace and workers as the commands use."""

import os
import warnings
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lab.data import absolute_source
from lab.data.concerns import concerns
from lab.errors import Refusal
from lab.experiment import validate
from lab.jobs import exporting, inspector, predicting, queue
from lab.jobs.writing import written
from lab.portable.inputs import Source
from lab.portable.vectors import Vectors
from lab.presets import load_experiment
from lab.store import Run, State, Workspace

__all__ = ["Refusal", "evaluate", "export", "generate", "predict", "train", "vectors"]


def _run(run: Run | str) -> Run:
    return Workspace.default().find_run(run) if isinstance(run, str) else run


def train(experiment: str | os.PathLike[str] | Mapping[str, Any]) -> Run:
    """From a file, a preset's name, or what a file would hold. It waits for the run to end."""
    is_document = isinstance(experiment, Mapping)
    given = validate(experiment) if is_document else load_experiment(str(experiment), warnings.warn)
    run = queue.submit_run(Workspace.default(), given)
    [summary] = deque(queue.follow(run), 1)
    if summary.state is State.FAILED:
        raise RuntimeError(f"{run.id} failed: {summary.status.error}")
    for concern in concerns(run.dataset()) if summary.best else ():
        warnings.warn(concern, stacklevel=2)
    return run


def evaluate(
    run: Run | str, data: str | os.PathLike[str] | None = None, crops: bool = False, **options: Any
) -> dict[str, Any]:
    """What `layerlab evaluate --json` prints."""
    source = None if data is None else absolute_source(os.fspath(data), Path.cwd())
    return inspector.evaluate(_run(run), source, crops=crops, **options)


def predict(
    run: Run | str | Sequence[Run | str],
    source: Source,
    crops: bool = False,
    steps: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """`source` is a path, a DataFrame, or a list of texts. Several runs are averaged.

    The `options` are beam and length_penalty; or temperature, length and seed.
    """
    runs = [run] if isinstance(run, Run | str) else run
    answers = predicting.predict(list(map(_run, runs)), source, crops, steps, **options)
    for remark in answers.remarks():
        warnings.warn(remark, stacklevel=2)
    return answers.table


def generate(run: Run | str, prompt: str = "", **options: Any) -> str:
    """The prompt, and what a language model writes after it."""
    return written(_run(run), prompt, **options)


def vectors(run: Run | str) -> Vectors:
    """Its `words` and their `table`, with `near`, `analogy` and `to_text`."""
    return _run(run).vectors()


def export(run: Run | str, folder: str | os.PathLike[str]) -> Path:
    return exporting.export(_run(run), Path(folder)).folder
