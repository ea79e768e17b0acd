"""One sweep in progress: it makes trials for the dispatcher, and records how it ends."""

import math
import time
from collections import Counter
from collections.abc import Container
from contextlib import ExitStack
from functools import partial
from itertools import accumulate

from lab import formatting
from lab.data import Dataset
from lab.errors import Refusal
from lab.experiment import Range
from lab.experiment.parts import Dimensions
from lab.jobs.queue import recipe_in
from lab.jobs.worker import Trial
from lab.plan import SHAPES_KEPT
from lab.recipe import Recipe, dataset_of
from lab.store import Recorder, Run, RunRecorder, RunSummary, State, Sweep
from lab.store.sweep import ranked
from lab.store.workspace import number_in
from lab.sweeps.board import Board
from lab.sweeps.narrowing import round_the_best
from lab.sweeps.pruner import Pruner
from lab.sweeps.sampling import Sampling

_REASONS_KEPT = 20
_LOSSES_BEFORE_FAILING = 3


class Sweeping:
    def __init__(self, sweep: Sweep) -> None:
        self.sweep, self._experiment = sweep, sweep.experiment
        self._sampling = Sampling(self._experiment, partial(recipe_in, sweep.workspace))
        self.search, self.device = self._sampling.search, self._experiment.training.device
        self._pruner = Pruner(self._most_epochs, self.search.prune)
        self._epochs_per_shape = self._expected_epochs_per_shape()
        self._digest = self._dataset().examples.digest
        self.memory = 0  # of the largest trial so far
        self._running = 0
        self._has_launched = False  # in this round, since the sweep last started
        self._unfinished: list[Run] = []  # from before a resume, or from a lost worker
        self._losses: Counter[Run] = Counter()
        self._leaders: list[RunSummary] = []  # the trials that keep their weights
        self._rounds = sweep.rounds()
        self._sampling.begin(len(self._rounds), self._rounds[-1])
        for trial in sweep.trials():
            self._recall(trial)
        self._held = ExitStack()
        self.recorder = self._held.enter_context(Recorder(sweep))
        self.recorder.start()
        self._started = time.monotonic() - self.recorder.status.seconds

    @property
    def _most_epochs(self) -> int:
        if not (searched := self.search.space.get("training.epochs")):
            return self._experiment.training.epochs
        return int(searched.high if isinstance(searched, Range) else max(map(int, searched.values)))

    def _expected_epochs_per_shape(self) -> float:
        """With few shapes, trials share their steps, and take the plan that they would alone."""
        if min(self.search.trials, self._sampling.space.shapes) <= SHAPES_KEPT:
            return math.inf
        epochs = self._most_epochs
        return max(1, epochs / 3) if self.search.prune else epochs

    def _recall(self, trial: Run) -> None:
        summary, number = trial.summary(), number_in(trial.id)
        if summary.header.values is None:
            raise Refusal(f"{summary.status.error} Delete {trial.id}, and resume the sweep.")
        self._sampling.recall(number, summary.header.values)
        if trial.was_cut_short:
            self._unfinished.append(trial)
            return
        merits = list(accumulate(map(summary.header.objective.merit, summary.history), max))
        for epoch in sorted(self._pruner.rungs(summary.header.planned)):
            if epoch <= len(merits):
                self.should_prune(trial, epoch, merits[epoch - 1])  # so that it stands there
        self._take_in(summary)

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def _is_out_of_time(self, share: float = 1) -> bool:
        return self._seconds >= 60 * (self.search.max_minutes or math.inf) * share

    @property
    def _is_closed(self) -> bool:
        return self._is_out_of_time() or self.sweep.stop_requested

    @property
    def _share(self) -> float:
        """Of the trials and the time, that may be spent by the end of this round."""
        return min(1, len(self._rounds) / self.search.rounds)

    @property
    def _budget(self) -> int:
        return math.ceil(round(self.search.trials * self._share, 6))

    def _dataset(self) -> Dataset:
        return dataset_of(self._experiment, self.sweep.workspace.cache)

    @property
    def _is_spent(self) -> bool:
        is_late = self._has_launched and self._is_out_of_time(self._share)
        return not self._unfinished and (is_late or self._sampling.is_spent(self._budget))

    def next_trial(
        self, compiled: Container[str] = (), elsewhere: Container[str] = ()
    ) -> Trial | None:
        """For a worker that has compiled these shapes, while others have compiled those."""
        if self._is_closed or self._is_spent:
            return None
        if (dataset := self._dataset()).examples.digest != self._digest:
            raise Refusal(
                f"{dataset.data.source} changed during the sweep, so further trials could not be "
                "compared. Those so far are kept."
            )
        if self._unfinished:
            run = self._unfinished.pop(0)
            with RunRecorder(run) as recorder:
                recorder.start_over()
            return self._launched(run, recipe_in(run.workspace, run.experiment))
        sample = self._sampling.take(self._budget, compiled, elsewhere)
        self._record_rejections()
        if sample is None:
            return None
        run, (number, values, recipe) = self.sweep.trial(sample.number), sample
        run.create(
            recipe.experiment.but(name=f"{self._experiment.name[:190]} #{number}"),
            recipe.objective,
            recipe.experiment.training.epochs,
            values=values,
            round=len(self._rounds),
            costs={"params": recipe.analysis.params, "macs": recipe.analysis.macs},
        )
        return self._launched(run, recipe)

    def _record_rejections(self) -> None:
        # After a resume, the same samples are rejected again, and must not count twice.
        counts = Counter(self.recorder.status.rejected) | self._sampling.rejected
        counts.pop(others := "other reasons.", None)
        kept = Counter(dict(counts.most_common(_REASONS_KEPT)))
        kept += Counter({others: counts.total() - kept.total()})
        if dict(kept) != self.recorder.status.rejected:
            self.recorder.update(rejected=dict(kept))

    def _launched(self, run: Run, recipe: Recipe) -> Trial:
        self._running, self._has_launched = self._running + 1, True
        self.memory = max(self.memory, recipe.total_memory)
        last = self._leaders[self.search.keep - 1 :]
        least = _merit(last[0]) if last else -math.inf
        rungs = self._pruner.rungs(recipe.experiment.training.epochs)
        return Trial(run, recipe, rungs, self._epochs_per_shape, least)

    def should_prune(self, trial: Run, epoch: int, merit: float) -> bool:
        return self._pruner.should_prune(number_in(trial.id), epoch, merit)

    def trial_ended(self, trial: Run) -> None:
        self._running -= 1
        self._take_in(trial.summary())
        self.recorder.update(seconds=self._seconds)

    def trial_lost(self, trial: Run) -> None:
        """Its worker is gone. It runs again, unless it seems to be what kills them."""
        self._losses[trial] += 1
        if self._losses[trial] < _LOSSES_BEFORE_FAILING:
            self._running -= 1
            self._unfinished.append(trial)
            return
        with Recorder(trial) as recorder:
            cause = f"{_LOSSES_BEFORE_FAILING} workers died under it, perhaps for want of memory."
            recorder.finish(State.FAILED, cause)
        self.trial_ended(trial)

    def _take_in(self, trial: RunSummary) -> None:
        self._sampling.tell(number_in(trial.id), _merit(trial))
        if trial.state.is_active:  # its worker outlived an earlier dispatcher
            return
        self._leaders = ranked([*self._leaders, trial])
        while len(self._leaders) > self.search.keep:
            self.sweep.trial(number_in(self._leaders.pop().id)).drop_weights()

    def advance(self) -> bool:
        """Begin the next round if this one has ended. Says whether the sweep goes on."""
        if self._running or not (self._is_closed or self._is_spent):
            return True
        if self._is_closed or not (space := self._next_space(board := Board.of(self.sweep))):
            return False
        is_empty = all(trial.header.round < len(self._rounds) for trial in board.trials)
        self._rounds = [*self._rounds[: max(1, len(self._rounds) - is_empty)], space]
        self.recorder.update(later_rounds=tuple(self._rounds[1:]))
        self._sampling.begin(len(self._rounds), space)
        self._has_launched = False
        return True

    def _next_space(self, board: Board) -> Dimensions | None:
        if self._sampling.why_none:
            # The rest of the budget goes back to the whole space. A region that the user chose
            # just ends, until they ask for more.
            goes_on = self.search.rounds > 1 or not self._has_launched
            return self._rounds[0] if goes_on and self._rounds[-1] != self._rounds[0] else None
        if len(self._rounds) >= self.search.rounds or len(board.trials) >= self.search.trials:
            return None
        try:
            return round_the_best(self._experiment, board)
        except Refusal:  # too few scores, or nothing new round them
            return self._rounds[0]

    def finish(self) -> None:
        with self._held:
            summary = self.sweep.summary()
            if self.sweep.stop_requested:
                self.recorder.finish(State.STOPPED)
            elif summary.best:
                self.recorder.finish(State.DONE, ending=self._ending(len(summary.trials)))
            else:
                causes = [trial.status.error for trial in summary.trials if trial.status.error]
                cause = next(iter([*causes, *self._sampling.rejected]), "none got to its end.")
                self.recorder.finish(State.FAILED, f"no trial gave a result. The first: {cause}")

    def _ending(self, trials: int) -> str | None:
        if trials >= self.search.trials:
            return None
        if self._is_spent and self._sampling.why_none:
            return self._sampling.why_none
        return f"Its time budget ran out after {formatting.duration(self._seconds)}."

    def abandon(self) -> None:
        self._held.close()


def _merit(trial: RunSummary) -> float:
    best = trial.best if trial.state is not State.FAILED else None
    return trial.header.objective.merit(best or {})
