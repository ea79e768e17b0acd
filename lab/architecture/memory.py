"""How much memory a network needs to predict and to train.

This counts the tensors that must exist at once. It leaves out the framework itself, the data set,
and the scratch space of convolution kernels.
"""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import NamedTuple

from lab.architecture.analysis import Analysis, Row
from lab.errors import unknown
from lab.experiment import Training
from lab.layers.base import INPUT


class Precision(NamedTuple):
    weight: int  # bytes
    activation: int


PRECISIONS = {
    "float32": Precision(4, 4),
    "mixed": Precision(4, 2),  # Keras's mixed_float16 and mixed_bfloat16
    "float16": Precision(2, 2),
    "float64": Precision(8, 8),
}


class Scenario(NamedTuple):
    batch_size: int
    slots: int  # arrays that the optimiser keeps beside each weight
    precision: Precision = PRECISIONS["float32"]

    @classmethod
    def of(cls, training: Training, precision: str = "float32") -> "Scenario":
        if precision not in PRECISIONS:
            raise unknown("precision", precision, PRECISIONS)
        return cls(training.batch_size, len(training.optimizer.slots()), PRECISIONS[precision])

    def weights(self, count: int) -> int:
        return count * self.precision.weight

    def activations(self, count: int) -> int:
        return self.batch_size * count * self.precision.activation

    def inference(self, params: int, values: int) -> int:
        return self.weights(params) + self.activations(values)

    def training(self, params: int, trainable: int, values: int) -> dict[str, int]:
        return {
            "weights": self.weights(params),
            "gradients": self.weights(trainable),
            "optimiser state": self.weights(self.slots * trainable),
            "activations": self.activations(values),
        }


@dataclass(frozen=True)
class Footprint:
    """Values per example. A layer that could not be counted has none."""

    analysis: Analysis

    @cached_property
    def _homes(self) -> dict[str, str]:
        """Whose memory holds each output: a reshaped tensor has none of its own."""
        homes = {INPUT: INPUT}
        for row in self.analysis.rows:
            homes[row.name] = homes[row.layer.inputs[0]] if row.applied.is_view else row.name
        return homes

    @cached_property
    def _sizes(self) -> dict[str, int]:
        return {name: prod(self.analysis.shape_of(name) or [0]) for name in self._homes}

    @cached_property
    def at_once(self) -> int:
        """The most that is alive at any layer of a prediction."""
        homes, rows = self._homes, self.analysis.rows
        last_reader = {homes[name]: row.name for row in rows for name in row.layer.inputs}
        alive = {INPUT: self._sizes[INPUT]}
        totals = [alive[INPUT]]
        for row in rows:
            alive[homes[row.name]] = self._sizes[row.name]
            totals.append(sum(alive.values()))
            for name in row.layer.inputs:
                if last_reader[homes[name]] == row.name and not row.applied.is_view:
                    alive.pop(homes[name], None)
        return max(totals)

    @cached_property
    def kept(self) -> dict[str, int]:
        """What the input and each layer leave behind for the backward pass."""
        needed, learning, workings = set[str](), set[str](), dict.fromkeys(self._homes, 0)
        for row in self.analysis.rows:
            # Gradients stop at the first layer that learns, so nothing before it is kept.
            if row.output_shape and (self._learns(row) or learning.intersection(row.layer.inputs)):
                learning.add(row.name)
                layer = row.applied
                names = [*row.layer.inputs * layer.keeps_input, *[row.name] * layer.keeps_output]
                needed |= {self._homes[name] for name in names}
                workings[row.name] = layer.workings(*row.input_shapes)
        return {
            name: extra + self._sizes[name] if name in needed else extra
            for name, extra in workings.items()
        }

    def _learns(self, row: Row) -> bool:
        return bool(self.analysis.by_name[row.applied.name].trainable_params)

    @property
    def in_training(self) -> int:
        """All that is kept, and the gradients into and out of the widest layer."""
        return sum(self.kept.values()) + self.at_once

    def inference(self, scenario: Scenario) -> int:
        return scenario.inference(self.analysis.params, self.at_once)

    def training(self, scenario: Scenario) -> dict[str, int]:
        analysis = self.analysis
        return scenario.training(analysis.params, analysis.trainable_params, self.in_training)
