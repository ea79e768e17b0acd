"""All of a workspace's runs at once: to filter, to group, and to trace from one to another."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import Any, NamedTuple

from lab.errors import Refusal
from lab.experiment.differences import flattened
from lab.store.run import Run, RunSummary
from lab.store.workspace import Workspace


@dataclass(frozen=True)
class Listed:
    run: Run
    summary: RunSummary

    @cached_property
    def settings(self) -> dict[str, Any]:
        """By path. A damaged run has none."""
        try:
            return flattened(self.run.experiment)
        except (OSError, ValueError, LookupError):
            return {}

    def matches(self, query: str) -> bool:
        """Whether each of the words is in its id, name, state, tags, note or data."""
        header, source = self.summary.header, self.settings.get("data.source", "")
        parts = (self.run.id, header.name, self.summary.state, *header.tags, header.note, source)
        text = " ".join(parts).casefold()
        return all(word in text for word in query.casefold().split())


class Spread(NamedTuple):
    mean: float
    deviation: float
    runs: int

    def __str__(self) -> str:
        return f"{self.mean:.4f} ± {self.deviation:.4f}"


def spread(members: Iterable[RunSummary]) -> Spread | None:
    """Of the best scores of a group's runs that are done."""
    scores = [x.score for x in members if x.state == "done" and x.score is not None]
    return Spread(fmean(scores), stdev(scores), len(scores)) if len(scores) > 1 else None


_settled: dict[Run, tuple[object, Listed]] = {}


def _stamp(run: Run) -> object:
    """A run that is not active changes only along with one of these."""
    with suppress(OSError):
        stats = ((run.folder / name).stat() for name in (run.header_file, "status.json"))
        return [(each.st_ino, each.st_mtime_ns, each.st_size) for each in stats]
    return None


def listed(run: Run) -> Listed:
    stamp = _stamp(run)
    if stamp and run in _settled and _settled[run][0] == stamp:
        return _settled[run][1]
    entry = Listed(run, run.summary())
    if not entry.summary.state.is_active:
        _settled[run] = (stamp, entry)
    return entry


@dataclass(frozen=True)
class Catalogue:
    workspace: Workspace
    entries: list[Listed]  # the newest first

    @classmethod
    def of(cls, workspace: Workspace) -> "Catalogue":
        return cls(workspace, list(map(listed, workspace.runs())))

    @cached_property
    def _groups(self) -> dict[str, list[Listed]]:
        groups: dict[str, list[Listed]] = {}
        for entry in reversed(self.entries):
            if group := entry.summary.header.group:
                groups.setdefault(group.key, []).append(entry)
        return groups

    def group_of(self, summary: RunSummary) -> list[Listed]:
        """The oldest first. Empty if the run is in none."""
        return self._groups.get(summary.header.group.key, []) if summary.header.group else []

    def parent_of(self, summary: RunSummary) -> RunSummary | None:
        if origin := summary.header.origin:
            with suppress(Refusal):
                parent = listed(self.workspace.find_run(origin.id)).summary
                return parent if parent.header.created == origin.created else None
        return None

    def children_of(self, summary: RunSummary) -> list[RunSummary]:
        wanted = (summary.id, summary.header.created)
        origins = ((entry.summary, entry.summary.header.origin) for entry in self.entries)
        return [
            child for child, origin in origins if origin and (origin.id, origin.created) == wanted
        ]
