"""Showing the user's own text. Streamlit would read it as Markdown, so it goes as escaped HTML."""

from collections.abc import Iterable
from html import escape
from itertools import starmap

import streamlit as st

from lab.store import State


def problem(message: str) -> None:
    # A message that starts with a name or a path keeps its case.
    if message.partition(" ")[0].isalpha():
        message = message[0].upper() + message[1:]
    st.html(f'<p class="ll-problem" role="alert">{escape(message)}</p>')


def caption(line: str) -> None:
    st.html(f'<p class="ll-caption">{escape(line)}</p>')


def label(line: str) -> None:
    st.html(f"<b>{escape(line)}</b>")


def heading(title: str, detail: str, state: State | None = None) -> None:
    badge = f'<span class="ll-state ll-{state}">{state}</span>' if state else ""
    st.html(
        f'<div class="ll-heading"><h3>{escape(title)}</h3>{badge}'
        f'<span class="ll-caption">{escape(detail)}</span></div>'
    )


def figures(*items: tuple[str, str, str]) -> None:
    """A row of numbers: (label, short value, exact value on hover)."""
    st.html(figure_row(starmap(figure, items)))


def figure(label: str, value: str, exact: str, change: str = "", attributes: str = "") -> str:
    below = f'<span class="ll-change">{escape(change)}</span>' if change else ""
    return (
        f'<div title="{escape(exact)}" {attributes}><span class="ll-caption">{escape(label)}</span>'
        f"<b>{escape(value)}</b>{below}</div>"
    )


def figure_row(cells: Iterable[str]) -> str:
    return f'<div class="ll-figures">{"".join(cells)}</div>'


def pickable(id: str, chosen: bool = False) -> str:
    """The attributes of an element that a picker can pick."""
    return f'data-id="{escape(id)}" tabindex="0" role="button" aria-pressed="{str(chosen).lower()}"'
