"""Rows in order: recordings, and windows cut from a series."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

from lab.errors import Refusal
from lab.portable import cells
from lab.portable.batch import PADDING, Array, Encoding, allocate
from lab.portable.sheets import Sheet


def names_in(sheet: Sheet, columns: Sequence[str]) -> pd.Series | None:
    """Each row's series or group, by those of these columns that the sheet has."""
    found = [sheet[name] for name in columns if sheet.find(name)]
    for column in found:
        if (unnamed := column == "").any():
            raise Refusal(f"row {unnamed.idxmax()} has no {column.name}. Fill it in on every row.")
    return reduce(lambda a, b: a + " " + b, found) if found else None


def in_order(sheet: Sheet, encoding: Encoding) -> tuple[Sheet, Array]:
    """The rows by series and then by time, and each one's series, counted from 0."""
    names = names_in(sheet, encoding.get("series", ()))
    series = np.zeros(len(sheet), int) if names is None else pd.factorize(names)[0]
    time = encoding.get("time")
    times = cells.times(sheet, time) if time else np.arange(len(sheet))
    order = np.lexsort((times, series))
    sheet, series = sheet.take(order), series[order]
    if len(twice := np.flatnonzero((np.diff(times[order]) == 0) & (np.diff(series) == 0))):
        first, second = sheet.cells.index[twice[0] : twice[0] + 2]
        setting = "data.group" if names is None else "data.recording"
        raise Refusal(
            f'rows {first} and {second} have the same {time}, "{sheet[str(time)][first]}". If they '
            f"belong to different series, name those in {setting}. Otherwise give data.time a "
            "column that holds the whole time, or one that counts the rows."
        )
    return sheet, series


def spans(series: Array) -> Array:
    """The first and last row of each series."""
    starts = np.flatnonzero(np.diff(series, prepend=-1))
    return np.stack([starts, np.append(starts[1:], len(series)) - 1], axis=1)


def padded(sequences: Sequence[Array], length: int | None) -> tuple[Array, Array]:
    """All at one length, or that of the longest; and the whole length of each."""
    length = length or max(map(len, sequences))
    shape = (len(sequences), length, sequences[0].shape[1])
    x = allocate(shape, np.float32, "Choose a smaller length.")
    x[:] = PADDING
    for row, steps in zip(x, sequences, strict=True):
        row[: len(steps)] = steps[:length]
    return x, np.array([len(steps) for steps in sequences])


def cut_note(lengths: Array, length: int | None) -> list[str]:
    if not length:
        return []
    count = int((lengths > length).sum())
    note = f"{count:,} of {len(lengths):,} examples have over {length:,} steps, and lose their end."
    return [note] if count else []


def window_ends(series: Array, encoding: Encoding, ahead: int) -> Array:
    """The last row of each window that has `ahead` more rows after it."""
    window, stride = encoding["window"], encoding["stride"]
    each = [np.arange(a + window - 1, b + 1 - ahead, stride) for a, b in spans(series)]
    if not len(ends := np.concatenate(each)):
        raise Refusal(
            f"a window needs {window + ahead} rows in a row, and its longest series has "
            f"{np.bincount(series).max()}."
        )
    return ends


def windows(values: Array, ends: Array, encoding: Encoding) -> Array:
    """A channel that drifts is given as its difference from the window's last value."""
    window = encoding["window"]
    x = allocate(
        (len(ends), window, values.shape[1]), np.float32, "Use a smaller window, or a stride."
    )
    origins = anchors(values, ends, encoding)
    for step in range(window):
        x[:, step] = values[ends - window + 1 + step] - origins
    return x


def anchors(values: Array, ends: Array, encoding: Encoding) -> Array:
    origins: Array = values[ends] * np.array(encoding["relative"], np.float32)
    return origins
