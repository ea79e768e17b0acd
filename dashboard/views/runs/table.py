"""All runs, with the settings in which they differ: to filter, sort, tag and download."""

from collections.abc import Callable
from typing import Any, NamedTuple

import streamlit as st

from dashboard import components, forms, frame, text
from dashboard.components import Cell, Event, TableRow
from dashboard.views import entries
from dashboard.views.runs import selection
from lab import formatting
from lab.experiment.differences import differing, shown
from lab.store.catalogue import Catalogue, Listed, spread
from lab.store.table import runs_csv
from lab.store.workspace import number_in
from lab.sweeps.space import short_name

_PER_PAGE, _MOST_SETTINGS, _WIDEST = 25, 5, 16
_SORT, _EDITING, _SHOWN = "runs-sort", "runs-editing", "runs-settings"


class _Column(NamedTuple):
    heading: str
    key: Callable[[Listed], Any]  # to sort by; None comes last
    cell: Callable[[Listed], Cell]


def view(catalogue: Catalogue) -> None:
    search, choice, download = st.columns([3, 6, 2], vertical_alignment="bottom")
    query = search.text_input(
        "Filter",
        key="runs-filter",
        placeholder="Name, tag, state, note or data",
        persist_state="session",
    )
    found = [entry for entry in catalogue.entries if entry.matches(query)]
    with choice:
        paths = _chosen_settings(differing([entry.settings for entry in found]))
    columns = _columns(catalogue, paths)
    headings = [column.heading for column in columns]
    by, descends = st.session_state.get(_SORT, (headings[0], True))
    index = headings.index(by) if by in headings else 0
    found = _sorted(found, columns[index].key, descends)
    with download.container(horizontal_alignment="right"):
        st.download_button(
            "Download CSV",
            lambda: runs_csv(found).encode(),
            file_name="runs.csv",
            mime="text/csv",
            icon=":material/download:",
            on_click="ignore",
        )

    def on_event(event: Event) -> None:
        if event["action"] == "sort":
            st.session_state[_SORT] = (
                headings[event["index"]],
                event["index"] != index or not descends,
            )
        elif event.get("opens"):
            st.session_state[_EDITING] = event["id"]
        else:
            selection.on_event(event)

    with st.container():
        _editor(catalogue)
    slot = st.container(key="all-runs")
    rows = [_row(entry, columns) for entry in frame.paged(found, _PER_PAGE, "table-page")]
    with slot:
        editing = st.session_state.get(_EDITING)
        components.table(headings, rows, "runs-table", editing, on_event, (index, descends))
    text.caption(
        f"{len(found):,} of {len(catalogue.entries):,} runs. Click a heading to sort, a run to "
        "open it, and its tags to edit them. The CSV has every setting that differs."
    )


def _chosen_settings(paths: list[str]) -> list[str]:
    """Until the user chooses, the few that vary most."""
    wanted = st.session_state.get(_SHOWN)
    chosen = paths[:_MOST_SETTINGS] if wanted is None else [x for x in wanted if x in paths]
    forms.bound(
        st.multiselect,
        "runs-columns",
        chosen,
        lambda picked: st.session_state.update({_SHOWN: picked}),
        label="Settings that differ",
        options=paths,
        format_func=short_name,
        placeholder="Choose columns" if paths else "These runs have the same settings",
    )
    return chosen


def _columns(catalogue: Catalogue, paths: list[str]) -> list[_Column]:
    def remarks(entry: Listed) -> Cell:
        header = entry.summary.header
        tags = ", ".join(header.tags)
        title = f"{tags}\n{header.note}".strip() or "Add tags or a note"
        return {
            "text": _cut(tags) or "Add…",
            "below": _cut(header.note),
            "title": title,
            "opens": "edit",
        }

    def score(entry: Listed) -> Cell:
        summary, cell = entry.summary, entries.row(entry.summary)["cells"][-1]
        result = spread(each.summary for each in catalogue.group_of(summary))
        if result and summary.header.group:
            cell |= {"below": f"{result.runs} {summary.header.group.kind}: {result}"}
        return cell

    def setting(path: str) -> _Column:
        def cell(entry: Listed) -> Cell:
            whole = shown(entry.settings.get(path))
            return {"text": _cut(whole.rpartition("/")[2]), "title": whole}

        return _Column(f">{short_name(path)}", lambda x: x.settings.get(path), cell)

    return [
        _Column("Run", lambda x: number_in(x.run.id), lambda x: entries.row(x.summary)["cells"][0]),
        _Column("Tags, note", lambda x: ", ".join(x.summary.header.tags) or None, remarks),
        _Column(">Best", _merit, score),
        _Column(
            ">Time",
            lambda x: x.summary.seconds,
            lambda x: {
                "text": formatting.duration(x.summary.seconds),
                "below": f"{len(x.summary.history)} epochs",
            },
        ),
        *map(setting, paths),
    ]


def _merit(entry: Listed) -> float | None:
    best = entry.summary.best
    return entry.summary.header.objective.merit(best) if best else None


def _cut(words: str) -> str:
    return words if len(words) <= _WIDEST else words[: _WIDEST - 1] + "…"


def _sorted(found: list[Listed], key: Callable[[Listed], Any], descends: bool) -> list[Listed]:
    def comparable(entry: Listed) -> tuple[float, str]:
        value = key(entry)
        return (value, "") if isinstance(value, int | float) else (0, shown(value).casefold())

    known = sorted((x for x in found if key(x) is not None), key=comparable, reverse=descends)
    return [*known, *(x for x in found if key(x) is None)]


def _row(entry: Listed, columns: list[_Column]) -> TableRow:
    row = selection.ticked(entries.row(entry.summary))
    row["cells"] = [column.cell(entry) for column in columns]
    return row


def _editor(catalogue: Catalogue) -> None:
    id = st.session_state.get(_EDITING)
    if entry := next((each for each in catalogue.entries if each.run.id == id), None):
        with st.container(border=True):
            entries.edit_form(
                entry.run, entry.summary, lambda: st.session_state.pop(_EDITING), True
            )
