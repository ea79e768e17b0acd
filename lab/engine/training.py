"""Training one run to its end, and recording it."""

import math
import platform
import time
import traceback
from collections.abc import Callable
from importlib.metadata import version

from lab.backends import backend
from lab.engine.loop import Trainer
from lab.errors import Refusal
from lab.plan import Plan
from lab.recipe import Recipe, dataset_of, prepare
from lab.store import Run, RunRecorder, State

# Given the epoch and the best merit so far, says whether to prune the run.
Judge = Callable[[int, float], bool]


def train_run(
    run: Run, plan: Plan, should_prune: Judge | None = None, digest: str | None = None
) -> None:
    """Whatever happens, the run ends in a final state that says so."""
    with RunRecorder(run) as recorder:
        if run.stop_requested:
            recorder.finish(State.STOPPED)
            return
        try:
            experiment = run.experiment
            recipe = prepare(experiment, dataset_of(experiment, run.workspace.cache))
            if digest not in (None, recipe.dataset.examples.digest):
                raise Refusal("the data changed during the sweep.")
            state = _train(recipe, plan, recorder, should_prune)
        except Refusal as refusal:
            recorder.finish(State.FAILED, str(refusal))
        except Exception as error:
            recorder.log(traceback.format_exc())
            recorder.finish(State.FAILED, _explain(error))
        else:
            recorder.finish(state)


def _train(recipe: Recipe, plan: Plan, recorder: RunRecorder, should_prune: Judge | None) -> State:
    training, run = recipe.experiment.training, recorder.entry
    recorder.begin(recipe.dataset.card, plan, recipe.steps_per_epoch, _versions(plan))
    recorder.log(f"Training {recipe.analysis.params:,} parameters with {plan}.")
    trainer = Trainer(recipe, plan)
    state = State.DONE
    best_epoch, best_merit = 0, -math.inf
    for epoch in range(1, training.epochs + 1):
        started = time.perf_counter()
        for point in trainer.train_epoch(epoch):
            recorder.add_point(point.step, point.scores)
            _require_finite(point.scores, epoch, recipe)
            if run.stop_requested:
                state = State.STOPPED
                break
        if state is State.STOPPED:
            break
        scores = trainer.scores()
        _require_finite(scores, epoch, recipe)
        if improved := recipe.objective.merit(scores) > best_merit:
            best_epoch, best_merit = epoch, recipe.objective.merit(scores)
        recorder.add_epoch(epoch, started, scores, trainer.weights() if improved else None)
        if epoch == training.epochs:
            break
        if training.early_stopping and epoch - best_epoch >= training.patience:
            recorder.log(
                f"Stopped early: no better {recipe.objective.name} since epoch {best_epoch}."
            )
            break
        if should_prune and should_prune(epoch, best_merit):
            return State.PRUNED
    if best_epoch and run.sweep is None:
        trainer.network.load(run.weights())
        recorder.save_model(trainer.network.predictor().save)
    return state


def _require_finite(scores: dict[str, float], epoch: int, recipe: Recipe) -> None:
    if all(map(math.isfinite, scores.values())):
        return
    rate = recipe.experiment.training.optimizer.learning_rate
    fixes = f"a learning rate below {rate:.3g}, or gradient clipping"
    if recipe.dataset.card.mean is None:
        fixes = f"standardising the inputs, {fixes}"
    raise Refusal(
        f"the loss became NaN or infinite in epoch {epoch}: training diverged. Try {fixes}."
    )


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError) or "RESOURCEEXHAUSTED" in repr(error).upper().replace(
        "_", ""
    ):
        return "it ran out of memory. Try a smaller batch_size, or a smaller network."
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line} (log.txt in the run's folder has the details)"


def _versions(plan: Plan) -> dict[str, str]:
    packages = {name: version(name) for name in ("keras", "numpy")}
    return {"python": platform.python_version(), **packages, plan.backend: backend.VERSION}
