"""Reading a table as spreadsheets save it. Every cell comes back as text."""

import csv
import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from statistics import median_high
from typing import Any, Self

import pandas as pd
from charset_normalizer import from_bytes

from lab.errors import Refusal, unknown
from lab.portable.batch import Progress, Skipped, quietly, require_memory

TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".csv.gz", ".tsv.gz")
BOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*TEXT_SUFFIXES, *BOOK_SUFFIXES, ".parquet")
MAX_COLUMNS = 20_000
_SEPARATORS = ",;\t|"
_SURVEYED_ROWS, _SURVEYED_CHARACTERS, _CELLS_PER_CHUNK = 200, 2**22, 500_000
_LONGEST_NAME = 30
_TOTALS = ("total", "totals", "grand total", "sum", "average")


@dataclass(frozen=True)
class Sheet:
    cells: pd.DataFrame  # its index is each row's number in a spreadsheet
    separator: str = ","
    skipped: list[Skipped] = field(default_factory=list)
    # decimal and day_first, for cells that could be read either way; and more `missing` words
    style: dict[str, Any] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def find(self, name: str) -> str | None:
        """A column, whatever its letter case and spacing."""
        if name in self.cells:
            return name
        return next((each for each in self.cells if simplified(each) == simplified(name)), None)

    def named(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise unknown("column", name, self.columns[:200])
        return found

    def __getitem__(self, name: str) -> pd.Series:
        if (found := self.find(name)) is None:
            raise Refusal(f'it needs the column "{name}", and has {", ".join(self.columns[:30])}.')
        return self.cells[found]

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: Any) -> Self:
        return replace(self, cells=self.cells.iloc[rows])


def simplified(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def as_text(content: bytes) -> str:
    best = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=0.6).best()
    if best is None:
        raise Refusal("it is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(best)


def read_sheet(content: bytes, name: str, progress: Progress = quietly) -> Sheet:
    name = name.lower()
    try:
        if name.endswith(".parquet"):
            return from_frame(pd.read_parquet(io.BytesIO(content)))
        if name.endswith(BOOK_SUFFIXES):
            return _read_book(content)
        if name.endswith(".gz"):
            content = unpacked(content)
        return _read_text(as_text(content), progress)
    except Refusal:
        raise
    except (ValueError, OSError, EOFError, csv.Error, zipfile.BadZipFile, zlib.error) as error:
        cause = str(error).strip().rpartition("C error: ")[2].partition("\n")[0]
        cause = cause.replace("EOF inside string", "a quote is never closed,")
        raise Refusal(f"it is not a readable table: {cause[:200].removesuffix('.')}.") from None


def from_frame(frame: pd.DataFrame) -> Sheet:
    if any(frame.index.names):
        frame = frame.reset_index()
    cells = frame.astype("str").fillna("").set_axis(range(1, len(frame) + 1))
    return _tidied(cells, list(map(str, frame.columns)), ",", has_extras=False)


def unpacked(content: bytes) -> bytes:
    pieces, file = [], gzip.GzipFile(fileobj=io.BytesIO(content))
    while piece := file.read(2**26):
        pieces.append(piece)
        require_memory((len(pieces), 2**26), 4, "Use fewer rows.")
    return b"".join(pieces)


def _read_book(content: bytes) -> Sheet:
    """Of several sheets, the fullest: the others tend to be covers and notes."""
    from python_calamine import CalamineError

    try:
        pages = pd.read_excel(
            io.BytesIO(content), None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except CalamineError as error:
        raise ValueError(str(error)) from None
    title = max(pages, key=lambda name: pages[name].size)
    grid = pages[title].astype("str").fillna("")
    sheet = _below_header(grid.set_axis(range(1, len(grid) + 1)), ",")
    for other in (name for name, page in pages.items() if name != title and page.size):
        sheet.skipped.append(Skipped(item=f"sheet {other}", reason=f"{title} is larger"))
    return sheet


def _read_text(text: str, progress: Progress) -> Sheet:
    if not text.strip():
        raise Refusal("it is empty.")
    start = text[:_SURVEYED_CHARACTERS]
    declared = re.match(r'"?sep=(.)"?[\r\n]', start)
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda x: _fitness(start, x))
    quoting = csv.QUOTE_NONE if separator == "\t" and _has_bare_quotes(start) else csv.QUOTE_MINIMAL
    width = max(map(len, _first_rows(start, separator, quoting=quoting)), default=1) + 1
    if width > MAX_COLUMNS:
        raise Refusal(f"it has {width - 1:,} columns, and the limit is {MAX_COLUMNS:,}.")
    file, chunks = io.BytesIO(text.encode()), []
    size = file.getbuffer().nbytes
    with warnings.catch_warnings(action="ignore"):
        for chunk in pd.read_csv(
            file,
            sep=separator,
            names=range(width),
            index_col=False,
            dtype="str",
            na_filter=False,
            quoting=quoting,
            skip_blank_lines=False,
            skipinitialspace=True,
            chunksize=max(1000, _CELLS_PER_CHUNK // width),
        ):
            chunks.append(chunk)
            progress(file.tell(), size)
    grid = pd.concat(chunks).fillna("")
    return _below_header(
        grid.set_axis(range(1, len(grid) + 1)).iloc[1 if declared else 0 :], separator
    )


def _first_rows(text: str, separator: str, **dialect: Any) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), _SURVEYED_CHARACTERS))
    lines = io.StringIO(text, newline="")
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)
    return list(islice(filter(any, rows), _SURVEYED_ROWS))


def _fitness(text: str, separator: str) -> tuple[int, int]:
    """How many rows it cuts into the same number of cells, and that number."""
    widths = [len(row) for row in _first_rows(text, separator)]
    usual, count = max(Counter(widths).items(), key=lambda pair: pair[::-1], default=(1, 0))
    # Commas in a lone column, of text or of decimals, leave its name whole.
    is_lone = usual > 1 and widths[0] == 1 and not _has_header(text, separator, usual)
    return (0, 0) if is_lone else (count * (usual > 1), usual)


def _has_header(text: str, separator: str, width: int) -> bool:
    row = next(row for row in _first_rows(text, separator) if len(row) == width)
    return not all(re.fullmatch(r"-?[\d.]+", cell) for cell in row)


def _has_bare_quotes(text: str) -> bool:
    """Many programs write tab-separated text without any quoting."""
    try:
        _first_rows(text, "\t", strict=True)
    except csv.Error:
        return True
    return False


def _below_header(grid: pd.DataFrame, separator: str) -> Sheet:
    """The header is the first row that is as full as most rows are. A title is not."""
    top = [[cell.strip() for cell in row] for row in grid.iloc[:_SURVEYED_ROWS].to_numpy()]
    counts = [sum(map(bool, row)) for row in top]
    if not any(counts):
        raise Refusal("it is empty.")
    usual = median_high(filter(None, counts))
    first = min(next(i for i, cell in enumerate(row) if cell) for row in top if any(row))
    place = next(  # an index column has no name
        i for i, count in enumerate(counts) if count and count + (not top[i][first]) >= usual
    )
    names = top[place]
    if _is_data(names, [row for row in top[place + 1 :] if any(row)]):
        names = [f"column_{i}" if i <= max(counts) else "" for i in range(1, len(names) + 1)]
        place -= 1
    return _tidied(grid.iloc[place + 1 :], names, separator, has_extras=True)


def _is_data(first: list[str], rest: list[list[str]]) -> bool:
    """Whether the first row is like the rest. Numbers can name columns too, but then they rise."""

    def is_number(cell: str) -> bool:
        return bool(re.fullmatch(r"[-+]?\d[\d.,]*(e[-+]?\d+)?", cell, re.I))

    columns = [x for x in zip(first, zip(*rest, strict=True), strict=False) if any(x[1])]
    numbers = [name for name, cells in columns if all(map(is_number, filter(None, cells)))]
    if not all(map(is_number, numbers)):
        return False
    recurs = any(name in cells for name, cells in columns if not is_number(name))
    if not numbers:
        return recurs and max(map(len, first)) > _LONGEST_NAME
    order = [(len(name), name) for name in numbers]
    are_names = all(map(str.isdecimal, numbers)) if len(numbers) < 8 else True
    rises = are_names and order == sorted(set(order))
    return recurs or not rises or len(numbers) == len(columns) < 3


def _tidied(cells: pd.DataFrame, names: list[str], separator: str, has_extras: bool) -> Sheet:
    """Without empty rows and columns, or the `extras` of a printed table: headers and totals."""
    columns = {}
    last = max((place for place, name in enumerate(names) if name), default=0)
    for place, name in enumerate(_distinct(names)):
        column = cells.iloc[:, place].str.strip()
        filled = column != ""
        if place > last and 0 < filled.sum() < len(column) / 2:
            raise Refusal(
                f"row {filled.idxmax()} has more cells than the header has names. Put a cell that "
                f"holds a {separator!r} in quotes, or name the column."
            )
        if names[place] or filled.any():
            columns[name] = column
    table, skipped = pd.DataFrame(columns, copy=False), []
    is_kept = (table != "").any(axis=1)
    if len(columns) == 1:  # between two values, an empty line is a gap
        is_kept = is_kept.cummax() & is_kept[::-1].cummax()[::-1]
    elif has_extras:
        is_kept &= ~pd.concat([table[x] == x for x in list(table)[-3:]], axis=1).all(axis=1)
    table = table if is_kept.all() else table[is_kept]
    if has_extras and len(table) > 2 and len(columns) > 1:
        word = table.iloc[-1, 0].casefold().rstrip(":")
        if word in _TOTALS and (table.iloc[:, 0] == table.iloc[-1, 0]).sum() == 1:
            skipped.append(Skipped(item=f"row {table.index[-1]}", reason=f"it holds the {word}"))
            table = table.iloc[:-1]
    if table.empty:
        raise Refusal("it has no rows below its header.")
    return Sheet(table, separator, skipped)


def _distinct(names: Iterable[str]) -> list[str]:
    seen, result = Counter[str](), []
    for place, given in enumerate(names, 1):
        name = " ".join(given.split()) or f"unnamed_{place}"
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return result
