"""A table's target columns as numbers, with NaN where nothing is known."""

import numpy as np
import pandas as pd

from lab.errors import Refusal
from lab.portable import alignments, cells, words
from lab.portable.batch import (
    SPELLED,
    UNKNOWN_LABEL,
    Array,
    Encoding,
    allocate,
    real_steps,
    require_memory,
    with_width,
)
from lab.portable.sheets import Sheet

_NONE = ("", "none", "-")  # as a list of labels; any other gap leaves them unknown


def class_keys(sheet: Sheet, name: str) -> pd.Series:
    """Among words, only an empty cell is a gap: NA and None can be classes."""
    column = sheet[name]
    is_gap = cells.is_gap(sheet, column)
    if not column[~is_gap].drop_duplicates().str.fullmatch(r"-?[\d.,]+").all() or is_gap.all():
        is_gap = column.str.lower().isin(["", *map(str.lower, sheet.style.get("missing", ()))])
    return cells.keys(column).mask(is_gap)


def class_numbers(found: pd.Series, target: Encoding) -> Array:
    """Each key's place among the run's classes."""
    places = {
        key: place
        for names in (target["labels"], target["classes"])
        for place, key in enumerate(cells.keys(pd.Series(names, dtype="str")))
    }
    numbers: Array = found.map(places).to_numpy(float)
    if len(new := found[np.isnan(numbers) & found.notna()]):
        known = ", ".join(target["classes"][:30])
        raise Refusal(f'class "{new.iloc[0]}" is not one that the run learned: {known}.')
    return numbers


def listed_labels(sheet: Sheet, target: Encoding) -> pd.Series:
    """A cell such as "cat; dog", as a label for each entry. The index has its row's position."""
    column = sheet[target["columns"][0]].reset_index(drop=True)
    column = column.mask(cells.is_gap(sheet, column), "").str.strip("[]")
    labels = column.str.split(target["separator"], regex=False).explode().astype("str")
    labels = labels.str.strip(" '\"")
    return labels[labels != ""]


def read_targets(sheet: Sheet, target: Encoding) -> Array:
    """Rows × targets."""
    names = target["columns"]
    if target["kind"] in SPELLED:
        return spelled(sheet[names[0]].tolist(), target)
    if target["kind"] == "class":
        return class_numbers(class_keys(sheet, names[0]), target)[:, None]
    if target.get("separator"):
        labels = listed_labels(sheet, target)
        y = allocate((len(sheet), len(target["classes"])), np.float32, "Use fewer labels.")
        y[:] = 0
        y[labels.index, class_numbers(cells.keys(labels), target).astype(int)] = 1
        y[cells.is_gap(sheet, sheet[names[0]]) & ~sheet[names[0]].str.lower().isin(_NONE)] = np.nan
        return y
    y = np.stack([cells.numbers(sheet, name) for name in names], axis=1)
    return yes_or_no(y, names, sheet.cells.index) if target["kind"] == "labels" else y


def spelled(texts: list[str], target: Encoding) -> Array:
    """Their ids. Before there is a vocabulary, it shows only which rows have a text."""
    codes, distinct = pd.factorize(np.array(texts, object))
    y = np.zeros((len(distinct), 1), np.float32)
    if "vocabulary" in target:
        y = words.encode(distinct.tolist(), target | {"length": None})[0].astype(np.float32)
    y[[not text.strip() for text in distinct]] = np.nan
    require_memory((len(codes), y.shape[1]), 4, "Shorten the longest target.")
    return np.asarray(y[codes])


def too_long(x: Array, y: Array) -> dict[int, str]:
    """By place: why a transcript cannot be aligned with its frames."""
    needed, frames = alignments.frames_needed(y), real_steps(x)
    return {
        place: f"its transcript needs {needed[place]:,} frames, and it has {frames[place]:,}"
        for place in np.flatnonzero(needed > frames).tolist()
    }


def yes_or_no(y: Array, names: list[str], rows: pd.Index) -> Array:
    y = np.where(y == UNKNOWN_LABEL, np.nan, y)
    if len(wrong := np.argwhere(~np.isin(y, (0, 1)) & ~np.isnan(y))):
        row, column = wrong[0]
        raise Refusal(
            f"row {rows[row]}, label {names[column]}: {y[row, column]:g} is not 1, 0, or unknown "
            "(empty, or -1)."
        )
    return y


def is_known(y: Array, kind: str) -> Array:
    """Whether there is something to learn from each example."""
    return ~np.asarray(np.isnan(y).all(axis=1) if kind == "labels" else np.isnan(y).any(axis=1))


def stored(y: Array, kind: str) -> Array:
    """As training takes them."""
    if kind == "class":
        return y[:, 0].astype(np.int32)
    if kind in SPELLED:  # with room for a 0 to end the longest
        return with_width(y, real_steps(y).max() + 1).astype(np.int32)
    return np.nan_to_num(y, nan=UNKNOWN_LABEL).astype(np.int8 if kind == "labels" else np.float32)
