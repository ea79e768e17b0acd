"""Writing files so that a reader, or a crash, never meets half of one."""

import json
import math
import os
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

Record = dict[str, Any]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to. It takes the place of `path` once it is whole."""
    partial = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield partial
        move(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def move(source: Path, target: Path) -> None:
    for _ in range(100):
        try:
            return os.replace(source, target)
        except PermissionError:  # Windows, while a reader has the file open
            time.sleep(0.01)
    return os.replace(source, target)


def write_model(path: Path, model: BaseModel) -> None:
    with replacing(path) as partial:
        partial.write_text(model.model_dump_json(indent=1), "utf-8")


def append_record(path: Path, record: Mapping[str, float]) -> None:
    finite = {key: value if math.isfinite(value) else None for key, value in record.items()}
    with path.open("a") as file:
        file.write(json.dumps(finite) + "\n")


def read_records(path: Path, last_bytes: int | None = None) -> list[Record]:
    """The whole lines of a journal, or of its end. A torn last line is left out."""
    try:
        with path.open("rb") as file:
            if last_bytes and file.seek(max(0, path.stat().st_size - last_bytes)):
                file.readline()
            lines = file.read().split(b"\n")[:-1]
    except FileNotFoundError:
        return []
    records: list[Record] = json.loads(b"[" + b",".join(lines) + b"]")
    return records
