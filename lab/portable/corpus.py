"""Running text: a file, a folder of files or a table's column, as one stream of tokens."""

from collections import defaultdict
from itertools import count
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np

from lab.errors import Refusal
from lab.portable import files, listing, sheets, words
from lab.portable.batch import (
    PART_NAMES,
    PARTS,
    Array,
    Batch,
    Encoding,
    Progress,
    quietly,
    require_memory,
    rows_of,
)
from lab.portable.generating import windows
from lab.portable.sheets import Sheet

SUFFIXES = (".txt", ".txt.gz", ".md")
SPAN = 64  # words in an example for word vectors
_CHARACTERS_AT_ONCE, _PAIRS_AT_ONCE = 2**20, 2**22


class Stream(NamedTuple):
    codes: Array  # for each token, its place in `distinct`
    distinct: list[str]
    part: Array

    def ids(self, encoding: Encoding) -> Array:
        known = words.numbers(encoding)
        return np.array([known.get(token, 1) for token in self.distinct], np.int32)[self.codes]


def wordiest(sheet: Sheet) -> str:
    return max(sheet.columns, key=lambda name: sheet[name].iloc[:1000].str.len().sum())


def text_in(content: bytes, name: str) -> str:
    text = sheets.as_text(sheets.unpacked(content) if name.lower().endswith(".gz") else content)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_table(path: Path) -> bool:
    with files.opened(path) as folder:
        has_texts = any(name.lower().endswith(SUFFIXES) for name in folder.names)
        return not has_texts and any(map(listing.is_table, folder.names))


def texts(path: Path, encoding: Encoding) -> list[tuple[int, str]]:
    """Each with the part that the source puts it in."""
    if is_table(path):
        with listing.table(path, {}, quietly) as (sheet, _):
            column = sheet[sheet.find(encoding.get("text", "")) or wordiest(sheet)]
            groups = column.groupby(listing.parts_of(sheet, encoding))
            return [(part, "\n".join(rows) + "\n") for part, rows in groups]
    if not files.is_folder(path):
        return [(0, text_in(path.read_bytes(), path.name))]
    with files.opened(path) as folder:
        if not (items := files.arrange(folder.names, SUFFIXES, has_classes=False)[0]):
            raise Refusal(f"it has no text files ({', '.join(SUFFIXES)}).")
        found = []
        for name, part, _ in items:
            said = (PART_NAMES.get(word) for word in PurePath(name.lower()).name.split("."))
            part = next(filter(None, said), part or "train")
            found.append((PARTS.index(part), text_in(folder.read(name), name).rstrip("\n") + "\n"))
        return found


def stream(path: Path, encoding: Encoding, progress: Progress = quietly) -> Stream:
    given, places = texts(path, encoding), defaultdict[str, int](count().__next__)
    require_memory((total := sum(len(text) for _, text in given),), 24, "Use less text.")
    codes, parts, done = [], [], 0
    for part, text in given:
        start = 0
        while start < len(text):
            end = text.find("\n", start + _CHARACTERS_AT_ONCE) + 1 or len(text)
            found = words.tokens(text[start:end], words.cut_of(encoding))
            codes.append(np.fromiter(map(places.__getitem__, found), np.int32, len(found)))
            parts.append(np.full(len(found), part, np.int8))
            done, start = done + end - start, end
            progress(done, total)
    if sum(map(len, codes)) < 2:
        raise Refusal(f"it has under two {encoding['tokens']}.")
    return Stream(np.concatenate(codes), list(places), np.concatenate(parts))


def meetings(ids: Array, encoding: Encoding) -> tuple[Array, Array]:
    """Pairs of words in a fixed, shuffled order, and how often they met. A meeting counts 1/d.

    A row's second half has the partners of its first.
    """
    from scipy.sparse import csr_matrix

    ids, size = ids[ids > 1], len(encoding["counts"])
    total = csr_matrix((size, size), dtype=np.float32)
    for distance in range(1, encoding["window"] + 1):
        for start in range(0, len(ids) - distance, _PAIRS_AT_ONCE):
            stretch = ids[start : start + _PAIRS_AT_ONCE + distance]
            a, b = stretch[:-distance], stretch[distance:]
            shares = (1 + (a == b)).astype(np.float32) / distance
            total += csr_matrix((shares, (np.minimum(a, b), np.maximum(a, b))), (size, size))
    pairs, order = total.tocoo(), np.random.default_rng(0).permutation(total.nnz)
    a, b, met = (rows_of(each[order], SPAN // 2) for each in (pairs.row, pairs.col, pairs.data))
    return np.hstack([a, b]).astype(np.int32), np.hstack([met, met])


def examples(ids: Array, part: Array, encoding: Encoding) -> Batch:
    xs, ys, parts, names = [], [], [], list[str]()
    for number in np.unique(part[part >= 0]).tolist():
        places = np.flatnonzero(part == number)
        if encoding["target"]["kind"] == "next":
            x, y = windows(ids[places], encoding)
        elif encoding["method"] == "glove":
            x, y = meetings(ids[places], encoding)
        else:
            x = rows_of(ids[places], SPAN)
            y = np.zeros((len(x), 1), np.float32)
        if encoding.get("method") == "glove":
            names += (f"pairs {place + 1:,}" for place in range(len(x)))
        else:
            names += (f"{encoding['tokens']} from {at + 1:,}" for at in places[:: x.shape[1]])
        xs.append(x)
        ys.append(y)
        parts.append(np.full(len(x), number, np.int8))
    x, y, part = map(np.concatenate, (xs, ys, parts))
    return Batch(np.array(names, object), x, y, part)


def read(path: Path, encoding: Encoding, progress: Progress = quietly) -> Batch:
    found = stream(path, encoding, progress)
    if not ((ids := found.ids(encoding)) > 1).any():
        raise Refusal(f"none of its {encoding['tokens']} is one that the run learned.")
    return examples(ids, found.part, encoding)
