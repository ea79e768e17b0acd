"""What to know about a data set before trusting a score on it."""

import numpy as np

from lab.data.dataset import Dataset
from lab.data.examples import fingerprints

_SKEWED = 4


def concerns(dataset: Dataset) -> list[str]:
    return [
        *dataset.examples.notes,
        *empty_parts(dataset),
        *_duplicates(dataset),
        *_imbalance(dataset),
    ]


def empty_parts(dataset: Dataset) -> list[str]:
    return [
        f"There are too few examples, or groups, to hold any out for the {part} split."
        for part in ("validation", "test")
        if getattr(dataset.data.split, part) and not len(dataset.indices[part])
    ]


def _duplicates(dataset: Dataset) -> list[str]:
    examples, train = dataset.examples, dataset.indices["train"]
    if examples.encoding.get("target", {}).get("kind") == "context":
        return []
    prints, held_out = fingerprints(examples.x), ("validation", "test")
    copies = {
        part: indices[np.isin(prints[indices], prints[train])]
        for part in held_out
        for indices in [dataset.indices[part]]
    }
    counts = [
        f"{len(x):,} of {len(dataset.indices[k]):,} in {k}" for k, x in copies.items() if len(x)
    ]
    if not counts:
        return []
    copy = np.concatenate(list(copies.values()))[0]
    twin = train[(prints[train] == prints[copy]).argmax()]
    return [
        f"Duplicates of training examples may flatter the scores: {' and '.join(counts)}. For one, "
        f"{examples.name_of(copy)} repeats {examples.name_of(twin)}."
    ]


def _imbalance(dataset: Dataset) -> list[str]:
    counts, classes = dataset.class_counts("train"), dataset.examples.classes
    if dataset.examples.y.ndim > 1 or counts.max() < _SKEWED * counts.min():
        return []
    return [
        f'The classes are imbalanced: "{classes[counts.argmax()]}" has {counts.max():,} training '
        f'examples, and "{classes[counts.argmin()]}" has {counts.min():,}. Judge by '
        "val_balanced_accuracy, and try balanced class weights."
    ]
