"""Unfolding a model, and counting it layer by layer.

`params` counts as Keras's `count_params()` does. `macs` is the multiply-accumulates of
convolutions and matrix products for one example; biases, activations, pooling, normalisation and
look-ups count 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import NamedTuple

from lab import formatting
from lab.arithmetic import UNKNOWN
from lab.errors import Refusal, unknown
from lab.experiment import Model
from lab.layers import Layer, Misfit, Needs, Shape
from lab.layers.base import INPUT, INSIDE
from lab.layers.decoding import ENCODED, CrossAttention, Decoder, Tokens
from lab.layers.merging import Reuse
from lab.layers.receptive import Field, Reach, union
from lab.layers.recurrent import Recurrent
from lab.layers.reshaping import MAX_RANK

MAX_UNFOLDED = 5000
_MAX_VALUES = 2**63


class Row(NamedTuple):
    """One layer, with its inputs named. At an impossible one and after it, numbers are None."""

    layer: Layer
    applied: Layer  # the layer itself, or the one that it reuses
    input_shapes: tuple[Shape, ...] = ()
    output_shape: Shape | None = None
    params: int | None = None
    trainable_params: int | None = None
    macs: int | None = None
    field: Field | None = None
    problem: str | None = None

    @property
    def name(self) -> str:
        return self.layer.name

    @property
    def owner(self) -> str:
        """The name of the model's layer or block that this row comes from."""
        return self.layer.name.partition(INSIDE)[0]

    @property
    def shrinks(self) -> bool:
        """Whether its window makes the spatial axes smaller."""
        before, after = (prod(x[:-1]) for x in (*self.input_shapes[:1], self.output_shape or ()))
        return self.applied.slides and after < before

    @property
    def receptive_field(self) -> Shape | None:
        return tuple(reach.size for reach in self.field) if self.field else None


@dataclass(frozen=True)
class Analysis:
    input_shape: Shape
    rows: tuple[Row, ...]
    blocks: dict[str, Layer] = field(default_factory=dict)  # those that were unfolded, by name

    @cached_property
    def by_name(self) -> dict[str, Row]:
        """A block's name stands for its last layer."""
        rows = {row.name: row for row in self.rows}
        for name, row in list(rows.items()):
            while name := name.rpartition(INSIDE)[0]:
                rows[name] = row
        return rows

    @cached_property
    def readers(self) -> dict[str, list[Row]]:
        """For the input and each row, the rows that it feeds."""
        readers: dict[str, list[Row]] = {INPUT: []} | {row.name: [] for row in self.rows}
        for row in self.rows:
            for name in dict.fromkeys(row.layer.inputs):
                readers[name].append(row)
        return readers

    @property
    def sources(self) -> list[str]:
        """Where data enters: the input and, in a decoder, the answer so far."""
        return [INPUT, *(row.name for row in self.rows if isinstance(row.layer, Tokens))]

    def shape_of(self, name: str) -> Shape | None:
        return self.input_shape if name == INPUT else self.by_name[name].output_shape

    @property
    def layers(self) -> tuple[Layer, ...]:
        """Unfolded, with nothing left for the data or the task to decide."""
        return tuple(row.layer for row in self.rows)

    @property
    def params(self) -> int:
        return sum(row.params or 0 for row in self.rows)

    @property
    def trainable_params(self) -> int:
        return sum(row.trainable_params or 0 for row in self.rows)

    @property
    def macs(self) -> int:
        return sum(row.macs or 0 for row in self.rows)

    @property
    def activations(self) -> int:
        """How many values one example puts in the input and in all the layers' outputs."""
        return prod(self.input_shape) + sum(prod(row.output_shape or [0]) for row in self.rows)

    @cached_property
    def in_training(self) -> "Analysis":
        """There a sampled head scores only its example's own ids, and about as many others."""

        def narrowed(row: Row) -> Row:
            if getattr(row.layer, "layout", None) != "sampled" or not row.output_shape:
                return row
            steps, width = row.input_shapes[0]
            return row._replace(output_shape=(steps, 2 * steps), macs=2 * steps * steps * width)

        return replace(self, rows=tuple(map(narrowed, self.rows)))

    @property
    def is_complete(self) -> bool:
        return all(row.output_shape for row in self.rows)

    @cached_property
    def misfit(self) -> Row | None:
        return next((row for row in self.rows if row.problem), None)

    @property
    def problem(self) -> str | None:
        return self.misfit and f"{self.misfit.name}: {self.misfit.problem}"

    def checked(self) -> "Analysis":
        if self.problem:
            raise Refusal(self.problem)
        return self


def analyse(model: Model, input_shape: Shape | None, needs: Needs | None = None) -> Analysis:
    """Count a network. An impossible layer is marked in its row; nothing is raised."""
    walk = _Walk(input_shape, needs)
    walk.chain(model.settled_layers, "", INPUT)
    return Analysis(input_shape or (), tuple(walk.rows.values()), walk.blocks)


class _Walk:
    def __init__(self, input_shape: Shape | None, needs: Needs | None) -> None:
        self.needs = needs
        self.rows: dict[str, Row] = {}
        self.blocks: dict[str, Layer] = {}
        self.shapes: dict[str, Shape | None] = {INPUT: input_shape}
        self.fields: dict[str, Field | None] = {INPUT: (Reach(),) * (len(input_shape or ()) - 1)}
        self.is_full = False
        self.encoded: str | None = None  # in a decoder: the encoder's last row
        self.start: tuple[str, ...] = ()  # the state that its first recurrent layer waits for

    def chain(self, layers: Sequence[Layer], prefix: str, source: str) -> str:
        """Add the layers of the model, or of a block. Returns the name of the last row."""
        ends, last = {INPUT: source} | ({ENCODED: self.encoded} if self.encoded else {}), source
        for layer in layers:
            given = layer.inputs
            inputs = tuple([ends[name] for name in given if name in ends]) or (last,)
            placed = layer.but(name=prefix + layer.name, inputs=inputs)
            try:
                for name in given:
                    if name not in ends:
                        raise _not_earlier(name, ends, layers)
                last = self.add(placed, layers)
            except Misfit as misfit:
                last = self.record(Row(placed, placed, problem=self.explain(misfit, inputs[0])))
            ends[layer.name] = last
            if isinstance(layer, Decoder):
                ends[INPUT] = last
        return last

    def add(self, layer: Layer, siblings: Sequence[Layer]) -> str:
        if isinstance(layer, Reuse) and layer.layer in self.blocks:
            return self.unfold(layer, self.reused_parts(layer.layer))
        original = self.original(layer, siblings) if isinstance(layer, Reuse) else None
        _require_arity(original.applied if original else layer, len(layer.inputs))
        shapes = [shape for name in layer.inputs if (shape := self.shapes[name])]
        if len(shapes) < len(layer.inputs) or (original and not original.output_shape):
            return self.record(Row(layer, layer))
        if self.is_full:
            raise self.overflow()
        if original:
            return self.record(self.recount(layer, original, shapes))
        if isinstance(layer, Decoder):
            return self.hand_over(layer, shapes[0], siblings)
        if isinstance(layer, CrossAttention) and len(self.shapes.get(self.encoded or "") or ()) < 2:
            raise Misfit("belongs in a decoder, whose encoder ends with return_sequences on.")
        if parts := layer.parts(shapes[0]):
            return self.unfold(layer, parts)
        layer = layer.fitted(self.needs)
        if isinstance(layer, Recurrent) and self.start and not layer.bidirectional:
            shapes.append((layer.units,))
            layer, self.start = layer.but(inputs=layer.inputs + self.start), ()
        return self.record(self.count(layer, layer, shapes))

    def hand_over(self, decoder: Decoder, shape: Shape, siblings: Sequence[Layer]) -> str:
        if self.encoded:
            raise Misfit("is a second decoder. Remove it.")
        later = siblings[[layer.name for layer in siblings].index(decoder.name) :]
        readers = (x for x in later if isinstance(x, Recurrent) and not x.bidirectional)
        units, steps = next((x.units for x in readers), None), (self.shapes[INPUT] or (1,))[0]
        last = self.unfold(decoder, decoder.fitted(self.needs).handing_over(shape, units, steps))
        self.encoded, self.start = decoder.inputs[0], self.rows[last].layer.inputs * bool(units)
        self.needs = self.needs and self.needs.in_decoder
        return last

    def unfold(self, block: Layer, parts: Sequence[Layer]) -> str:
        _require_arity(block, len(block.inputs), range(1, 2))
        if len(self.rows) + len(parts) > MAX_UNFOLDED:
            raise self.overflow()
        last = self.chain(parts, block.name + INSIDE, block.inputs[0])
        self.blocks[block.name] = block
        return last

    def overflow(self) -> Misfit:
        self.is_full = True
        return Misfit(f"takes the network past {MAX_UNFOLDED:,} layers, the limit. Repeat less.")

    def record(self, row: Row) -> str:
        name = row.layer.name
        self.rows[name], self.shapes[name], self.fields[name] = row, row.output_shape, row.field
        return name

    def count(self, layer: Layer, applied: Layer, shapes: list[Shape]) -> Row:
        output = applied.shape_after(*shapes)
        params = trainable = 0
        for weight in applied.weights(*shapes):
            params += (size := prod(weight.shape))
            trainable += size * weight.trainable
        if params == UNKNOWN:
            raise Misfit(
                "its weights depend on a size that varies. Fix the input's size, or use global "
                "pooling before it."
            )
        if len(output) > MAX_RANK or prod(output) > _MAX_VALUES:
            _require_bounded(output)
        fields = [each for name in layer.inputs if (each := self.fields[name]) is not None]
        field = fields[0] if len(fields) == len(shapes) else None
        if field is not None and len(shapes) > 1:
            field = union(fields) if len({shape[:-1] for shape in shapes}) == 1 else None
        return Row(
            layer,
            applied,
            tuple(shapes),
            output,
            params,
            trainable if getattr(applied, "trainable", True) else 0,
            applied.macs(*shapes),
            None if field is None else applied.receptive_field(field, shapes[0]),
        )

    def original(self, reuse: Reuse, siblings: Sequence[Layer]) -> Row:
        if reuse.layer not in self.rows:
            owners = {row.owner: row.name for row in self.rows.values()}
            raise _not_earlier(reuse.layer, owners, siblings)
        return self.rows[self.rows[reuse.layer].applied.name]

    def recount(self, reuse: Layer, original: Row, shapes: list[Shape]) -> Row:
        applied, before = original.applied, original.input_shapes
        if applied.family == "output":
            raise Misfit("cannot reuse an Output. Add another Output, or reuse a Dense layer.")
        row = self.count(reuse, applied, shapes)
        if len(shapes[0]) != len(before[0]) or applied.built_for(*shapes) != applied.built_for(
            *before
        ):
            raise Misfit(
                f"{applied.name} was made for {formatting.shape(before[0])}, so it does not fit "
                f"{formatting.shape(shapes[0])}."
            )
        return row._replace(params=0, trainable_params=0)

    def reused_parts(self, block: str) -> list[Layer]:
        inside = block + INSIDE
        rows = [row for name, row in self.rows.items() if name.startswith(inside)]

        def local(name: str) -> str:
            return name[len(inside) :].replace(INSIDE, "_") if name.startswith(inside) else INPUT

        return [
            Reuse(layer=row.name, inputs=tuple(map(local, row.layer.inputs))).but(
                name=local(row.name)
            )
            for row in rows
        ]

    def explain(self, misfit: Misfit, source: str) -> str:
        while misfit.too_small and source != INPUT:
            row = self.rows[source]
            if row.shrinks:
                return f"{str(misfit).removesuffix('.')}, or remove {row.owner}."
            source = row.layer.inputs[0]
        return str(misfit)


def _not_earlier(name: str, earlier: dict[str, str], layers: Sequence[Layer]) -> Misfit:
    if any(layer.name == name for layer in layers):
        return Misfit(f'refers to "{name}", which must come before it.')
    return Misfit(str(unknown("layer", name, earlier)))


def _require_arity(layer: Layer, count: int, arity: range | None = None) -> None:
    if count not in (arity := arity or layer.arity):
        if len(arity) == 1 and arity.start == 1:
            raise Misfit(f"takes one input, but has {count}. Join them with a merge layer first.")
        rule = f"{arity.start} or more" if count < arity.start else f"at most {arity[-1]}"
        raise Misfit(f"takes {rule} inputs, but has {count}. Name them under inputs.")


def _require_bounded(shape: Shape) -> None:
    if len(shape) > MAX_RANK:
        raise Misfit(f"would give {len(shape)} axes, and the limit is {MAX_RANK}.")
    if prod(size for size in shape if size != UNKNOWN) > _MAX_VALUES:
        raise Misfit(f"would give {formatting.shape(shape)} values, more than a tensor can hold.")
