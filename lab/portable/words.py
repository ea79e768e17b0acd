"""Text, in any script, as rows of ids."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import regex

from lab.portable.batch import Array, Encoding, allocate

RESERVED = ("[padding]", "[unknown]")  # ids 0 and 1
# These scripts put no spaces between words, so each character stands alone.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_LETTERS = rf"[\w--{_UNSPACED}]+"
_WORD = regex.compile(rf"(?V1){_LETTERS}(?:'{_LETTERS})*|(?=\S)\X")
_BARE_WORD = regex.compile(rf"(?V1){_LETTERS}(?:'{_LETTERS})*|(?=\w)\X")
_CHARACTER = regex.compile(r"\X")


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def _characters(text: str) -> list[str]:
    return list(_CHARACTER.findall(unicodedata.normalize("NFC", " ".join(text.split()))))


_CUTS: dict[str, Callable[[str], list[str]]] = {
    "words": lambda text: _WORD.findall(folded(text)),
    "bare_words": lambda text: _BARE_WORD.findall(folded(text)),  # without punctuation
    "spaced_words": lambda text: unicodedata.normalize("NFC", text).split(),  # loses nothing
    "characters": _characters,
    "small_characters": lambda text: _characters(text.lower()),
    "every_character": lambda text: list(unicodedata.normalize("NFC", text)),  # line breaks too
}


def tokens(text: str, cut: str) -> list[str]:
    return _CUTS[cut](text)


def cut_of(encoding: Encoding) -> str:
    return str(encoding.get("cut", encoding["tokens"]))


def numbers(encoding: Encoding) -> dict[str, int]:
    return {token: id for id, token in enumerate(encoding["vocabulary"], len(RESERVED))}


def encode(texts: Sequence[str], encoding: Encoding) -> tuple[Array, Array]:
    """The padded ids, and each text's whole length. An empty text is one unknown token."""
    ids, cut, rows = numbers(encoding), cut_of(encoding), []
    lengths = np.zeros(len(texts), int)
    for index, text in enumerate(texts):
        found = [ids.get(token, 1) for token in tokens(text, cut)] or [1]
        rows.append(np.array(found[: encoding["length"]], np.int32))
        lengths[index] = len(found)
    shape = len(texts), encoding["length"] or int(lengths.max(initial=1))
    x = allocate(shape, np.int32, "Choose a smaller length.")
    x[:] = 0
    for padded, row in zip(x, rows, strict=True):
        padded[: len(row)] = row
    return x, lengths


def decode(ids: Iterable[int], encoding: Encoding, unknown: str = RESERVED[1]) -> list[str]:
    known = encoding["vocabulary"]
    return [known[int(id) - len(RESERVED)] if id > 1 else unknown for id in ids if id]


def joined(found: Sequence[str], encoding: Encoding) -> str:
    if encoding["tokens"] == "characters":
        return "".join(found)
    text = " ".join(found)
    return regex.sub(r" ([.,;:!?])", r"\1", text) if cut_of(encoding) == "words" else text


def text_of(ids: Iterable[int], encoding: Encoding) -> str:
    return joined(decode(ids, encoding), encoding)
