"""A source's examples, as the cache holds them."""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal, NamedTuple

import numpy as np

from lab.experiment import Data
from lab.portable import words
from lab.portable.batch import PARTS, Array, Encoding, Progress, Skipped

__all__ = ["PARTS", "Array", "Progress"]

TargetKind = Literal[
    "class", "labels", "numbers", "future", "text", "transcript", "next", "context"
]
UNUSED = -1  # the part of an example that would straddle two
BRIDGE = len(PARTS)  # the part of the extra data that is held out
MAX_CLASSES = 10_000


class Request(NamedTuple):
    data: Data
    target_kind: TargetKind
    borrowed: Encoding | None = None  # of an earlier run, whose layers expect their inputs so


@dataclass(frozen=True)
class Examples:
    x: Array  # uint8, float32, or int32 ids
    y: Array  # indices into `labels`; or a row of yes, no and unknown; or a row of numbers
    part: Array  # indices into PARTS: where the source put each example, unless `is_split`
    labels: list[str]  # sorted, as the source spells them
    classes: list[str]  # what to call each label
    are_images: bool
    skipped: list[Skipped] = field(default_factory=list)
    digest: str = ""  # of the content
    encoding: Encoding = field(default_factory=dict)
    is_split: bool = False  # the encoding was learned from one split, which `part` then holds
    splitting: str = ""  # how, in words
    held_out: Encoding = field(default_factory=dict)  # its groups, and the time it starts from
    names: Array = field(default_factory=lambda: np.zeros(0, int))  # rows' numbers, or bytes
    extra: int = 0  # how many, at the end, are extra training data
    notes: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # outside the source, that it names

    def name_of(self, index: int) -> str:
        name = self.names[index]
        return name.decode(errors="replace") if isinstance(name, bytes) else f"row {name}"

    def label_of(self, index: int) -> str:
        """Its text, or else its name without any folder of this machine."""
        if "vocabulary" in self.encoding:
            return words.text_of(self.x[index], self.encoding)
        name = PurePath(self.name_of(index))
        return name.name if name.is_absolute() else str(name)


def compact(names: Array) -> Array:
    """Names in an array that can be mapped. A long one keeps its end."""
    if names.dtype.kind in "iS":
        return names
    return np.array([str(name).encode(errors="replace")[-100:] for name in names])


def fingerprints(x: Array) -> Array:
    """A number per example, the same for those that are the same."""
    return np.fromiter((hash(each.tobytes()) for each in np.asarray(x)), np.int64, len(x))
