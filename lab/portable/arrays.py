"""Reading NumPy arrays of examples, with or without their targets."""

import zipfile
import zlib
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from lab.errors import Refusal
from lab.portable import cells, pictures, targets
from lab.portable.batch import (
    PADDING,
    PART_NAMES,
    PARTS,
    Array,
    Batch,
    Encoding,
    is_of_any_length,
    require_memory,
    sizes,
)

_SUFFIXES = {"": "train", **{f"_{key}": part for key, part in PART_NAMES.items()}}


def is_arrays(path: Path) -> bool:
    """An .npz, an .npy, or a folder with the .npy files that an .npz would hold."""
    if path.is_dir():
        return any((path / f"{x}{suffix}.npy").exists() for x in "xX" for suffix in _SUFFIXES)
    return path.suffix.lower() in (".npz", ".npy")


def load(path: Path) -> dict[str, Array]:
    try:
        if path.is_dir():
            return {x.stem.lower(): load(x)["x"] for x in sorted(path.glob("[!.]*.npy"))}
        if path.suffix.lower() == ".npy":
            require_memory((path.stat().st_size,), 1, "Use fewer examples.")
            with path.open("rb") as file:
                return {"x": np.lib.format.read_array(file, allow_pickle=False)}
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
        raise Refusal(f"it is not a readable {path.suffix} file: {error}.") from None


def joined(arrays: dict[str, Array], target_kind: str | None, of_any_length: bool = False) -> Batch:
    """All the parts in one. Classes are still as the file spells them."""
    xs: list[Array] = []
    ys: list[Array] = []
    parts, names = [], []
    for suffix, part in _SUFFIXES.items():
        x_key, y_key = f"x{suffix}", f"y{suffix}"
        if x_key not in arrays and y_key not in arrays:
            continue
        if x_key not in arrays or (target_kind and y_key not in arrays):
            raise Refusal(f"it has only one of {x_key} and {y_key}, and needs both.")
        if PARTS.index(part) in parts:
            raise Refusal(f"it has two arrays for the {part} part. Remove {x_key} or the other.")
        x = as_inputs(arrays[x_key], x_key)
        if (lengths := arrays.get(f"lengths{suffix}")) is not None and of_any_length:
            x = _padded_after(x, lengths, f"lengths{suffix}")
        if xs and (x.shape[1:], x.dtype) != (xs[0].shape[1:], xs[0].dtype):
            first, this = (f"{sizes(a.shape[1:])} {a.dtype}" for a in (xs[0], x))
            raise Refusal(f"examples in {x_key} are {this}, but earlier ones are {first}.")
        if target_kind:
            ys.append(y := _as_targets(arrays[y_key], y_key, target_kind))
            if len(x) != len(y):
                raise Refusal(
                    f"{x_key} has {len(x):,} examples, but {y_key} has {len(y):,} labels."
                )
            if y.shape[1:] != ys[0].shape[1:]:
                raise Refusal(f"{y_key} has other columns than the targets before it.")
        xs.append(x)
        parts.append(PARTS.index(part))
        names += [f"{x_key}[{index}]" for index in range(len(x))]
    if not names:
        raise Refusal(
            "it needs examples in arrays named x and y, or x_train and y_train; it has "
            f"{', '.join(arrays) or 'no arrays'}."
        )
    part_of = np.repeat(parts, [len(each) for each in xs]).astype(np.int8)
    y_all = np.concatenate(ys) if ys else None
    return Batch(np.array(names, object), np.concatenate(xs), y_all, part_of)


def read_new(arrays: dict[str, Array], encoding: Encoding, labelled: bool) -> Batch:
    """For a trained run. An x on its own may be one example."""
    target = encoding["target"]
    if is_of_any_length(encoding):
        return _new_sequences(arrays, encoding, labelled)
    if list(arrays) == ["x"] and not labelled and _is_like(arrays["x"].shape, encoding["shape"]):
        arrays = {"x": arrays["x"][None]}
    batch = joined(arrays, target["kind"] if labelled else None)
    y = batch.y
    if y is not None and target["kind"] == "class":
        y, labels = np.unique(y, return_inverse=True)[::-1]
        names = pd.Series(class_names(labels, arrays.get("class_names")), dtype="str")
        y = targets.class_numbers(cells.keys(names), target)[y, None]
    elif y is not None and y.shape[1] != (count := len(target["classes"] or target["columns"])):
        raise Refusal(f"it has {y.shape[1]} targets, and the run has {count}.")
    return Batch(batch.names, fitted(batch.x, encoding), y, batch.part)


def _padded_after(x: Array, lengths: Array, name: str) -> Array:
    is_fit = lengths.dtype.kind in "iu" and lengths.shape == x.shape[:1]
    if not is_fit or not 0 < lengths.min() <= lengths.max() <= x.shape[1]:
        raise Refusal(f"{name} needs a whole number from 1 to {x.shape[1]} for each example.")
    is_real = np.arange(x.shape[1]) < lengths[:, None]
    return np.where(is_real[..., None], as_steps(x), np.float32(PADDING))


def as_steps(x: Array) -> Array:
    """Examples × steps × features."""
    return x.reshape(*x.shape[:2], -1).astype(np.float32, copy=False)


def _new_sequences(arrays: dict[str, Array], encoding: Encoding, labelled: bool) -> Batch:
    width = encoding["shape"][-1]
    if list(arrays) == ["x"] and arrays["x"].ndim < 2 + (width > 1):
        arrays = {"x": arrays["x"][None]}
    batch = joined(arrays, encoding["target"]["kind"] if labelled else None, True)
    if (x := as_steps(batch.x)).shape[-1] != width:
        raise Refusal(f"a step has {x.shape[-1]} numbers, but the run takes {width}.")
    y = None if batch.y is None else targets.spelled(batch.y.tolist(), encoding["target"])
    return Batch(batch.names, x, y, batch.part)


def read_steps(file: IO[bytes]) -> Array:
    steps: Array = as_steps(read_one(file)[None])[0]
    return steps


def read_one(file: IO[bytes]) -> Array:
    """One example in a file of its own. A volume gets its axis of channels."""
    x = as_inputs(np.lib.format.read_array(file, allow_pickle=False)[None], "it")[0]
    example: Array = x[..., None] if x.ndim == 3 and x.shape[-1] > 4 else x
    return example


def _is_like(shape: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Axes of size 1 may differ, as they do between a grey image and its matrix."""
    return [n for n in shape if n > 1] == [n for n in other if n > 1]


def fitted(x: Array, encoding: Encoding) -> Array:
    shape, wants_pixels = tuple(encoding["shape"]), encoding["kind"] == "images"
    if wants_pixels and pictures.are_images(x) and x.shape[1:3] != shape[:2]:
        x = pictures.resize_arrays(x, shape[:2])
    if not _is_like(x.shape[1:], shape):
        raise Refusal(f"an example is {sizes(x.shape[1:])}, but the run takes {sizes(shape)}.")
    if wants_pixels and x.dtype != np.uint8 and (x.min() < 0 or not 1 < x.max() <= 255):
        raise Refusal(
            f"the run takes pixels from 0 to 255, but these run from {x.min():.3g} to "
            f"{x.max():.3g}. Give them unscaled, as uint8."
        )
    if x.dtype == np.uint8 and x.ndim > 3 and not wants_pixels and encoding["dtype"] != "uint8":
        raise Refusal(
            "these are raw pixels, but the run learned from other numbers. Scale them as its "
            "data was, and save them as floats."
        )
    return x.reshape(len(x), *shape)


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


def _as_targets(y: Array, name: str, kind: str) -> Array:
    if kind == "class":
        return _as_labels(y, name)
    if kind == "transcript":
        if y.ndim != 1 or y.dtype.kind not in "SU":
            raise Refusal(f"{name} needs a text for each example; got {y.dtype} {y.shape}.")
        return _as_labels(y, name)
    if kind == "future":
        raise Refusal("a forecast needs a table of the series. For ready windows, use regress.")
    if y.dtype.kind not in "biuf" or y.ndim not in (1, 2) or not y.size or np.isinf(y).any():
        raise Refusal(f"{name} needs a row of finite numbers per example; got {y.dtype} {y.shape}.")
    y = y.reshape(len(y), -1).astype(float)
    columns = list(map(str, range(y.shape[1])))
    return targets.yes_or_no(y, columns, pd.RangeIndex(len(y))) if kind == "labels" else y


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
                f"{name}[{first}] is {y[first]:g}, but classes are whole numbers or text. To "
                "predict a number, set the task to regress."
            )
    return y.astype(np.int64) if y.dtype.kind in "iuf" else y


def class_names(given: Array, names: Array | None) -> list[str]:
    """What to call each of these sorted labels."""
    labels = [str(label) for label in given]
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
