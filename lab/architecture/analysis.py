"""Shapes, parameters and MACs, layer by layer.

`params` counts as Keras's `count_params()` does. `macs` is the multiply-accumulates of
convolutions and matrix products for one example; biases, activations, pooling and normalisation
count 0.
"""

from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple, cast

from lab.errors import Refusal
from lab.experiment import Model
from lab.layers import Head, Layer, Misfit, ReceptiveField, Shape
from lab.layers.core import Output


@dataclass(frozen=True)
class Row:
    """One layer. At an impossible layer and after it, the numbers are unknown."""

    layer: Layer
    output_shape: Shape | None = None
    params: int | None = None
    trainable_params: int | None = None
    macs: int | None = None
    receptive_field: Shape | None = None
    problem: str | None = None


@dataclass(frozen=True)
class Analysis:
    input_shape: Shape
    rows: tuple[Row, ...]

    @property
    def model(self) -> Model:
        """The model with nothing left for the data or the task to decide."""
        return Model(input=self.input_shape, layers=tuple(row.layer for row in self.rows))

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

    @property
    def problem(self) -> str | None:
        return next((f"{row.layer.name}: {row.problem}" for row in self.rows if row.problem), None)

    def checked(self) -> "Analysis":
        if self.problem:
            raise Refusal(self.problem)
        return self

    def to_json(self) -> dict[str, Any]:
        layers = [
            {
                "name": row.layer.name,
                "type": row.layer.type,
                "output_shape": row.output_shape,
                "params": row.params,
                "macs": row.macs,
                "receptive_field": row.receptive_field,
            }
            for row in self.rows
        ]
        totals = {"params": self.params, "trainable_params": self.trainable_params}
        return {"input_shape": self.input_shape, "layers": layers, **totals, "macs": self.macs}


class _Signal(NamedTuple):
    shape: Shape
    field: ReceptiveField | None
    shrunk_by: str | None = None  # the last layer that made the spatial axes smaller


def analyse(model: Model, input_shape: Shape, head: Head | None = None) -> Analysis:
    """Count a network. An impossible layer is marked in its row; nothing is raised."""
    rows: list[Row] = []

    def apply(layer: Layer, signal: _Signal | None) -> _Signal | None:
        if signal is None:
            rows.append(Row(layer))
            return None
        try:
            if isinstance(layer, Output) and layer is not model.layers[-1]:
                raise Misfit("must be the last layer. Move it to the end, or remove it.")
            row, signal = _count(layer.fitted(head), signal)
        except Misfit as misfit:
            rows.append(Row(layer, problem=_explain(misfit, signal)))
            return None
        rows.append(row)
        return signal

    ones = (1,) * (len(input_shape) - 1)
    field = ReceptiveField(ones, ones) if ones else None
    model.flow(cast(_Signal | None, _Signal(input_shape, field)), apply)
    return Analysis(input_shape, tuple(rows))


def _count(layer: Layer, signal: _Signal) -> tuple[Row, _Signal]:
    shape = layer.output_shape(signal.shape)
    weights = layer.weights(signal.shape)
    field = layer.receptive_field(signal.field) if signal.field else None
    row = Row(
        layer,
        output_shape=shape,
        params=sum(prod(weight.shape) for weight in weights),
        trainable_params=sum(prod(weight.shape) for weight in weights if weight.trainable),
        macs=layer.macs(signal.shape),
        receptive_field=field.size if field else None,
    )
    shrinks = layer.slides and shape[:-1] != signal.shape[:-1]
    return row, _Signal(shape, field, layer.name if shrinks else signal.shrunk_by)


def _explain(misfit: Misfit, signal: _Signal) -> str:
    if misfit.too_small and signal.shrunk_by:
        return f"{str(misfit).removesuffix('.')}, or remove {signal.shrunk_by}."
    return str(misfit)
