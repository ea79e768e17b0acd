"""Keras's standard data sets. Keras fetches one in a process of its own, and it is kept as a file
that any source could be: `python -m lab.data.downloads NAME`."""

import csv
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from lab.errors import Refusal

SETS = {
    "mnist": "70,000 handwritten digits",
    "fashion-mnist-full": "70,000 grey pictures of clothes",
    "cifar10": "60,000 small photos in 10 classes",
    "cifar100": "60,000 small photos in 100 classes",
    "imdb": "50,000 film reviews",
    "reuters": "11,228 news items in 46 topics",
    "california-housing": "a table of 20,640 districts' house values",
}
_TABLES = ("imdb", "reuters", "california-housing")
_CLASS_NAMES = {
    "cifar10": "airplane,automobile,bird,cat,deer,dog,frog,horse,ship,truck",
    "fashion-mnist-full": "T-shirt/top,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,"
    "Ankle boot",
}
_HOUSING = "longitude latitude age rooms bedrooms population households income target"


def file_of(name: str) -> Path:
    folder = Path(os.environ.get("KERAS_HOME") or "~/.keras").expanduser() / "datasets"
    # Keras's own copy of MNIST is already such a file.
    stem = name if name == "mnist" else f"layerlab-{name}"
    return folder / f"{stem}.{'csv' if name in _TABLES else 'npz'}"


def fetched(name: str) -> Path:
    if not (path := file_of(name)).exists():
        command = [sys.executable, "-m", __name__, name]
        done = subprocess.run(command, capture_output=True, cwd=Path(__file__).parents[2])
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise Refusal(
                "it could not be downloaded. If this machine is offline, use a bundled set, or "
                f"copy {path} from one that has it. ({cause[:200]})"
            )
    return path


def download(name: str) -> None:
    from keras import datasets

    module = getattr(datasets, name.removesuffix("-full").replace("-", "_"))
    every_word = {"num_words": 10**7} if hasattr(module, "get_word_index") else {}
    parts = dict(zip(("train", "test"), module.load_data(**every_word), strict=True))
    if (path := file_of(name)).exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_stem(f".{os.getpid()}")
    if name in _TABLES:
        with partial.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(_rows(module, parts))
    else:
        arrays = {f"{k}_{part}": xy[i] for part, xy in parts.items() for i, k in enumerate("xy")}
        if name in _CLASS_NAMES:
            arrays["class_names"] = np.array(_CLASS_NAMES[name].split(","))
        np.savez(partial, **arrays)
    partial.replace(path)


def _rows(module: Any, parts: dict[str, Any]) -> list[list[Any]]:
    examples = [(x, y, part) for part, pair in parts.items() for x, y in zip(*pair, strict=True)]
    if not hasattr(module, "get_word_index"):
        return [[*_HOUSING.split(), "split"], *([*x, y, part] for x, y, part in examples)]
    words = {id + 3: word for word, id in module.get_word_index().items()}  # 3 ids are reserved
    names = getattr(module, "get_label_names", lambda: ("negative", "positive"))()
    texts = ([" ".join(words[i] for i in x if i in words), names[y], p] for x, y, p in examples)
    return [["text", "label", "split"], *texts]


if __name__ == "__main__":
    download(sys.argv[1])
