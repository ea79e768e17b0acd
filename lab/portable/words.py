"""Text, in any script, as rows of ids."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import regex

from lab.portable.batch import Array, Encoding, allocate

RESERVED = ("[padding]", "[unknown]")  # ids 0 and 1
# These scripts put no spaces between words, so each character stands alone.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_LETTERS = rf"[\w--{_UNSPACED}]+"
_WORD = regex.compile(rf"(?V1){_LETTERS}(?:'{_LETTERS})*|(?=\S)\X")
_CHARACTER = regex.compile(r"\X")


def tokens(text: str, level: str) -> list[str]:
    if level == "characters":
        return list(_CHARACTER.findall(unicodedata.normalize("NFC", " ".join(text.split()))))
    return list(_WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("’", "'")))


def encode(texts: Sequence[str], encoding: Encoding) -> tuple[Array, Array]:
    """The padded ids, and each text's whole length. An empty text is one unknown token."""
    ids = {token: id for id, token in enumerate(encoding["vocabulary"], len(RESERVED))}
    x = allocate((len(texts), encoding["length"]), np.int32, "Choose a smaller length.")
    x[:], lengths = 0, np.zeros(len(texts), int)
    for index, text in enumerate(texts):
        found = [ids.get(token, 1) for token in tokens(text, encoding["tokens"])] or [1]
        x[index, : len(found)], lengths[index] = found[: x.shape[1]], len(found)
    return x, lengths


def decode(ids: Array, encoding: Encoding) -> list[str]:
    names = [*RESERVED, *encoding["vocabulary"]]
    return [names[int(id)] for id in ids if id]
