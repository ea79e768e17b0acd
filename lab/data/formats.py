"""The size, channels and rate that suit a source's files, from their headers."""

from collections import Counter
from collections.abc import Callable
from typing import IO, TypeVar

from lab.experiment import Data
from lab.portable import arrays, files, pictures, sounds
from lab.portable.batch import Array, Encoding, Progress

DEFAULT_LONGEST_SIDE, _HIGHEST_DEFAULT_RATE = 128, 16_000
T = TypeVar("T")


def _survey(
    folder: files.Folder, names: list[str], measure: Callable[[IO[bytes]], T], progress: Progress
) -> list[T]:
    """An unreadable file is left out here. Decoding meets the same error, and reports it."""
    found: dict[int, T] = {}
    files.for_each(folder, names, lambda i, file: found.update({i: measure(file)}), progress)
    return [found[index] for index in sorted(found)]


def _commonest(values: list[T]) -> T:
    return Counter(values).most_common(1)[0][0]


def of_images(folder: files.Folder, names: list[str], data: Data, progress: Progress) -> Encoding:
    formats = _survey(folder, names, pictures.measure, progress)
    usual = _commonest([each.size for each in formats])
    scale = min(1, DEFAULT_LONGEST_SIDE / max(usual))
    size = data.image_size or [max(1, round(side * scale)) for side in usual]
    return {
        "shape": [*size, 3 if any(each.in_colour for each in formats) else 1],
        "dtype": "float32" if any(each.is_deep for each in formats) else "uint8",
    }


def of_arrays(folder: files.Folder, names: list[str], data: Data, progress: Progress) -> Encoding:
    def measure(file: IO[bytes]) -> tuple[tuple[int, ...], str]:
        example: Array = arrays.read_one(file)
        return example.shape, str(example.dtype)

    shape, dtype = _commonest(_survey(folder, names, measure, progress))
    return {"shape": list(shape), "dtype": dtype}


def of_steps(folder: files.Folder, names: list[str], data: Data, progress: Progress) -> Encoding:
    widths = _survey(folder, names, lambda file: arrays.read_steps(file).shape[1], progress)
    return {"shape": [_commonest(widths)]}


def of_sounds(folder: files.Folder, names: list[str], data: Data, progress: Progress) -> Encoding:
    """With the `lengths` of these files, in steps."""
    headers = _survey(folder, names, sounds.measure, progress)
    rate = data.sample_rate or min(_commonest([x for x, _ in headers]), _HIGHEST_DEFAULT_RATE)
    per_second = rate if data.audio == "waveform" else 1 / sounds.HOP_SECONDS
    lengths = [1 + int(seconds * per_second) for _, seconds in headers]
    return {"audio": data.audio, "rate": rate, "lengths": lengths}


OF_KIND = {"images": of_images, "arrays": of_arrays, "audio": of_sounds}
