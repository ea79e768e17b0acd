"""The command that writes a report."""

from pathlib import Path
from typing import Annotated

import typer

from lab.cli.output import AsJson, print_json, reading, say
from lab.errors import Refusal
from lab.store import Workspace
from lab.store.files import replacing


def report(
    ids: Annotated[
        list[str], typer.Argument(metavar="ID…", help="A run, a sweep, or several runs.")
    ],
    out: Annotated[Path, typer.Option(metavar="F.html", help="Where the report goes.")],
    as_json: AsJson = False,
) -> None:
    """Write one HTML file with the settings, architecture, curves, findings and mistakes."""
    from dashboard.report import html

    workspace = Workspace.default()
    entries = [workspace.find(id.strip()) for given in ids for id in given.split(",")]
    if out.is_dir() or not out.absolute().parent.is_dir():
        raise Refusal(f"--out needs a file in a folder that exists; got {out}.")
    with reading("Scoring") as progress:
        content = html(entries, progress)
    with replacing(out) as partial:
        partial.write_text(content, "utf-8", "replace")
    if as_json:
        return print_json({"out": str(out), "ids": [entry.id for entry in entries]})
    say(f"Wrote {out}. It opens in any browser, offline.")
