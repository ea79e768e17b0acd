"""Reading images from a folder or a zip, with a folder per class."""

import io
import os
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from lab.data import pictures
from lab.data.examples import PART_NAMES, PARTS, Examples, Progress, Skipped, encode_labels
from lab.errors import Refusal

DEFAULT_LONGEST_SIDE = 128
MAX_IMAGE_BYTES = 500_000_000
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__"}
_ERRORS = (*pictures.DECODING_ERRORS, zipfile.BadZipFile, zlib.error, RuntimeError)
_CHUNK = 64

Opener = Callable[[str], IO[bytes]]


class Item(NamedTuple):
    name: str
    part: str
    label: str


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


def read_images(
    path: Path, size: tuple[int, int] | None, channels: int | None, progress: Progress
) -> Examples:
    with _opened(path) as (names, open_file):
        items, skipped = _arrange(names)
        usual = _survey(items, open_file)
        shape = (*(size or usual.size), channels or (3 if usual.in_colour else 1))
        x = pictures.allocate(len(items), shape, usual.is_deep)
        failures: dict[int, str] = {}

        def decode_chunk(start: int) -> int:
            for index in range(start, end := min(start + _CHUNK, len(items))):
                try:
                    with open_file(items[index].name) as file:
                        x[index] = pictures.decode(file, x.shape[1:])
                except _ERRORS as error:
                    failures[index] = pictures.why_unreadable(error)
            return end

        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for done in threads.map(decode_chunk, range(0, len(items), _CHUNK)):
                progress(done, len(items))

    if len(failures) == len(items):
        raise Refusal(f"none of its images can be read. {items[0].name} is {failures[0]}.")
    if failures:
        skipped += [Skipped(item=items[i].name, reason=failures[i]) for i in sorted(failures)]
        x = np.delete(x, list(failures), axis=0)
        items = [item for index, item in enumerate(items) if index not in failures]
    y, labels = encode_labels(np.array([item.label for item in items]))
    parts = np.array([PARTS.index(item.part) for item in items], np.int8)
    return Examples(x, y, parts, labels, labels, are_images=True, skipped=skipped)


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER


@contextmanager
def _opened(path: Path) -> Iterator[tuple[list[str], Opener]]:
    if path.is_dir():
        yield list(files_under(path)), lambda name: (path / name).open("rb")
        return
    try:
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        raise Refusal("its file names are not in UTF-8. Unpack it, and use the folder.") from None
    except zipfile.BadZipFile:
        raise Refusal("it is not a readable zip file.") from None
    members = {
        member.filename.replace("\\", "/").removeprefix("./"): member
        for member in archive.infolist()
    }

    def open_member(name: str) -> IO[bytes]:
        if members[name].file_size > MAX_IMAGE_BYTES:
            raise ValueError(f"it is over {MAX_IMAGE_BYTES // 10**6} MB")
        return io.BytesIO(archive.read(members[name]))

    with archive:
        names = [name for name in members if not name.endswith("/")]
        yield [name for name in names if not any(map(_is_litter, name.split("/")))], open_member


def _arrange(names: list[str]) -> tuple[list[Item], list[Skipped]]:
    """Find each image's part and class from the folders that it lies in."""
    paths = {name: unicodedata.normalize("NFC", name).split("/") for name in names}
    names = sorted(names, key=paths.__getitem__)
    images = {name: paths[name][:-1] for name in names if name.lower().endswith(pictures.SUFFIXES)}
    depth = _wrapping_depth(list(images.values()))
    tops = {folders[depth].lower() for folders in images.values() if len(folders) > depth + 1}
    has_parts = "train" in map(PART_NAMES.get, tops) or (bool(tops) and tops <= PART_NAMES.keys())

    items, skipped = [], []
    for name in names:
        folders, part = images.get(name, [])[depth:], "train"
        if has_parts and folders:
            part = PART_NAMES.get(folders.pop(0).lower(), "")
        if name not in images:
            skipped.append(Skipped(item=name, reason="not a supported image type"))
        elif not part:
            skipped.append(Skipped(item=name, reason="not under train, validation or test"))
        elif not folders:
            skipped.append(Skipped(item=name, reason="not in a class folder"))
        else:
            items.append(Item(name, part, folders[0]))
    if not items:
        found = f"Its {len(images):,} images are in no class folder." if images else "It has none."
        raise Refusal(f"it needs images in a folder per class, as in cats/1.jpg. {found}")
    return items, skipped


def _wrapping_depth(image_folders: list[list[str]]) -> int:
    """How many folders only wrap the data, as when a folder was zipped whole."""
    depth = 0
    while True:
        inside = [folders[depth:] for folders in image_folders if len(folders) > depth]
        tops = {folders[0].lower() for folders in inside}
        nested = sum(len(folders) > 1 for folders in inside)
        if len(tops) != 1 or tops <= PART_NAMES.keys() or 2 * nested <= len(inside):
            return depth
        depth += 1


def _survey(items: list[Item], open_file: Opener) -> pictures.Format:
    """The format that suits these images, from their headers."""
    formats = []
    for item in items:
        # Decoding meets the same error, and reports it.
        with suppress(*_ERRORS), open_file(item.name) as file:
            formats.append(pictures.measure(file))
    sizes = Counter(each.size for each in formats)
    height, width = max(sizes, key=sizes.__getitem__, default=(1, 1))
    scale = min(1, DEFAULT_LONGEST_SIDE / max(height, width))
    return pictures.Format(
        size=(max(1, round(height * scale)), max(1, round(width * scale))),
        in_colour=any(each.in_colour for each in formats),
        is_deep=any(each.is_deep for each in formats),
    )
