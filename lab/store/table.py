"""Runs as a spreadsheet."""

from collections.abc import Iterable, Sequence
from typing import Any

from lab import formatting
from lab.experiment.differences import differing, shown
from lab.store.catalogue import Listed


def runs_csv(entries: Sequence[Listed]) -> str:
    """A row per run, with the settings that differ."""
    paths = differing([entry.settings for entry in entries])
    scores = list(dict.fromkeys(name for x in entries for name in x.summary.score_names))
    facts = ["id", "name", "state", "created", "tags", "note", "parent", "group", "objective"]
    rows: list[list[Any]] = [[*facts, "best_epoch", "epochs", "seconds", *scores, *paths]]
    for entry in entries:
        summary, best = entry.summary, entry.summary.best or {}
        about = summary.to_json()
        about |= {"tags": ", ".join(about["tags"]), "objective": summary.header.objective.name}
        cells = [
            *map(about.get, facts),
            *(best.get("epoch"), len(summary.history), round(summary.seconds, 3)),
            *map(best.get, scores),
            *map(entry.settings.get, paths),
        ]
        rows.append(cells)
    return safe_csv(rows)


def safe_csv(rows: Iterable[Iterable[Any]]) -> str:
    return formatting.spreadsheet(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running the user's text as a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return shown(value) if isinstance(value, bool | list | dict) else value
