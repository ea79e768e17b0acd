"""What the engine reports about a model, as plain arrays that the pages and commands can show."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from lab import formatting
from lab.data.examples import Array


def strengths(values: Array) -> Array:
    """Each channel's mean size."""
    return np.asarray(np.abs(values).reshape(-1, values.shape[-1]).mean(axis=0))


class Direction(NamedTuple):
    """A recurrent layer's reading of one example, one way."""

    states: dict[str, Array]  # and gates: steps × units
    flow: Array  # how much of a gradient on the last hidden state reaches each step's state


class LayerView(NamedTuple):
    """One layer, for one example."""

    activations: Array  # no batch axis
    steps: int  # along its first axis, without any padding at the end
    filters: Array | None  # of a convolution: spatial axes × input channels × filters
    directions: dict[str, Direction]  # of a recurrent layer

    @property
    def unpadded(self) -> Array:
        return self.activations[: self.steps]


class Journey(NamedTuple):
    """One example's way through the network."""

    glimpses: dict[str, Array]  # by layer: its strongest few channels, thinned
    logits: Array


class Timing(BaseModel, frozen=True):
    """A network on this machine."""

    plan: str
    batch_size: int
    step_seconds: float | None  # None if nothing in it is trainable
    batch_seconds: float  # to predict a batch
    example_seconds: float  # to predict a single example
    peak_memory: int | None  # the worker's growth while it trained, on a CPU

    @property
    def readings(self) -> dict[str, str]:
        step, peak = self.step_seconds, self.peak_memory
        return {
            "Training step": formatting.latency(step),
            "Examples trained per second": formatting.count(
                step and round(self.batch_size / step, 1)
            ),
            "Predicting a batch": formatting.latency(self.batch_seconds),
            "Predicting one example": formatting.latency(self.example_seconds),
            "Memory taken in training": "–" if peak is None else formatting.memory(peak),
        }


class RateTest(BaseModel, frozen=True):
    """The training loss while the learning rate climbs."""

    rates: list[float]
    losses: list[float]  # smoothed
    suggestion: float | None  # None if the loss never fell

    @property
    def advice(self) -> str:
        if self.suggestion is None:
            return "The loss did not fall at any rate. Train it, and see its diagnosis."
        return f"Try {self.suggestion:g}: safely below the rate at which the loss bottomed out."
