"""Reading a table, or a folder listed as one: what its examples and its targets are."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lab import formatting
from lab.data import formats, labels, learning
from lab.data.encoding import Encoder
from lab.data.examples import Examples, Progress, Request
from lab.data.roles import Roles
from lab.errors import Refusal
from lab.portable import files, layouts, listing, sheets
from lab.portable.batch import Encoding, stretch
from lab.portable.layouts import Rows
from lab.portable.sheets import Sheet

_last: dict[tuple[bytes, str], Sheet] = {}


def _remembered(content: bytes, name: str, progress: Progress) -> Sheet:
    """Changing a column's role need not parse the file again."""
    if (sheet := _last.get(key := (hashlib.sha256(content).digest(), name))) is None:
        _last.clear()
        sheet = _last[key] = sheets.read_sheet(content, name, progress)
    return sheet


@contextmanager
def opened(request: Request, path: Path, progress: Progress) -> Iterator[Roles]:
    with listing.table(path, request.data.style, progress, _remembered) as (sheet, folder):
        yield Roles(sheet, folder, request.data, request.target_kind)


def read_table(request: Request, path: Path, progress: Progress) -> Examples:
    with opened(request, path, stretch(progress, 0, 30)) as roles:
        sheet, names = roles.sheet, roles.require_target()
        target, notes = labels.describe_target(sheet, names, request.target_kind)
        dated = [x for x in roles.all_of("date", "time") if roles.kinds[x] == "date"]
        encoding: Encoding = {
            "kind": _kind_of_files(roles) if roles.one("file") else roles.layout,
            "target": target,
            "style": learning.learn_style(sheet, dated),
            "roles": roles.by_column,
            "from_table": True,
            "series": roles.all_of("group") + roles.all_of("recording") or None,
            **{role: roles.one(role) for role in ("text", "file", "time", "split_column")},
        }
        _require_steps(request, encoding["kind"])
        if encoding["kind"] == "recording_per_row":
            encoding["steps"] = [x for x in roles.steps if roles.by_column[x] == "number"]
        encoding = {key: value for key, value in encoding.items() if value is not None}
        if unused := [x for x in roles.all_of("ignore") if x not in roles.given]:
            notes.append(f"Not used: {formatting.listing(unused, 6)}. {_why_unused(encoding)}")
        rows = Rows.of(sheet, encoding)._replace(folder=roles.folder)
        examples = Encoder(request, rows, encoding, stretch(progress, 30, 100)).examples(notes)
        if roles.one("file") and not files.is_folder(path):
            named = layouts.file_names(rows, encoding)
            examples = replace(examples, files=[str(path.parent / name) for name in named])
        return examples


def _require_steps(request: Request, kind: str) -> None:
    if request.target_kind == "transcript" and kind == "images":
        raise Refusal("ctc reads sounds, or arrays of steps × features, and these are pictures.")
    if request.target_kind == "text" and kind != "text":
        raise Refusal("seq2seq needs a table with a column of texts, and one of their targets.")


def _why_unused(encoding: Encoding) -> str:
    if column := encoding.get("text") or encoding.get("file"):
        return f"The network's one input comes from {column}."
    if "steps" in encoding:
        return "They are not steps of the recording."
    return "Empty columns are left out, and so is text, unless data.text makes it the input."


def _kind_of_files(roles: Roles) -> str:
    given = roles.sheet[str(roles.one("file"))].iloc[:50].tolist()
    found = Counter(listing.kind_of(name) for name in listing.located(given, roles.folder) if name)
    if not (kinds := [kind for kind, _ in found.most_common() if kind in formats.OF_KIND]):
        raise Refusal(
            f'none of the files that it names is a picture, a sound or an .npy: "{given[0]}" was '
            "not found beside it, nor in any folder there."
        )
    return str(kinds[0])


def read_folder(request: Request, folder: files.Folder, kind: str, progress: Progress) -> Examples:
    _require_steps(request, kind)
    if request.target_kind in ("labels", "future", "text"):
        raise Refusal("a folder gives each file one class. This task needs a table.")
    sheet = listing.of_files(folder, kind, request.target_kind, progress)
    target, notes = labels.describe_target(sheet, [listing.LABEL], request.target_kind, True)
    column = {"text": listing.TEXT} if kind == "text" else {"file": listing.FILE}
    encoding = {"kind": kind, "target": target, "split_column": listing.PART, **column}
    rows = Rows.of(sheet, encoding)._replace(folder=folder)
    return Encoder(request, rows, encoding, progress).examples(notes)
