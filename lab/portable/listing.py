"""Any source but arrays, as a sheet. A folder gives a row to each file, with its class and part."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from lab.errors import Refusal
from lab.portable import cells, files, pictures, sheets, sounds
from lab.portable.batch import PART_NAMES, PARTS, Array, Encoding, Progress, Skipped, printable
from lab.portable.files import Folder
from lab.portable.sheets import Sheet

FILE, LABEL, PART, TEXT = "file", "label", "split", "text"  # a folder's columns
SUFFIXES = {
    "images": pictures.SUFFIXES,
    "audio": sounds.SUFFIXES,
    "arrays": (".npy",),
    "text": (".txt",),
}
Reader = Callable[[bytes, str, Progress], Sheet]


def is_table(name: str) -> bool:
    return name.lower().endswith(sheets.SUFFIXES)


def kind_of(name: str) -> str | None:
    return next((kind for kind, ends in SUFFIXES.items() if name.lower().endswith(ends)), None)


def only_table(folder: Folder) -> str:
    tables = sorted(filter(is_table, folder.names))
    if len(tables) != 1:
        found = f"{len(tables)}: {', '.join(tables[:4])}. Name one as the source" if tables else ""
        raise Refusal(f"it needs one table, and has {found or 'none'}.")
    return tables[0]


@contextmanager
def table(
    path: Path, style: dict[str, Any], progress: Progress, read: Reader = sheets.read_sheet
) -> Iterator[tuple[Sheet, Folder]]:
    """A table, or the only one in a folder, and where the files that it names would lie."""
    with files.opened(path) as folder:
        name = only_table(folder) if files.is_folder(path) else path.name
        sheet = cells.styled(read(folder.read(name), name, progress), style)
        yield sheet, folder if files.is_folder(path) else Folder(path.parent)


def parts_of(sheet: Sheet, encoding: Encoding) -> Array:
    """Where the sheet puts each row. Without a word on it, in training."""
    if not (name := sheet.find(encoding.get("split_column") or "")):
        return np.zeros(len(sheet), np.int8)
    places = {word: PARTS.index(part) for word, part in PART_NAMES.items()}
    parts = sheet[name].str.lower().map(places | {"": 0})
    if parts.isna().any():
        row = parts.isna().idxmax()
        raise Refusal(
            f'row {row}, column {name}: "{sheet[name][row]}" is not train, validation or test.'
        )
    return np.asarray(parts, np.int8)


def of_files(folder: Folder, kind: str, labelled: str | bool, progress: Progress) -> Sheet:
    """`labelled` is the kind of target, if one is needed."""
    items, skipped = files.arrange(folder.names, SUFFIXES[kind], labelled != "transcript")
    if labelled == "transcript" and (beside := _transcripts(folder, items)):
        used = {name for name, _ in beside.values()}
        skipped = [each for each in skipped if each["item"] not in used]
        skipped += [
            Skipped(item=x.name, reason="no .txt beside it") for x in items if x.name not in beside
        ]
        items = [x._replace(label=beside[x.name][1] or " ") for x in items if x.name in beside]
    count, kept = len(items), []
    for item in items:
        if labelled and not (item.part and item.label):
            reason = "not in a class folder" if item.part else "not under train, validation or test"
            skipped.append(Skipped(item=item.name, reason=reason))
        else:
            kept.append(item)
    if not count:
        raise Refusal(f"it has no {kind} ({', '.join(SUFFIXES[kind][:4])}).")
    if not kept and labelled == "transcript":
        raise Refusal("it needs a table of file names and transcripts, or a .txt beside each file.")
    if not kept:
        raise Refusal(
            f"it needs a folder per class, as in cats/1{SUFFIXES[kind][0]}, or a table of file "
            f"names and labels. Its {count:,} {'images' if kind == 'images' else 'files'} are in "
            "no class folder."
        )
    # A name that is not valid UTF-8 cannot be an Arrow string.
    frame = pd.DataFrame(kept, range(1, len(kept) + 1), [FILE, PART, LABEL], dtype=object)
    for column in (PART, LABEL):
        frame[column] = pd.array([printable(text) for text in frame[column]], "str")
    sheet = Sheet(frame, skipped=skipped)
    return _with_texts(sheet, folder, progress) if kind == "text" else sheet


def _transcripts(folder: Folder, items: list[files.Item]) -> dict[str, tuple[str, str]]:
    """For each file that has a .txt of the same name: that name, and its text."""
    texts = {_folded(name): name for name in folder.names}
    names = {x.name: texts.get(_folded(posixpath.splitext(x.name)[0]) + ".txt") for x in items}
    return {
        name: (text, sheets.as_text(folder.read(text)).strip())
        for name, text in names.items()
        if text
    }


def _with_texts(sheet: Sheet, folder: Folder, progress: Progress) -> Sheet:
    names = sheet[FILE].tolist()
    texts = [""] * len(names)

    def read(index: int, file: IO[bytes]) -> None:
        texts[index] = sheets.as_text(file.read())

    failures = files.for_each(folder, names, read, progress)
    skipped = [*sheet.skipped, *(Skipped(item=names[i], reason=x) for i, x in failures.items())]
    sheet = replace(sheet, cells=sheet.cells.assign(**{TEXT: texts}), skipped=skipped)
    return sheet.take([index for index in range(len(names)) if index not in failures])


def located(given: list[str], folder: Folder) -> list[str | None]:
    """Where a table's files are. A name may leave out its folders and its suffix."""
    paths = [posixpath.normpath(name.replace("\\", "/")) for name in given]
    found = [path if path in folder else None for path in paths]
    if all(found):
        return found
    by_ending = defaultdict(list)
    for name in filter(kind_of, folder.names):
        steps = _folded(name).split("/")
        for ending in ("/".join(steps[start:]) for start in range(len(steps))):
            by_ending[ending].append(name)
            by_ending[posixpath.splitext(ending)[0]].append(name)

    def search(path: str) -> str | None:
        matches = by_ending.get(_folded(path), [])
        if len(matches) > 1:
            raise Refusal(f'"{path}" could be {matches[0]} or {matches[1]}. Give its folder too.')
        return matches[0] if matches else None

    return [known or search(path) for known, path in zip(found, paths, strict=True)]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
