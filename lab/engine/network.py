"""A model's Keras layers."""

import random
from collections.abc import Iterable
from typing import Any

import keras
import numpy as np
from keras import ops

from lab.data import DataCard
from lab.data.examples import Array
from lab.experiment import Model
from lab.layers import Layer
from lab.layers.base import INPUT
from lab.settings import Tensor


class Network:
    """Stock Keras layers, freshly initialised, behind the data's standardisation."""

    def __init__(self, model: Model, card: DataCard, seed: int = 0) -> None:
        self.model = model
        self._standardize = (
            # Names of the user's layers start with a letter, so this one cannot clash.
            keras.layers.Normalization(mean=card.mean, variance=card.variance, name="0_standardize")
            if card.mean is not None
            else None
        )
        self.layers: dict[str, Any] = {}

        def add(layer: Layer, x: Tensor) -> Tensor:
            # Keras draws each initialiser's seed from here. Keyed by name, a layer starts with the
            # same weights whatever lies before it.
            random.seed(f"{seed}/{layer.name}")
            self.layers[layer.name] = layer.build()
            return self.layers[layer.name](x)

        inputs = keras.Input(card.input_shape, name=INPUT)
        self.keras = keras.Model(inputs, model.flow(self.standardized(inputs), add))

    def standardized(self, x: Tensor) -> Tensor:
        return self._standardize(x) if self._standardize else x

    def forward(self, model: Model, x: Tensor, training: bool) -> Tensor:
        """The head's values before its activation. `model` may hold tensors as live settings."""
        return model.flow(
            self.standardized(ops.cast(x, "float32")),
            lambda layer, x: layer.forward(self.layers[layer.name], x, training),
        )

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

    def _keys(self) -> dict[int, str]:
        return {
            id(variable): f"{name}.{index}"
            for name, layer in self.layers.items()
            for index, variable in enumerate(layer.weights)
        }
