"""Sending a tensor through unfolded layers. Building, training and export share this wiring."""

from collections.abc import Callable, Mapping, Sequence

from lab.data import DataCard
from lab.layers import Layer, Signal
from lab.layers.base import INPUT, Keras
from lab.layers.core import Output
from lab.layers.decoding import Tokens
from lab.layers.merging import Reuse
from lab.layers.preprocessing import Masking, Normalization
from lab.settings import Tensor

STANDARDIZE = "0_standardize"  # the user's names start with a letter, so it cannot clash
_UNPAD = "0_padding"

# Given a layer's name, the layer to apply (another, for a Reuse), and its inputs.
Apply = Callable[[str, Layer, list[Signal]], Tensor]


def flow(
    keras: Keras,
    layers: Sequence[Layer],
    x: Tensor,
    apply: Apply,
    hold: Callable[[Tensor], Tensor] = lambda mask: mask,
    source: str = INPUT,
    done: Mapping[str, Signal] = {},
) -> dict[str, Signal]:
    """Each layer's output, by name, where `source` gives `x`. Each new mask goes through `hold`.

    For a decoder, `x` is a list: the input, and the answer so far. What is `done` is skipped.
    """
    x, *answers = x if isinstance(x, list) else [x]
    signals, applied = {source: Signal(x), **done}, dict[str, Layer]()
    for layer in layers:
        actual = applied[layer.name] = applied[layer.layer] if isinstance(layer, Reuse) else layer
        if layer.name in done:
            continue
        given = [signals[name] for name in layer.inputs]
        given = [*map(Signal, answers)] if isinstance(layer, Tokens) else given
        if actual.makes_mask:
            mask = hold(actual.mask_of(keras, given[0].x))
        elif (mask := actual.mask_after(*(signal.mask for signal in given))) is not None:
            moved = actual.resampled(keras, mask)
            mask = mask if moved is mask else hold(moved)
        signals[layer.name] = Signal(apply(layer.name, actual, given), mask)
    return signals


def ends(layers: Sequence[Layer]) -> list[str]:
    """The network's outputs: the last layer, then other heads and layers that feed nothing."""
    used = {name for layer in layers for name in layer.inputs}
    names = [layer.name for layer in layers if layer.name not in used or isinstance(layer, Output)]
    return names[-1:] + names[:-1] or [INPUT]


def behind_preparation(layers: Sequence[Layer], card: DataCard) -> list[Layer]:
    """The layers, behind those that mask the data's padding and standardise it."""
    if card.padding is not None:
        readers = [x for x in layers if INPUT in x.inputs]
        if all(isinstance(x, Masking) for x in readers):
            layers = [x.but(mask_value=card.padding) if x in readers else x for x in layers]
        else:
            masking = Masking(inputs=(INPUT,), mask_value=card.padding).but(name=_UNPAD)
            layers = [masking, *(_fed_by(layer, INPUT, _UNPAD) for layer in layers)]
    return _standardized(layers, card.mean, card.variance)


def _fed_by(layer: Layer, old: str, new: str) -> Layer:
    return layer.but(inputs=tuple(new if name == old else name for name in layer.inputs))


def _standardized(
    layers: Sequence[Layer], mean: tuple[float, ...] | None, variance: tuple[float, ...] | None
) -> list[Layer]:
    """The layers behind the data's standardisation, except those that need raw values."""
    if mean is None:
        return list(layers)
    # Padding must still be recognisable when it is masked, so there the standardising follows.
    masking = next((x for x in layers if isinstance(x, Masking) and x.inputs == (INPUT,)), None)
    source = masking.name if masking else INPUT
    result = [x if x.reads_raw else _fed_by(x, source, STANDARDIZE) for x in layers]
    if any(STANDARDIZE in layer.inputs for layer in result):
        scaler = Normalization(inputs=(source,), mean=mean, variance=variance)
        result.insert(layers.index(masking) + 1 if masking else 0, scaler.but(name=STANDARDIZE))
    return result
