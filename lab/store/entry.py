"""What runs and sweeps have in common: a folder, a header, a state and a lock."""

import json
import secrets
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import psutil
from filelock import FileLock, Timeout

from lab.errors import Refusal
from lab.experiment import Experiment, with_values
from lab.store.files import move, read_model, write_model
from lab.store.records import FORMAT, Header, State, Status
from lab.tasks import Objective

if TYPE_CHECKING:
    from lab.store.workspace import Workspace

_SECONDS_TO_STOP = 60
MAX_TAGS, MAX_TAG_LENGTH, MAX_NOTE_LENGTH = 20, 40, 5000


@dataclass(frozen=True)
class Summary:
    """An entry as it stood at one moment."""

    id: str
    header: Header
    status: Status

    @property
    def name(self) -> str:
        return self.header.name

    @property
    def state(self) -> State:
        return self.status.state

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": self.name,
            "state": self.state,
            "error": self.status.error,
            "created": self.header.created.isoformat(),
            "objective": self.header.objective.model_dump(),
            "tags": self.header.tags,
            "note": self.header.note,
        }


@dataclass(frozen=True)
class Entry:
    workspace: "Workspace"
    id: str  # the folder's name; a trial's is `<sweep>.<number>`, in the sweep's folder

    header_file: ClassVar[str]

    @property
    def folder(self) -> Path:
        return self.workspace.root.joinpath(*self.id.split("."))

    @property
    def exists(self) -> bool:
        return (self.folder / self.header_file).is_file()

    @property
    def lock(self) -> FileLock:
        return FileLock(self.folder / "lock")

    def create(
        self, experiment: Experiment, objective: Objective, planned: int, **more: Any
    ) -> None:
        """`more` goes into the header."""
        self.folder.mkdir(exist_ok=True)
        # Every setting is spelt out, so that a later change of defaults cannot change this run.
        write_model(self.folder / "experiment.json", experiment)
        header = Header(
            name=experiment.name,
            created=datetime.now(UTC),
            objective=objective,
            planned=planned,
            **more,
        )
        write_model(self.folder / self.header_file, header)  # last: this makes it exist

    @property
    def header(self) -> Header:
        document = json.loads((self.folder / self.header_file).read_bytes())
        if document["format"] > FORMAT:
            raise Refusal("it was written by a newer LayerLab. Upgrade to open it.")
        return Header.model_validate(document)

    @property
    def experiment(self) -> Experiment:
        stored = read_model(self.folder / "experiment.json", Experiment)
        return stored.model_copy(update={"name": self.header.name})

    @property
    def status(self) -> Status:
        status = self.recorded_status()
        if status.state is not State.RUNNING:
            return status
        # Others take the lock for a moment too: to look, or to record that its holder died.
        if self._is_locked(0) and (_is_alive(status.pid) or self._is_locked(0.3)):
            return status
        return self.abandoned_status()  # read again: it may have ended properly a moment ago

    def abandoned_status(self) -> Status:
        """The status, given that no other process holds the lock."""
        status = self.recorded_status()
        if status.state is State.RUNNING:
            return status.model_copy(update={"state": State.INTERRUPTED, "pid": None})
        return status

    def recorded_status(self) -> Status:
        try:
            status = Status.model_validate_json((self.folder / "status.json").read_bytes())
        except FileNotFoundError:
            status = Status(state=State.QUEUED)
        if status.state is State.QUEUED and self.stop_requested:
            return status.model_copy(update={"state": State.STOPPED})
        return status

    def _is_locked(self, patience: float) -> bool:
        try:
            with self.lock.acquire(timeout=patience, poll_interval=0.005):
                return False
        except Timeout:
            return True

    def _read(self) -> tuple[Header, Status]:
        """One damaged folder must not hide the others, so it reads as failed."""
        try:
            return self.header, self.status
        except (OSError, ValueError, LookupError, TypeError) as error:
            state, cause = State.FAILED, f"the files in {self.folder} are damaged."
            if not self.exists:
                state, cause = State.STOPPED, "it was deleted."
            elif isinstance(error, Refusal):
                cause = str(error)
            header = Header(
                name=self.id,
                created=datetime.fromtimestamp(0, UTC),
                objective=Objective(name="loss", direction="min"),
                planned=1,
            )
            return header, Status(state=state, error=cause)

    @property
    def name(self) -> str:
        return self._read()[0].name

    @property
    def source_name(self) -> str:
        try:
            data = self.experiment.data
        except (OSError, ValueError, LookupError):  # damaged: its summary says so
            return ""
        return data.name if data else ""

    @property
    def is_active(self) -> bool:
        return self._read()[1].state.is_active

    @property
    def stop_requested(self) -> bool:
        return (self.folder / "stop").exists()

    def stop(self, wait: bool = True) -> None:
        if not self.is_active:
            return
        (self.folder / "stop").touch()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while wait and self.is_active:
            if time.monotonic() > deadline:
                raise Refusal(f"{self.id} is in a long step, and will stop after it.")
            time.sleep(0.03)

    def amend(self, **changes: Any) -> None:
        """Change the header."""
        with FileLock(self.workspace.private_folder() / "amending.lock"):
            write_model(self.folder / self.header_file, self.header.model_copy(update=changes))

    def rename(self, name: str) -> None:
        self.amend(name=with_values(self.experiment, {"name": name.strip()}).name)

    def annotate(self, tags: Iterable[str], note: str) -> None:
        kept = tuple(dict.fromkeys(filter(None, (" ".join(tag.split()) for tag in tags))))
        if len(kept) > MAX_TAGS or any(len(tag) > MAX_TAG_LENGTH or "," in tag for tag in kept):
            raise Refusal(
                f"there can be {MAX_TAGS} tags, each of up to {MAX_TAG_LENGTH} characters and "
                "without a comma."
            )
        if len(note) > MAX_NOTE_LENGTH:
            raise Refusal(f"a note can have {MAX_NOTE_LENGTH:,} characters; got {len(note):,}.")
        self.amend(tags=kept, note=note.strip())

    def replan(self, experiment: Experiment, planned: int) -> None:
        """For the holder of the lock."""
        write_model(self.folder / "experiment.json", experiment)
        self.amend(planned=planned)

    def delete(self) -> None:
        self.stop()
        doomed = self.folder.with_name(f".deleted-{secrets.token_hex(4)}")
        move(self.folder, doomed)  # gone at once for every reader
        shutil.rmtree(doomed)


def _is_alive(pid: int | None) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
