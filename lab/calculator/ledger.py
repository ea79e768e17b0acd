"""The figures of each layer and of the whole network, at a batch size, precision and optimiser."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

from lab import formatting
from lab.architecture import Analysis, Row
from lab.architecture.memory import Footprint, Scenario
from lab.arithmetic import known
from lab.experiment import Experiment
from lab.layers import Shape
from lab.layers.base import INPUT
from lab.recipe import calculate


class Figure(NamedTuple):
    label: str
    unit: str

    def short(self, number: int | None) -> str:
        is_bytes = self.unit == "bytes" and number is not None
        return formatting.memory(number or 0) if is_bytes else formatting.count(number)

    def exact(self, number: int | None) -> str:
        return "" if number is None else f"{number:,} {self.unit}"


FIGURES = {
    "params": Figure("Parameters", "parameters"),
    "trainable_params": Figure("Trainable", "parameters"),
    "frozen_params": Figure("Frozen", "parameters"),
    "macs": Figure("MACs", "multiply-accumulates per example"),
    "activations": Figure("Activations", "values per example"),
    "inference_memory": Figure("Inference memory", "bytes"),
    "training_memory": Figure("Training memory", "bytes"),
}
Figures = dict[str, int]


@dataclass(frozen=True)
class Ledger:
    analysis: Analysis
    scenario: Scenario

    @classmethod
    def of(cls, experiment: Experiment, precision: str = "float32") -> "Ledger":
        """For an experiment that needs no data to be counted."""
        return cls(calculate(experiment, None), Scenario.of(experiment.training, precision))

    @cached_property
    def footprint(self) -> Footprint:
        return Footprint(self.analysis)

    def figures(self, rows: Sequence[Row]) -> Figures:
        """Of a layer, or of a block. Empty unless it could be counted."""
        if not all(row.output_shape for row in rows):
            return {}
        params = sum(row.params or 0 for row in rows)
        trainable = sum(row.trainable_params or 0 for row in rows)
        outputs = [prod(row.output_shape or ()) for row in rows]
        kept = sum(self.footprint.kept[row.name] for row in rows)
        return {
            "params": params,
            "trainable_params": trainable,
            "frozen_params": params - trainable,
            "macs": sum(row.macs or 0 for row in rows),
            "activations": sum(outputs),
            "inference_memory": self.scenario.inference(params, max(outputs, default=0)),
            "training_memory": sum(self.scenario.training(params, trainable, kept).values()),
        }

    @cached_property
    def totals(self) -> Figures:
        """Memory is the peak, which is not the sum over layers."""
        figures = self.figures(self.analysis.rows)
        return figures and figures | {
            "inference_memory": self.footprint.inference(self.scenario),
            "training_memory": sum(self.footprint.training(self.scenario).values()),
        }

    def to_json(self) -> dict[str, Any]:
        def sizes(shape: Shape | None) -> list[int | None] | None:
            return None if shape is None else list(map(known, shape))

        def numbers(figures: Figures) -> dict[str, int | None]:
            return {key: known(figures.get(key)) for key in FIGURES}

        layers = [
            {
                "name": row.name,
                "type": row.layer.type,
                "inputs": row.layer.inputs,
                "output_shape": sizes(row.output_shape),
                "receptive_field": row.receptive_field,
                **numbers(self.figures([row])),
            }
            for row in self.analysis.rows
        ]
        whole = {"input_shape": sizes(self.analysis.input_shape), "layers": layers}
        return whole | numbers(self.totals) | {"batch_size": self.scenario.batch_size}

    def table(self, separators: bool = True) -> list[list[str]]:
        """Headings, the input, every layer, and the totals, in exact numbers."""

        def numbers(figures: Figures) -> Iterable[str]:
            return (
                format(figures.get(key, ""), "," * (separators and key in figures))
                for key in FIGURES
            )

        def shown(shape: Shape | None) -> str:
            return formatting.shape(shape) if shape else ""

        labels = [f.label + " (bytes)" * (f.unit == "bytes") for f in FIGURES.values()]
        body = (
            [
                row.name,
                row.layer.type,
                shown(row.output_shape),
                shown(row.receptive_field),
                *numbers(self.figures([row])),
            ]
            for row in self.analysis.rows
        )
        return [
            ["Layer", "Type", "Output", "Receptive field", *labels],
            [INPUT, "", shown(self.analysis.input_shape), "", *numbers({})],
            *body,
            ["total", "", "", "", *numbers(self.totals)],
        ]

    def to_csv(self) -> str:
        return formatting.spreadsheet(self.table(separators=False))

    def to_markdown(self) -> str:
        headings, *rows = self.table()
        rule = ["---"] * 2 + ["---:"] * (len(headings) - 2)
        return "".join(f"| {' | '.join(cells)} |\n" for cells in (headings, rule, *rows))
