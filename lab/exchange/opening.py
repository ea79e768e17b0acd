"""Opening whichever kind of file describes a network."""

import re
from pathlib import Path
from typing import IO

from lab.errors import Refusal
from lab.exchange.keras_files import MAX_BYTES, Opened, configuration_in, parse_keras
from lab.experiment import parse_experiment

SUFFIXES = ("yaml", "yml", "json", "keras")


def open_file(file: IO[bytes], file_name: str) -> Opened:
    """An experiment file, a .keras file, or the JSON of a Keras model."""
    path = Path(file_name)
    suffix, name = path.suffix.lower(), path.stem[:200]
    if suffix in (".h5", ".hdf5"):
        raise Refusal("HDF5 models are not read. Save it as .keras, or its model.to_json().")
    if suffix == ".keras":
        return parse_keras(configuration_in(file), name)
    content = file.read(MAX_BYTES + 1)
    # No experiment has this key. The zeros are there if the text is UTF-16.
    if suffix == ".json" and re.search(rb'(?<!\\)"class_name"\s*:', content.replace(b"\0", b"")):
        return parse_keras(content, name)
    return Opened(parse_experiment(content, file_name))


def open_path(path: Path) -> Opened:
    try:
        with path.open("rb") as file:
            return open_file(file, path.name)
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}.") from None
    except Refusal as refusal:
        raise Refusal(f"{path}: {refusal}") from None
