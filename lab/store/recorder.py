"""Writing a run or a sweep. Only the holder of its lock does."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from lab.data import DataCard
from lab.store.entry import Entry
from lab.store.files import Record, append_records, replacing, write_model
from lab.store.records import State
from lab.store.run import Run
from lab.store.saving import Checkpoint, Saver

E = TypeVar("E", bound=Entry)


class Recorder(Generic[E]):
    """Holds the entry's lock. The lock dies with the process, which shows readers who is alive."""

    def __init__(self, entry: E, patience: float = 10) -> None:
        self.entry, self._lock, self._patience = entry, entry.lock, patience

    def __enter__(self) -> Self:
        if not self.entry.exists:  # taking the lock would bring a deleted folder back
            raise FileNotFoundError(self.entry.folder)
        self._lock.acquire(timeout=self._patience, poll_interval=0.005)
        try:
            self.status = self.entry.abandoned_status()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def start(self) -> None:
        self.update(state=State.RUNNING, pid=os.getpid())

    def update(self, **changes: Any) -> None:
        self.status = self.status.model_copy(update=changes)
        write_model(self.entry.folder / "status.json", self.status)

    def finish(self, state: State, error: str | None = None, **details: Any) -> None:
        self.log(f"{state.capitalize()}: {error}" if error else f"{state.capitalize()}.")
        self.update(state=state, error=error, pid=None, activity=None, **details)

    def requeue(self) -> None:
        (self.entry.folder / "stop").unlink(missing_ok=True)
        past = dict.fromkeys(
            ("error", "ending", "fault", "smaller_batch", "pid", "worker", "workers")
        )
        self.update(state=State.QUEUED, resumes=self.status.resumes + 1, **past)

    def log(self, text: str) -> None:
        # On a full disk, the status matters more.
        with suppress(OSError), (self.entry.folder / "log.txt").open("a", encoding="utf-8") as file:
            file.write(f"{datetime.now().astimezone():%F %T} {text}\n")


class RunRecorder(Recorder[Run]):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.saver = Saver(run)

    def begin(self, card: DataCard, **facts: Any) -> Checkpoint | None:
        """`facts` go into the status. Gives the place to go on from, unless that is the start."""
        checkpoint = self.saver.recover()
        write_model(self.entry.card_file, card)
        self.update(**facts, checkup=None)
        return checkpoint

    def start_over(self) -> None:
        """For a trial, which has no checkpoint. Its seed will give the same epochs again."""
        self.requeue()
        self.entry.history_file.unlink(missing_ok=True)
        self.entry.points_file.unlink(missing_ok=True)
        self.entry.drop_weights()

    def add_point(self, point: Record) -> None:
        append_records(self.entry.points_file, [point])

    def add_probe(self, probe: Record) -> None:
        append_records(self.entry.probes_file, [probe])

    def add_samples(self, samples: Record) -> None:
        append_records(self.entry.samples_file, [samples])

    def save_model(self, save: Callable[[Path], None]) -> None:
        with replacing(self.entry.model_file) as partial:
            save(partial)
