"""Reading a source once, into a cache that notices when its files change."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock

from lab.data.examples import Examples, Progress, Request
from lab.data.locating import locate
from lab.portable.batch import naming, quietly
from lab.portable.files import files_under

_CACHE_FORMAT = 3
_ARRAYS = ("x", "y", "part", "names")
_ENTRIES_PER_SOURCE = 16


def read_source(request: Request, cache: Path, progress: Progress = quietly) -> Examples:
    data = request.data
    settings = data.model_dump_json(exclude={"split", "standardize", "extra"})
    any_split = (settings, request.target_kind, request.borrowed)
    this_split = (*any_split, data.split)

    def read(path: Path) -> tuple[object, Examples]:
        from lab.data.reading import read_examples  # it loads pandas, which takes half a second

        examples = read_examples(request, path, progress)
        return this_split if examples.is_split else any_split, examples

    return cached(data.source, cache, [any_split, this_split], read)


def cached(
    source: str,
    cache: Path,
    keys: Sequence[object],
    read: Callable[[Path], tuple[object, Examples]],
) -> Examples:
    """`read` says under which of the keys to keep them. Processes share the mapped arrays."""
    with naming(source):
        path = locate(source)
        origin = _hash(repr((_CACHE_FORMAT, source, str(path))))
        stamp = stamp_of(path)

        def entry_for(key: object) -> Path:
            return cache / f"{origin}-{stamp}-{_hash(repr(key))}"

        def lookup() -> Examples | None:
            return next(filter(None, map(_if_fresh, map(entry_for, keys))), None)

        if examples := lookup():
            return examples
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)  # copies of private data
        with FileLock(cache / f"{origin}.lock"):
            if examples := lookup():
                return examples
            key, examples = read(path)
            entry = entry_for(key)
            others = sorted(cache.glob(f"{origin}-*"), key=os.path.getmtime, reverse=True)
            for rank, other in enumerate(others, 1):
                is_outdated = stamp not in other.name or other.stem == entry.name
                if is_outdated or rank >= _ENTRIES_PER_SOURCE:
                    shutil.rmtree(other, ignore_errors=True)
            _save(replace(examples, digest=_digest(examples)), entry)
            return load_examples(entry)


def _if_fresh(entry: Path) -> Examples | None:
    if not entry.is_dir():
        return None
    examples = load_examples(entry)
    return examples if (entry / "stamp").read_text() == _stamp(examples.files) else None


def files_of(examples: Examples) -> list[Path]:
    """Those in the cache that they were loaded from. A copy of them can be loaded anywhere."""
    assert isinstance(examples.x, np.memmap) and examples.x.filename
    return sorted(Path(examples.x.filename).parent.iterdir())


def load_examples(entry: Path) -> Examples:
    arrays = {name: np.load(entry / f"{name}.npy", mmap_mode="r") for name in _ARRAYS}
    return Examples(**arrays, **json.loads((entry / "about.json").read_bytes()))


def _digest(examples: Examples) -> str:
    digest = hashlib.sha256(repr((examples.x.shape, examples.labels)).encode())
    if "counts" in (learned := examples.encoding | examples.encoding.get("target", {})):
        digest.update(json.dumps(learned).encode())  # the arrays alone do not decide its losses
    for array in (examples.x, examples.y, examples.part):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def stamp_of(path: Path) -> str:
    names = sorted(files_under(path)) if path.is_dir() else None
    return _stamp([str(path)] if names is None else [f"{path}/{name}" for name in names])


def _stamp(files: Iterable[str]) -> str:
    """Changes whenever one of the files is added, removed or written."""

    def state(file: str) -> str:
        try:
            stat = os.stat(file)
        except OSError:
            return file
        return f"{file} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"

    return _hash("".join(map(state, files)))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _save(examples: Examples, entry: Path) -> None:
    partial = entry.with_suffix(".partial")
    partial.mkdir()
    for name in _ARRAYS:
        np.save(partial / f"{name}.npy", getattr(examples, name))
    about = {key: value for key, value in vars(examples).items() if key not in _ARRAYS}
    (partial / "about.json").write_text(json.dumps(about))
    (partial / "stamp").write_text(_stamp(examples.files))
    partial.rename(entry)
