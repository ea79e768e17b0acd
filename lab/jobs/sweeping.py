"""One sweep in progress: it makes trials for the dispatcher, and records how it ends."""

from contextlib import ExitStack
from functools import partial

from lab.data import Dataset
from lab.errors import Refusal
from lab.jobs.queue import recipe_in
from lab.recipe import Recipe, dataset_of
from lab.store import Recorder, Run, State, Sweep
from lab.store.workspace import number_in
from lab.sweeps.searcher import Searcher


class Sweeping:
    def __init__(self, sweep: Sweep) -> None:
        self.sweep = sweep
        self._searcher = Searcher(sweep.experiment, partial(recipe_in, sweep.workspace))
        self.search = self._searcher.search
        self._experiment = sweep.experiment
        self.digest = self._dataset().examples.digest
        self._held = ExitStack()
        self._recorder = self._held.enter_context(Recorder(sweep))
        self._recorder.start()
        self.device = self._experiment.training.device
        self.memory = 0  # of the largest trial so far
        self._running = 0
        self._exhausted = False

    def _dataset(self) -> Dataset:
        return dataset_of(self._experiment, self.sweep.workspace.cache)

    def next_trial(self) -> tuple[Run, Recipe] | None:
        if self._exhausted or self.sweep.stop_requested:
            return None
        if (dataset := self._dataset()).examples.digest != self.digest:
            raise Refusal(
                f"{dataset.data.source} changed during the sweep, so further trials could not be "
                "compared. Those so far are kept."
            )
        sample = self._searcher.ask()
        if self._searcher.rejected:
            self._recorder.update(rejected=dict(self._searcher.rejected.most_common(20)))
        if sample is None:
            self._exhausted = True
            return None
        trial, experiment = self.sweep.trial(sample.number), sample.recipe.experiment
        epochs = experiment.training.epochs
        trial.create(experiment, sample.recipe.objective, epochs, values=sample.values)
        self._running += 1
        self.memory = max(self.memory, sample.recipe.total_memory)
        return trial, sample.recipe

    def should_prune(self, trial: Run, epoch: int, merit: float) -> bool:
        return self._searcher.should_prune(number_in(trial.id), epoch, merit)

    def trial_ended(self, trial: Run) -> None:
        self._running -= 1
        summary = trial.summary()
        finished = summary.best if summary.state is State.DONE else None
        merit = summary.header.objective.merit(finished) if finished else None
        self._searcher.tell(number_in(trial.id), merit, pruned=summary.state is State.PRUNED)

    @property
    def is_over(self) -> bool:
        return not self._running and (self._exhausted or self.sweep.stop_requested)

    def finish(self) -> None:
        with self._held:
            summary = self.sweep.summary()
            if self.sweep.stop_requested:
                self._recorder.finish(State.STOPPED)
            elif summary.best:
                self._recorder.finish(State.DONE)
            else:
                causes = [trial.status.error for trial in summary.trials if trial.status.error]
                cause = next(iter([*causes, *self._searcher.rejected]), "all were stopped.")
                self._recorder.finish(State.FAILED, f"no trial gave a result. The first: {cause}")

    def abandon(self) -> None:
        self._held.close()
