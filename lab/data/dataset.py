"""Data that is ready to train on, and the card that a run keeps about it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from lab.data.examples import Array, Examples, Progress
from lab.data.sources import read_source
from lab.data.split import split_indices
from lab.errors import Refusal
from lab.experiment import Data

_VALUES_PER_CHUNK = 2**21


class DataCard(BaseModel, frozen=True):
    """All that a network needs to know of its data. It is stored with the run."""

    input_shape: tuple[int, ...]
    dtype: str
    are_images: bool
    labels: tuple[str, ...]
    classes: tuple[str, ...]
    class_counts: tuple[int, ...]  # in the training split
    mean: tuple[float, ...] | None  # per channel, if inputs are standardised
    variance: tuple[float, ...] | None
    digest: str
    tokens: int = 0  # if the inputs are rows of ids: the largest, plus one


@dataclass(frozen=True)
class Dataset:
    data: Data
    examples: Examples
    indices: dict[str, Array]

    @property
    def arrays(self) -> dict[str, Array]:
        """What batches are gathered from."""
        return {"x": self.examples.x, "y": self.examples.y}

    @property
    def is_validated(self) -> bool:
        return len(self.indices["validation"]) > 0

    def class_counts(self, part: str) -> Array:
        return np.bincount(self.examples.y[self.indices[part]], minlength=len(self.examples.labels))

    def mixed(self, part: str) -> Array:
        """A part's indices in a fixed order that mixes the classes, for browsing."""
        return np.random.default_rng(0).permutation(self.indices[part])

    @cached_property
    def card(self) -> DataCard:
        examples = self.examples
        mean, variance = self._moments() if self.data.standardize else (None, None)
        return DataCard(
            input_shape=examples.x.shape[1:],
            dtype=str(examples.x.dtype),
            are_images=examples.are_images,
            labels=tuple(examples.labels),
            classes=tuple(examples.classes),
            class_counts=self.class_counts("train").tolist(),
            mean=mean,
            variance=variance,
            digest=examples.digest,
            tokens=self._tokens(),
        )

    def _tokens(self) -> int:
        x = self.examples.x
        chunks = np.array_split(x, 1 + x.size // _VALUES_PER_CHUNK)
        are_ids = x.ndim == 2 and all((chunk == np.abs(np.floor(chunk))).all() for chunk in chunks)
        return int(x.max()) + 1 if are_ids else 0

    def _moments(self) -> tuple[Any, Any]:
        x, train = self.examples.x, self.indices["train"]
        # Sums are taken round one real value, so that a large mean cannot swamp a small spread.
        origin = x[train[0]].reshape(-1, x.shape[-1])[0].astype(np.float64)
        total, squares = np.zeros_like(origin), np.zeros_like(origin)
        for chunk in np.array_split(train, 1 + len(train) * x[0].size // _VALUES_PER_CHUNK):
            channels = x[chunk].reshape(-1, len(origin)).T.astype(np.float64, order="C")
            channels -= origin[:, None]
            total += channels.sum(axis=1)
            squares += np.einsum("ij,ij->i", channels, channels)
        count = len(train) * x[0].size // len(origin)
        variance = squares / count - (total / count) ** 2
        # A constant channel is only centred: dividing by its spread would blow up any other value.
        return (origin + total / count).tolist(), np.where(variance > 0, variance, 1).tolist()

    def to_json(self) -> dict[str, Any]:
        return {
            "examples": {part: len(indices) for part, indices in self.indices.items()},
            "input_shape": self.examples.x.shape[1:],
            "classes": self.examples.classes,
            "class_counts": {part: self.class_counts(part).tolist() for part in self.indices},
            "skipped": self.examples.skipped,
        }


_recent: dict[tuple[Data, str], Dataset] = {}


def load_dataset(data: Data, cache: Path, progress: Progress | None = None) -> Dataset:
    return dataset_from(data, read_source(data.source, cache, data.image_size, progress=progress))


def dataset_from(data: Data, examples: Examples) -> Dataset:
    key = (data, repr((examples.digest, examples.classes, examples.skipped)))
    if dataset := _recent.get(key):  # a sweep's trials need not each split and standardise
        return dataset
    dataset = Dataset(data, examples, split_indices(examples.y, examples.part, data.split))
    for name, count in zip(examples.classes, dataset.class_counts("train"), strict=True):
        if not count:
            raise Refusal(
                f'{data.source}: class "{name}" has no training examples. Check that it is '
                "spelt the same in every part."
            )
    _recent.clear()
    _recent[key] = dataset
    return dataset
