"""Training one run to its end, and recording how it ended."""

import errno
import platform
import traceback
from contextlib import suppress
from importlib.metadata import version

import psutil

from lab.backends import backend
from lab.data import Dataset
from lab.diagnosis.divergence import likely_cause
from lab.engine.fitting import Diverged, Fitting, Judge, Stopped
from lab.errors import Refusal
from lab.plan import Plan
from lab.recipe import Recipe, dataset_of, prepare
from lab.store import Run, RunRecorder, State

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT)


def train_run(
    run: Run,
    plan: Plan,
    should_prune: Judge | None = None,
    digest: str | None = None,
    room: int | None = None,
    dataset: Dataset | None = None,
) -> None:
    """Whatever happens, the run ends in a final state that says so.

    `digest` is that of the data that a trial must train on, and `room` the device's memory.
    Given a `dataset`, it does not look for the experiment's source.
    """
    with RunRecorder(run) as recorder:
        if run.stop_requested:
            recorder.finish(State.STOPPED)
            return
        recipe = None
        try:
            recorder.start()
            experiment = run.experiment
            dataset = dataset or (
                run.dataset() if run.has_checkpoint else dataset_of(experiment, run.workspace.cache)
            )
            recipe = prepare(experiment, dataset)
            if digest not in (None, dataset.examples.digest):
                raise Refusal("the data changed during the sweep.")
            _train(recipe, plan, recorder, should_prune)
        except Stopped:
            recorder.finish(State.STOPPED)
        except Refusal as refusal:
            recorder.finish(State.FAILED, str(refusal))
        except Exception as error:
            recorder.log(traceback.format_exc())
            if isinstance(error, OSError) and error.errno in _NO_SPACE:
                cause = "the disk is full. Its best model is safe: free some space, and resume it."
                recorder.finish(State.INTERRUPTED, cause)
            elif recipe and _is_out_of_memory(error):
                size = recipe.smaller_batch(room or psutil.virtual_memory().total)
                fix = f"a batch_size of {size}" if size else "a smaller network, or less data"
                cause = f"it ran out of {plan.device.upper()} memory. Try {fix}."
                recorder.finish(State.FAILED, cause, fault="memory", smaller_batch=size)
            else:
                first_line = str(error).strip().partition("\n")[0]
                where = "log.txt in the run's folder has the details"
                recorder.finish(State.FAILED, f"{type(error).__name__}: {first_line} ({where})")


def _train(recipe: Recipe, plan: Plan, recorder: RunRecorder, should_prune: Judge | None) -> None:
    run, dataset = recorder.entry, recipe.dataset
    held_out = dataset.indices["validation" if dataset.is_validated else "train"]
    checkpoint = recorder.begin(
        dataset.card,
        plan=plan,
        steps_per_epoch=recipe.steps_per_epoch,
        versions=_versions(plan),
        baseline=recipe.task.baseline(dataset.card, dataset.examples, held_out),
    )
    verb = "Resuming" if checkpoint else "Training"
    recorder.log(f"{verb} {recipe.analysis.params:,} parameters with {plan}.")
    fitting = Fitting(recipe, plan, recorder, checkpoint)
    del checkpoint  # its arrays are on the device now
    try:
        with recorder.saver:
            state = fitting.fit(should_prune)
    except Diverged as diverged:
        with suppress(OSError):
            fitting.keep_model()
        cause = likely_cause(recipe.experiment, dataset.card, run.probes())
        error = f"the loss became NaN or infinite in epoch {diverged}: training diverged. {cause}"
        recorder.finish(State.FAILED, error, fault="diverged")
    else:
        fitting.keep_model()
        recorder.finish(state)


def _is_out_of_memory(error: Exception) -> bool:
    words = repr(error).upper().replace("_", "").replace(" ", "")
    return isinstance(error, MemoryError) or "RESOURCEEXHAUSTED" in words or "OUTOFMEMORY" in words


def _versions(plan: Plan) -> dict[str, str]:
    packages = {name: version(name) for name in ("keras", "numpy")}
    return {"python": platform.python_version(), **packages, plan.backend: backend.VERSION}
