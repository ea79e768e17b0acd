"""The folder that holds runs and sweeps."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from lab.errors import Refusal
from lab.store.files import write_within
from lab.store.run import Run
from lab.store.sweep import Sweep

E = TypeVar("E", Run, Sweep)


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def default(cls) -> "Workspace":
        return cls(Path(os.environ.get("LAYERLAB_RUNS") or "runs").expanduser().resolve())

    @property
    def cache(self) -> Path:
        """Decoded data. It can be deleted at any time."""
        return self.root / ".cache"

    def private_folder(self, name: str = ".private") -> Path:
        """A folder that only the owner may read. The default holds the queue and keys."""
        folder = self.root / name
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def entries(self) -> list[Run | Sweep]:
        """The newest first, without any sweep's trials."""
        return [entry for name in self._names() if (entry := self._entry(name))]

    def runs(self) -> list[Run]:
        return [entry for entry in self.entries() if isinstance(entry, Run)]

    def sweeps(self) -> list[Sweep]:
        return [entry for entry in self.entries() if isinstance(entry, Sweep)]

    def _entry(self, id: str) -> Run | Sweep | None:
        candidates = (Run(self, id), Sweep(self, id))
        return next((entry for entry in candidates if entry.exists), None)

    def _names(self) -> list[str]:
        names = os.listdir(self.root) if self.root.is_dir() else []
        return sorted((name for name in names if "." not in name), key=number_in, reverse=True)

    def find(self, id: str) -> Run | Sweep:
        if re.fullmatch(r"[^./\\:]+(\.\d+)?", id) and (entry := self._entry(id)):
            return entry
        raise Refusal(f'there is no run or sweep "{id}" in {self.root}.')

    def find_run(self, id: str) -> Run:
        """The run with this id or, given a sweep's, its best trial."""
        entry = self.find(id)
        if isinstance(entry, Run):
            return entry
        if best := entry.summary().best:
            return Run(self, best.id)
        raise Refusal(f"{id} has no trial with a score.")

    def reserve(self, kind: type[E]) -> E:
        """A new, empty folder. A number is never used twice, even after a deletion."""
        counter = self.private_folder() / "last-number"
        with FileLock(counter.with_suffix(".lock")):
            last = counter.read_text() if counter.exists() else ""
            number = 1 + max(map(number_in, [last, *self._names()]))
            counter.write_text(str(number))
            entry = kind(self, f"{kind.__name__.lower()}-{number}")
            entry.folder.mkdir()
        return entry

    def keep_upload(self, files: Mapping[str, bytes]) -> Path:
        """Store uploaded files for good, as runs will refer to them. Returns their folder."""
        digest = hashlib.sha256()
        for name, content in sorted(files.items()):
            digest.update(f"{name!r}{len(content)}".encode() + content)
        folder = self.private_folder(".uploads") / digest.hexdigest()[:12]
        write_within(folder, files)
        return folder


def number_in(id: str) -> int:
    """The number that an id ends with, or 0."""
    match = re.search(r"\d+$", id)
    return int(match[0]) if match else 0
