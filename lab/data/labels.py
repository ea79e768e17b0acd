"""A table's classes and labels."""

import pandas as pd

from lab.data.examples import MAX_CLASSES, TargetKind
from lab.errors import Refusal
from lab.portable import cells, targets
from lab.portable.batch import Encoding
from lab.portable.sheets import Sheet


def require_few(classes: int) -> None:
    if classes > MAX_CLASSES:
        raise Refusal(f"it has {classes:,} classes, and the limit is {MAX_CLASSES:,}.")


def describe_target(
    sheet: Sheet, names: list[str], kind: TargetKind, are_folders: bool = False
) -> tuple[Encoding, list[str]]:
    """The target's part of the encoding, and notes."""
    target: Encoding = {"kind": kind, "columns": names}
    column, notes = sheet[names[0]], list[str]()
    is_numeric = cells.kind_of(sheet, names[0]) == "number"
    classes = names if kind == "labels" else []
    if kind == "class":
        classes, notes = _classes(column, targets.class_keys(sheet, names[0]), not are_folders)
        if is_numeric and not are_folders and len(classes) > max(20, len(sheet) / 5):
            raise Refusal(
                f"{names[0]} has {len(classes):,} different numbers, too many to be classes. To "
                "predict a number, set the task to regress or forecast."
            )
        if gaps := [name for name in classes if name.lower() in cells.GAPS and not are_folders]:
            notes.append(f'"{gaps[0]}" counts as a class. If it is a gap, put it in data.missing.')
    elif kind == "labels" and len(names) == 1 and not is_yes_or_no(sheet, names[0]):
        marks = (mark for mark in ";|, " if column.str.contains(mark, regex=False).any())
        target["separator"] = next(marks, ";")
        notes = ["Its labels are taken to be separated by spaces."] * (target["separator"] == " ")
        listed = targets.listed_labels(sheet, target)
        classes, respelt = _classes(listed, cells.keys(listed), by_value=True)
        notes += respelt
    elif kind in ("numbers", "future") and not is_numeric:
        raise Refusal(f"{names[0]} does not hold numbers. For classes, set the task to classify.")
    return target | {"classes": classes, "labels": classes}, notes


def is_yes_or_no(sheet: Sheet, name: str) -> bool:
    words = sheet[name][~cells.is_gap(sheet, sheet[name])].str.lower()
    return bool(words.str.fullmatch(r"-?[01](\.0+)?|yes|no|true|false").all())


def _classes(column: pd.Series, keys: pd.Series, by_value: bool) -> tuple[list[str], list[str]]:
    """Sorted, each in its commonest spelling."""
    require_few(keys.nunique())
    spellings: dict[str, list[str]] = {}
    pairs = pd.DataFrame({"key": keys.array, "cell": column.str.normalize("NFC").array})
    for key, cell in (
        pairs.groupby(["key", "cell"]).size().sort_values(ascending=False, kind="stable").index
    ):
        spellings.setdefault(key, []).append(cell)
    numbers = pd.to_numeric(pd.Series(list(spellings)), errors="coerce")
    if by_value and numbers.notna().all():
        return [key for _, key in sorted(zip(numbers, spellings, strict=True))], []
    notes = [
        f'"{each[1]}" is read as the class "{each[0]}".' for each in spellings.values() if each[1:]
    ]
    return sorted(each[0] for each in spellings.values()), notes[:5]
