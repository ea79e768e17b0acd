"""Reading a run."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from lab import formatting
from lab.architecture import Analysis
from lab.data import DataCard, Dataset
from lab.data.examples import Array
from lab.errors import Refusal
from lab.layers.base import INPUT
from lab.layers.core import Embedding
from lab.portable.vectors import Vectors
from lab.recipe import analysed, dataset_of
from lab.store.entry import Entry, Summary
from lab.store.files import Record, read_model, read_records
from lab.store.records import State, Status

RATE = "learning_rate"  # in the history, if a schedule changes it
_BYTES_FOR_PACE = 6000  # about ten seconds of points


@dataclass(frozen=True)
class RunSummary(Summary):
    history: list[Record]
    points: list[Record]  # the latest few, while it runs

    @cached_property
    def best(self) -> Record | None:
        """The first epoch with the best score. Its weights are the kept model."""
        return max(self.history, key=self.header.objective.merit, default=None)

    @property
    def score(self) -> float | None:
        return self.best[self.header.objective.name] if self.best else None

    @property
    def epochs_done(self) -> float:
        return float(self.points[-1]["epoch"] if self.points else len(self.history))

    @property
    def score_names(self) -> list[str]:
        """The history's scores, without any that is zero throughout, as an unused penalty is."""
        names = [name for name in self.best or {} if name not in ("epoch", "seconds", RATE)]
        return [name for name in names if any(row.get(name) for row in self.history)]

    @property
    def progress(self) -> float:
        return self.epochs_done / self.header.planned

    @property
    def progress_text(self) -> str:
        text = f"{len(self.history)} of {self.header.planned} epochs"
        if self.status.activity and self.state.is_active:
            return f"{text}: {self.status.activity}"
        left = self.seconds_left
        return text if left is None else f"{text}, {formatting.duration(math.ceil(left))} left"

    @property
    def seconds(self) -> float:
        return float(sum(row["seconds"] for row in self.history))

    @property
    def seconds_left(self) -> float | None:
        """Until the last planned epoch, at the recent pace. Early stopping may come sooner."""
        if len(self.points) < 2:
            return None
        first, last = self.points[0], self.points[-1]
        pace = (last["time"] - first["time"]) / (last["epoch"] - first["epoch"])
        return float(pace * (self.header.planned - last["epoch"]))

    def to_json(self) -> dict[str, Any]:
        header, worker = self.header, self.status.worker
        trial = {"values": header.values, "round": header.round, **header.costs, "worker": worker}
        return {
            **super().to_json(),
            "pid": self.status.pid,
            "plan": self.status.plan and self.status.plan.model_dump(),
            "best_epoch": self.best and self.best["epoch"],
            "best": self.best,
            "history": self.history,
            "ending": self.status.ending,
            "baseline": self.status.baseline,
            "clean_train": self.status.checkup and self.status.checkup.train,
            "parent": self.header.origin and self.header.origin.id,
            "group": self.header.group and self.header.group.key,
            **({} if header.values is None else trial),
        }


def _if_whole(journal: Path, last_bytes: int | None = None) -> list[Record]:
    """For a journal that is only shown: damage to it must not hold up the run."""
    try:
        return read_records(journal, last_bytes)
    except ValueError:
        return []


def _file(name: str) -> Any:
    return property(lambda run: run.folder / name)


@dataclass(frozen=True)
class Run(Entry):
    header_file = "run.json"

    @property
    def sweep(self) -> str | None:
        """The id of the sweep that this run is a trial of."""
        return self.id.rpartition(".")[0] or None

    @property
    def stop_requested(self) -> bool:
        return super().stop_requested or bool(self.sweep and (self.folder.parent / "stop").exists())

    @property
    def status(self) -> Status:
        status = super().status
        if status.state is State.QUEUED and self.sweep and not self._sweep_is_active():
            return Status(state=State.INTERRUPTED)  # nothing will ever start it
        return status

    @property
    def was_cut_short(self) -> bool:
        """Whether a trial is unfinished, and not because someone stopped this one alone."""
        states = (State.QUEUED, State.STOPPED, State.INTERRUPTED)
        return self.summary().state in states and not super().stop_requested

    def _sweep_is_active(self) -> bool:
        return self.sweep is not None and self.workspace.find(self.sweep).is_active

    def summary(self) -> RunSummary:
        header, status = self._read()
        points = self.points(_BYTES_FOR_PACE) if status.state is State.RUNNING else []
        try:
            history = self.history()
        except Refusal as refusal:
            damage = {"state": State.FAILED, "error": str(refusal)}
            history, status = [], status.model_copy(update=damage)
        return RunSummary(self.id, header, status, history, points)

    card_file: ClassVar[Path] = _file("data.json")
    history_file: ClassVar[Path] = _file("history.jsonl")
    points_file: ClassVar[Path] = _file("steps.jsonl")
    probes_file: ClassVar[Path] = _file("layers.jsonl")
    samples_file: ClassVar[Path] = _file("samples.jsonl")
    checkpoint_file: ClassVar[Path] = _file("checkpoint.npz")
    model_file: ClassVar[Path] = _file("model.keras")

    @property
    def has_model(self) -> bool:
        return self.history_file.exists() and self.history_file.stat().st_size > 0

    @property
    def has_checkpoint(self) -> bool:
        return self.checkpoint_file.exists()

    def history(self) -> list[Record]:
        try:
            return read_records(self.history_file)
        except ValueError:
            raise Refusal(f"{self.history_file} is damaged.") from None

    def points(self, last_bytes: int | None = None) -> list[Record]:
        """Training scores every few steps."""
        return _if_whole(self.points_file, last_bytes)

    def probes(self) -> list[Record]:
        """What the layers looked like, from the start on."""
        return _if_whole(self.probes_file)

    def samples(self) -> list[Record]:
        """A few of its answers after some epochs. An epoch that was done again counts once."""
        return list({each["epoch"]: each for each in _if_whole(self.samples_file)}.values())

    @property
    def card(self) -> DataCard:
        try:
            return read_model(self.card_file, DataCard)
        except FileNotFoundError:
            raise self._no_model() from None

    def analysis(self) -> Analysis:
        """On the data's own shape, even if the model takes any length."""
        return analysed(self.experiment, (card := self.card).input_shape, card)

    def dataset(self) -> Dataset:
        """The data as it was trained on. Changed data would split differently, and leak."""
        dataset = dataset_of(self.experiment, self.workspace.cache)
        if dataset.examples.digest != self.card.digest:
            named = "a file that it names," * bool(dataset.examples.files)
            sources = ", or ".join(filter(None, (dataset.data.source, dataset.data.extra, named)))
            raise Refusal(
                f"{sources} has changed since {self.id} was trained, so its split "
                "cannot be made again. Restore the data, or give examples of your own."
            )
        return dataset

    def source_problem(self) -> str | None:
        """Why its data cannot be had as it was, if it has trained on any."""
        try:
            if self.card_file.exists():
                self.dataset()
        except Refusal as refusal:
            return str(refusal)
        return None

    def weights_file(self, epoch: int) -> Path:
        return self.folder / f"weights-{epoch}.npz"

    def weights_files(self) -> list[Path]:
        return list(self.folder.glob("weights-*.npz"))

    def drop_weights(self, but: int | None = None) -> None:
        for file in self.weights_files():
            if but is None or file != self.weights_file(but):
                with suppress(PermissionError):  # Windows, while a reader has it open
                    file.unlink()

    def weights(self) -> dict[str, Array]:
        return self.best_weights()[1]

    def best_weights(self) -> tuple[int, dict[str, Array]]:
        """The best epoch, and its weights."""
        tried = None
        while (best := self.summary().best) and best != tried:
            try:
                with np.load(self.weights_file(best["epoch"])) as file:
                    return best["epoch"], dict(file)
            except FileNotFoundError:
                tried = best  # a better epoch may just have replaced it
        if tried and self.status.worker and self.is_active:
            raise Refusal(f"{self.id} is on a cluster, and its weights come home when it ends.")
        if tried and self.sweep:
            raise Refusal(
                f"{self.id} is not among the best trials, which alone keep their weights. Open it "
                "in Build, and train it again."
            )
        raise Refusal(f"the weights of {self.id} are missing.") if tried else self._no_model()

    def vectors(self) -> Vectors:
        """Of the words that its first Embedding looks up."""
        encoding = self.card.encoding
        rows = (row for row in self.analysis().readers[INPUT] if isinstance(row.layer, Embedding))
        if encoding.get("tokens") != "words" or not (row := next(rows, None)):
            raise Refusal(f"{self.id} reads no words, so it has no vectors for them.")
        return Vectors.of(self.weights()[f"{row.name}.0"], encoding)

    def _no_model(self) -> Refusal:
        return Refusal(
            f"{self.id} has no model: it is {self.status.state}, with no epoch finished."
        )

    def delete(self) -> None:
        if self._sweep_is_active():
            raise Refusal(
                f"{self.id} is a trial of a sweep that is still running. Stop that first."
            )
        super().delete()
