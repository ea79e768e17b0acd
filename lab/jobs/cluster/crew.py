"""A sweep's workers in a cluster. Each trial has a thread here, which keeps its folder up to date.

Dask is never left to retry a trial: it could not take back the epochs that had come home.
"""

import json
import queue
import secrets
import threading
import traceback
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from functools import partial
from typing import Any

from lab.data.sources import files_of
from lab.errors import Refusal
from lab.jobs.cluster import remote
from lab.jobs.cluster.connection import Client, ask, connect, faults
from lab.jobs.worker import Trial
from lab.plan import SHAPES_KEPT
from lab.store import Run, RunRecorder, State
from lab.store.files import append_records, replacing, write_model

_SECONDS_BETWEEN_ROLL_CALLS = 0.5
_SILENT_SECONDS, _SILENT_SECONDS_AFTER_STOP = 90, 8
_CHUNK_BYTES = 2**23
_FACTS = {"plan", "steps_per_epoch", "versions", "baseline", "ending", "fault", "smaller_batch"}


class _Lost(Exception):
    """The worker, or the way to it, is gone."""


class Crew:
    def __init__(
        self, address: str, backend: str, should_prune: Callable[[Run, int, float], bool]
    ) -> None:
        self.workers: list[str] | None = None  # that can train; None until the scheduler answers
        self.trouble: str | None = None  # why the cluster cannot be used any longer
        self.shapes: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=SHAPES_KEPT))
        self._backend, self._should_prune = backend, should_prune
        self._busy: set[str] = set()
        self._faults: dict[str, str | None] = {}  # of the workers that have answered
        self._ended: queue.SimpleQueue[tuple[str, Run, bool]] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._client: Client = None
        threading.Thread(target=self._call_the_roll, args=(address,), daemon=True).start()

    def _call_the_roll(self, address: str) -> None:
        known = self._faults
        try:
            with connect(address) as self._client:
                while not self._closed.is_set():
                    present = list(self._client.nthreads())
                    known |= faults(self._client, [x for x in present if x not in known])
                    self.workers = [x for x in present if known.get(x, "") is None]
                    self._closed.wait(_SECONDS_BETWEEN_ROLL_CALLS)
        except Refusal as refusal:
            self.trouble = str(refusal)
        except Exception:
            traceback.print_exc()
            self.trouble = f"the scheduler at {address} no longer answers."

    def idle(self) -> list[str]:
        return [x for x in self.workers or () if x in self._faults and x not in self._busy]

    def start(self, worker: str, trial: Trial) -> None:
        self._busy.add(worker)
        if trial.recipe.shape not in self.shapes[worker]:
            self.shapes[worker].append(trial.recipe.shape)
        threading.Thread(target=self._attend, args=(worker, trial), daemon=True).start()

    def ended(self) -> Iterator[tuple[Run, bool]]:
        """The trials that have ended since the last call, and whether each lost its worker."""
        while not self._ended.empty():
            worker, run, is_lost = self._ended.get()
            self._busy.discard(worker)
            yield run, is_lost

    def close(self) -> None:
        self._closed.set()

    def _attend(self, worker: str, trial: Trial) -> None:
        is_lost = False
        try:
            with RunRecorder(trial.run) as recorder:
                recorder.start()
                recorder.update(worker=worker)
                try:
                    self._follow(worker, trial, recorder)
                except _Lost:
                    self._faults.pop(worker, None)  # it gets no trial until it answers again
                    is_lost = not trial.run.stop_requested
                    state = State.INTERRUPTED if is_lost else State.STOPPED
                    recorder.finish(state, f"its worker, {worker}, was lost.")
        except Exception as error:
            traceback.print_exc()
            self.trouble = self.trouble or f"{trial.run.id} could not be recorded: {error!r:.200}"
        finally:
            self._ended.put((worker, trial.run, is_lost))

    def _call(self, worker: str, run: Run, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            answer = ask(self._client, worker, function, *arguments)
            for seconds in range(_SILENT_SECONDS):
                if wait([answer], 1).done:
                    return answer.result()[worker]
                is_awaited = not run.stop_requested or seconds < _SILENT_SECONDS_AFTER_STOP
                if not is_awaited or self._closed.is_set() or worker not in (self.workers or ()):
                    break
        except Exception:  # Dask raises many kinds
            traceback.print_exc()
        raise _Lost

    def _follow(self, worker: str, trial: Trial, recorder: RunRecorder) -> None:
        run, examples = trial.run, trial.recipe.dataset.examples
        call = partial(self._call, worker, run)
        key = f"trial-{secrets.token_hex(8)}"
        for path in () if call(remote.has_data, examples.digest) else files_of(examples):
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    call(remote.receive, key, path.name, chunk)
        files = {x: (run.folder / x).read_bytes() for x in ("experiment.json", run.header_file)}
        terms = (trial.rungs, trial.epochs_per_shape, trial.least_merit)
        call(remote.admit, remote.Order(key, files, examples.digest, self._backend, *terms))
        task = self._client.submit(remote.train, key, key=key, workers=[worker])
        verdict = None
        while True:
            news: remote.News = call(remote.exchange, key, verdict, run.stop_requested)
            _record(news, recorder)
            if news.is_over:
                return task.release()  # type: ignore[no-any-return]
            verdict = self._should_prune(run, *news.question) if news.question else None


def _record(news: remote.News, recorder: RunRecorder) -> None:
    run, status = recorder.entry, news.status
    if news.card and not run.card_file.exists():
        write_model(run.card_file, news.card)
    if news.weights:
        with replacing(run.weights_file(news.weights[0])) as file:
            file.write_bytes(news.weights[1])
    for name, lines in zip(remote.JOURNALS, news.lines, strict=True):
        append_records(run.folder / name, map(json.loads, lines.splitlines()), news.is_over)
    facts = {name: getattr(status, name) for name in _FACTS}
    if news.is_over:
        recorder.log(f"On {recorder.status.worker}:\n{news.log}")
        recorder.finish(status.state, status.error, **facts)
    elif status.plan != recorder.status.plan:
        recorder.update(**facts)
