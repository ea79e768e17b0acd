"""A model's Keras layers."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import keras
import numpy as np
from keras import ops
from keras.src.random import seed_generator

from lab.architecture.wiring import behind_preparation, ends, flow
from lab.arithmetic import known
from lab.data import DataCard
from lab.data.examples import Array
from lab.layers import Layer, Shape, Signal
from lab.layers.base import INPUT
from lab.layers.core import Output
from lab.layers.decoding import TARGET, Tokens
from lab.layers.preprocessing import Normalization
from lab.settings import Tensor

_ADAPTING_BATCH = 256
UNITS = "0_units"


class Network:
    """Stock Keras layers, freshly initialised, behind the data's standardisation."""

    def __init__(
        self,
        layers: Sequence[Layer],
        shape: Shape,
        card: DataCard | None = None,
        seed: int = 0,
        precision: str = "float32",
    ) -> None:
        self._shape, self.card = shape, card
        self.layers = behind_preparation(layers, card) if card else list(layers)
        self.built: dict[str, Any] = {}
        self.watched: dict[str, Layer] = {}  # those that learn, or that can stop a gradient
        self._to_adapt: dict[str, Tensor] = {}

        def add(name: str, layer: Layer, signals: list[Signal]) -> Tensor:
            if name == layer.name:
                # Keyed by name, a layer starts with the same weights whatever lies before it.
                seeds.seed(f"{seed}/{name}")
                with _policy(layer.precision_under(precision)):
                    self.built[name] = layer.build(keras)
                if isinstance(layer, Normalization) and layer.adapts:
                    self._to_adapt[name] = signals[0].x
            output = layer.connect(keras, self.built[layer.name], *signals)
            if layer.plateaus or self.built[layer.name].trainable_weights:
                self.watched[name] = layer
            return output

        sizes = list(map(known, shape))
        if any(getattr(layer, "layout", None) for layer in layers):
            sizes[0] = None
        self._input = keras.Input(tuple(sizes), name=INPUT)
        self.has_decoder = any(isinstance(layer, Tokens) for layer in layers)
        if self.has_decoder:
            self._input = [self._input, keras.Input((None,), name=TARGET)]
        with _own_seeds() as seeds:
            outputs = flow(keras, self.layers, self._input, add)
        self._ends = [outputs[name].x for name in ends(self.layers)]
        self.keras = keras.Model(self._input, self._ends if self._ends[1:] else self._ends[0])

    def in_precision(self, precision: str) -> "Network":
        """A twin that computes in a mixed precision. Its variables are in the same order."""
        if precision == "float32":
            return self
        return Network(self.layers, self._shape, precision=precision)

    def predictor(self) -> Any:
        """The model to keep: it has the last head alone, and gives numbers in their own units."""
        output, card = self._ends[0], self.card
        if card and card.target_scale:
            moments = list(card.target_scale), list(card.target_mean)
            output = keras.layers.Rescaling(*moments, name=UNITS)(output)
        return keras.Model(self._input, output)

    def adapt(self, x: Array, indices: Array) -> None:
        """Let each Normalization layer measure its input, over these examples."""
        chunks = np.array_split(indices, 1 + len(indices) // _ADAPTING_BATCH)
        for name, tensor in self._to_adapt.items():
            source = keras.tree.flatten(self._input)[0]
            before = ops.convert_to_tensor if tensor is source else keras.Model(source, tensor)
            self.built[name].adapt(before(x[chunk].astype("float32")) for chunk in chunks)

    def signals(
        self,
        layers: Sequence[Layer],
        x: Tensor,
        training: bool,
        nudges: Mapping[str, Tensor] | None = None,
        factored: bool = False,
    ) -> dict[str, Signal]:
        """Each layer's values, a head's before its activation. Live settings may be tensors.

        `x` is what the first of these layers reads. `nudges` are added to the layers' outputs.
        If `factored`, a sampled head gives its Factors.
        """
        logits = {}

        def apply(name: str, layer: Layer, signals: list[Signal]) -> Tensor:
            built = self.built[layer.name]
            if isinstance(layer, Output) and factored and layer.layout == "sampled":
                return layer.factors(keras, built, signals[0].x)
            if isinstance(layer, Output):
                logits[name] = Signal(
                    layer.logits(keras, built, signals[0]), layer.layout and signals[0].mask
                )
                return built.activation(logits[name].x)
            output = layer.forward(keras, built, *signals, training=training)
            return output + nudges[name] if nudges and name in nudges else output

        x = keras.tree.map_structure(lambda each: ops.cast(each, "float32"), x)
        return flow(keras, layers, x, apply, source=layers[0].inputs[0]) | logits

    def forward(
        self, layers: Sequence[Layer], x: Tensor, training: bool, factored: bool = False
    ) -> dict[str, Tensor]:
        signals = self.signals(layers, x, training, factored=factored)
        return {name: signal.x for name, signal in signals.items()}

    def predict(self, x: Tensor) -> Tensor:
        """The last head's values before its activation."""
        return self.forward(self.layers, x, training=False)[self.layers[-1].name]

    def apply(self, values: list[Tensor], x: Tensor, layers: Sequence[Layer] = ()) -> Tensor:
        """The same with other values for the `variables`, and perhaps its first layers only."""
        layers = layers or self.layers
        with self.holding(values):
            return self.forward(layers, x, training=False)[layers[-1].name]

    def holding(self, values: list[Tensor]) -> Any:
        return keras.StatelessScope(list(zip(self.variables, values, strict=True)))

    @property
    def variables(self) -> list[Any]:
        """The trainable weights, then the others."""
        return [*self.keras.trainable_weights, *self.keras.non_trainable_weights]

    @cached_property
    def seed_states(self) -> list[Any]:
        weights = {id(variable) for variable in self.variables}
        return [variable for variable in self.keras.variables if id(variable) not in weights]

    @cached_property
    def keys(self) -> list[str]:
        """For each of `variables`: its layer's name, and its position in that layer."""
        keys = {
            id(variable): f"{name}.{index}"
            for name, layer in self.built.items()
            for index, variable in enumerate(layer.weights)
        }
        return [keys[id(variable)] for variable in self.variables]

    @cached_property
    def owners(self) -> list[str]:
        """The name of each trainable weight's layer."""
        return [key.rpartition(".")[0] for key in self.keys[: len(self.keras.trainable_weights)]]

    def weights(self) -> dict[str, Array]:
        return {key: x.numpy() for key, x in zip(self.keys, self.variables, strict=True)}

    def load(self, weights: Mapping[str, Array], all_of_them: bool = True) -> None:
        for key, variable in zip(self.keys, self.variables, strict=True):
            if all_of_them or key in weights:
                variable.assign(weights[key])
        for name in self._to_adapt:
            self.built[name].finalize_state()


@contextmanager
def _policy(precision: str) -> Iterator[None]:
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(precision)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)


@contextmanager
def _own_seeds() -> Iterator[random.Random]:
    """Keras seeds its initialisers from Python's shared generator, and Dask's threads use that."""
    seed_generator.python_random = seeds = random.Random()
    try:
        yield seeds
    finally:
        seed_generator.python_random = random
