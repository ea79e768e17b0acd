"""The keys of a search space. Some choose a branch, and others hold only within one.

training.optimizer.type            which type a layer, the optimiser or the schedule has
model.layers.norm.enabled          whether a layer is there at all
training.optimizer.momentum        a setting, for each searched type that has it
training.optimizer.SGD.momentum    a setting, for that type alone
"""

import re
from typing import Any, Literal, NamedTuple

from pydantic.fields import FieldInfo

from lab.errors import Refusal
from lab.experiment.parts import Choice, Experiment
from lab.experiment.paths import Setting, setting_at, with_values
from lab.layers import Layer
from lab.settings import Variant

TYPE, ENABLED = "type", "enabled"
_KEY = re.compile(r"(training\.(?:optimizer|schedule)|model\.layers\.[^.]+)\.(?:([A-Z]\w*)\.)?(.+)")


class Key(NamedTuple):
    owner: str | None  # the path of the layer, optimiser or schedule that it lies in
    only: str | None  # the one type that it is for
    name: str

    @classmethod
    def of(cls, key: str) -> "Key":
        return cls(*match.groups()) if (match := _KEY.fullmatch(key)) else cls(None, None, key)

    @property
    def path(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def branches(self) -> bool:
        is_layer = (self.owner or "").startswith("model.")
        return bool(self.owner and not self.only) and self.name in (TYPE, ENABLED)[: 1 + is_layer]

    def __str__(self) -> str:
        return ".".join(filter(None, self))


def as_type(part: Variant, type: str) -> dict[str, Any]:
    """A layer keeps the settings that both types have. An optimiser keeps only its clipping, as
    each has its own scale of rates."""
    if type == part.type:
        return part.model_dump(mode="json")
    if not isinstance(part, Layer) or type not in Layer.types:
        return {TYPE: type, **getattr(part, "clipping", {})}
    kind = Layer.types[type]
    fields = kind.model_fields
    unset = {name for name, field in fields.items() if field.is_required() or field.default is None}
    fresh = {k: value for k, value in kind.starter.items() if k in unset and not hasattr(part, k)}
    return fresh | part.model_dump(include=set(fields), exclude_defaults=True) | {TYPE: type}


def with_type(experiment: Experiment, owner: str, type: str) -> Experiment:
    part = setting_at(experiment, owner).value
    return (
        experiment if type == part.type else with_values(experiment, {owner: as_type(part, type)})
    )


def searched_types(experiment: Experiment, owner: str) -> list[str]:
    searched = experiment.sweep.space.get(f"{owner}.{TYPE}") if experiment.sweep else None
    if isinstance(searched, Choice):
        return list(dict.fromkeys(map(str, searched.values)))
    return [setting_at(experiment, owner).value.type]


def holders(experiment: Experiment, key: Key) -> dict[str, Experiment]:
    """By type: the branches that have this setting. Raises Refusal if none does."""
    if not key.owner:
        return {"": experiment}
    types, found, refusals = searched_types(experiment, key.owner), {}, []
    if key.only and key.only not in types:
        raise Refusal(f"{key}: {key.only} is not among the values of {key.owner}.{TYPE}.")
    for type in [key.only] if key.only else types:
        try:
            setting_at(branch := with_type(experiment, key.owner, type), key.path)
            found[type] = branch
        except Refusal as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0]
    return found


def searched_setting(experiment: Experiment, text: str) -> Setting:
    """The setting that a key of the space stands for."""
    key = Key.of(text)
    if not (key.owner and key.branches):
        branch = next(iter(holders(experiment, key).values()))
        return setting_at(branch, key.path)._replace(path=text)
    part = setting_at(experiment, key.owner).value
    if key.name == ENABLED:
        return Setting(text, FieldInfo.from_annotation(bool), True)
    names: Any = Literal[tuple(part.types)]
    return Setting(text, FieldInfo.from_annotation(names), part.type)
