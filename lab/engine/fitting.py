"""A run's epochs: from its start or its checkpoint, to whatever ends it."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from lab.data.examples import Array
from lab.engine.loop import Trainer
from lab.engine.sampling import Sampler
from lab.engine.standing import Standing
from lab.engine.state import on_device
from lab.engine.watching import Watcher
from lab.plan import Plan
from lab.recipe import Recipe
from lab.schedules import Constant
from lab.store import RunRecorder, State
from lab.store.records import Checkup
from lab.store.run import RATE
from lab.store.saving import Checkpoint
from lab.tasks.base import VALIDATION, means
from lab.weights import starting_weights

# Given the epoch and the best merit so far, says whether to prune the run.
Judge = Callable[[int, float], bool]


class Diverged(Exception):
    """A score became NaN or infinite. Its argument is the epoch."""


class Stopped(Exception):
    """Stop was asked for while the frozen layers ran."""


class Fitting:
    def __init__(
        self, recipe: Recipe, plan: Plan, recorder: RunRecorder, checkpoint: Checkpoint | None
    ) -> None:
        self._recipe, self._recorder, self._run = recipe, recorder, recorder.entry
        self._plan, self._standing = plan, Standing(recipe, self._run.history())
        self._row, self._seconds = checkpoint[1:] if checkpoint else (0, 0.0)  # into the epoch
        self._noise: dict[str, float] = {}  # of the best epoch's validation
        self._reported = 0.0
        samples = None if self._run.sweep else recipe.task.samples(recipe.dataset)
        self._sampler = Sampler(samples, recorder) if samples else None
        card = recipe.dataset.card
        self._begin(
            checkpoint.arrays() if checkpoint else starting_weights(recipe.experiment, card)
        )

    def _begin(self, start: Mapping[str, Array]) -> None:
        """The run, or a stage of it in which more of its layers learn."""
        epoch = self._standing.epochs + 1
        self._waiting = self._recipe.waiting_in(epoch)
        self._trainer = Trainer(self._recipe.during(epoch), self._plan, start, self._report)
        if self._recorder.status.activity:
            self._recorder.update(activity=None)
        is_watched = self._recipe.experiment.training.watch_layers and not self._run.sweep
        self._watcher = Watcher(self._trainer, self._recorder) if is_watched else None

    def _report(self, done: int, total: int) -> None:
        if self._run.stop_requested:
            raise Stopped
        if time.monotonic() - self._reported > 1:
            self._reported = time.monotonic()
            self._recorder.update(activity=f"running the frozen layers once, {done / total:.0%}")

    def fit(self, should_prune: Judge | None) -> State:
        standing, state = self._standing, State.DONE
        while (ending := standing.ending) is None:
            if (
                standing.epochs
                and should_prune
                and should_prune(standing.epochs, standing.best_merit)
            ):
                return State.PRUNED
            if self._recipe.waiting_in(standing.epochs + 1) != self._waiting:
                self._recorder.log(f"Fine-tuning from epoch {standing.epochs + 1}.")
                self._begin({key: np.asarray(x) for key, x in self._trainer.snapshot()().items()})
            if not self._epoch(standing.epochs + 1):
                state = State.STOPPED
                break
        if ending:
            self._recorder.log(ending)
            self._recorder.update(ending=ending)
        if self._watcher:
            self._watcher.catch_up()
        return state

    def _epoch(self, epoch: int) -> bool:
        """Says whether it was finished, rather than stopped."""
        trainer, recorder, standing = self._trainer, self._recorder, self._standing
        training, steps = self._recipe.experiment.training, self._recipe.steps_per_epoch
        started = time.perf_counter() - self._seconds
        done = epoch - 1 + np.arange(steps) / steps
        factors = training.schedule.factors(done, training.epochs, standing.stale)

        def rate() -> dict[str, float]:
            if isinstance(training.schedule, Constant):
                return {}
            return {RATE: training.optimizer.learning_rate * float(factors[self._row - 1])}

        for point in trainer.train_epoch(epoch, factors, range(self._row, steps)):
            self._row, seconds = point.row, time.perf_counter() - started
            place = {
                "step": point.step,
                "epoch": epoch - 1 + point.row / steps,
                "time": round(standing.seconds + seconds, 4),
            }
            recorder.add_point(place | point.scores | rate())
            if self._watcher:
                self._watcher.visit(place | {"factor": float(factors[point.row - 1])})
            _require_finite(point.scores, epoch)
            recorder.saver.reach(Checkpoint(trainer.snapshot(), point.row, seconds))
            if self._run.stop_requested:
                return False
            if standing.is_out_of_time(seconds):
                break
        scores = trainer.scores()
        _require_finite(scores, epoch)
        if self._sampler:
            self._sampler.visit(trainer, epoch, epoch == training.epochs)
        row = {"epoch": epoch, "seconds": round(time.perf_counter() - started, 5)} | scores | rate()
        self._row, self._seconds = 0, 0.0
        best_weights = None
        if standing.add(row):
            best_weights, self._noise = trainer.weights(), _noise(trainer.validation)
        recorder.saver.reach(Checkpoint(trainer.snapshot()), row, best_weights)
        return True

    def keep_model(self) -> None:
        """Write the best weights as a Keras model, and score them on training examples."""
        trainer, network = self._trainer, self._trainer.network
        if self._run.sweep or not self._run.has_model:
            return
        weights = self._run.weights()
        network.load(weights)
        self._recorder.save_model(network.predictor().save)
        values = on_device([weights[key] for key in network.keys])
        dataset, checkup = self._recipe.dataset, dict[str, Any]()
        held_out = dataset.indices["validation"]
        if len(held_out) and not self._noise:
            self._noise = _noise(trainer.measures(values, held_out))
        if len(dataset.bridge):
            measures = trainer.measures(values, dataset.bridge)
            checkup = {"bridge": means(measures), "bridge_noise": _noise(measures)}
        train = means(trainer.measures(values, trainer.sample))
        self._recorder.update(
            checkup=Checkup(train=train, noise=self._noise, held_out=len(held_out), **checkup)
        )


def _noise(measures: dict[str, Array]) -> dict[str, float]:
    return {VALIDATION + name: float(x.std() / np.sqrt(len(x))) for name, x in measures.items()}


def _require_finite(scores: dict[str, float], epoch: int) -> None:
    if not all(map(math.isfinite, scores.values())):
        raise Diverged(epoch)
