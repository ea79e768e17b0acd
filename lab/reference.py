"""The reference of settings, from their declarations: `python -m lab.reference`."""

import json
from collections.abc import Iterator

from lab.experiment import Data, Search, Split, Training
from lab.layers import Layer
from lab.layers.fields import Penalty
from lab.optimizers import Optimizer
from lab.settings import Settings, Variant, choices

_GROUPS: dict[str, type[Settings]] = {
    "data": Data,
    "data.split": Split,
    "training": Training,
    "sweep": Search,
}


def reference() -> str:
    lines = [
        "# Settings",
        "",
        "`make format` writes this page from the declarations. Layers and optimisers keep Keras's "
        "names and defaults. Every layer also takes `name` and `inputs`: see "
        "[Networks](networks.md).",
    ]
    for path, group in _GROUPS.items():
        lines += ["", f"## `{path}`", *_table(group)]
    for title, types in (("Optimisers", Optimizer.types), ("Layers", Layer.types)):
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
    for title, key in (("Activations", "activation"), ("Initialisers", "kernel_initializer")):
        names = choices(Layer.types["Dense"].model_fields[key])
        lines += ["", f"## {title}", "", ", ".join(f"`{name}`" for name in names)]
    return "\n".join(lines) + "\n"


def _table(group: type[Settings]) -> Iterator[str]:
    names = [name for name in group.declared() if name not in Layer.model_fields]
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
