"""A run's vectors for words, and a map of the commonest."""

from functools import lru_cache

from lab.data.examples import Array
from lab.errors import Refusal
from lab.portable.vectors import Vectors
from lab.study.representation import by_tsne
from lab.study.subject import Subject

MOST_MAPPED, _FEWEST = 1000, 4


def has_vectors(subject: Subject) -> bool:
    return subject.card.encoding.get("tokens") == "words" and subject.embedding is not None


@lru_cache(maxsize=2)
def vectors(subject: Subject) -> Vectors:
    return Vectors.of(subject.ask("word_table"), subject.card.encoding)


def mapped(found: Vectors) -> Array:
    """A place for each of the commonest words. Only a vector's direction counts."""
    if len(found.words) < _FEWEST:
        raise Refusal(f"it knows under {_FEWEST} words, too few to arrange.")
    return by_tsne(found.directions[:MOST_MAPPED])


def place_on(xy: Array, found: Vectors, word: str) -> Array:
    """A word that is too rare for the map stands where its nearest mapped word does."""
    own = found.directions[found.place_of(word)]
    return xy[None, (found.directions[: len(xy)] @ own).argmax()]
