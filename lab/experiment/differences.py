"""Which settings differ between experiments. Layers are matched by name."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from lab.experiment.parts import Experiment

_LAYERS = "model.layers"
Flat = Mapping[str, Any]


def flattened(experiment: Experiment) -> dict[str, Any]:
    """Every setting that can change a run, by path. A part that has a type stands for that."""
    document = experiment.model_dump(mode="json", exclude={"name", "parent", "sweep"})
    layers = {layer.pop("name"): layer for layer in document["model"]["layers"]}
    for layer in layers.values():
        layer.pop("borrowed", None)  # its weights' file stands for it
    document["model"]["layers"] = layers
    flat: dict[str, Any] = {}

    def add(path: str, value: Any) -> None:
        if not isinstance(value, dict) or path == "training.class_weights":
            flat[path] = value
            return
        if path == _LAYERS:
            flat[path] = " → ".join(value)
        for key, inner in value.items():
            add(path if key == "type" and path != _LAYERS else f"{path}.{key}".lstrip("."), inner)

    add("", document)
    if not flat.get("data.split.folds"):
        flat = {path: value for path, value in flat.items() if ".split.fold" not in path}
    return flat


def differing(experiments: Sequence[Flat]) -> list[str]:
    """The paths whose values differ among those that have them, the most varied first."""
    values: dict[str, set[str]] = {}
    for flat in experiments:
        for path, value in flat.items():
            values.setdefault(path, set()).add(repr(value))
    varied = [path for path, seen in values.items() if len(seen) > 1]
    return sorted(varied, key=lambda path: (path.startswith(_LAYERS), -len(values[path])))


def side_by_side(a: Flat, b: Flat) -> list[tuple[str, str, str]]:
    """Each difference, as (path, one value, the other). A layer that one lacks is a single row."""
    rows = []
    for path in dict.fromkeys([*a, *b]):
        layer = ".".join(path.split(".")[:3])
        is_inside = path.startswith(f"{_LAYERS}.") and path != layer
        if is_inside and a.get(layer) != b.get(layer):
            continue
        if a.get(path) != b.get(path):
            rows.append((path, shown(a.get(path)), shown(b.get(path))))
    return sorted(rows, key=lambda row: row[0].startswith(_LAYERS))


def shown(value: Any) -> str:
    if value is None or value == []:
        return "–"
    if isinstance(value, float):
        return f"{value:g}"
    return (
        json.dumps(value, ensure_ascii=False)
        if isinstance(value, bool | list | dict)
        else str(value)
    )
