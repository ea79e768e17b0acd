"""Writing a run or a sweep. Only the holder of its lock does."""

import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np

from lab.data import DataCard
from lab.data.examples import Array
from lab.plan import Plan
from lab.store.entry import Entry, State
from lab.store.files import append_record, replacing, write_model
from lab.store.run import Run

E = TypeVar("E", bound=Entry)


class Recorder(Generic[E]):
    """Holds the entry's lock. The lock dies with the process, which shows readers who is alive."""

    def __init__(self, entry: E) -> None:
        self.entry = entry
        self._lock = entry.lock
        self._status = entry.status

    def __enter__(self) -> Self:
        if not self.entry.exists:  # taking the lock would bring a deleted folder back
            raise FileNotFoundError(self.entry.folder)
        self._lock.acquire(timeout=10, poll_interval=0.005)
        self.update(state=State.RUNNING, pid=os.getpid())
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def update(self, **changes: Any) -> None:
        self._status = self._status.model_copy(update=changes)
        write_model(self.entry.folder / "status.json", self._status)

    def finish(self, state: State, error: str | None = None) -> None:
        self.log(f"{state.capitalize()}: {error}" if error else f"{state.capitalize()}.")
        self.update(state=state, error=error, pid=None)

    def log(self, text: str) -> None:
        with (self.entry.folder / "log.txt").open("a", encoding="utf-8") as file:
            file.write(f"{datetime.now().astimezone():%F %T} {text}\n")


class RunRecorder(Recorder[Run]):
    _kept: Path | None = None

    def begin(
        self, card: DataCard, plan: Plan, steps_per_epoch: int, versions: Mapping[str, str]
    ) -> None:
        self._started, self._steps_per_epoch = time.perf_counter(), steps_per_epoch
        write_model(self.entry.folder / "data.json", card)
        self.update(plan=plan, steps_per_epoch=steps_per_epoch, versions=versions)

    def add_point(self, step: int, scores: Mapping[str, float]) -> None:
        elapsed = round(time.perf_counter() - self._started, 4)
        point = {"step": step, "epoch": step / self._steps_per_epoch, "time": elapsed, **scores}
        append_record(self.entry.folder / "steps.jsonl", point)

    def add_epoch(
        self,
        epoch: int,
        started: float,
        scores: Mapping[str, float],
        best_weights: dict[str, Array] | None,
    ) -> None:
        """New weights, then the row, then the old weights go: the best row always has its own."""
        if best_weights is not None:
            with replacing(self.entry.weights_file(epoch)) as partial:
                np.savez(partial, allow_pickle=False, **best_weights)
        row = {"epoch": epoch, "seconds": round(time.perf_counter() - started, 5), **scores}
        append_record(self.entry.folder / "history.jsonl", row)
        if best_weights is not None:
            if self._kept:
                with suppress(PermissionError):  # Windows, while a reader has it open
                    self._kept.unlink()
            self._kept = self.entry.weights_file(epoch)

    def save_model(self, save: Callable[[Path], None]) -> None:
        with replacing(self.entry.folder / "model.keras") as partial:
            save(partial)
