"""Reading an .npz of examples and labels."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from lab import formatting
from lab.data.examples import PART_NAMES, PARTS, Array, Examples, encode_labels, require_memory
from lab.data.pictures import are_images, resize_arrays
from lab.errors import Refusal


def read_npz(path: Path, image_size: tuple[int, int] | None) -> Examples:
    arrays = _load(path)
    xs: list[Array] = []
    ys, parts = [], []
    for suffix, part in {"": "train", **{f"_{key}": v for key, v in PART_NAMES.items()}}.items():
        x_key, y_key = f"x{suffix}", f"y{suffix}"
        if x_key not in arrays and y_key not in arrays:
            continue
        if x_key not in arrays or y_key not in arrays:
            raise Refusal(f"it has only one of {x_key} and {y_key}, and needs both.")
        if PARTS.index(part) in parts:
            raise Refusal(f"it has two arrays for the {part} part. Remove {x_key} or the other.")
        x, y = as_inputs(arrays[x_key], x_key), _as_labels(arrays[y_key], y_key)
        if len(x) != len(y):
            raise Refusal(f"{x_key} has {len(x):,} examples, but {y_key} has {len(y):,} labels.")
        if xs and (x.shape[1:], x.dtype) != (xs[0].shape[1:], xs[0].dtype):
            first, this = (f"{formatting.shape(a.shape[1:])} {a.dtype}" for a in (xs[0], x))
            raise Refusal(f"examples in {x_key} are {this}, but earlier ones are {first}.")
        xs.append(x)
        ys.append(y)
        parts.append(PARTS.index(part))
    if not sum(map(len, xs)):
        raise Refusal(
            "it needs examples in arrays named x and y, or x_train and y_train; it has "
            f"{', '.join(arrays) or 'no arrays'}."
        )
    given = np.concatenate(ys)
    y, labels = encode_labels(given)
    x = np.concatenate(xs)
    if image_size and image_size != x.shape[1:3]:
        x = resize_arrays(x, image_size)
    part_of = np.repeat(parts, [len(each) for each in xs]).astype(np.int8)
    classes = _classes(given, labels, arrays.get("class_names"))
    return Examples(x, y, part_of, labels, classes, are_images(x))


def _load(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        require_memory((size,), 1, "Use fewer examples.")
        with np.load(path, allow_pickle=False) as file:
            return {name.lower(): np.asarray(file[name]) for name in file.files}
    except Refusal:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        if "allow_pickle" in str(error):
            raise Refusal(
                "it holds Python objects, which are unsafe to load. Save numbers, and text with "
                ".astype(str)."
            ) from None
        raise Refusal(f"it is not a readable .npz file: {error}.") from None


def as_inputs(x: Array, name: str) -> Array:
    """Examples as the network takes them. A uint8 array of n × h × w is grey images."""
    if x.dtype.kind not in "biuf" or x.ndim == 0 or 0 in x.shape[1:]:
        raise Refusal(f"{name} must hold numbers, a row per example; got {x.dtype}, {x.shape}.")
    if x.dtype != np.uint8:
        with np.errstate(over="ignore"):
            x = x.astype(np.float32, copy=False)
        if not np.isfinite(x).all():
            first = np.argwhere(~np.isfinite(x))[0, 0]
            raise Refusal(f"{name}[{first}] holds NaN or infinity. Fill in or remove such values.")
    return x[..., None] if x.ndim == 1 or (x.ndim == 3 and x.dtype == np.uint8) else x


def _as_labels(y: Array, name: str) -> Array:
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    elif y.ndim == 2 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        y = y.argmax(axis=1)
    if y.ndim != 1 or y.dtype.kind not in "biufSU":
        raise Refusal(f"{name} needs one label per example, or one-hot rows; got shape {y.shape}.")
    if y.dtype.kind == "S":
        return np.char.decode(y, "utf-8", "replace")
    if y.dtype.kind == "f":
        whole = np.isfinite(y) & (y == np.round(y))
        if not whole.all():
            first = whole.argmin()
            raise Refusal(
                f"{name}[{first}] is {y[first]:g}, but classes are whole numbers or text."
            )
    return y.astype(np.int64) if y.dtype.kind in "iuf" else y


def _classes(given: Array, labels: list[str], names: Array | None) -> list[str]:
    if names is None or given.dtype.kind != "i":
        return labels
    called = [str(name) for name in _as_labels(names, "class_names")]
    if len(set(called)) != len(called):
        raise Refusal("class_names has the same name twice.")
    if given.min() >= 0 and given.max() < len(called):
        return [called[int(label)] for label in labels]
    if len(called) == len(labels):  # labels that count from 1, say
        return called
    raise Refusal(
        f"class_names has {len(called)} names, but labels run from {labels[0]} to {labels[-1]}."
    )
