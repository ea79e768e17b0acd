"""Columns that would flatter a model: identifiers, and those that give the target away."""

import re

import numpy as np
import pandas as pd

from lab.data.examples import Array
from lab.portable import cells, columns
from lab.portable.sheets import Sheet

_SURVEYED, _FEWEST_ROWS, _MOST_COLUMNS = 20_000, 30, 300
_NAMED_LIKE_AN_ID = r"(?i:(^|[\s_.-])(id|uuid|key|index|no|nr|number)$|^unnamed)|[a-z]I[dD]$"


def suspects(sheet: Sheet, features: dict[str, str], y: Array, are_classes: bool) -> dict[str, str]:
    """What is wrong with each such column. `y` is a number per row, or NaN."""
    rows = np.flatnonzero(~np.isnan(y))
    rows = rows[:: 1 + len(rows) // _SURVEYED]
    sheet, y, found = sheet.take(rows), y[rows], {}
    for name, kind in list(features.items())[:_MOST_COLUMNS] if len(y) >= _FEWEST_ROWS else ():
        if kind == "date":
            continue
        is_number = kind == "number"
        values = (
            pd.Series(cells.numbers(sheet, name)) if is_number else columns.categories(sheet, name)
        )
        if _is_identifier(name, values, is_number):
            found[name] = "looks like an identifier, which a network can only learn by heart"
        elif _foretells(values, y, is_number, are_classes):
            found[name] = "gives the target away: alone, it predicts it almost perfectly"
    return found


def _is_identifier(name: str, values: pd.Series, is_number: bool) -> bool:
    variety = values.nunique() / len(values)
    if is_number and not (values.dropna() % 1 == 0).all():
        return False
    if re.search(_NAMED_LIKE_AN_ID, name) and variety > 0.5:
        return True
    return bool(variety == 1 and values.is_monotonic_increasing if is_number else variety > 0.9)


def _foretells(values: pd.Series, y: Array, is_number: bool, are_classes: bool) -> bool:
    if not are_classes and not is_number:
        rest = pd.Series(y) - pd.Series(y).groupby(values.to_numpy()).transform("mean")
        return bool(values.nunique() <= len(y) / 5 and rest.var() < 0.005 * y.var())
    if not are_classes:
        is_varied = values.nunique() > 1 and np.ptp(y) > 0
        return bool(is_varied and abs(values.rank().corr(pd.Series(y).rank())) > 0.995)
    codes = pd.factorize(values, use_na_sentinel=False)[0]
    if is_number and values.nunique() > 20:
        codes = (values.rank(pct=True) * min(100, len(y) // 10)).fillna(-1).to_numpy(int) + 1
    if codes.max() > len(y) / 5:
        return False
    counts = pd.Series(y).groupby(codes).value_counts()
    mistakes = len(y) - counts.groupby(level=0).max().sum()
    return bool(mistakes < 0.03 * (len(y) - pd.Series(y).value_counts().max()))
