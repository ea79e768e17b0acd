"""One class per layer type. Importing a family's module registers its types."""

# The order here is the order of the menus and the reference.
# isort: off
from lab.layers.base import Head, Layer, Misfit, ReceptiveField, Shape
from lab.layers import core, convolution, pooling, recurrent, regularization, reshaping

# isort: on
__all__ = [
    "Head",
    "Layer",
    "Misfit",
    "ReceptiveField",
    "Shape",
    "convolution",
    "core",
    "pooling",
    "recurrent",
    "regularization",
    "reshaping",
]
