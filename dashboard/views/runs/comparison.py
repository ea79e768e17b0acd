"""A run's settings beside another experiment's, and the runs that it descends from or led to."""

from collections.abc import Iterator
from html import escape
from itertools import islice

import streamlit as st

from dashboard import components, draft, text
from dashboard.components import TableRow
from dashboard.views import entries
from dashboard.views.runs import selection
from lab.experiment.differences import Flat, flattened, side_by_side
from lab.presets import presets
from lab.store import RunSummary
from lab.store.catalogue import Catalogue, Listed, listed
from lab.sweeps.space import short_name

_DRAFT, _PRESET = "The draft in Build", "Preset: "
_MOST_RELATIVES, _DEEPEST = 60, 8


def view(catalogue: Catalogue, entry: Listed) -> None:
    summary, parent = entry.summary, catalogue.parent_of(entry.summary)
    # The likeliest come first: a ticked run, the parent, then the newest.
    likely = [
        *(x.summary for x in selection.overlaid(catalogue, summary.id)),
        *[parent] * bool(parent),
    ]
    others = [*likely, *(x.summary for x in catalogue.entries)]
    labels = {x.id: f"{x.name} ({x.id})" for x in others if x and x.id != summary.id}
    labels |= {name: name for name in (_DRAFT, *(_PRESET + each for each in presets()))}
    left, right = st.columns([3, 2], gap="medium")
    with left:
        key = f"compare-{summary.id}-{next(iter(labels))}"
        other = st.selectbox("Compare with", labels, format_func=labels.__getitem__, key=key)
        _differences(side_by_side(entry.settings, _settings(catalogue, other)), summary.id, other)
    with right:
        rows = list(islice(_family(catalogue, _eldest(catalogue, summary)), _MOST_RELATIVES))
        components.table(["Lineage", ">Best"], rows, "lineage", summary.id, selection.on_event)
        if len(rows) == 1:
            origin = summary.header.origin
            gone = f"It was made from {origin.id}, which is gone. " if origin else ""
            text.caption(f"{gone}Runs that are cloned or repeated from this one appear here.")


def _settings(catalogue: Catalogue, choice: str) -> Flat:
    if choice == _DRAFT:
        return flattened(draft.named(draft.BUILD).experiment)
    if choice.startswith(_PRESET):
        return flattened(presets()[choice.removeprefix(_PRESET)].experiment)
    return listed(catalogue.workspace.find_run(choice)).settings


def _differences(rows: list[tuple[str, str, str]], *titles: str) -> None:
    if not rows:
        text.caption("Their settings are the same.")
        return
    head = "".join(f"<th>{escape(title)}</th>" for title in ("Setting", *titles))
    body = "".join(
        f'<tr><th title="{escape(path)}">{escape(short_name(path))}</th>'
        f"<td>{escape(a)}</td><td>{escape(b)}</td></tr>"
        for path, a, b in rows
    )
    st.html(f'<table class="ll-diff"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>')


def _eldest(catalogue: Catalogue, summary: RunSummary) -> RunSummary:
    for _ in range(_DEEPEST):
        summary = catalogue.parent_of(summary) or summary
    return summary


def _family(catalogue: Catalogue, summary: RunSummary, depth: int = 0) -> Iterator[TableRow]:
    row, header = entries.row(summary), summary.header
    if depth and header.origin:
        how = header.origin.change or (
            f"one of the {header.group.kind}" if header.group else "clone"
        )
        row["cells"][0] |= {"text": f"↳ {summary.id}", "below": how, "title": how}
    row["depth"] = min(depth, _DEEPEST // 2)
    yield row
    for child in reversed(catalogue.children_of(summary)):
        yield from _family(catalogue, child, depth + 1)
