"""A table's columns as the numbers that a network reads."""

import numpy as np
import pandas as pd

from lab.portable import cells
from lab.portable.batch import Array, Encoding, allocate
from lab.portable.sheets import Sheet

DAY = 86_400
CYCLES = {"year": 365.2425 * DAY, "week": 7 * DAY, "day": DAY}


def channels(column: Encoding) -> dict[str, bool]:
    """The name of each number that a column gives, and whether it needs standardising."""
    name = column["name"]
    if column["kind"] == "category":
        return {f"{name} = {value or '(gap)'}": False for value in column["values"]}
    waves = [f"{name}: {x} of the {cycle}" for cycle in column["cycles"] for x in ("sin", "cos")]
    return {name: True} | dict.fromkeys([*waves, *[f"{name} is missing"] * column["gaps"]], False)


def categories(sheet: Sheet, name: str) -> pd.Series:
    return cells.keys(sheet[name]).mask(cells.is_gap(sheet, sheet[name]), "")


def measured(sheet: Sheet, column: Encoding) -> Array:
    return (cells.dates if column["kind"] == "date" else cells.numbers)(sheet, column["name"])


def encode(
    sheet: Sheet, columns: list[Encoding], series: Array | None = None
) -> tuple[Array, list[str]]:
    """Rows × channels, and notes. Within a `series`, a gap takes the value before it."""
    widths = [len(channels(column)) for column in columns]
    x = allocate((len(sheet), sum(widths)), np.float32, "Use fewer rows or columns.")
    notes = []
    for column, end, width in zip(columns, np.cumsum(widths), widths, strict=True):
        block = x[:, end - width : end]
        if column["kind"] == "category":
            found = categories(sheet, column["name"])
            codes = pd.Index(column["values"]).get_indexer(found)
            block[:] = codes[:, None] == np.arange(width)
            if len(rare := found[(codes < 0) & (found != "")]):
                notes.append(
                    f"{column['name']}: {len(rare):,} of its values, such as "
                    f'"{rare.iloc[0][:40]}", were rare or absent in training, and count as none.'
                )
            continue
        values = measured(sheet, column)
        gaps = np.isnan(values)
        if series is not None and gaps.any():
            values = pd.Series(values).groupby(series).ffill().to_numpy()
        values = np.where(np.isnan(values), column["fill"], values)
        block[:, 0] = (values - column["fill"]) / DAY if column["kind"] == "date" else values
        for place, cycle in enumerate(column["cycles"]):
            angles = 2 * np.pi * values / CYCLES[cycle]
            block[:, 1 + 2 * place], block[:, 2 + 2 * place] = np.sin(angles), np.cos(angles)
        if column["gaps"]:
            block[:, -1] = gaps
    return x, notes
