"""Words with their vectors: neighbours, analogies, and the word2vec and GloVe text formats."""

import gzip
import re
import zlib
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lab.errors import Refusal, unknown
from lab.portable import words
from lab.portable.batch import Array, Encoding

_SCORES_AT_ONCE = 2**24
_NUMBER = re.compile(r"[-+]?\.?\d")


@dataclass(frozen=True)
class Vectors:
    words: list[str]  # the commonest first
    table: Array

    @classmethod
    def of(cls, table: Array, encoding: Encoding) -> "Vectors":
        """From an Embedding's weights."""
        known = encoding["vocabulary"]
        return cls(known, table[len(words.RESERVED) :][: len(known)])

    @cached_property
    def places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}

    @cached_property
    def directions(self) -> Array:
        return _unit(self.table)

    def place_of(self, word: str) -> int:
        if (found := self.places.get(word, self.places.get(words.folded(word)))) is None:
            hint = str(unknown("word", word, self.words[:20_000])).partition(" Choose from")[0]
            raise Refusal(hint)
        return found

    def nearest(self, given: Array, signs: Array, count: int) -> tuple[Array, Array]:
        """For each row of places: the words nearest to their signed sum, and their cosines.

        The given words are left out.
        """
        count, places, cosines = min(count, len(self.words)), [], []
        size = max(1, _SCORES_AT_ONCE // len(self.words))
        signs = np.broadcast_to(signs, given.shape).astype(np.float32)
        for rows in (slice(start, start + size) for start in range(0, len(given), size)):
            wanted = np.einsum("nk,nkd->nd", signs[rows], self.directions[given[rows]])
            scores = _unit(wanted) @ self.directions.T
            row, column = np.nonzero(signs[rows])
            scores[row, given[rows][row, column]] = -np.inf
            if count == 1:  # many times faster
                best = scores.argmax(axis=1)[:, None]
            else:
                best = np.argpartition(-scores, count - 1, axis=1)[:, :count]
            order = np.argsort(-np.take_along_axis(scores, best, 1), axis=1)
            places.append(np.take_along_axis(best, order, 1))
            cosines.append(np.take_along_axis(scores, places[-1], 1))
        return np.concatenate(places), np.concatenate(cosines)

    def near(
        self, plus: Sequence[str], minus: Sequence[str] = (), count: int = 10
    ) -> dict[str, float]:
        given = np.array([[*map(self.place_of, (*plus, *minus))]])
        [places], [cosines] = self.nearest(
            given, np.repeat([1, -1], [len(plus), len(minus)]), count
        )
        pairs = zip(places.tolist(), cosines.tolist(), strict=True)
        return {self.words[place]: cosine for place, cosine in pairs if cosine > -np.inf}

    def analogy(self, a: str, b: str, c: str, count: int = 10) -> dict[str, float]:
        """`a` is to `b` as `c` is to what?"""
        return self.near([b, c], [a], count)

    def to_text(self, has_header: bool = True) -> str:
        """word2vec's format starts with the two sizes, and GloVe's does not."""
        count, size = self.table.shape
        numbers = " ".join(["%.9g"] * size)
        pairs = zip(self.words, self.table.tolist(), strict=True)
        lines = (f"{word} {numbers % tuple(row)}\n" for word, row in pairs)
        return f"{count} {size}\n" * has_header + "".join(lines)


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered, without any header."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as text:
            lines = ((n, line.rstrip(" \t\n")) for n, line in enumerate(text, 1) if line.strip())
            for place, (number, line) in enumerate(lines):
                fields = [] if place else line.split()
                if len(fields) != 2 or not all(map(str.isdecimal, fields)):
                    yield number, line.replace("\t", " ")
    except (UnicodeDecodeError, EOFError, zlib.error, gzip.BadGzipFile):
        raise Refusal("it is not text in UTF-8. Save the vectors in the text format.") from None


def size_in(path: Path) -> int:
    """Of each vector."""
    _, *numbers = next(_lines(path), (0, ""))[1].split(" ")
    if not numbers or not all(map(_NUMBER.match, numbers)):
        raise Refusal("each line needs a word and its numbers, separated by spaces.")
    return len(numbers)


def read(path: Path, wanted: Container[str]) -> Vectors:
    """Only the wanted words. One that is not there in small letters takes its first other case."""
    size, found, exact = size_in(path), dict[str, Array](), set[str]()
    for number, line in _lines(path):
        spelt, _, rest = line.partition(" ")
        word = spelt if spelt in wanted else words.folded(spelt)
        if word not in wanted or word in exact or (word in found and word != spelt):
            continue
        if rest.count(" ") >= size and not _NUMBER.match(rest):
            continue  # a phrase that starts with this word
        try:
            row = np.array(rest.split(" "), np.float32)
            if len(row) != size or not np.isfinite(row).all():
                raise ValueError
        except ValueError:
            raise Refusal(f"line {number:,} is not a word and {size} finite numbers.") from None
        found[word] = row
        exact.update([word] * (word == spelt))
    return Vectors(list(found), np.array(list(found.values()), np.float32).reshape(-1, size))
