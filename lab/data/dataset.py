"""Data that is split, and ready to train on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from lab.data.card import DataCard
from lab.data.examples import BRIDGE, PARTS, Array, Examples, Progress, Request, TargetKind
from lab.data.extra import with_extra
from lab.data.sources import cached, read_source
from lab.data.split import split_indices
from lab.errors import Refusal
from lab.experiment import Data
from lab.portable.batch import OF_A_CORPUS, PADDING, SPELLED, Encoding, quietly

_VALUES_PER_CHUNK = 2**21


@dataclass(frozen=True)
class Dataset:
    data: Data
    examples: Examples
    indices: dict[str, Array]  # by part
    cache: Path | None = None  # for whatever else is computed from it

    @property
    def arrays(self) -> dict[str, Array]:
        """What batches are gathered from."""
        return {"x": self.examples.x, "y": self.examples.y}

    @property
    def is_validated(self) -> bool:
        return len(self.indices["validation"]) > 0

    @property
    def bridge(self) -> Array:
        """Extra data that is held out: like the training data, but unseen."""
        return np.flatnonzero(self.examples.part == BRIDGE)

    def class_counts(self, part: str) -> Array:
        """For labels, how many say yes."""
        y, count = self.examples.y[self.indices[part]], len(self.examples.labels)
        return np.bincount(y, minlength=count) if y.ndim == 1 else (y[:, :count] == 1).sum(axis=0)

    def mixed(self, part: str) -> Array:
        """A part's indices in a fixed order that mixes the classes, for browsing."""
        return np.random.default_rng(0).permutation(self.indices[part])

    @cached_property
    def card(self) -> DataCard:
        examples = self.examples
        is_text = "vocabulary" in examples.encoding
        mean, variance = self._moments() if self.data.standardize and not is_text else (None, None)
        target_mean, target_scale = self._target_moments()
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
            tokens=len(examples.encoding["vocabulary"]) + 2 if is_text else self._tokens(),
            learned=examples.encoding,
            target_mean=target_mean,
            target_scale=target_scale,
            target_steps=examples.y.shape[1] if self._target_kind in SPELLED else 0,
        )

    @property
    def _target_kind(self) -> str:
        return str(self.examples.encoding.get("target", {}).get("kind"))

    def _tokens(self) -> int:
        x = self.examples.x
        if x.ndim != 2 or self.examples.encoding.get("kind") == "table":
            return 0
        chunks = np.array_split(x, 1 + x.size // _VALUES_PER_CHUNK)
        are_ids = all((chunk == np.abs(np.floor(chunk))).all() for chunk in chunks)
        return int(x.max()) + 1 if are_ids else 0

    def _steps(self, indices: Array) -> Iterator[Array]:
        """Channels × positions, without padding, a part at a time."""
        x, is_padded = self.examples.x, self.examples.encoding.get("is_padded")
        for chunk in np.array_split(indices, 1 + len(indices) * x[0].size // _VALUES_PER_CHUNK):
            steps = x[chunk].reshape(-1, x.shape[-1])
            yield (steps[steps[:, 0] != PADDING] if is_padded else steps).T.astype(float, order="C")

    def _moments(self) -> tuple[Any, Any]:
        x, train = self.examples.x, self.indices["train"]
        # Sums are taken round one real value, so that a large mean cannot swamp a small spread.
        origin = x[train[0]].reshape(-1, x.shape[-1])[0].astype(np.float64)
        total, squares, count = np.zeros_like(origin), np.zeros_like(origin), 0
        for channels in self._steps(train):
            channels -= origin[:, None]
            total += channels.sum(axis=1)
            squares += np.einsum("ij,ij->i", channels, channels)
            count += channels.shape[1]
        variance = squares / count - (total / count) ** 2
        # Dividing a constant channel, or a rare category, by its spread would blow it up.
        is_scaled = np.array(self.examples.encoding.get("scaled", True))
        variance = np.where(is_scaled & (variance > 0), variance, 1)
        return np.where(is_scaled, origin + total / count, 0).tolist(), variance.tolist()

    def _target_moments(self) -> tuple[Any, Any]:
        if self.examples.y.ndim == 1 or self._target_kind in SPELLED + OF_A_CORPUS:
            return (), ()
        y = self.examples.y[self.indices["train"]]
        if self.examples.classes:
            return (((y == 1).sum(axis=0) + 0.5) / ((y >= 0).sum(axis=0) + 1)).tolist(), ()
        spread = y.std(axis=0, dtype=float)
        return y.mean(axis=0, dtype=float).tolist(), np.where(spread > 0, spread, 1).tolist()

    @cached_property
    def channel_axes(self) -> Array:
        """A square root of the channels' covariance. Only for pictures does it mix channels."""
        x = self.examples.x
        sample = self.mixed("train")[: 1 + _VALUES_PER_CHUNK // x[0].size]
        channels = np.concatenate(list(self._steps(sample)), axis=1)
        if not self.examples.are_images:
            is_scaled = np.array(self.examples.encoding.get("scaled", True))
            return np.asarray(channels.std(axis=1) * is_scaled, np.float32)[None]
        sizes, directions = np.linalg.eigh(np.atleast_2d(np.cov(channels, bias=True)))
        return np.asarray((directions * np.sqrt(sizes.clip(0))).T, np.float32)

    def to_json(self) -> dict[str, Any]:
        examples = self.examples
        return {
            "examples": {part: len(indices) for part, indices in self.indices.items()},
            "input_shape": examples.x.shape[1:],
            "classes": examples.classes,
            "class_counts": {part: self.class_counts(part).tolist() for part in self.indices},
            "skipped": examples.skipped,
            "kind": self.card.kind,
            "roles": examples.encoding.get("roles", {}),
            "extra": {"train": examples.extra - len(self.bridge), "held_out": len(self.bridge)},
        }


_recent: dict[tuple[Data, str], Dataset] = {}


def load_dataset(
    data: Data,
    cache: Path,
    progress: Progress | None = None,
    target_kind: TargetKind = "class",
    borrowed: Encoding | None = None,
) -> Dataset:
    examples = read_source(Request(data, target_kind, borrowed), cache, progress or quietly)
    if data.extra:
        own, key = dataset_from(data, examples, cache), (examples.digest, data, target_kind)
        join = partial(
            with_extra, data, examples, own.indices, own.card, progress=progress or quietly
        )
        examples = cached(data.extra, cache, [key], lambda path: (key, join(path=path)))
    return dataset_from(data, examples, cache)


def dataset_from(data: Data, examples: Examples, cache: Path | None = None) -> Dataset:
    key = (data, repr((examples.digest, examples.classes, examples.skipped, cache)))
    if dataset := _recent.get(key):  # a sweep's trials need not each split and standardise
        return dataset
    dataset = Dataset(data, examples, _indices(examples, data), cache)
    if not len(dataset.indices["train"]):
        raise Refusal(f"{data.source}: nothing is left to train on. It needs more examples.")
    if examples.y.ndim == 1:
        for name, count in zip(examples.classes, dataset.class_counts("train"), strict=True):
            if not count:
                raise Refusal(
                    f'{data.source}: class "{name}" has no training examples. Check that it is '
                    "spelt the same in every part, and that more than one group or time has it."
                )
    elif examples.classes and not (examples.y == 0).any():
        raise Refusal(f"{data.source}: no label is ever 0. Write 0 for no: −1 means unknown.")
    _recent.clear()
    _recent[key] = dataset
    return dataset


def _indices(examples: Examples, data: Data) -> dict[str, Array]:
    part, y = examples.part, examples.y
    if not examples.is_split:
        return split_indices(y if y.ndim == 1 else np.zeros(len(y), int), part, data.split)
    return {name: np.flatnonzero(part == index) for index, name in enumerate(PARTS)}
