"""A sheet's rows as examples, in each of the ways that an encoding can lay them out."""

from collections.abc import Callable
from dataclasses import replace
from typing import IO, NamedTuple

import numpy as np
import pandas as pd

from lab.errors import Refusal
from lab.portable import arrays, cells, columns, files, listing, pictures, sequences, sounds, words
from lab.portable.batch import (
    Array,
    Batch,
    Encoding,
    Progress,
    Skipped,
    allocate,
    is_of_any_length,
    quietly,
    require_memory,
)
from lab.portable.sheets import Sheet

IN_ORDER = ("recordings", "windows")


class Rows(NamedTuple):
    sheet: Sheet
    series: Array  # each row's, counted from 0
    y: Array | None = None  # each row's targets
    folder: files.Folder | None = None  # of the files that they name
    progress: Progress = quietly

    @classmethod
    def of(cls, sheet: Sheet, encoding: Encoding) -> "Rows":
        if encoding["kind"] in IN_ORDER:
            return cls(*sequences.in_order(sheet, encoding))
        return cls(sheet, np.arange(len(sheet)))

    def batch(self, x: Array, names: Array | None = None, notes: list[str] | None = None) -> Batch:
        """With an example for each row."""
        names = self.sheet.cells.index.to_numpy() if names is None else names
        rows = np.repeat(np.arange(len(x))[:, None], 2, axis=1)
        return Batch(names, x, self.y, rows=rows, notes=notes or [])


def lay_out(rows: Rows, encoding: Encoding) -> Batch:
    batch = _LAYOUTS[encoding["kind"]](rows, encoding)
    return replace(batch, skipped=[*rows.sheet.skipped, *batch.skipped])


def _table(rows: Rows, encoding: Encoding) -> Batch:
    x, notes = columns.encode(rows.sheet, encoding["columns"])
    return rows.batch(x, notes=notes)


def _text(rows: Rows, encoding: Encoding) -> Batch:
    sheet = rows.sheet
    texts = sheet[encoding["text"]]
    x, lengths = words.encode(texts.tolist(), encoding)
    is_folder = sheet.columns == [listing.FILE, listing.PART, listing.LABEL, listing.TEXT]
    names = (sheet[listing.FILE] if is_folder else texts).to_numpy(object)
    return rows.batch(x, names, sequences.cut_note(lengths, encoding["length"]))


def row_steps(sheet: Sheet, names: list[str]) -> list[Array]:
    """Empty cells at a row's end are padding. A gap before that takes the value beside it."""
    values = np.stack([cells.numbers(sheet, name).astype(np.float32) for name in names], axis=1)
    gaps = np.isnan(values)
    if gaps.any():
        values = pd.DataFrame(values).ffill(axis=1).bfill(axis=1).fillna(0).to_numpy()
    lengths = len(names) - gaps[:, ::-1].argmin(axis=1)
    return [steps[:length, None] for steps, length in zip(values, lengths, strict=True)]


def _row_recordings(rows: Rows, encoding: Encoding) -> Batch:
    steps = row_steps(rows.sheet, encoding["steps"])
    return rows.batch(sequences.padded(steps, encoding["length"])[0])


def _recordings(rows: Rows, encoding: Encoding) -> Batch:
    sheet, series = rows.sheet, rows.series
    values, notes = columns.encode(sheet, encoding["columns"], series)
    spans = sequences.spans(series)
    x, lengths = sequences.padded(np.split(values, spans[1:, 0]), encoding["length"])
    titles = sequences.names_in(sheet, encoding["series"])
    names = (
        np.array(["recording"], object) if titles is None else titles.to_numpy(object)[spans[:, 0]]
    )
    y = None
    if rows.y is not None:
        by_series = pd.DataFrame(rows.y).groupby(series)
        if len(mixed := np.flatnonzero((by_series.nunique() > 1).any(axis=1))):
            raise Refusal(
                f'the target changes within recording "{names[mixed[0]]}". Give each recording one '
                "target, or set data.window to cut it into windows."
            )
        y = by_series.first().to_numpy()
    notes += sequences.cut_note(lengths, encoding["length"])
    return Batch(names, x, y, rows=spans, notes=notes)


def _windows(rows: Rows, encoding: Encoding) -> Batch:
    """A forecast's targets follow its window. Any other's are those of its last row."""
    sheet, horizon = rows.sheet, encoding.get("horizon", 0)
    values, notes = columns.encode(sheet, encoding["columns"], rows.series)
    ends = sequences.window_ends(rows.series, encoding, horizon)
    first, last = (ends + 1, ends + horizon) if horizon else (ends - encoding["window"] + 1, ends)
    y = None if rows.y is None else rows.y[ends]
    if rows.y is not None and horizon:
        origins = sequences.anchors(values, ends, encoding)[:, None, : rows.y.shape[1]]
        ahead = rows.y[first[:, None] + np.arange(horizon)].astype(np.float32)
        y = (ahead - origins).reshape(len(ends), -1)
    time = encoding.get("time")
    names = (sheet[time] if time else sheet.cells.index).to_numpy(object)[ends + bool(horizon)]
    if (titles := sequences.names_in(sheet, encoding.get("series", ()))) is not None:
        names = titles.to_numpy(object)[ends] + " " + names.astype(str).astype(object)
    x = sequences.windows(values, ends, encoding)
    return Batch(names, x, y, rows=np.stack([first, last], axis=1), notes=notes)


def file_names(rows: Rows, encoding: Encoding) -> list[str]:
    """A file that cannot be found keeps its name, and fails when it is opened."""
    assert rows.folder
    given = rows.sheet[encoding["file"]].tolist()
    return [x or name for x, name in zip(listing.located(given, rows.folder), given, strict=True)]


def _from_files(
    rows: Rows, encoding: Encoding, use: Callable[[int, IO[bytes]], None], x: Callable[[], Array]
) -> Batch:
    assert rows.folder
    names = file_names(rows, encoding)
    failures = files.for_each(rows.folder, names, use, rows.progress)
    batch = rows.batch(x(), np.array(names, object))
    skipped = [Skipped(item=names[index], reason=reason) for index, reason in failures.items()]
    return replace(batch, skipped=skipped).only(~np.isin(np.arange(len(names)), list(failures)))


def _stacked(rows: Rows, encoding: Encoding) -> Batch:
    """Pictures, or arrays, of one shape."""
    shape = tuple(encoding["shape"])
    x = allocate((len(rows.sheet), *shape), encoding["dtype"], pictures.FIX)

    def decode(index: int, file: IO[bytes]) -> None:
        if encoding["kind"] == "images":
            x[index] = pictures.decode(file, shape)
            return
        example = arrays.fitted(arrays.read_one(file)[None], encoding)[0]
        if not np.can_cast(example.dtype, x.dtype):
            raise Refusal(f"it holds {example.dtype}, where the data is {x.dtype}")
        x[index] = example

    return _from_files(rows, encoding, decode, lambda: x)


def _sequences(rows: Rows, encoding: Encoding) -> Batch:
    """Sounds, or arrays of steps × features."""
    is_audio, length = encoding["kind"] == "audio", encoding["length"]
    bands = 1 if encoding.get("audio") == "waveform" else sounds.BANDS
    width = bands if is_audio else encoding["shape"][-1]
    found, lengths = [np.empty((0, width))] * len(rows.sheet), np.zeros(len(rows.sheet), int)

    def decode(index: int, file: IO[bytes]) -> None:
        steps = sounds.decode(file, encoding) if is_audio else arrays.read_steps(file)
        if steps.shape[1] != width:
            raise Refusal(f"a step has {steps.shape[1]} numbers, where the data has {width}")
        found[index], lengths[index] = steps[:length].copy(), len(steps)

    require_memory((len(found), length or 1, width), 4, "Choose a smaller length.")
    batch = _from_files(rows, encoding, decode, lambda: sequences.padded(found, length)[0])
    return replace(batch, notes=sequences.cut_note(lengths, length))


def _arrays(rows: Rows, encoding: Encoding) -> Batch:
    return (_sequences if is_of_any_length(encoding) else _stacked)(rows, encoding)


_LAYOUTS = {
    "table": _table,
    "text": _text,
    "recording_per_row": _row_recordings,
    "recordings": _recordings,
    "windows": _windows,
    "images": _stacked,
    "arrays": _arrays,
    "audio": _sequences,
}
