"""The error that users see when their input is at fault."""

from collections.abc import Iterable
from difflib import get_close_matches


class Refusal(ValueError):
    """A wrong file or setting. The message names the cause and is shown as it is."""


def unknown(kind: str, name: object, known: Iterable[str]) -> Refusal:
    """Refuse a name, and suggest the nearest known one."""
    by_lower = {option.lower(): option for option in known}
    if nearest := get_close_matches(str(name).lower(), by_lower, n=1):
        hint = f' Did you mean "{by_lower[nearest[0]]}"?'
    else:
        hint = f" Choose from: {', '.join(by_lower.values())}." if by_lower else ""
    return Refusal(f'unknown {kind} "{name}".{hint}')
