"""What changed between two networks, layer by layer. Layers are matched by name."""

from collections.abc import Container
from typing import Any, NamedTuple

from lab import formatting
from lab.architecture.folding import Item, outline
from lab.arithmetic import UNKNOWN
from lab.calculator.ledger import Figure, Figures, Ledger


class Change(NamedTuple):
    name: str
    what: str  # empty if the layer is as it was, and only its numbers moved
    before: Figures
    after: Figures


def changes(a: Ledger, b: Ledger, opened: Container[str] = ()) -> list[Change]:
    old, new = ({item.name: item for item in outline(x.analysis, opened)} for x in (a, b))
    found = []
    for name in new | old:
        before = a.figures(old[name].rows) if name in old else {}
        after = b.figures(new[name].rows) if name in new else {}
        if name in old and name in new:
            what = _differences(old[name], new[name])
        else:
            what = "added" if name in new else "removed"
        if what or before != after:
            found.append(Change(name, what, before, after))
    return found


def _differences(old: Item, new: Item) -> str:
    if old.layer.type != new.layer.type:
        pairs = {"type": (old.layer.type, new.layer.type)}
    else:
        a, b = (item.layer.model_dump(exclude={"inputs"}) for item in (old, new))
        pairs = {key: (_shown(a[key]), _shown(b[key])) for key in a}
        if len(new.layer.inputs) > 1:
            pairs["inputs"] = (", ".join(old.layer.inputs), ", ".join(new.layer.inputs))
    pairs["output"] = (formatting.shape(old.output_shape), formatting.shape(new.output_shape))
    return "; ".join(f"{key} {a} → {b}" for key, (a, b) in pairs.items() if a != b)


def _shown(value: Any) -> str:
    return "none" if value is None else str(value).replace("'", "")


def difference(figure: Figure, before: int | None, after: int | None) -> str:
    """As in +1.2 M. A layer that is missing on one side counts 0 there."""
    if UNKNOWN in (before, after) or (change := (after or 0) - (before or 0)) == 0:
        return ""
    return f"{'+' if change > 0 else '−'}{figure.short(abs(change))}"
