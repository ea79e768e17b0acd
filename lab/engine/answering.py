"""A kept model's answers. Where it writes token by token, each token costs one step."""

from typing import Any

import keras
import numpy as np
from keras import ops

from lab.architecture import Row
from lab.architecture.sight import sights
from lab.architecture.wiring import flow
from lab.data.examples import Array
from lab.engine.batches import FEWEST
from lab.engine.kept import Kept, Skeleton, kept_at, pin
from lab.errors import Refusal
from lab.layers import Layer, Signal
from lab.layers.core import Embedding, Output
from lab.layers.recurrent import Recurrent
from lab.portable import beams, decoding
from lab.portable.batch import with_width
from lab.portable.decoding import Decoding
from lab.portable.model import Model, Step
from lab.settings import Tensor
from lab.store import Run, Snapshot

_MOST_SOURCES, _FEWEST_ROWS = 64, 8  # in one search

States = dict[str, list[Tensor]]  # by recurrent layer
Context = dict[str, Any]  # the encoder's signals that a decoder reads


class KeptModel(Model):
    """It may average several `crops` of a picture."""

    def __init__(self, kept: Kept, crops: bool = False) -> None:
        self.kept, self.skeleton, self._crops = kept, kept.skeleton, crops
        self.shortest = kept.skeleton.shortest
        self.largest = min(_MOST_SOURCES, 2 ** (kept.skeleton.largest.bit_length() - 1))
        if crops and not kept.skeleton.card.are_images:
            raise Refusal("only pictures can be cropped.")

    def _activated(self, logits: Array) -> Array:
        return self.skeleton.task.activated(self.skeleton.card, logits)

    def run(self, *inputs: Array) -> Array:
        def answer(x: Array, *more: Array) -> Any:
            views = self.skeleton.experiment.training.augmentation.views(x) if self._crops else [x]
            return np.mean([self._activated(self.kept.logits(x, *more)) for x in views], axis=0)

        return np.asarray(self.kept.in_batches(answer, *inputs))

    def vectors(self) -> Array:
        first = next(x for x in self.skeleton.network.layers if isinstance(x, Embedding))
        return self.kept.weights_of(first)[0]

    def fed(self, x: Array) -> list[Array]:
        """All that the network reads. A decoder is given its own greedy answers."""
        x = with_width(x, max(x.shape[1], self.shortest)).astype(np.float32)
        if not self.skeleton.network.has_decoder:
            return [x]
        target = self.skeleton.card.encoding["target"]
        found = [each[0].ids for each in decoding.searched(self, x, target, Decoding(beam=1))]
        steps = max(self.skeleton.card.target_steps, *map(len, found))
        y = np.concatenate([with_width(np.array([ids]), steps) for ids in found])
        return [x, beams.forced(y, target).astype(np.float32)]

    def stepper(self, *sources: Array) -> Step:
        skeleton, values = self.skeleton, self.kept.values
        rows = _writing(skeleton)
        looks_back = (name for name, sight in sights(skeleton.analysis).items() if sight != "here")
        if not all(isinstance(skeleton.row(name).applied, Recurrent) for name in looks_back):
            return super().stepper(*sources)

        context: Context = {}
        for x in self.trimmed(*sources) if sources else ():
            x = x[np.resize(np.arange(len(x)), max(FEWEST, 2 ** (len(x) - 1).bit_length()))]
            context = skeleton.compiled(_encoded)(values, x.astype(np.float32))
        owners: Array | None = None
        states: States = {}

        def step(going_on: Array, tokens: Array) -> Array:
            nonlocal owners, states
            if owners is None:
                owners = np.arange(len(going_on), dtype=np.int32)
                states = _first_states(rows, context, len(owners))
            # A power of four, so that few sizes are ever compiled.
            count, size = len(going_on), _FEWEST_ROWS
            size <<= 2 * (((count - 1) // size).bit_length() + 1 >> 1)
            going_on, tokens = np.resize(going_on, size), np.resize(tokens, (size, tokens.shape[1]))
            owners = owners[going_on]
            states = keras.tree.map_structure(lambda x: np.asarray(x)[going_on], states)
            for column in tokens.T.astype(np.float32):
                logits, states = skeleton.compiled(_step)(values, context, owners, states, column)
            return self._activated(np.asarray(logits)[:count])

        return step


def _writing(skeleton: Skeleton) -> list[Row]:
    """The layers that read the tokens so far."""
    return [skeleton.row(name) for name in sights(skeleton.analysis)]


def _first_states(rows: list[Row], context: Context, count: int) -> States:
    states = {}
    for row in rows:
        if isinstance(layer := row.applied, Recurrent):
            given = [context[name][0] for name in row.layer.inputs[1:]]
            states[row.name] = (given or [np.zeros((count, layer.units), np.float32)]) * len(
                layer.state_names
            )
    return states


def _encoded(skeleton: Skeleton, values: list[Tensor], x: Tensor) -> Context:
    network, tokens = skeleton.network, skeleton.analysis.sources[-1]
    with network.holding(values):
        signals = network.signals(
            network.layers, [x, x[:, :1, *[0] * (len(x.shape) - 2)] * 0], False
        )
    own = {tokens, *sights(skeleton.analysis)}
    read = {name for row in _writing(skeleton) for name in row.layer.inputs} - own
    return {name: tuple(signals[name]) for name in sorted(read)}


def _step(
    skeleton: Skeleton,
    values: list[Tensor],
    context: Context,
    owners: Tensor,
    states: States,
    tokens: Tensor,
) -> tuple[Tensor, States]:
    """The logits after one more token in each row, whose source is one of the `owners`."""
    network, after = skeleton.network, States()

    def apply(name: str, layer: Layer, signals: list[Signal]) -> Tensor:
        built = network.built[layer.name]
        if isinstance(layer, Output):
            return layer.logits(keras, built, signals[0])
        if not isinstance(layer, Recurrent):
            return layer.forward(keras, built, *signals, training=False)
        output, new = built.cell(signals[0].x[:, 0], states[name], training=False)
        after[name] = keras.tree.flatten(new)
        return output[:, None]

    def of_owners(x: Tensor | None) -> Tensor | None:
        return None if x is None else ops.take(x, owners, axis=0)

    own, source = sights(skeleton.analysis), skeleton.analysis.sources[-1]
    done = {x.name: Signal(None) for x in network.layers if x.name not in own}
    done |= {name: Signal(*map(of_owners, signal)) for name, signal in context.items()}
    with network.holding(values):
        signals = flow(
            keras, network.layers, None, apply, done=done | {source: Signal(tokens[:, None])}
        )
    return signals[network.layers[-1].name].x[:, 0], after


def model_of(run: Run, crops: bool = False) -> KeptModel:
    return KeptModel(kept_at(pin(run)), crops)


def outputs(run: Run, x: Array, crops: bool, how: Decoding) -> Array:
    """Probabilities, numbers in the targets' units, or decoded answers."""
    model = model_of(run, crops)
    return decoding.decoded(model, x, model.skeleton.card.encoding, how)


def raw_outputs(run: Run, x: Array) -> tuple[list[Array], Array]:
    """The inputs of its Keras model, and what that gives."""
    model = model_of(run)
    return (inputs := model.fed(x)), model.run(*inputs)


def word_table(snapshot: Snapshot) -> Array:
    return KeptModel(kept_at(snapshot)).vectors()
