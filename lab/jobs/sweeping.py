"""One sweep in progress: it makes trials for the dispatcher, and records how it ends."""

import math
import time
from contextlib import ExitStack
from functools import partial
from itertools import accumulate

from lab import formatting
from lab.data import Dataset
from lab.errors import Refusal
from lab.jobs.queue import recipe_in
from lab.recipe import Recipe, dataset_of
from lab.store import Recorder, Run, RunRecorder, RunSummary, State, Sweep, SweepSummary
from lab.store.sweep import ranked
from lab.store.workspace import number_in
from lab.sweeps.searcher import Searcher


class Sweeping:
    def __init__(self, sweep: Sweep) -> None:
        self.sweep, self._experiment = sweep, sweep.experiment
        self._searcher = Searcher(self._experiment, partial(recipe_in, sweep.workspace))
        self.search, self.device = self._searcher.search, self._experiment.training.device
        self.digest = self._dataset().examples.digest
        self.memory = 0  # of the largest trial so far
        self._running = 0
        self._exhausted = False
        self._unfinished: list[Run] = []  # from before a resume
        self._leaders: list[RunSummary] = []  # the trials that keep their weights
        for trial in sweep.trials():
            self._recall(trial)
        self._held = ExitStack()
        self._recorder = self._held.enter_context(Recorder(sweep))
        self._recorder.start()
        self._started = time.monotonic() - self._recorder.status.seconds

    def _recall(self, trial: Run) -> None:
        summary, number = trial.summary(), number_in(trial.id)
        if summary.header.values is None:
            raise Refusal(f"{summary.status.error} Delete {trial.id}, and resume the sweep.")
        self._searcher.recall(number, summary.header.values)
        if trial.was_cut_short:
            self._unfinished.append(trial)
            return
        merits = accumulate(map(summary.header.objective.merit, summary.history), max)
        for epoch, merit in enumerate(merits if self.search.prune else (), 1):
            self._searcher.should_prune(number, epoch, merit)  # so that it stands at its rungs
        self._take_in(summary)

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def _is_out_of_time(self) -> bool:
        return self._seconds >= 60 * (self.search.max_minutes or math.inf)

    def _dataset(self) -> Dataset:
        return dataset_of(self._experiment, self.sweep.workspace.cache)

    def next_trial(self) -> tuple[Run, Recipe] | None:
        if self._is_closed:
            return None
        if (dataset := self._dataset()).examples.digest != self.digest:
            raise Refusal(
                f"{dataset.data.source} changed during the sweep, so further trials could not be "
                "compared. Those so far are kept."
            )
        if self._unfinished:
            trial = self._unfinished.pop(0)
            with RunRecorder(trial) as recorder:
                recorder.start_over()
            return self._launched(trial, recipe_in(trial.workspace, trial.experiment))
        sample = self._searcher.ask()
        if self._searcher.rejected:
            self._recorder.update(rejected=dict(self._searcher.rejected.most_common(20)))
        if sample is None:
            self._exhausted = True
            return None
        trial, experiment = self.sweep.trial(sample.number), sample.recipe.experiment
        epochs = experiment.training.epochs
        trial.create(experiment, sample.recipe.objective, epochs, values=sample.values)
        return self._launched(trial, sample.recipe)

    def _launched(self, trial: Run, recipe: Recipe) -> tuple[Run, Recipe]:
        self._running += 1
        self.memory = max(self.memory, recipe.total_memory)
        return trial, recipe

    def should_prune(self, trial: Run, epoch: int, merit: float) -> bool:
        return self._searcher.should_prune(number_in(trial.id), epoch, merit)

    def trial_ended(self, trial: Run) -> None:
        self._running -= 1
        self._take_in(trial.summary())
        self._recorder.update(seconds=self._seconds)

    def _take_in(self, trial: RunSummary) -> None:
        finished = trial.best if trial.state is State.DONE else None
        merit = trial.header.objective.merit(finished) if finished else None
        self._searcher.tell(number_in(trial.id), merit, pruned=trial.state is State.PRUNED)
        if trial.state.is_active:  # its worker outlived an earlier dispatcher
            return
        self._leaders = ranked([*self._leaders, trial])
        while len(self._leaders) > self.search.keep:
            self.sweep.trial(number_in(self._leaders.pop().id)).drop_weights()

    @property
    def _is_closed(self) -> bool:
        return self._exhausted or self._is_out_of_time or self.sweep.stop_requested

    @property
    def is_over(self) -> bool:
        return not self._running and self._is_closed

    def finish(self) -> None:
        with self._held:
            summary = self.sweep.summary()
            if self.sweep.stop_requested:
                self._recorder.finish(State.STOPPED)
            elif summary.best:
                self._recorder.finish(State.DONE, ending=self._ending(summary))
            else:
                causes = [trial.status.error for trial in summary.trials if trial.status.error]
                cause = next(iter([*causes, *self._searcher.rejected]), "none got to its end.")
                self._recorder.finish(State.FAILED, f"no trial gave a result. The first: {cause}")

    def _ending(self, summary: SweepSummary) -> str | None:
        if len(summary.trials) >= self.search.trials:
            return None
        if self._exhausted:
            return "No further sample could be found: the space is used up."
        return f"Its time budget ran out after {formatting.duration(self._seconds)}."

    def abandon(self) -> None:
        self._held.close()
