"""What a reader returns: labelled examples, not yet split."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import prod
from typing import Any, TypedDict

import numpy as np
import psutil
from numpy.typing import NDArray

from lab import formatting
from lab.errors import Refusal

Array = NDArray[Any]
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
MAX_CLASSES = 10_000


class Skipped(TypedDict):
    item: str
    reason: str


@dataclass(frozen=True)
class Examples:
    x: Array  # uint8 or float32
    y: Array  # indices into `labels`
    part: Array  # indices into PARTS: where the source put each example
    labels: list[str]  # sorted, as the source spells them
    classes: list[str]  # what to call each label
    are_images: bool
    skipped: list[Skipped] = field(default_factory=list)
    digest: str = ""  # of the content


def encode_labels(given: Array) -> tuple[Array, list[str]]:
    """Each example's class index, and the sorted labels."""
    labels, y = np.unique(given, return_inverse=True)
    if len(labels) > MAX_CLASSES:
        raise Refusal(f"it has {len(labels):,} classes, and the limit is {MAX_CLASSES:,}.")
    return y.astype(np.int32), [str(label) for label in labels]


def require_memory(shape: tuple[int, ...], bytes_each: int, fix: str) -> None:
    size, limit = prod(shape) * bytes_each, psutil.virtual_memory().total // 2
    if size > limit:
        raise Refusal(
            f"its examples would take {formatting.memory(size)}, over half of this machine's "
            f"memory. {fix}"
        )
