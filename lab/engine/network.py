"""A model's Keras layers."""

import random
from collections.abc import Iterable, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from lab.architecture.wiring import ends, flow, standardized
from lab.arithmetic import known
from lab.data import DataCard
from lab.data.examples import Array
from lab.layers import Layer, Shape, Signal
from lab.layers.base import INPUT
from lab.layers.core import Output
from lab.layers.preprocessing import Normalization
from lab.settings import Tensor

_ADAPTING_BATCH = 256


class Network:
    """Stock Keras layers, freshly initialised, behind the data's standardisation."""

    def __init__(
        self, layers: Sequence[Layer], shape: Shape, card: DataCard | None = None, seed: int = 0
    ) -> None:
        self.layers = standardized(layers, card.mean, card.variance) if card else list(layers)
        self.built: dict[str, Any] = {}
        self._to_adapt: dict[str, Tensor] = {}

        def add(name: str, layer: Layer, signals: list[Signal]) -> Tensor:
            if name == layer.name:
                # Keras draws each initialiser's seed from here. Keyed by name, a layer starts with
                # the same weights whatever lies before it.
                random.seed(f"{seed}/{name}")
                self.built[name] = layer.build(keras)
                if isinstance(layer, Normalization) and layer.adapts:
                    self._to_adapt[name] = signals[0].x
            return layer.connect(keras, self.built[layer.name], *signals)

        self._input = keras.Input(tuple(map(known, shape)), name=INPUT)
        outputs = flow(keras, self.layers, self._input, add)
        self._ends = [outputs[name] for name in ends(self.layers)]
        self.keras = keras.Model(self._input, self._ends if self._ends[1:] else self._ends[0])

    def predictor(self) -> Any:
        """The model to keep: it has the last head alone."""
        return keras.Model(self._input, self._ends[0])

    def adapt(self, x: Array, indices: Array) -> None:
        """Let each Normalization layer measure its input, over these examples."""
        chunks = np.array_split(indices, 1 + len(indices) // _ADAPTING_BATCH)
        for name, tensor in self._to_adapt.items():
            before = (
                ops.convert_to_tensor if tensor is self._input else keras.Model(self._input, tensor)
            )
            self.built[name].adapt(before(x[chunk].astype("float32")) for chunk in chunks)

    def forward(self, layers: Sequence[Layer], x: Tensor, training: bool) -> dict[str, Tensor]:
        """Each end's values, a head's before its activation. Live settings may be tensors."""
        logits = {}

        def apply(name: str, layer: Layer, signals: list[Signal]) -> Tensor:
            built = self.built[layer.name]
            if isinstance(layer, Output):
                logits[name] = layer.logits(keras, built, signals[0].x)
                return built.activation(logits[name])
            return layer.forward(keras, built, *signals, training=training)

        outputs = flow(keras, layers, ops.cast(x, "float32"), apply) | logits
        return {name: outputs[name] for name in ends(layers)}

    def predict(self, x: Tensor) -> Tensor:
        """The last head's values before its activation."""
        return self.forward(self.layers, x, training=False)[self.layers[-1].name]

    @property
    def variables(self) -> list[Any]:
        """The trainable weights, then the others."""
        return [*self.keras.trainable_weights, *self.keras.non_trainable_weights]

    def named(self, values: Iterable[Tensor]) -> dict[str, Array]:
        """Values in the order of `variables`, keyed by layer name and position in the layer."""
        keys = self._keys()
        pairs = zip(self.variables, values, strict=True)
        return {keys[id(variable)]: np.asarray(value) for variable, value in pairs}

    def load(self, weights: dict[str, Array]) -> None:
        keys = self._keys()
        for variable in self.variables:
            variable.assign(weights[keys[id(variable)]])
        for name in self._to_adapt:
            self.built[name].finalize_state()

    def _keys(self) -> dict[int, str]:
        return {
            id(variable): f"{name}.{index}"
            for name, layer in self.built.items()
            for index, variable in enumerate(layer.weights)
        }
