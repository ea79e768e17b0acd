"""Writing files so that a reader, or a crash, never meets half of one."""

import json
import math
import os
import secrets
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from lab.errors import Refusal

Record = dict[str, Any]
M = TypeVar("M", bound=BaseModel)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to. It takes the place of `path` once it is whole."""
    partial = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:  # else a power cut could keep the name and lose the bytes
            os.fsync(file.fileno())
        move(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_within(folder: Path, files: Mapping[str, bytes]) -> None:
    """Those that are not there yet. No name may lead out of the folder."""
    for name, content in files.items():
        target = folder.joinpath(*PurePosixPath(name).parts).resolve()
        if folder.resolve() not in target.parents:
            raise Refusal(f'"{name}" is not a usable file name.')
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as partial:
                partial.write_bytes(content)


def move(source: Path, target: Path) -> None:
    for _ in range(100):
        try:
            return os.replace(source, target)
        except PermissionError:  # Windows, while a reader has the file open
            time.sleep(0.01)
    return os.replace(source, target)


def read_model(path: Path, kind: type[M]) -> M:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError:
        raise Refusal(f"{path} is damaged.") from None


def write_model(path: Path, model: BaseModel) -> None:
    with replacing(path) as partial:
        partial.write_text(model.model_dump_json(indent=1), "utf-8")


def _lines(records: Iterable[Record]) -> bytes:
    def finite(value: Any) -> Any:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    rows = ({key: finite(value) for key, value in record.items()} for record in records)
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def append_records(path: Path, records: Iterable[Record], durable: bool = False) -> None:
    """All of them or, on a full disk, none."""
    size = None
    try:
        with path.open("ab") as file:
            size = file.tell()
            file.write(_lines(records))
            if durable:
                file.flush()
                os.fsync(file.fileno())
    except OSError:
        if size is not None:
            os.truncate(path, size)
        raise


def rewrite_records(path: Path, records: list[Record]) -> None:
    """So that a journal whose end was torn can be added to again."""
    if path.exists():
        with replacing(path) as partial:
            partial.write_bytes(_lines(records))


def read_records(path: Path, last_bytes: int | None = None) -> list[Record]:
    """The whole lines of a journal, or of its end. A torn last line is left out."""
    try:
        with path.open("rb") as file:
            if last_bytes and file.seek(max(0, path.stat().st_size - last_bytes)):
                file.readline()
            # After a power cut, the end that never reached the disk can read as zeros.
            lines = file.read().partition(b"\0")[0].split(b"\n")[:-1]
    except FileNotFoundError:
        return []
    records: list[Record] = json.loads(b"[" + b",".join(lines) + b"]")
    return records
