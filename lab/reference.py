"""The reference of settings, from their declarations: `python -m lab.reference`."""

import json
from collections.abc import Iterator

from lab.experiment import Data, Model, Search, Split, Training
from lab.experiment.augmentation import Augmentation
from lab.layers import Layer, initializers
from lab.layers.fields import Penalty
from lab.optimizers import Optimizer
from lab.schedules import Schedule
from lab.settings import Settings, Variant, choices

_GROUPS: dict[str, type[Settings]] = {
    "data": Data,
    "data.split": Split,
    "model": Model,
    "training": Training,
    "training.augmentation": Augmentation,
    "sweep": Search,
}
_VARIANTS = {"Optimisers": Optimizer.types, "Schedules": Schedule.types, "Layers": Layer.types}


def reference() -> str:
    lines = [
        "# Settings",
        "",
        "`make format` writes this page from the declarations. Layers and optimisers keep Keras's "
        "names and defaults. Every layer also takes `name` and `inputs`: see "
        "[Networks](networks.md). One with weights takes `optimizer`, and a setting that it leaves "
        "`null` follows `model`: see [Training](training.md#for-the-network-or-for-a-layer).",
    ]
    for path, group in _GROUPS.items():
        lines += ["", f"## `{path}`", *_table(group)]
    for title, types in _VARIANTS.items():
        lines += ["", f"## {title}"]
        alike: dict[tuple[str, ...], list[type[Variant]]] = {}
        for variant in types.values():
            alike.setdefault((variant.__mro__[1].__name__, *_table(variant)), []).append(variant)
        for (_, *table), variants in alike.items():
            lines += ["", f"### {', '.join(each.__name__ for each in variants)}", ""]
            lines += [
                f"- `{x.__name__}`: {x.__doc__}" if variants[1:] else str(x.__doc__)
                for x in variants
            ]
            lines += table
    lines += ["", "## Penalties", "", "A regulariser is `{l1: 0, l2: 1e-4}`.", *_table(Penalty)]
    activations = choices(Layer.types["Dense"].model_fields["activation"])
    lines += ["", "## Activations", "", ", ".join(f"`{name}`" for name in activations)]
    lines += ["", "## Initialisers", "", "A number means a normal distribution of that deviation."]
    lines += ["", "| name | weights |", "|---|---|"]
    lines += [f"| `{name}` | {initializers.spread_of(name)} |" for name in initializers.NAMES]
    return "\n".join(lines) + "\n"


def _table(group: type[Settings]) -> Iterator[str]:
    common = (*Layer.model_fields, "optimizer") if issubclass(group, Layer) else ()
    names = [name for name in group.declared() if name not in common]
    if names:
        yield from ("", "| key | default | meaning |", "|---|---|---|")
    for name in names:
        field = group.model_fields[name]
        default = field.get_default(call_default_factory=True)
        if field.is_required():
            shown = "required"
        elif isinstance(default, Settings):
            shown = f"`{default.type}`" if isinstance(default, Variant) else ""
        else:
            shown = f"`{json.dumps(default)}`".replace('"', "")
        meaning = (field.description or "").replace("|", "\\|")
        yield f"| `{name}` | {shown} | {meaning} |"


if __name__ == "__main__":
    print(reference(), end="")
