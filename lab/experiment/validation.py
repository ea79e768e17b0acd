"""Turning a document into an Experiment, or into one clear message."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from lab.errors import Refusal
from lab.experiment.parts import Experiment, with_parts_joined

_REQUIREMENTS = {
    "model_type": "must hold keys and values",
    "dict_type": "must hold keys and values",
    "tuple_type": "must be a list",
    "int_parsing": "must be a whole number",
    "int_from_float": "must be a whole number",
    "int_type": "must be a whole number",
    "float_parsing": "must be a number",
    "float_type": "must be a number",
    "bool_parsing": "must be true or false",
    "string_too_short": "must not be empty",
    "string_too_long": "is too long",
    "too_short": "has too few items",
    "too_long": "has too many items",
}


def validate(document: Any) -> Experiment:
    try:
        return Experiment.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = _place(first["loc"], document)
        raise Refusal(f"{place}: {_cause(first)}" if place else _cause(first)) from None


def _cause(error: ErrorDetails) -> str:
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "missing":
        return "is missing."
    rule = _REQUIREMENTS.get(error["type"]) or error["msg"].replace("Input should", "must")
    return f"{rule}; got {reprlib.repr(error['input'])}."


def _place(location: Sequence[int | str], document: Any) -> str:
    """The dotted path to a fault. A layer goes by its name, or by its position and type."""
    words = [str(step) for step in location if not isinstance(step, int)]
    if location[:2] == ("model", "layers") and len(location) > 2:
        position = int(location[2])
        layer = with_parts_joined(document["model"])["layers"][position]
        given = layer if isinstance(layer, Mapping) else {}
        label = given.get("name") or f"layer {position + 1} ({given.get('type', 'no type')})"
        return " ".join([str(label), ".".join(words[2:])]).strip()
    return ".".join(words)
