"""Which settings can be searched, and whether a space makes sense."""

import math
from typing import Any

from lab.errors import Refusal
from lab.experiment import Choice, Experiment, Range, Search, setting_at, with_values
from lab.experiment.paths import Setting
from lab.settings import choices, hints, takes

# Changing any of these would put trials' scores on different scales.
_FIXED: tuple[str, ...] = (
    "name",
    "task",
    "sweep",
    "data.source",
    "data.split",
    "training.objective",
)
_FIXED += ("parent", "training.device")


def proposed_dimension(setting: Setting) -> Range | Choice | None:
    """Where to search a setting, if searching it makes sense."""
    if search := hints(setting.field).get("search"):
        return Choice(**search) if "values" in search else Range(**search)
    if setting.show == "common" and setting.path.startswith("model."):
        options = (False, True) if takes(setting.field, bool) else choices(setting.field)
        return Choice(values=options) if options else None
    return None


def short_name(path: str) -> str:
    """`model.layers.hidden.units` reads as `hidden.units`."""
    path = path.replace(".kernel_regularizer.", ".")
    for prefix in ("model.layers.", "model.", "training.optimizer.", "training.", "data."):
        if path.startswith(prefix):
            return path.removeprefix(prefix)
    return path


def is_whole(experiment: Experiment, path: str) -> bool:
    return takes(setting_at(experiment, path).field, int)


def listed(experiment: Experiment, path: str, dimension: Range | Choice) -> Any:
    """All of a dimension's values, or None if it is continuous."""
    if isinstance(dimension, Choice):
        return list({repr(value): value for value in dimension.values}.values())
    if is_whole(experiment, path):
        return range(math.ceil(dimension.low), math.floor(dimension.high) + 1)
    return None


def checked_search(experiment: Experiment) -> Search:
    search = experiment.sweep
    if search is None or not search.space:
        raise Refusal("there is nothing to search. List some settings under sweep.space.")
    for path in search.space:
        try:
            check_dimension(experiment, path)
        except Refusal as refusal:
            raise Refusal(f"sweep.space: {refusal}") from None
    return search


def check_dimension(experiment: Experiment, path: str) -> None:
    search = experiment.sweep or Search()
    dimension = search.space[path]
    values = listed(experiment, path, dimension)
    is_name = path.startswith("model.layers.") and path.endswith(".name")
    if is_name or any(f"{path}.".startswith(f"{f}.") or f.startswith(f"{path}.") for f in _FIXED):
        raise Refusal(f"{path} cannot be searched: the trials could not be compared.")
    if outer := next((other for other in search.space if path.startswith(f"{other}.")), None):
        raise Refusal(f"{path} lies inside {outer}, which is searched as a whole. Keep one.")
    if isinstance(dimension, Range):
        low, high = dimension.low, dimension.high
        if values is None and search.sampler == "grid":
            raise Refusal(f"{path}: a grid needs listed values, not a range of real numbers.")
        if values is not None and not values:
            raise Refusal(f"{path}: no whole number lies between {low:g} and {high:g}.")
        inside = (math.nextafter(low, high), math.nextafter(high, low))
        values = inside if values is None else (values[0], values[-1])
    for value in values:
        with_values(experiment, {path: value})
