"""One class per layer type. Importing a family's module registers its types."""

from importlib import import_module

from lab.layers.base import Head, Layer, Misfit, Needs, Shape, Signal

__all__ = ["Head", "Layer", "Misfit", "Needs", "Shape", "Signal"]

# In the order of the menus and the reference.
_FAMILIES = (
    "core convolution pooling recurrent attention activations normalization preprocessing "
    "regularization reshaping resizing merging blocks pretrained decoding"
)
for _family in _FAMILIES.split():
    import_module(f"{__name__}.{_family}")
