"""Showing the user's own text. Streamlit would read it as Markdown, so it goes as escaped HTML."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import starmap

import streamlit as st

from lab.portable.batch import Skipped, printable
from lab.store import State

_LINES_SHOWN = 1000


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


def warnings(lines: Iterable[str]) -> None:
    if html := "".join(f'<p class="ll-advice ll-warning">{escape(line)}</p>' for line in lines):
        st.html(html)


def skipped(items: Sequence[Skipped]) -> None:
    if items:
        noun = "row" if all(each["item"].startswith("row ") for each in items) else "file"
        noun = "example" if noun == "file" and "." not in items[0]["item"] else noun
        title = f"{len(items):,} {noun}{'s were' if items[1:] else ' was'} skipped"
        with st.expander(title, icon=":material/warning:"):
            lines = [printable(f"{each['item']}: {each['reason']}") for each in items]
            st.container(height=240 if items[10:] else "content", border=False).text(
                "\n".join(lines[:_LINES_SHOWN])
            )
            if len(lines) > _LINES_SHOWN:
                st.download_button("The whole list", "\n".join(lines), "skipped.txt")


def table(headings: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    """The cells are markup, already escaped. A heading that starts with ">" is aligned right."""
    sides = [' class="ll-right"' * heading.startswith(">") for heading in headings]

    def row(tag: str, cells: Iterable[str]) -> str:
        pairs = zip(sides, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{side}>{cell}</{tag}>' for side, cell in pairs)}</tr>"

    head = row("th", (escape(heading.removeprefix(">")) for heading in headings))
    body = "".join(row("td", cells) for cells in rows)
    return f'<div class="ll-sheet"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'


def share(name: str, value: float, label: str = "") -> str:
    """A name on a bar as long as its probability."""
    return (
        f'<div class="ll-answer" style="--share:{value:.1%}"><span>{escape(name)}</span>'
        f"{label or f'{value:.0%}'}</div>"
    )
