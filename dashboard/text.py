"""Showing the user's own text. Streamlit would read it as Markdown, so it goes as escaped HTML."""

from html import escape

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
    cells = "".join(
        f'<div title="{escape(exact)}"><span class="ll-caption">{escape(label)}</span>'
        f"<b>{escape(value)}</b></div>"
        for label, value, exact in items
    )
    st.html(f'<div class="ll-figures">{cells}</div>')
