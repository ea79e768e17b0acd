"""Looking inside the layers during training. It changes nothing, and keeps to a share of the time.

A probe takes one step on the side, and reads the activations that scoring computes anyway. So it
needs no compilation of its own.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from lab.data.examples import Array
from lab.engine.loop import Trainer
from lab.engine.state import State
from lab.layers.core import Output
from lab.store import RunRecorder
from lab.store.files import Record

_TIME_SHARE = 0.025
_GROWTH = 0.04  # of the time so far, between probes: a long run has a few hundred
_BINS, _BINNED_VALUES = 24, 4096
_NEAR, _MOSTLY = 0.01, 0.8  # a saturated unit is this near a bound, this often


class Watcher:
    def __init__(self, trainer: Trainer, recorder: RunRecorder) -> None:
        """Make it before the trainer leaves its first weights."""
        self._trainer, self._recorder = trainer, recorder
        # Probing these at once would hold up the curve's first point.
        self._first: State | None = None if recorder.entry.probes() else trainer.state
        self._latest: Record | None = None  # the newest place that was not probed
        self._due = 0.0

    def visit(self, place: Record) -> None:
        """`place` has the step, epoch and time, and the schedule's factor."""
        self._latest = place
        if self._first is not None:
            first, self._first = self._first, None
            self._record(first, {"step": 0, "epoch": 0, "time": 0, "factor": 1})
            self._due = 0  # that one's time says little: it may have compiled the scoring
        elif time.perf_counter() >= self._due:
            self.catch_up()

    def catch_up(self) -> None:
        if place := self._latest:
            self._latest = None
            self._record(self._trainer.state, place)

    def _record(self, state: State, place: Record) -> None:
        started = time.perf_counter()
        with np.errstate(all="ignore"):
            layers = probe(self._trainer, state, place["factor"])
        took = time.perf_counter() - started
        self._recorder.add_probe(place | {"took": round(took, 5), "layers": layers})
        self._due = started + max(took / _TIME_SHARE, place["time"] * _GROWTH)


def probe(trainer: Trainer, state: State, factor: float) -> dict[str, Record]:
    """What each watched layer's weights, gradients and activations look like."""
    network = trainer.network
    layers = {name: dict[str, Any]() for name in network.watched}
    for name, activations in trainer.activations(state).items():
        values, layer = np.asarray(activations), network.watched[name]
        layers[name] |= {"activations": _histogram(values)}
        if layer.plateaus and not isinstance(layer, Output):
            layers[name] |= _stuck(values.reshape(-1, values.shape[-1]), layer.plateaus)
    for name, (before, after, gradients) in _kernels(trainer, state, factor):
        norm = math.hypot(*map(np.linalg.norm, before))
        change = math.hypot(*(np.linalg.norm(a - b) for a, b in zip(after, before, strict=True)))
        layers[name] |= {
            "gradient": _short(math.hypot(*gradients)),
            "update": _short(change / norm) if norm else None,
            "weights": _histogram(np.concatenate([_some(each) for each in before])),
        }
    return {name: readings for name, readings in layers.items() if readings}


def _kernels(trainer: Trainer, state: State, factor: float) -> Iterator[tuple[str, Any]]:
    """By layer: its kernels before and after a step, and their gradients' norms.

    Biases are left out: they start at 0, so that any update dwarfs them.
    """
    by_layer = defaultdict(list)
    each = (trainer.network.owners, state.weights, *trainer.rehearse(state, factor))
    for owner, before, after, gradient in zip(*each, strict=True):
        by_layer[owner].append((np.asarray(before), np.asarray(after), gradient))
    variables = trainer.network.built
    for name, weights in by_layer.items():
        named = zip(variables[name].trainable_weights, weights, strict=True)
        kernels = [each for variable, each in named if variable.name not in ("bias", "beta")]
        yield name, zip(*(kernels or weights), strict=True)


def _stuck(units: Array, plateaus: tuple[float, ...]) -> Record:
    """A dead unit is 0 for every example and position. A unit is a channel."""
    if len(plateaus) == 1:
        return {"dead": _short(np.mean(~units.any(axis=0)))}
    low, high = plateaus
    is_flat = (units <= low + _NEAR) | (units >= high - _NEAR)
    return {"saturated": _short(np.mean(is_flat.mean(axis=0) >= _MOSTLY))}


def _some(values: Array) -> Array:
    if values.size <= _BINNED_VALUES:
        return values.ravel()
    # A stride would keep meeting the same channels.
    places = np.arange(_BINNED_VALUES) * 2654435761 % values.size
    return values.ravel()[places]


def _histogram(values: Array) -> Record | None:
    values = _some(values).astype(float)
    low, high = values.min(), values.max()
    if not math.isfinite(high - low):
        return None
    bins = ((values - low) * (_BINS / (high - low or 1))).astype(int).clip(max=_BINS - 1)
    counts = np.bincount(bins, minlength=_BINS).tolist()
    return {"low": _short(low), "high": _short(high), "counts": counts}


def _short(number: Any) -> float | None:
    return float(f"{number:.4g}") if math.isfinite(number) else None
