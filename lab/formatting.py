"""How numbers, shapes and durations read, on the pages and in the terminal."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal

from lab.arithmetic import UNKNOWN


def count(number: float | None) -> str:
    """1234567 reads as 1.2 M."""
    if number is None:
        return "–"
    if number == UNKNOWN:
        return "?"
    if number >= 1e18:
        return f"{Decimal(number):.1e}"
    for unit, size in (("P", 1e15), ("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if number >= max(1000, size * 0.99995):
            return f"{number / size:.1f} {unit}"
    return f"{number:g}"


def memory(size: float) -> str:
    text = count(size)
    return text if size == UNKNOWN else f"{text}B" if " " in text else f"{text} B"


def shape(sizes: Sequence[int] | None) -> str:
    return "–" if sizes is None else "×".join(map(str, sizes))


def listing(words: Sequence[str], most: int = 4) -> str:
    """a, b and c. A long list ends in how many more there are."""
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 9.95 and isinstance(seconds, float):
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def latency(seconds: float | None) -> str:
    if seconds is None or seconds >= 0.9995:
        return duration(seconds)
    return f"{seconds * 1000:.3g} ms"


def score(number: float | None) -> str:
    return "–" if number is None else format(number, ".4f" if abs(number) < 1e6 else ".2e")


def figure(number: float | None) -> str:
    """A count, or a score."""
    return f"{number:,}" if isinstance(number, int) else score(number)


def value(setting: object) -> str:
    """A setting's value, to three significant digits; just under 1, to two of what is left."""
    if isinstance(setting, float) and 0.99 < setting < 1:
        return f"{1 - float(f'{1 - setting:.2g}'):.10g}"
    return f"{setting:.3g}" if isinstance(setting, float) else str(setting)


def spreadsheet(rows: Iterable[Iterable[object]]) -> str:
    """CSV with a byte order mark, without which Excel garbles a × or an accent."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return "\ufeff" + text.getvalue()
