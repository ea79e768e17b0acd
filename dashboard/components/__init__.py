"""Small browser components, for what Streamlit's widgets cannot do."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import streamlit as st

Event = dict[str, Any]


class Cell(TypedDict, total=False):
    text: str
    below: str  # a second, quieter line
    title: str  # on hover
    change: str  # a difference, starting with + or −
    opens: str  # given, a click on the cell reports this


class TableRow(TypedDict):
    id: str
    cells: list[Cell]
    color: NotRequired[str]
    problem: NotRequired[str | None]
    progress: NotRequired[float | None]
    checked: NotRequired[bool]  # given, the row has a box to tick
    movable: NotRequired[bool]  # it can be dragged, duplicated and deleted
    depth: NotRequired[int]
    unfolded: NotRequired[bool | None]  # given, the row has an arrow to fold and unfold it
    repairs: NotRequired[list[str]]  # a button for each, under the problem
    detail: NotRequired[str]  # markup, already escaped, under the row


@cache
def _component(name: str) -> Any:
    script = Path(__file__).with_name(f"{name}.js")
    style = script.with_suffix(".css")
    return st.components.v2.component(
        f"layerlab_{name}",
        js=script.read_text("utf-8"),
        css=style.read_text("utf-8") if style.exists() else None,
        isolate_styles=False,
    )


def _mount(name: str, key: str, data: Any, on_event: Callable[[Event], None] | None) -> None:
    def forward() -> None:
        # An event can arrive after a change of page has dropped its component's state.
        if on_event and (event := st.session_state.get(key, {}).get("event")):
            on_event(event)

    _component(name)(key=key, data=data, on_event_change=forward)


def chart(
    figure: dict[str, Any],
    key: str,
    height: int = 300,
    on_event: Callable[[Event], None] | None = None,
) -> None:
    """A Plotly figure that updates in place, and keeps the user's zoom.

    A click on a point reports {point: its customdata}. If the figure names the `columns` on its
    axes, a drag reports {ranges: {column: ends}}.
    """
    _mount("chart", key, {**figure, "height": height, "reports": bool(on_event)}, on_event)


def preload_charts() -> None:
    """Load Plotly while the user reads, so that the first curve does not wait for it."""
    _mount("chart", "preload", None, None)


def table(
    headings: Sequence[str],
    rows: Sequence[TableRow],
    key: str,
    selected: str | None,
    on_event: Callable[[Event], None],
    sort: tuple[int, bool] | None = None,
) -> None:
    """Events are {action, id}: check, duplicate, delete, fold, select (with a cell's `opens`),
    repair with `index`, or move with `to`.

    A heading that starts with ">" is aligned right. Given `sort`, the column and whether it
    descends, a click on a heading reports sort with `index`.
    """
    data = {"headings": headings, "rows": rows, "selected": selected, "sort": sort}
    _mount("table", key, data, on_event)


def picker(
    html: str, key: str, on_pick: Callable[[str], None] | None = None, chosen: str | None = None
) -> None:
    """Markup, already escaped, in which any option or element with a `data-id` can be picked.

    Given apart, the `chosen` id can change without the markup being drawn again.
    Pointing at an element with `data-cells` shows what the cell there sees of the input beside it.
    """
    _mount(
        "picker",
        key,
        {"html": html, "chosen": chosen},
        on_pick and (lambda event: on_pick(event["id"])),
    )


def keeper(texts: dict[str, str] | None, on_restore: Callable[[dict[str, str]], None]) -> None:
    """Keep texts in the browser, by name. Given None, it hands back what it has kept."""
    _mount("keeper", "keeper", {"texts": texts}, lambda event: on_restore(event["texts"]))


def address(query: str) -> None:
    """Put a query in the address bar. `st.query_params` would add a step of history each time."""
    _mount("address", "address", {"query": query}, None)
