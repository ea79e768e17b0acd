"""What every reader returns."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, Self, TypedDict

import numpy as np
import psutil
from numpy.typing import NDArray

from lab.errors import Refusal

Array = NDArray[Any]
Encoding = dict[str, Any]
Progress = Callable[[int, int], None]  # called with (done, total)

PARTS = ("train", "validation", "test")
PART_NAMES = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "dev": "validation",
    "test": "test",
    "testing": "test",
}
PADDING = -1e9  # fills a short sequence of numbers. Zero will not do: silence is real.
UNKNOWN_LABEL = -1
# Kinds of target: a text that a network spells out, and what running text offers by itself.
SPELLED, OF_A_CORPUS = ("text", "transcript"), ("next", "context")


class Skipped(TypedDict):
    item: str
    reason: str


@dataclass(frozen=True)
class Batch:
    """Each array has an entry per example."""

    names: Array  # a file's name, a row's number, a text, a recording's name, or a time
    x: Array
    y: Array | None = None
    part: Array | None = None  # indices into PARTS, if the source says
    rows: Array | None = None  # the first and last row of the sheet that must share its part
    groups: Array | None = None
    times: Array | None = None
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def only(self, kept: Array) -> Self:
        if kept.all():
            return self
        arrays: dict[str, Any] = {
            name: each[kept] for name, each in vars(self).items() if isinstance(each, np.ndarray)
        }
        return replace(self, **arrays)

    def without(self, reasons: dict[int, str]) -> Self:
        """The examples at these places are skipped."""
        lost = [Skipped(item=described(self.names[i]), reason=why) for i, why in reasons.items()]
        if len(lost) == len(self.x):
            raise Refusal(f"no example is left. For {lost[0]['item']}, {lost[0]['reason']}.")
        kept = self.only(~np.isin(np.arange(len(self.x)), list(reasons)))
        return replace(kept, skipped=[*self.skipped, *lost])


def real_steps(x: Array) -> Array:
    """How many each example has, of ids or of numbers, before its padding."""
    return np.asarray(np.count_nonzero(x if x.ndim == 2 else x[..., 0] != PADDING, axis=1))


def with_width(x: Array, steps: int) -> Array:
    """Cut or padded to so many."""
    if steps <= x.shape[1]:
        return x[:, :steps]
    margins = [(0, 0), (0, steps - x.shape[1]), (0, 0)][: x.ndim]
    return np.pad(x, margins, constant_values=0 if x.ndim == 2 else PADDING)


def rows_of(values: Array, width: int) -> Array:
    """The last is filled up with zeros."""
    return np.pad(values, (0, -len(values) % width)).reshape(-1, width)


def is_of_any_length(encoding: Encoding) -> bool:
    return encoding["target"]["kind"] in SPELLED + OF_A_CORPUS


def quietly(done: int, total: int) -> None:
    pass


def stretch(progress: Progress, start: int, end: int) -> Progress:
    """For one stage of the work, in per cent."""
    return lambda done, total: progress(start + (end - start) * done // total, 100)


def sizes(shape: Sequence[int]) -> str:
    return "×".join(map(str, shape))


def require_memory(shape: Sequence[int], bytes_each: int, fix: str) -> None:
    if (size := prod(shape) * bytes_each) > psutil.virtual_memory().total // 2:
        raise Refusal(
            f"its examples would take {size / 1e9:,.1f} GB, over half of this machine's memory. "
            f"{fix}"
        )


def allocate(shape: Sequence[int], dtype: Any, fix: str) -> Array:
    require_memory(shape, np.dtype(dtype).itemsize, fix)
    return np.empty(shape, dtype)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Errors say which source they are about."""
    name = source if isinstance(source, str | os.PathLike) else "the input"
    try:
        yield
    except OSError as error:
        raise Refusal(f"cannot read {error.filename or name}: {error.strerror}.") from None
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}") from None


def printable(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return name.encode(errors="replace").decode()


def described(name: object) -> str:
    return f"row {name}" if isinstance(name, int | np.integer) else printable(str(name))[:200]
