"""Saving a run's progress, so that a crash at any moment leaves it whole.

A save writes the new best weights, then the checkpoint with the new epochs' rows, then those rows
to the history. Only then do the old weights go. So the history's best row always has its weights,
and the checkpoint can supply whatever the history lacks.

It happens on a thread, while training goes on. Epochs that end meanwhile join the next save.
"""

import json
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, Self
from zipfile import BadZipFile

import numpy as np

from lab.errors import Refusal
from lab.settings import Tensor
from lab.store.files import Record, append_records, replacing, rewrite_records
from lab.store.run import Run

_SECONDS_AFTER_EPOCHS, _SECONDS_WITHIN_AN_EPOCH = 0.3, 10  # the least between saves
_REST = 4  # times as long as the last save took


class Checkpoint(NamedTuple):
    """A place to go on from, in the epoch after the history's last."""

    arrays: Callable[[], Mapping[str, Tensor]]
    row: int = 0  # the steps of that epoch that are done
    seconds: float = 0  # and their time


class _Save(NamedTuple):
    rows: list[Record]
    checkpoint: Checkpoint | None = None
    best: tuple[int, Mapping[str, Tensor]] | None = None  # the epoch and its weights


class Saver:
    """On leaving it as a context, all that was reached is on the disk."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._waiting = _Save([])
        self._saving: Future[None] | None = None
        # As if a save lay just far enough back for the first epoch to be saved at once.
        self._saved_at, self._rest = time.monotonic() - _SECONDS_AFTER_EPOCHS, 0.0

    def __enter__(self) -> Self:
        self._thread = ThreadPoolExecutor(1)
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()
        if self._saving:
            self._saving.result()  # after a save has failed, a later one would leave a gap
        self._save(self._waiting)

    def reach(
        self,
        checkpoint: Checkpoint,
        row: Record | None = None,
        best_weights: Mapping[str, Tensor] | None = None,
    ) -> None:
        """Training has come this far. An epoch that has just ended brings its row."""
        rows, _, best = self._waiting
        if row:
            rows, best = [*rows, row], (row["epoch"], best_weights) if best_weights else best
        # A sweep has too many trials to keep a checkpoint of each.
        self._waiting = _Save(rows, None if self._run.sweep else checkpoint, best)
        if self._saving:
            if not self._saving.done():
                return
            self._saving.result()
        pause = _SECONDS_AFTER_EPOCHS if rows else _SECONDS_WITHIN_AN_EPOCH
        if time.monotonic() - self._saved_at >= max(pause, self._rest):
            self._saving, self._waiting = self._thread.submit(self._save, self._waiting), _Save([])

    def _save(self, save: _Save) -> None:
        run, started = self._run, time.monotonic()
        if save.best:
            _write_arrays(run.weights_file(save.best[0]), save.best[1])
        if checkpoint := save.checkpoint:
            about = {"row": checkpoint.row, "seconds": checkpoint.seconds, "rows": save.rows}
            _write_arrays(run.checkpoint_file, {**checkpoint.arrays(), "about": json.dumps(about)})
        self._publish(save.rows, has_new_best=bool(save.best))
        if save.best:
            run.drop_weights(but=save.best[0])
        self._saved_at = time.monotonic()
        self._rest = _REST * (self._saved_at - started)

    def _publish(self, rows: list[Record], has_new_best: bool) -> None:
        if has_new_best:
            self._run.model_file.unlink(missing_ok=True)  # it holds an earlier best
        if rows:
            append_records(self._run.history_file, rows, durable=True)

    def recover(self) -> Checkpoint | None:
        """Finish a save that was cut short, and drop what came after the checkpoint."""
        run, checkpoint, step = self._run, None, -1
        for partial in run.folder.glob(".*-*"):
            partial.unlink()
        if run.has_checkpoint:
            arrays, about = read_checkpoint(run.checkpoint_file)
            rewrite_records(run.history_file, history := run.history())
            missing = [row for row in about["rows"] if row["epoch"] > len(history)]
            best = max([*history, *missing], key=run.header.objective.merit, default=None)
            self._publish(missing, has_new_best=best in missing)
            run.drop_weights(but=best["epoch"] if best else 0)
            checkpoint = Checkpoint(lambda: arrays, about["row"], about["seconds"])
            step = int(arrays["step"])
        for journal, records in ((run.points_file, run.points()), (run.probes_file, run.probes())):
            rewrite_records(journal, [record for record in records if record["step"] <= step])
        return checkpoint


def _write_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as partial:
        np.savez(partial, allow_pickle=False, **arrays)


def read_checkpoint(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        with np.load(path) as file:
            arrays = dict(file)
        return arrays, json.loads(str(arrays.pop("about")))
    except (BadZipFile, ValueError, KeyError, EOFError):
        raise Refusal(f"{path} is damaged, so the run cannot go on. Its model is kept.") from None
