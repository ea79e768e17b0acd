"""What the engine reports about a model, as plain arrays that the pages and commands can show."""

from typing import NamedTuple

from lab.data.examples import Array


class LayerView(NamedTuple):
    """One layer, for one example."""

    activations: Array  # no batch axis
    states: dict[str, Array]  # of a recurrent layer: steps × units
    filters: Array | None  # of a convolution: spatial axes × input channels × filters
    prediction: dict[str, float]  # the whole network's answer, the likeliest first
