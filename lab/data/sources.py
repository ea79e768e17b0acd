"""Finding a source, choosing its reader, and caching what it read."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from filelock import FileLock

from lab.data import solids
from lab.data.arrays import read_npz
from lab.data.examples import Examples, Progress
from lab.data.folders import files_under, read_images
from lab.errors import Refusal, unknown
from lab.experiment import Experiment, with_values

BUNDLED = {path.stem: path for path in sorted((Path(__file__).parent / "bundled").glob("*.npz"))}
BUNDLED["synthetic-solids"] = Path(solids.__file__)  # whose changes renew the cache
_CACHE_FORMAT = 1
_ARRAYS = ("x", "y", "part")


def absolute_source(source: str, folder: Path) -> str:
    """A bundled name as it is, or a path, a relative one being taken from `folder`."""
    return source if source in BUNDLED else str((folder / Path(source).expanduser()).resolve())


def anchored(experiment: Experiment, folder: Path) -> Experiment:
    if experiment.data is None:
        return experiment
    return with_values(experiment, {"data.source": absolute_source(experiment.data.source, folder)})


def read_source(
    source: str,
    cache: Path,
    image_size: tuple[int, int] | None = None,
    channels: int | None = None,
    progress: Progress | None = None,
) -> Examples:
    """Read a source through the cache. Its arrays are memory-mapped, so processes share them."""
    try:
        path = _locate(source)
        prefix = _hash(repr((_CACHE_FORMAT, str(path), image_size, channels)))
        entry = cache / f"{prefix}-{_stamp(path)}"
        if not entry.is_dir():
            cache.mkdir(mode=0o700, parents=True, exist_ok=True)  # copies of private data
            with FileLock(cache / f"{prefix}.lock"):
                if not entry.is_dir():
                    examples = _read(path, image_size, channels, progress or (lambda *_: None))
                    for outdated in cache.glob(f"{prefix}-*"):
                        shutil.rmtree(outdated, ignore_errors=True)
                    _save(examples, entry)
    except OSError as error:
        raise Refusal(f"cannot read {error.filename or source}: {error.strerror}.") from None
    except Refusal as refusal:
        raise Refusal(f"{source}: {refusal}") from None
    return load_examples(entry)


def files_of(examples: Examples) -> list[Path]:
    """Those in the cache that they were loaded from. A copy of them can be loaded anywhere."""
    assert isinstance(examples.x, np.memmap) and examples.x.filename
    return sorted(Path(examples.x.filename).parent.iterdir())


def load_examples(entry: Path) -> Examples:
    arrays = {name: np.load(entry / f"{name}.npy", mmap_mode="r") for name in _ARRAYS}
    return Examples(**arrays, **json.loads((entry / "about.json").read_bytes()))


def _locate(source: str) -> Path:
    path = BUNDLED.get(source) or Path(source).expanduser().absolute()
    if path.exists():
        return path
    hint = "" if path.suffix else f" Not bundled either: {unknown('name', path.name, BUNDLED)}"
    raise Refusal(f"no such file or folder.{hint}")


def _read(
    path: Path, image_size: tuple[int, int] | None, channels: int | None, progress: Progress
) -> Examples:
    if path.is_dir() or path.suffix.lower() == ".zip":
        examples = read_images(path, image_size, channels, progress)
    elif path == Path(solids.__file__):
        examples = solids.make_solids()
    elif path.suffix.lower() == ".npz":
        examples = read_npz(path, image_size)
    else:
        raise Refusal("a source must be an .npz file, or a folder or zip of images.")
    digest = hashlib.sha256(repr((examples.x.shape, examples.labels)).encode())
    for name in _ARRAYS:
        digest.update(np.ascontiguousarray(getattr(examples, name)).data)
    return replace(examples, digest=digest.hexdigest())


def _stamp(path: Path) -> str:
    """Changes whenever a file of the source is added, removed or written."""
    files = [path / name for name in sorted(files_under(path))] if path.is_dir() else [path]
    stats = ((file, file.stat() if file.exists() else file.lstat()) for file in files)
    return _hash(
        "".join(f"{file!s} {s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}" for file, s in stats)
    )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _save(examples: Examples, entry: Path) -> None:
    partial = entry.with_suffix(".partial")
    partial.mkdir()
    for name in _ARRAYS:
        np.save(partial / f"{name}.npy", getattr(examples, name))
    about = {key: value for key, value in vars(examples).items() if key not in _ARRAYS}
    (partial / "about.json").write_text(json.dumps(about))
    partial.rename(entry)
