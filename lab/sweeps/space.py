"""A search space: whether it makes sense, what it holds, and the experiment at each point."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import starmap
from typing import Any

from lab.errors import Refusal
from lab.experiment import Choice, Experiment, Range, Search, setting_at, with_values
from lab.experiment.branches import ENABLED, TYPE, Key, holders, searched_setting, with_type
from lab.experiment.editing import remove_layer, space_of
from lab.experiment.parts import Dimensions
from lab.settings import hints, takes
from lab.tasks import task_named

Values = dict[str, Any]  # a sample. It leaves out the keys that have no effect in it.

# Changing any of these would put trials' scores on different scales.
_FIXED: tuple[str, ...] = ("name", "task", "sweep", "parent", "data.source", "data.split")
_FIXED += ("training.objective", "training.device", "data.extra", "data.target", "data.horizon")
_FIXED += tuple(f"data.{key}" for key in ("time", "group", "recording", "split_column", "layout"))
_COMPILED = ("model.", "data.", "training.optimizer", "training.batch_size", "training.precision")


def short_name(path: str) -> str:
    """`model.layers.hidden.units` reads as `hidden.units`."""
    path = path.replace(".kernel_regularizer.", ".")
    optimizer = "training." if path.endswith(f".{TYPE}") else "training.optimizer."
    for prefix in ("model.layers.", "model.", optimizer, "training.", "data."):
        if path.startswith(prefix):
            return path.removeprefix(prefix)
    return path


def listed(experiment: Experiment, path: str, dimension: Range | Choice) -> Sequence[Any] | None:
    """All of a dimension's values, or None if it is continuous."""
    if isinstance(dimension, Choice):
        return list({repr(value): value for value in dimension.values}.values())
    if takes(searched_setting(experiment, path).field, int):
        return range(math.ceil(dimension.low), math.floor(dimension.high) + 1)
    return None


class Space:
    """An experiment's space or, given `dimensions`, that of a later round."""

    def __init__(self, experiment: Experiment, dimensions: Dimensions | None = None) -> None:
        self._base = experiment.but(sweep=None)
        self.dimensions = dimensions or space_of(experiment)
        self.listed = {path: listed(experiment, path, d) for path, d in self.dimensions.items()}
        self._keys = {path: Key.of(path) for path in self.dimensions}
        self._branches = {
            path: holders(experiment, key) for path, key in self._keys.items() if not key.branches
        }
        for path, branches in self._branches.items():
            if isinstance(self.dimensions[path], Choice):  # 1 and 1.0 are one value
                branch, at = next(iter(branches.values())), self._keys[path].path
                firsts: dict[str, Any] = {}
                for value in self.listed[path] or ():
                    firsts.setdefault(
                        repr(setting_at(with_values(branch, {at: value}), at).value), value
                    )
                self.listed[path] = list(firsts.values())
        self._hints = {path: hints(searched_setting(experiment, path).field) for path in self._keys}

    @cached_property
    def _order(self) -> list[str]:
        """Each key comes after those that decide whether it has any effect."""

        def stage(path: str) -> int:
            if self._keys[path].branches:
                return (ENABLED, TYPE).index(self._keys[path].name)
            return 3 if self._hints[path].get("needs") else 2

        return sorted(self.dimensions, key=stage)

    def _has_effect(self, path: str, values: Values) -> bool:
        key = self._keys[path]
        if not values.get(f"{key.owner}.{ENABLED}", True):
            return False
        if key.branches:
            return True
        branches = self._branches[path]
        type = values.get(f"{key.owner}.{TYPE}", next(iter(branches)))
        if type not in branches or (type and not key.only and self._is_searched(key, type)):
            return False
        if not (needed := self._hints[path].get("needs")):
            return True
        switch = f"{key.path.rpartition('.')[0]}.{needed}"
        drawn = (value for other, value in values.items() if self._keys[other].path == switch)
        return bool(next(drawn, setting_at(branches[type], switch).value))

    def _is_searched(self, key: Key, type: str) -> bool:
        return str(key._replace(only=type)) in self.dimensions

    def require_effects(self) -> None:
        """Refuse a key that could change no trial, as it would only seem to have been searched."""
        for path, branches in self._branches.items():
            key, needed = self._keys[path], self._hints[path].get("needs")
            if key.owner and not key.only and all(self._is_searched(key, x) for x in branches):
                raise Refusal(f"{path} has no effect: each type has a range of its own for it.")
            switch = f"{key.path.rpartition('.')[0]}.{needed}"
            if needed and not (
                any(other.path == switch for other in self._keys.values())
                or any(setting_at(branch, switch).value for branch in branches.values())
            ):
                raise Refusal(f"{path} has no effect without {needed}. Set that, or search it too.")

    def holds(self, values: Values) -> bool:
        def is_inside(path: str, value: Any) -> bool:
            if isinstance(dimension := self.dimensions[path], Range):
                return bool(dimension.low <= value <= dimension.high)
            return repr(value) in map(repr, self.listed[path] or ())

        return all(starmap(is_inside, values.items()))

    def sample(self, draw: Callable[[str], Any]) -> Values:
        values: Values = {}
        for path in self._order:
            if self._has_effect(path, values):
                values[path] = draw(path)
        return self._as_written(values)

    def _as_written(self, values: Values) -> Values:
        return {path: values[path] for path in self.dimensions if path in values}

    @property
    def is_finite(self) -> bool:
        return None not in self.listed.values()

    def grid(self) -> Iterator[Values]:
        """Every sample of a finite space, once."""

        def completions(values: Values, paths: list[str]) -> Iterator[Values]:
            if not paths:
                yield self._as_written(values)
            elif not self._has_effect(paths[0], values):
                yield from completions(values, paths[1:])
            else:
                for value in self.listed[paths[0]] or ():
                    yield from completions(values | {paths[0]: value}, paths[1:])

        return completions({}, self._order)

    @property
    def shapes(self) -> float:
        """About how many different steps its samples compile to."""
        return math.prod(
            math.inf if values is None else len(values)
            for path, values in self.listed.items()
            if path.startswith(_COMPILED) and not self._hints[path].get("live")
        )

    def experiment_at(self, values: Mapping[str, Any]) -> Experiment:
        experiment, settings, absent = self._base, {}, []
        for path, value in values.items():
            key = Key.of(path)
            if not (key.owner and key.branches):
                settings[key.path] = value
            elif key.name == TYPE:
                experiment = with_type(experiment, key.owner, value)
            elif not value:
                absent.append(key.owner.rpartition(".")[2])
        experiment = with_values(experiment, settings)
        for name in absent:
            experiment = remove_layer(experiment, name)
        return experiment


def checked_search(experiment: Experiment) -> Search:
    search = experiment.sweep
    if search is None or not search.space:
        raise Refusal("there is nothing to search. List some settings under sweep.space.")
    if search.rounds > 1 and search.sampler == "grid":
        raise Refusal("sweep.rounds: a grid's first trials lie in one corner. Use random or tpe.")
    if search.rounds > 1 and search.trials < 4 * search.rounds:
        raise Refusal(
            f"sweep.rounds: {search.rounds} rounds need {4 * search.rounds} trials or more, to "
            f"have some to narrow by; got {search.trials}."
        )
    try:
        for path in sorted(search.space, key=lambda path: not Key.of(path).branches):
            check_dimension(experiment, path)
        Space(experiment).require_effects()
    except Refusal as refusal:
        raise Refusal(f"sweep.space: {refusal}") from None
    return search


def check_dimension(
    experiment: Experiment, path: str, dimension: Range | Choice | None = None
) -> None:
    """Of the experiment's own dimension at this path, or of one to take its place."""
    search, key = experiment.sweep or Search(), Key.of(path)
    dimension = dimension or search.space[path]
    is_name = path.startswith("model.layers.") and path.endswith(".name")
    fixed = _FIXED + task_named(experiment.task).fixed
    if is_name or any(f"{path}.".startswith(f"{f}.") or f.startswith(f"{path}.") for f in fixed):
        raise Refusal(f"{path} cannot be searched: the trials could not be compared.")
    if outer := next((other for other in search.space if path.startswith(f"{other}.")), None):
        raise Refusal(f"{path} lies inside {outer}, which is searched as a whole. Keep one.")
    values = listed(experiment, path, dimension)
    if key.owner and key.branches:
        return _check_branches(experiment, key.owner, key.name, values)
    if isinstance(dimension, Range):
        low, high = dimension.low, dimension.high
        if values is None and search.sampler == "grid":
            raise Refusal(f"{path}: a grid needs listed values, not a range of real numbers.")
        if values is not None and not values:
            raise Refusal(f"{path}: no whole number lies between {low:g} and {high:g}.")
        inside = (math.nextafter(low, high), math.nextafter(high, low))
        values = inside if values is None else (values[0], values[-1])
    for branch in holders(experiment, key).values():
        for value in values or ():
            with_values(branch, {key.path: value})


def _check_branches(
    experiment: Experiment, owner: str, name: str, values: Sequence[Any] | None
) -> None:
    kind, wanted = (str, "names of types") if name == TYPE else (bool, "true and false")
    if values is None or not all(isinstance(value, kind) for value in values):
        raise Refusal(f"{owner}.{name}: needs listed values, which are {wanted}.")
    if owner == f"model.layers.{experiment.model.layers[-1].name}":
        raise Refusal(f"{owner}.{name}: the network's last layer must stay as it is.")
    setting_at(experiment, owner)
    for value in values if name == TYPE else ():
        with_type(experiment, owner, value)
