"""Two kinds of whole number that pass through ordinary arithmetic.

A layer's sums are written once, on plain numbers. Given `UNKNOWN` they give `UNKNOWN`, and given
`Term`s they write out their own formula, which therefore cannot differ from the count.
"""

import operator
from collections.abc import Callable
from typing import Any, Self


class _Unknown(int):
    """Larger than any real size, so that every window fits it."""

    def _absorb(self, other: Any) -> Any:
        return self

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _absorb
    __floordiv__ = __rfloordiv__ = _absorb

    def __repr__(self) -> str:
        return "?"

    def __format__(self, _: str) -> str:
        return "?"


UNKNOWN: int = _Unknown(2**400 + 1)  # the length of a sequence, say


def known(number: int | None) -> int | None:
    return None if number == UNKNOWN else number


_SUM, _PRODUCT, _ATOM = range(3)  # how tightly an expression binds


class Term(int):
    """A number that knows how it was reached: in `words`, and in `digits`."""

    value: int
    words: str
    digits: str
    binding: int

    def __new__(cls, value: int, words: str = "", digits: str = "", binding: int = _ATOM) -> Self:
        value = value.value if isinstance(value, Term) else value
        term = super().__new__(cls, value)
        term.value, term.binding = value, binding
        term.digits = digits or f"{value:,}"
        term.words = words or term.digits
        return term

    def __add__(self, other: Any) -> "Term":
        return _joined(operator.add, "{} + {}", _SUM, (self, _SUM), (other, _SUM))

    def __radd__(self, other: Any) -> "Term":
        return self if other == 0 else Term(other) + self  # sum() starts from 0

    def __sub__(self, other: Any) -> "Term":
        return _joined(operator.sub, "{} − {}", _SUM, (self, _SUM), (other, _PRODUCT))

    def __mul__(self, other: Any) -> "Term":
        if type(other) is int and other == 1:  # an empty prod(), or its start
            return self
        return _joined(operator.mul, "{} × {}", _PRODUCT, (self, _PRODUCT), (other, _PRODUCT))

    def __rmul__(self, other: Any) -> Any:
        if not isinstance(other, int):
            return NotImplemented
        return self if other == 1 else Term(other) * self

    def __floordiv__(self, other: Any) -> "Term":
        return _joined(operator.floordiv, "⌊{}/{}⌋", _ATOM, (self, _PRODUCT), (other, _ATOM))


def _joined(
    operation: Callable[[int, int], int], pattern: str, binding: int, *sides: tuple[int, int]
) -> Term:
    """Each side comes with the binding below which it needs brackets."""
    terms = [side if isinstance(side, Term) else Term(side) for side, _ in sides]
    frames = [
        "({})" if term.binding < least else "{}"
        for term, (_, least) in zip(terms, sides, strict=True)
    ]
    pattern = pattern.format(*frames)
    return Term(
        operation(*(term.value for term in terms)),
        pattern.format(*(term.words for term in terms)),
        pattern.replace(" ", "").format(*(term.digits for term in terms)),
        binding,
    )


def named(words: str, number: int, beside: int) -> int:
    """`number` as one word of a formula, if the number `beside` it is part of one."""
    return Term(number, words) if isinstance(beside, Term) else number
