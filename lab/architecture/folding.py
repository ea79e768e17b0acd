"""A network as its reader sees it: each block is one item, unless it has been opened."""

from collections.abc import Container
from itertools import groupby
from typing import NamedTuple

from lab import formatting
from lab.architecture.analysis import Analysis, Row
from lab.layers import Layer, Shape
from lab.layers.base import INPUT, INSIDE
from lab.layers.merging import Merge


class Item(NamedTuple):
    layer: Layer
    rows: tuple[Row, ...]
    inputs: tuple[str, ...] = ()  # other items
    is_block: bool = False

    @property
    def name(self) -> str:
        return self.layer.name

    @property
    def output_shape(self) -> Shape | None:
        return self.rows[-1].output_shape

    @property
    def problem(self) -> str | None:
        return next((f"{row.name}: {row.problem}" for row in self.rows if row.problem), None)

    @property
    def description(self) -> str:
        repeat = getattr(self.layer, "repeat", 1)
        kind = self.layer.type + f" × {repeat}" * (repeat > 1)
        frozen = "" if getattr(self.layer, "trainable", True) else "frozen"
        summary = self.layer.summary()
        if isinstance(self.layer, Merge):
            summary = formatting.listing([source_label(self.name, x) for x in self.layer.inputs])
        return " · ".join(filter(None, (kind, summary, frozen)))


def enclosing(name: str) -> list[str]:
    """The blocks round a layer, the outermost first."""
    steps = name.split(INSIDE)
    return [INSIDE.join(steps[:count]) for count in range(1, len(steps))]


def source_label(reader: str, source: str) -> str:
    """What a layer calls its input: a fellow part by its own name, and a block as a whole."""
    for block in reversed(enclosing(reader)):
        if source.startswith(block + INSIDE):
            return source.removeprefix(block + INSIDE).partition(INSIDE)[0]
    return source.partition(INSIDE)[0]


def folded(analysis: Analysis, opened: Container[str] = ()) -> list[Item]:
    shown = {INPUT: INPUT} | {
        row.name: next((name for name in enclosing(row.name) if name not in opened), row.name)
        for row in analysis.rows
    }
    items = []
    for name, group in groupby(analysis.rows, lambda row: shown[row.name]):
        rows, block = tuple(group), analysis.blocks.get(name)
        layer = block or rows[0].layer
        inputs = [shown[each] for each in layer.inputs]
        read = dict.fromkeys(shown[each] for row in rows for each in row.layer.inputs)
        inputs += [each for each in read if each not in (name, *inputs)]  # a decoder's encoder
        items.append(Item(layer, rows, tuple(inputs), bool(block)))
    return items


def outline(analysis: Analysis, opened: Container[str] = ()) -> list[Item]:
    """The same items, with each opened block before its parts."""
    items: dict[str, Item] = {}
    for item in folded(analysis, opened):
        for name in enclosing(item.name):
            items[name] = items.get(name) or item_named(analysis, name)
        items[item.name] = item
    return list(items.values())


def item_named(analysis: Analysis, name: str) -> Item:
    if block := analysis.blocks.get(name):
        inside = name + INSIDE
        return Item(
            block, tuple(x for x in analysis.rows if x.layer.name.startswith(inside)), is_block=True
        )
    return Item(analysis.by_name[name].layer, (analysis.by_name[name],))
