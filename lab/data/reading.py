"""Choosing a source's reader. Arrays are read here, and the rest as tables."""

from collections import Counter
from pathlib import Path

import numpy as np

from lab.data import labels, synthetic, tables
from lab.data.examples import Array, Examples, Progress, Request, compact
from lab.errors import Refusal
from lab.portable import arrays, files, inputs, listing, pictures
from lab.portable.batch import Encoding
from lab.portable.files import Folder


def read_examples(request: Request, path: Path, progress: Progress) -> Examples:
    if make := synthetic.MAKERS.get(request.data.source):
        return _from_arrays(make(), request)
    if arrays.is_arrays(path):
        return _from_arrays(arrays.load(path), request)
    if is_table(request, path):
        return tables.read_table(request, path, progress)
    if not files.is_folder(path):
        alone = "One file alone has no labels. " * bool(listing.kind_of(path.name))
        raise Refusal(
            f"{alone}A source is a table (CSV, TSV, Parquet or xlsx), an .npz, or a folder or zip "
            "with a folder per class."
        )
    with files.opened(path) as folder:
        return tables.read_folder(request, folder, _commonest_kind(folder), progress)


def is_table(request: Request, path: Path) -> bool:
    """A table among class folders is only taken if the settings name its columns."""
    if not files.is_folder(path):
        return listing.is_table(path.name) or (path.suffix == ".txt" and bool(request.data.target))
    with files.opened(path) as folder:
        if not any(map(listing.is_table, folder.names)):
            return False
        items, _ = files.arrange(folder.names, listing.SUFFIXES[_commonest_kind(folder)])
    return bool(request.data.target) or len({item.label for item in items} - {""}) < 2


def _commonest_kind(folder: Folder) -> str:
    kinds = Counter(filter(None, map(listing.kind_of, folder.names)))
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
