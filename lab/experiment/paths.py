"""Reading and changing settings by dotted path, as in `model.layers.hidden.units`."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pydantic.fields import FieldInfo

from lab.errors import Refusal, unknown
from lab.experiment.parts import Experiment
from lab.experiment.validation import validate
from lab.settings import Settings, Variant, hints


class Setting(NamedTuple):
    path: str
    field: FieldInfo
    value: Any
    show: str = "common"


def settings_in(group: Settings, path: str) -> Iterator[Setting]:
    """Every single setting in `group`, which lies at `path`."""
    fields = type(group).model_fields
    for name in group.declared():
        value, show = getattr(group, name), hints(fields[name]).get("show", "common")
        if not isinstance(value, Settings) or name == "borrowed":
            yield Setting(f"{path}.{name}", fields[name], value, show)
            continue
        for inner in settings_in(value, f"{path}.{name}"):
            yield inner if show == "common" else inner._replace(show=show)


def setting_at(experiment: Experiment, path: str) -> Setting:
    value: Any = experiment
    field = FieldInfo()
    for step in path.split("."):
        if value is experiment.model.layers:
            kind, children = "layer", {layer.name: layer for layer in value}
        elif isinstance(value, Settings):
            kind, children = "setting", dict(value)
            field = type(value).model_fields.get(step, field)
        else:
            raise Refusal(f'{path}: there is no "{step}" inside {value!r}.')
        if step == "type" and isinstance(value, Variant):
            whole = path.removesuffix(".type")
            raise Refusal(f"{path}: this type cannot change alone. Give values for {whole} itself.")
        if value is experiment.model and step == "parts":
            raise Refusal(f"{path}: a layer of any part goes by its name, as in model.layers.NAME.")
        if step not in children:
            raise Refusal(f"{path}: {unknown(kind, step, children)}")
        value = children[step]
    return Setting(path, field, value)


def with_values(experiment: Experiment, values: Mapping[str, Any]) -> Experiment:
    """A validated copy with the settings at these paths changed."""
    document = experiment.model_dump(mode="json", exclude={"model"})
    # Only the layers that change are taken apart and checked again.
    touched = {path.split(".")[2] for path in values if path.startswith("model.layers.")}
    layers = [
        x.model_dump(mode="json") if x.name in touched else x for x in experiment.model.layers
    ]
    document["model"] = experiment.model.model_dump(exclude={"layers"}) | {"layers": layers}
    for path, value in values.items():
        setting_at(experiment, path)
        *parents, last = path.split(".")
        group = document
        for step in parents:
            group = group[_key(group, step)]
        group[_key(group, last)] = value
    return validate(document)


def _key(group: Any, step: str) -> Any:
    if isinstance(group, dict):
        return step
    return [isinstance(layer, dict) and layer["name"] for layer in group].index(step)
