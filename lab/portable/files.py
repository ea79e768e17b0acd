"""The files in a folder or a zip, and the classes and parts that their folders give them."""

import io
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from PIL import Image, UnidentifiedImageError

from lab.errors import Refusal
from lab.portable.batch import PART_NAMES, Progress, Skipped

MAX_FILE_BYTES = 500_000_000
ERRORS = (
    OSError, ValueError, SyntaxError, EOFError, RuntimeError, Image.DecompressionBombError,
    zipfile.BadZipFile, zlib.error,
)  # fmt: skip
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__"}
_CHUNK = 64


class Item(NamedTuple):
    name: str
    part: str
    label: str


class Folder:
    def __init__(self, root: Path, only: str | None = None) -> None:
        self.root, self._only = root, only

    @cached_property
    def names(self) -> list[str]:
        return [self._only] if self._only else list(files_under(self.root))

    def __contains__(self, name: str) -> bool:
        return os.path.isfile(self.root / name)

    def open(self, name: str) -> IO[bytes]:
        return (self.root / name).open("rb")

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()


class Archive(Folder):
    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        super().__init__(path)
        self._archive = archive
        self._members = {
            member.filename.replace("\\", "/").removeprefix("./"): member
            for member in archive.infolist()
        }
        files = (name for name in self._members if not name.endswith("/"))
        self.names = [name for name in files if not any(map(_is_litter, name.split("/")))]

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def open(self, name: str) -> IO[bytes]:
        if name not in self._members:
            raise FileNotFoundError(2, "No such file")
        if self._members[name].file_size > MAX_FILE_BYTES:
            raise Refusal(f"it is over {MAX_FILE_BYTES // 10**6} MB")
        return io.BytesIO(self._archive.read(self._members[name]))


def is_folder(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


@contextmanager
def opened(path: Path) -> Iterator[Folder]:
    """A single file stands as a folder that holds nothing else."""
    if not is_folder(path) or path.is_dir():
        yield Folder(path) if path.is_dir() else Folder(path.parent, path.name)
        return
    try:
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        raise Refusal("its file names are not in UTF-8. Unpack it, and use the folder.") from None
    except zipfile.BadZipFile:
        raise Refusal("it is not a readable zip file.") from None
    with archive:
        yield Archive(path, archive)


def files_under(folder: Path) -> Iterator[str]:
    """Relative names, without hidden files. Links are followed, each folder once."""

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, followlinks=True, onerror=refuse):
        inside = Path(parent).relative_to(folder)
        above = {os.path.realpath(folder / step) for step in (inside, *inside.parents)}
        folders[:] = [
            name
            for name in folders
            if not _is_litter(name) and os.path.realpath(Path(parent, name)) not in above
        ]
        prefix = "".join(f"{step}/" for step in inside.parts)
        yield from (prefix + name for name in files if not _is_litter(name))


def for_each(
    folder: Folder, names: Sequence[str], use: Callable[[int, IO[bytes]], None], progress: Progress
) -> dict[int, str]:
    """Hand each file to `use`, in parallel. Gives the reason for each failure, by position."""
    failures: dict[int, str] = {}

    def chunk(start: int) -> int:
        for index in range(start, end := min(start + _CHUNK, len(names))):
            try:
                with folder.open(names[index]) as file:
                    use(index, file)
            except UnidentifiedImageError:
                failures[index] = "not a readable image"
            except ERRORS as error:
                cause = getattr(error, "strerror", None) or str(error)
                failures[index] = f"not readable: {cause.removesuffix('.')}"
        return end

    threads = ThreadPoolExecutor(os.cpu_count())
    try:
        for done in threads.map(chunk, range(0, len(names), _CHUNK)):
            progress(done, len(names))
    finally:
        threads.shutdown(cancel_futures=True)
    if len(failures) == len(names):
        raise Refusal(f"none of its files can be used. {names[0]} is {failures[0]}.")
    return dict(sorted(failures.items()))


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER


def arrange(
    names: list[str], suffixes: tuple[str, ...], has_classes: bool = True
) -> tuple[list[Item], list[Skipped]]:
    """Each wanted file's part and class, by the folders that it lies in. Either may be empty."""
    paths = {name: unicodedata.normalize("NFC", name).split("/") for name in names}
    names = sorted(names, key=paths.__getitem__)
    wanted = {name: paths[name][:-1] for name in names if name.lower().endswith(suffixes)}
    depth = _wrapping_depth(list(wanted.values()))
    tops = {x[depth].lower() for x in wanted.values() if len(x) > depth + has_classes}
    has_parts = "train" in map(PART_NAMES.get, tops) or (bool(tops) and tops <= PART_NAMES.keys())

    items = []
    for name, all_folders in wanted.items():
        folders, part = all_folders[depth:], "train"
        if has_parts and folders:
            part = PART_NAMES.get(folders.pop(0).lower(), "")
        items.append(Item(name, part, folders[0] if folders else ""))
    others = (name for name in names if name not in wanted)
    return items, [Skipped(item=name, reason="not a file of the data's type") for name in others]


def _wrapping_depth(all_folders: list[list[str]]) -> int:
    """How many folders only wrap the data, as when a folder was zipped whole."""
    depth = 0
    while True:
        inside = [folders[depth:] for folders in all_folders if len(folders) > depth]
        tops = {folders[0].lower() for folders in inside}
        nested = sum(len(folders) > 1 for folders in inside)
        if len(tops) != 1 or tops <= PART_NAMES.keys() or 2 * nested <= len(inside):
            return depth
        depth += 1
