"""Choosing a source's reader. Arrays are read here, and the rest as tables."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from lab.data import corpora, labels, learning, synthetic, tables
from lab.data.examples import Array, Examples, Progress, Request, compact
from lab.data.split import numbered, split_indices
from lab.errors import Refusal
from lab.portable import arrays, files, inputs, listing, pictures, targets
from lab.portable.batch import OF_A_CORPUS, SPELLED, Encoding
from lab.portable.files import Folder


def read_examples(request: Request, path: Path, progress: Progress) -> Examples:
    make, kind = synthetic.MAKERS.get(request.data.source), request.target_kind
    if make or arrays.is_arrays(path):
        if kind in ("text", *OF_A_CORPUS):
            raise Refusal("this task reads text, and these are arrays.")
        given = make() if make else arrays.load(path)
        return (_from_sequences if kind == "transcript" else _from_arrays)(given, request)
    if kind in OF_A_CORPUS:
        return corpora.read_corpus(request, path, progress)
    if is_table(request, path):
        return tables.read_table(request, path, progress)
    if not files.is_folder(path):
        alone = "One file alone has no labels. " * bool(listing.kind_of(path.name))
        alone += "For running text, set the task to language_model. " * (path.suffix == ".txt")
        raise Refusal(
            f"{alone}A source is a table (CSV, TSV, Parquet or xlsx), an .npz, or a folder or zip "
            "with a folder per class."
        )
    with files.opened(path) as folder:
        return tables.read_folder(request, folder, _commonest_kind(folder, kind), progress)


def is_table(request: Request, path: Path) -> bool:
    """A table among class folders is only taken if the settings name its columns."""
    if not files.is_folder(path):
        has_columns = bool(request.data.target) or request.target_kind == "text"
        return listing.is_table(path.name) or (path.suffix == ".txt" and has_columns)
    with files.opened(path) as folder:
        if not any(map(listing.is_table, folder.names)):
            return False
        kind = _commonest_kind(folder, request.target_kind)
        items, _ = files.arrange(folder.names, listing.SUFFIXES[kind])
    is_needed = bool(request.data.target) or request.target_kind in SPELLED
    return is_needed or len({item.label for item in items} - {""}) < 2


def _commonest_kind(folder: Folder, target_kind: str) -> str:
    kinds = Counter(filter(None, map(listing.kind_of, folder.names)))
    kinds["text"] *= target_kind != "transcript"
    return max(listing.SUFFIXES, key=kinds.__getitem__)


def _from_arrays(given: dict[str, Array], request: Request) -> Examples:
    kind, size = request.target_kind, request.data.image_size
    batch, encoding = arrays.joined(given, kind), Encoding()
    assert batch.y is not None
    if kind == "class":
        distinct, y = np.unique(batch.y, return_inverse=True)
        labels.require_few(len(distinct))
        y, names = y.astype(np.int32), [str(label) for label in distinct]
        classes = arrays.class_names(distinct, given.get("class_names"))
    else:
        batch = inputs.with_known_targets(batch, kind)
        assert batch.y is not None
        y, outputs = batch.y, np.arange(batch.y.shape[1])
        columns = arrays.class_names(outputs, given.get("class_names"))
        encoding = {"target": {"kind": kind, "columns": columns}}
        names = classes = columns if kind == "labels" else []
    x = batch.x if size in (None, batch.x.shape[1:3]) else pictures.resize_arrays(batch.x, size)
    assert batch.part is not None
    return Examples(
        *(x, y, batch.part, names, classes, pictures.are_images(x), batch.skipped),
        encoding=encoding,
        names=compact(batch.names),
    )


def _from_sequences(given: dict[str, Array], request: Request) -> Examples:
    batch, data = arrays.joined(given, "transcript", True), request.data
    assert batch.y is not None and batch.part is not None
    texts, count = batch.y, len(batch.y)
    part = numbered(split_indices(np.zeros(count, int), batch.part, data.split), count)
    if not (train := [text for text in texts[part == 0].tolist() if text.strip()]):
        raise Refusal("no training example has a transcript.")
    target = {"kind": "transcript", "columns": ["y"]}
    target |= learning.learn_spelling(train, data, "transcript")
    y = targets.spelled(texts.tolist(), target)
    batch = replace(batch, x=arrays.as_steps(batch.x), y=y, part=part)
    batch = inputs.with_known_targets(batch, "transcript")
    assert batch.y is not None and batch.part is not None
    return Examples(
        *(batch.x, batch.y, batch.part, [], [], False, batch.skipped),
        encoding={"target": target, "length": None, "is_padded": True},
        is_split=True,
        names=compact(batch.names),
    )
