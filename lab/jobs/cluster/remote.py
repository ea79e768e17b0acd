"""What runs on a Dask worker. A trial trains in a folder there, just as it would at home."""

import asyncio
import logging
import os
import queue
import shutil
import threading
import time
import traceback
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from lab.data import DataCard
from lab.data.dataset import dataset_from
from lab.data.sources import load_examples
from lab.errors import Refusal
from lab.jobs.devices import Devices, Gpu
from lab.jobs.service import worker_options
from lab.plan import choose_plan, chosen_backend
from lab.recipe import prepare
from lab.store import Recorder, Run, State, Workspace
from lab.store.records import Status

JOURNALS = ("history.jsonl", "steps.jsonl")
_SECONDS_PER_EXCHANGE = 0.4
_SECONDS_UNTIL_ABANDONED = 60


class Order(NamedTuple):
    key: str  # of this attempt
    files: dict[str, bytes]  # those that make a run
    digest: str
    backend: str
    rungs: frozenset[int]
    epochs_per_shape: float
    least_merit: float


class News(NamedTuple):
    status: Status
    card: DataCard | None
    lines: list[bytes]  # what each of the journals has gained
    question: tuple[int, float] | None  # an epoch and a merit: should it be pruned?
    is_over: bool
    weights: tuple[int, bytes] | None  # at the end: the best epoch, and its file
    log: str


@dataclass
class _Visit:
    order: Order
    run: Run
    heard: float = field(default_factory=time.monotonic)
    sent: dict[str, int] = field(default_factory=dict)  # bytes, by journal
    question: tuple[int, float] | None = None
    verdicts: queue.SimpleQueue[bool] = field(default_factory=queue.SimpleQueue)
    has_started: bool = False
    is_over: bool = False

    @property
    def is_abandoned(self) -> bool:
        return time.monotonic() - self.heard > _SECONDS_UNTIL_ABANDONED

    def should_prune(self, epoch: int, merit: float) -> bool:
        if epoch in self.order.rungs:
            self.question = (epoch, merit)
        while epoch in self.order.rungs and not self.is_abandoned:
            try:
                return self.verdicts.get(timeout=1)
            except queue.Empty:
                continue
        return self.is_abandoned

    def unsent(self, journal: str) -> bytes:
        if not (path := self.run.folder / journal).exists():
            return b""
        with path.open("rb") as file:
            start, text = file.seek(self.sent.get(journal, 0)), file.read()
        lines = text[: text.rfind(b"\n") + 1]
        self.sent[journal] = start + len(lines)
        return lines


_visits: dict[str, _Visit] = {}
_training = threading.Lock()  # Keras has global state, and another client may send trials too


def _home(dask_worker: Any) -> Path:
    """Dask removes it when the worker ends."""
    return Workspace(Path(dask_worker.local_directory)).private_folder("layerlab")


def has_data(digest: str, dask_worker: Any) -> bool:
    return (_home(dask_worker) / digest).is_dir()


def receive(key: str, name: str, chunk: bytes, dask_worker: Any) -> None:
    (folder := _home(dask_worker) / f"{key}.partial").mkdir(exist_ok=True)
    with (folder / name).open("ab") as file:
        file.write(chunk)


def admit(order: Order, dask_worker: Any) -> None:
    home = _home(dask_worker)
    if (received := home / f"{order.key}.partial").exists():
        if not has_data(order.digest, dask_worker):
            received.rename(home / order.digest)
        shutil.rmtree(received, ignore_errors=True)
    for key in [k for k, x in _visits.items() if x.is_abandoned and x.is_over == x.has_started]:
        _dismiss(key)
    run = Run(Workspace(home), f"{order.key}.1")
    run.folder.mkdir(parents=True)
    for name, content in order.files.items():
        (run.folder / name).write_bytes(content)
    _visits[order.key] = _Visit(order, run)
    logging.getLogger("distributed.worker").addFilter(_is_worth_logging)


def _is_worth_logging(record: logging.LogRecord) -> bool:
    return record.args != (exchange.__name__,)  # Dask would log each call


def _dismiss(key: str) -> None:
    shutil.rmtree(_visits.pop(key).run.folder.parent, ignore_errors=True)


def train(key: str) -> None:
    from distributed import get_worker

    visit = _visits[key]
    try:
        with _training:
            visit.has_started = True
            _train(visit, get_worker().state.nthreads)
    except Exception as error:
        with Recorder(visit.run) as recorder:
            recorder.log(traceback.format_exc())
            recorder.finish(State.FAILED, str(error) if isinstance(error, Refusal) else repr(error))
    finally:
        visit.is_over = True


def _train(visit: _Visit, threads: int) -> None:
    order, run, experiment = visit.order, visit.run, visit.run.experiment
    os.environ.update(worker_options(os.environ.get("KERAS_BACKEND") or order.backend)["env"])
    backend, devices = chosen_backend(), _load_keras(threads)
    from lab.engine.training import train_run

    assert experiment.data
    dataset = dataset_from(experiment.data, load_examples(run.workspace.root / order.digest))
    on_gpu = bool(devices.allowed_by(experiment.training.device.partition(":")[0]))
    if devices.gpus and not on_gpu:
        raise Refusal("training.device is cpu, and this worker has a GPU. Hide it, or use auto.")
    plan = choose_plan(
        prepare(experiment, dataset), backend, on_gpu, threads, order.epochs_per_shape
    )
    plan = plan.model_copy(update={"threads": threads})
    train_run(run, plan, visit.should_prune, dataset=dataset)


@cache
def _load_keras(threads: int) -> Devices:
    import_module("lab.jobs.loading")
    from lab.backends import backend

    backend.configure(threads)
    return Devices([Gpu("0")][: backend.gpu_count()], "The cluster's worker has none.")


async def exchange(key: str, verdict: bool | None, stop: bool) -> News:
    """Pass on what home says, and answer as soon as there is a question or an end."""
    visit, run = _visits[key], _visits[key].run
    visit.heard = time.monotonic()
    if verdict is not None:
        visit.question = None
        visit.verdicts.put(verdict)
    if stop:
        (run.folder / "stop").touch()
        visit.is_over |= not visit.has_started
    while not (visit.question or visit.is_over):
        if time.monotonic() - visit.heard > _SECONDS_PER_EXCHANGE:
            break
        await asyncio.sleep(0.005)
    is_over, weights, log = visit.is_over, None, ""
    if is_over and visit.has_started:
        best, log = run.summary().best, (run.folder / "log.txt").read_text("utf-8")
        if best and run.header.objective.merit(best) >= visit.order.least_merit:
            weights = (best["epoch"], run.weights_file(best["epoch"]).read_bytes())
    card = run.card if run.card_file.exists() else None
    lines = list(map(visit.unsent, JOURNALS))
    news = News(run.recorded_status(), card, lines, visit.question, is_over, weights, log)
    if is_over:
        _dismiss(key)
    return news
