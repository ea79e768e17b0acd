"""Scoring word vectors on a file of analogies.

A line has four words: the first is to the second as the third is to the fourth. A line that starts
with a colon names the section that follows.
"""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from lab import formatting
from lab.data.examples import Array
from lab.errors import Refusal
from lab.portable import words
from lab.portable.batch import Skipped, naming
from lab.portable.vectors import Vectors

ACCURACY = "analogy_accuracy"

_MOST_BYTES = 2**24
_TRIVIAL = "answering with the word nearest to the third"


def _lines(path: Path) -> list[tuple[int, str, list[str]]]:
    """Each question's line number, section and words."""
    from lab.portable.corpus import text_in  # it loads pandas

    if path.stat().st_size > _MOST_BYTES:
        raise Refusal(f"a file of analogies can have {formatting.memory(_MOST_BYTES)} at most.")
    section, found = "all", []
    for number, line in enumerate(text_in(path.read_bytes(), path.name).splitlines(), 1):
        if (line := line.strip()).startswith(":"):
            section = line.strip(":,; \t")
        elif given := re.findall(r'[^\s,;"]+', words.folded(line)):
            found.append((number, section, given))
    return found


def is_a_list(path: Path) -> bool:
    """Of analogies, and not running text."""
    if not path.is_file() or path.stat().st_size > _MOST_BYTES:
        return False
    with suppress(Refusal):
        sizes = [len(given) for _, _, given in _lines(path)]
        return 2 * sizes.count(4) > len(sizes)
    return False


def score(vectors: Vectors, path: Path) -> dict[str, Any]:
    """As an evaluation. A question with an unknown word is left out, and counted."""
    with naming(path.name):
        lines = _lines(path)
        asked = [(section, given) for _, section, given in lines if len(given) == 4]
        known = [(x, given) for x, given in asked if all(word in vectors.places for word in given)]
        if not known:
            lack = "four words that the run learned" if asked else "four words"
            raise Refusal(f"none of its lines has {lack}.")
    sections = np.array([section for section, _ in known], object)
    places = np.array([[vectors.places[word] for word in given] for _, given in known])

    def right(*signs: float) -> Array:
        best = vectors.nearest(places[:, :3], np.array(signs), 1)[0]
        return np.asarray(best[:, 0] == places[:, 3])

    is_right, counts = right(-1, 1, 1), Counter(section for section, _ in asked)
    return {
        "metrics": {ACCURACY: float(is_right.mean()), "coverage": len(known) / len(asked)},
        "baseline": {ACCURACY: float(right(1e-9, 1e-9, 1).mean())},
        "trivial": _TRIVIAL,
        "objective": {"name": ACCURACY, "direction": "max"},
        "examples": len(known),
        "breakdown": {
            name: {
                "questions": count,
                "known": len(own := is_right[sections == name]),
                "accuracy": float(own.mean()) if len(own) else None,
            }
            for name, count in counts.items()
        },
        "skipped": [
            Skipped(item=f"line {number}", reason="it does not have four words")
            for number, _, given in lines
            if len(given) != 4
        ],
    }
