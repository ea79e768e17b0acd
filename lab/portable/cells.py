"""What a table's cells mean: numbers, dates, categories and gaps, however they are spelt."""

import re
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from lab.errors import Refusal
from lab.portable.batch import Array
from lab.portable.sheets import Sheet

GAPS = (
    "", "na", "n/a", "nan", "nat", "<na>", "null", "none", "-", "--", "–", "—", "?", ".", "#n/a",
    "#div/0!", "#value!", "#num!", "#ref!",
)  # fmt: skip
_SURVEYED, _SURVEYED_CELLS = 1000, 20_000
_MOSTLY = 0.9
_NUMBER = r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?"
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234
_WITH_MARK = {
    ".": r"[-+]?(\d*|\d{1,3}(,\d\d)*(,\d{3})+)(\.\d*)?(e[-+]?\d+)?",
    ",": r"[-+]?(\d*|\d{1,3}(\.\d{3})+)(,\d*)?(e[-+]?\d+)?",
}
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = rf"\d{{4}}[-/.]\d\d?(\D.*)?|\d\d?[-/.]\d\d?[-/.]\d\d.*|(.*\W)?{_MONTH}[a-z]*\W+\d.{{0,25}}"
_NO_YEAR = rf"{_MONTH}[a-z]*\.? \d\d?"  # but Jan-15 is how Excel shows January 2015
_DAY_AND_MONTH = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d+)"
_FIRST_YEAR = 1000  # an earlier one was left out
_LAST_SHORT_YEAR = 2045  # '58 is 1958


def styled(sheet: Sheet, given: dict[str, Any]) -> Sheet:
    """What the cells show of their decimal mark comes first. `given` settles the rest."""
    sample = sheet.cells.iloc[: max(20, _SURVEYED_CELLS // len(sheet.columns))]
    shown = _decimal_mark(_bare(pd.concat([sample[name] for name in sample], ignore_index=True)))
    if shown == sheet.separator == ",":  # perhaps lists, which say nothing of other columns
        return replace(sheet, style={"decimal": None} | given)
    decimal = shown or given.get("decimal") or ("." if sheet.separator == "," else None)
    return replace(sheet, style=given | {"decimal": decimal})


def is_gap(sheet: Sheet, column: pd.Series) -> pd.Series:
    return column.str.lower().isin([*GAPS, *map(str.lower, sheet.style.get("missing", ()))])


def kind_of(sheet: Sheet, name: str) -> str:
    """number, date, category, text, or empty."""
    column = sheet[name]
    values = column.iloc[:: max(1, len(column) // _SURVEYED)]
    values = values[~is_gap(sheet, values)]
    values = values if len(values) else column[~is_gap(sheet, column)]
    if values.empty:
        return "empty"
    with suppress(ValueError):
        _floats(values)
        return "number"
    values = values.mask(values.str.fullmatch(_NO_YEAR, case=False), "no year")
    is_dated = values.str.fullmatch(_DATE, case=False) & ~values.str.fullmatch(r"\d+\.[\d,]+")
    if is_dated.mean() >= _MOSTLY:
        return "date"
    if _bare(values).str.fullmatch(f"{_NUMBER}|[-+]?inf").mean() >= _MOSTLY:
        return "number"
    is_varied = values.nunique() > len(values) / 2
    is_wordy = values.str.count(r"\s+").mean() >= 3 or values.str.len().mean() > 40
    is_unspaced = values.str.contains("[\u0e00-\u0eff\u3040-\u9fff]").mean() > 0.5
    return "text" if is_varied and (is_wordy or is_unspaced) else "category"


def numbers(sheet: Sheet, name: str) -> Array:
    """NaN at a gap."""
    column = sheet[name]
    column, decimal, values = column.mask(is_gap(sheet, column)), sheet.style.get("decimal"), None
    if decimal == ".":
        with suppress(ValueError):
            values = _floats(column)
    if values is None:
        values = _floats(_plain_numbers(column, decimal, sheet.separator))
    _refuse_any(column, pd.Series(np.abs(values) > 1e30, column.index), "is too large a number")
    return values


def _floats(column: pd.Series) -> Array:
    values: Array = column.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    return values


def _bare(column: pd.Series) -> pd.Series:
    """Without currency, percent signs and spacing."""
    text = column.str.lower().str.replace("−", "-").str.replace("^(true|yes)$", "1", regex=True)
    text = text.str.replace("^(false|no)$", "0", regex=True)
    text = text.str.replace("[\\s\u00a0\u202f\u2009'’$€£¥₹%]", "", regex=True)
    return text.str.replace(r"^\((.*)\)$", r"-\1", regex=True)


def _decimal_mark(text: pd.Series) -> str | None:
    text = text[text.str.contains("[.,]") & text.str.fullmatch(_NUMBER)]
    text = text[~text.str.fullmatch(_EITHER_WAY)]
    dots, commas = (text.str.fullmatch(_WITH_MARK[mark]).sum() for mark in ".,")
    return None if dots == commas else "." if dots > commas else ","


def _plain_numbers(column: pd.Series, decimal: str | None, separator: str) -> pd.Series:
    text = _bare(column)
    if not (decimal := _decimal_mark(text) or decimal):
        is_doubtful = text.str.fullmatch(_EITHER_WAY) & (
            text.str.contains(",") | (separator == ";")
        )
        fix = 'Set data.decimal to "." or ","'
        _refuse_any(column, is_doubtful, f"may have a decimal mark, or thousands. {fix}")
        decimal = "."
    is_number = text.str.fullmatch(_NUMBER) & text.str.fullmatch(_WITH_MARK[decimal])
    fix = "Correct it, list it under data.missing, or list the column under data.categories"
    _refuse_any(column, text.notna() & ~is_number, f"is not a number. {fix}")
    return text.str.replace("," if decimal == "." else ".", "").str.replace(",", ".")


def dates(sheet: Sheet, name: str) -> Array:
    """Seconds since 1970, and NaN at a gap."""
    column = sheet[name]
    column = column.mask(is_gap(sheet, column))
    parsed = pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce").dt.as_unit("us")
    if len(rest := column[parsed.isna() & column.notna()]):
        parsed[rest.index] = _spelt_dates(sheet, rest)
    _refuse_any(column, parsed.isna() & column.notna(), "is not a date")
    seconds: Array = (parsed - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
    return seconds


def day_first(sheet: Sheet, column: pd.Series) -> bool | None:
    """None if no date in the column puts its day and month first."""
    parts = column.drop_duplicates().str.extract(_DAY_AND_MONTH).dropna()
    if parts.empty:
        return None
    first, second = (parts[place].astype(int) > 12 for place in (0, 2))
    if first.any() and second.any():
        _refuse_any(column, second, "has its month first, but other dates have their day first")
    if first.any() or second.any():
        return bool(first.any())
    if (given := sheet.style.get("day_first")) is None:
        is_doubtful = (parts[1] != ".") & (parts[0].astype(int) != parts[2].astype(int))
        fix = "Set data.day_first to true or false"
        _refuse_any(column, is_doubtful, f"may have its day or its month first. {fix}")
    return given is not False


def _spelt_dates(sheet: Sheet, column: pd.Series) -> pd.Series:
    options: dict[str, Any] = {"dayfirst": bool(day_first(sheet, column))}
    with warnings.catch_warnings(action="ignore"):
        short = rf"(?i)^{_MONTH}[a-z]*-(\d\d)$"
        column = column.mask(column.str.fullmatch(_NO_YEAR, case=False), "no year")
        column = column.str.replace(short, r"1 \1 \2", regex=True)
        pattern = guess_datetime_format(column.iloc[0], **options) or "mixed"
        if options["dayfirst"] and re.match("%m.%d", pattern):
            pattern = "mixed"
        options |= {"utc": True, "errors": "coerce"}
        parsed = pd.to_datetime(column, format=pattern, **options).dt.as_unit("us")
        if (failed := parsed.isna()).any():
            parsed[failed] = pd.to_datetime(column[failed], format="mixed", **options)
    is_early = ~column.str.contains(r"\d{4}") & (parsed.dt.year > _LAST_SHORT_YEAR)
    parsed = parsed.mask(parsed.dt.year < _FIRST_YEAR)
    return parsed.mask(is_early, parsed - pd.DateOffset(years=100))


def is_calendar(sheet: Sheet, name: str) -> bool:
    """Whether a column of times holds dates, and not a count."""
    compact = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
    return kind_of(sheet, name) != "number" or bool(sheet[name].str.fullmatch(compact).all())


def times(sheet: Sheet, name: str) -> Array:
    """For putting rows in order."""
    values = (dates if is_calendar(sheet, name) else numbers)(sheet, name)
    _refuse_any(sheet[name], pd.Series(np.isnan(values), sheet.cells.index), "is not a time")
    return values


def keys(column: pd.Series) -> pd.Series:
    """What makes two cells the same category. Single letters keep their case, as A and a do."""
    codes, distinct = pd.factorize(column)
    text = pd.Series(distinct).str.normalize("NFKC").str.replace(r"[\s\x00]+", " ", regex=True)
    text = text.str.strip()
    text = text.str.replace(r"^(-?\d+)[.,]0{1,2}$", r"\1", regex=True)
    return text.mask(text.str.len() > 1, text.str.casefold()).iloc[codes].set_axis(column.index)


def _refuse_any(column: pd.Series, is_wrong: pd.Series, fault: str) -> None:
    if is_wrong.any():
        row = is_wrong.idxmax()
        raise Refusal(f'row {row}, column {column.name}: "{column[row][:60]}" {fault}.')
