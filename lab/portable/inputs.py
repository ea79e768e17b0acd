"""Reading new data the way that a trained run read its own."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from lab.errors import Refusal
from lab.portable import arrays, cells, corpus, files, listing, sequences, sheets, targets
from lab.portable.batch import (
    OF_A_CORPUS,
    Array,
    Batch,
    Encoding,
    Progress,
    quietly,
)
from lab.portable.layouts import Rows, lay_out
from lab.portable.sheets import Sheet

# A path; or rows in a DataFrame; or, for a model of text, a list of texts.
Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Sequence[str]


def read(
    source: Source, encoding: Encoding, labelled: bool = False, progress: Progress = quietly
) -> Batch:
    """If `labelled`, the targets are read too, and an example without one is skipped."""
    if labelled and encoding["target"]["kind"] in OF_A_CORPUS:
        assert isinstance(source, str | os.PathLike)
        return corpus.read(_existing(source), encoding, progress)
    if isinstance(source, str | os.PathLike) and arrays.is_arrays(path := _existing(source)):
        if encoding["kind"] not in ("images", "arrays"):
            raise Refusal("this run does not read arrays. Give data like its own.")
        batch = arrays.read_new(arrays.load(path), encoding, labelled)
    else:
        with opened(source, encoding, labelled, progress) as (rows, encoding):
            batch = from_rows(rows, encoding, labelled)
    return with_known_targets(batch, encoding["target"]["kind"]) if labelled else batch


def _existing(source: str | os.PathLike[str]) -> Path:
    if not (path := Path(source).expanduser()).exists():
        raise Refusal("no such file or folder.")
    return path


@contextmanager
def opened(
    source: Source, encoding: Encoding, labelled: bool = False, progress: Progress = quietly
) -> Iterator[tuple[Rows, Encoding]]:
    """The source's rows, and the encoding with the names that their columns have here."""

    def rows(sheet: Sheet, folder: files.Folder) -> Rows:
        return Rows.of(sheet, encoding)._replace(folder=folder, progress=progress)

    kind, style = encoding["kind"], encoding.get("style", {})
    if not isinstance(source, str | os.PathLike):
        yield rows(_given_sheet(source, encoding), files.Folder(Path())), encoding
        return
    path = _existing(source)
    with files.opened(path) as folder:
        if _is_listed_in_a_table(path, folder, encoding, labelled):
            with listing.table(path, style, progress) as (sheet, beside):
                yield rows(sheet, beside), encoding
        elif kind == "text" and not files.is_folder(path):
            lines = corpus.text_in(path.read_bytes(), path.name).splitlines()
            yield rows(_given_sheet([x for x in lines if x.strip()], encoding), folder), encoding
        else:
            names = {"file": listing.FILE, "text": listing.TEXT, "split_column": listing.PART}
            target = encoding["target"] | {"columns": [listing.LABEL]}
            sheet = listing.of_files(folder, kind, labelled and target["kind"], progress)
            if target["kind"] == "transcript" and not labelled:  # its transcripts are not amiss
                sheet.skipped[:] = [
                    x for x in sheet.skipped if not x["item"].lower().endswith(".txt")
                ]
            yield rows(sheet, folder), encoding | names | {"target": target}


def _is_listed_in_a_table(
    path: Path, folder: files.Folder, encoding: Encoding, labelled: bool
) -> bool:
    kind = encoding["kind"]
    if kind not in listing.SUFFIXES:
        return True
    has_table = any(map(listing.is_table, folder.names))
    if not files.is_folder(path):
        has_table |= labelled and encoding["target"]["kind"] == "text"  # pairs, in a .txt
        if has_table and not ("file" in encoding or kind == "text"):
            raise Refusal(f"this run reads {kind}, and not tables.")
        return has_table
    has_files = kind in map(listing.kind_of, folder.names)
    return has_table and (not has_files or (labelled and encoding.get("from_table", False)))


def _given_sheet(given: pd.DataFrame | Sequence[str], encoding: Encoding) -> Sheet:
    if isinstance(given, pd.DataFrame):
        return cells.styled(sheets.from_frame(given), encoding.get("style", {}) | {"decimal": "."})
    if encoding["kind"] != "text" or not len(given):
        raise Refusal("give a path or a DataFrame; or, to a model of text, a list of texts.")
    texts = pd.DataFrame({encoding["text"]: list(given)}, range(1, len(given) + 1), dtype="str")
    return Sheet(texts.fillna(""))


def from_rows(rows: Rows, encoding: Encoding, labelled: bool) -> Batch:
    if not labelled:
        return lay_out(rows, encoding)
    batch = lay_out(rows._replace(y=targets.read_targets(rows.sheet, encoding["target"])), encoding)
    assert batch.rows is not None
    sheet, last, known = rows.sheet, batch.rows[:, 1], dict[str, Any]()
    if (groups := group_keys(sheet, encoding)) is not None:
        known["groups"] = groups[last]
    if time := sheet.find(encoding.get("time") or ""):
        known["times"] = cells.times(sheet, time)[last]
    return replace(batch, part=listing.parts_of(sheet, encoding)[last], **known)


def group_keys(sheet: Sheet, encoding: Encoding) -> Array | None:
    names = sequences.names_in(sheet, encoding.get("series", ())[:1])
    return None if names is None else cells.keys(names).to_numpy(object)


def with_known_targets(batch: Batch, kind: str) -> Batch:
    assert batch.y is not None
    known = targets.is_known(batch.y, kind)
    if not known.any():
        raise Refusal("no example has a target.")
    batch = batch.without(dict.fromkeys(np.flatnonzero(~known).tolist(), "it has no target"))
    if kind == "transcript":
        assert batch.y is not None
        batch = batch.without(targets.too_long(batch.x, batch.y))
    assert batch.y is not None
    return replace(batch, y=targets.stored(batch.y, kind))
