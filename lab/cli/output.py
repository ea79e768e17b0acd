"""Printing. Results go to standard output; progress and errors go to standard error."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column, Table

from lab import data

File = Annotated[
    str,
    typer.Argument(metavar="FILE", help="An experiment file, a preset, a Keras model or a link."),
]
Id = Annotated[str, typer.Argument(metavar="ID", help="A run or sweep, as `list` shows it.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]

# Names and labels are the user's text: never markup, emoji codes or terminal escapes.
_out = Console(markup=False, emoji=False, highlight=False)
_err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def _plain(text: object) -> str:
    return re.sub(
        r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", str(text)
    )


def say(text: str) -> None:
    _out.print(_plain(text), soft_wrap=True)


def note(text: str) -> None:
    _err.print(_plain(text), soft_wrap=True, style="dim")


def complain(text: str) -> None:
    _err.print(f"error: {_plain(text)}", soft_wrap=True, style="red")


def print_json(value: Any) -> None:
    finite = json.loads(json.dumps(value), parse_constant=lambda _: None)
    print(json.dumps(finite))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A heading that starts with ">" is aligned right."""
    columns = [
        Column(_plain(h[1:]), justify="right", no_wrap=True)
        if h[:1] == ">"
        else Column(_plain(h), overflow="fold", max_width=90)
        for h in headings
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        table.add_row(*map(_plain, row))
    if not _out.is_terminal:
        _out.width = 200
    _out.print(table, crop=False)


@contextmanager
def progress_bar() -> Iterator[Any]:
    """Yields `show(label, done, total, detail)`. The bar appears only in a terminal."""
    label, detail = (TextColumn(f"{{task.fields[{k}]}}", markup=False) for k in ("label", "detail"))
    with Progress(
        label,
        BarColumn(bar_width=24),
        detail,
        console=_err,
        transient=True,
        disable=not _err.is_terminal,
    ) as bar:
        task = bar.add_task("", visible=False, label="", detail="")

        def show(label: str, done: float, total: float, detail: str) -> None:
            bar.update(task, completed=done, total=total, label=label, detail=detail, visible=True)

        yield show


@contextmanager
def reading(label: str = "Reading") -> Iterator[data.Progress]:
    with progress_bar() as show:
        yield lambda done, total: show(label, done, total, f"{done / total:.0%}")
