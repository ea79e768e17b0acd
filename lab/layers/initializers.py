"""How weights start: by one of Keras's names, or from a normal distribution of a given spread."""

import math
import re
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator

from lab.errors import Refusal, unknown

Name = Literal[
    "glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "lecun_uniform", "lecun_normal",
    "orthogonal", "small_random", "random_uniform", "random_normal", "zeros", "ones",
]  # fmt: skip
NAMES: tuple[str, ...] = get_args(Name)

_SMALL = 0.01
_SPREADS = {
    "glorot": "deviation √(2/(fan_in + fan_out)). This is Keras's Xavier; the course's is LeCun",
    "he": "deviation √(2/fan_in)",
    "lecun": "deviation √(1/fan_in). This is the course's Xavier; Keras's is Glorot",
    "orthogonal": "orthonormal rows or columns",
    "small_random": f"deviation {_SMALL}, as in the course",
    "random_uniform": "between −0.05 and 0.05",
    "random_normal": "deviation 0.05",
    "zeros": "all 0, so that no unit can differ from another",
    "ones": "all 1",
}


def spread_of(initializer: str | float) -> str:
    if not isinstance(initializer, str):
        return f"normal, with deviation {initializer:g}"
    return next(text for start, text in _SPREADS.items() if initializer.startswith(start))


def name_of(given: str) -> str:
    """Keras also takes the class's name, as in HeNormal, and two short names."""
    name = re.sub("(?<=[a-z])(?=[A-Z])", "_", given).lower()
    return f"random_{name}" if name in ("uniform", "normal") else name


def _checked(given: Any) -> Any:
    if isinstance(given, str):
        if "xavier" in given.lower():
            raise Refusal(
                '"Xavier" has two meanings. Use lecun_normal for the course\'s, or glorot_uniform '
                "for Keras's."
            )
        if name_of(given) not in NAMES:
            raise unknown("initialiser", given, NAMES)
        return name_of(given)
    if not (isinstance(given, int | float) and 0 < given < math.inf):
        raise Refusal(f"must be a name such as he_normal, or a deviation above 0; got {given!r}.")
    return given


def build(keras: Any, initializer: str | float) -> Any:
    deviation = _SMALL if initializer == "small_random" else initializer
    if isinstance(deviation, str):
        return deviation
    return keras.initializers.RandomNormal(stddev=deviation)


Initializer = Annotated[Name | float, BeforeValidator(_checked)]
