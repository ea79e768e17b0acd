"""Transfer learning: a network that has already learned something, as one layer."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, SerializeAsAny

from lab import formatting
from lab.arithmetic import UNKNOWN
from lab.errors import unknown
from lab.layers import backbones
from lab.layers.backbones import BACKBONES, Blocks
from lab.layers.base import Layer, Misfit, Shape
from lab.layers.blocks import part
from lab.layers.normalization import BatchNormalization
from lab.settings import Settings, about

_LEAST_SIDE = 128


class Borrowed(Settings):
    """An earlier run's layers, copied so that they outlive it."""

    run: str
    takes: tuple[int, ...]
    are_images: bool
    data: str  # its source and targets
    split: str
    blocks: tuple[tuple[Annotated[SerializeAsAny[Layer], BeforeValidator(Layer.parse)], ...], ...]


@cache
def _blocks_of(network: str) -> Blocks:
    return BACKBONES[network].blocks()


@Layer.register
class Pretrained(Layer):
    """A network trained on ImageNet, or an earlier run, without its head."""

    family = "block"
    starter: ClassVar[dict[str, Any]] = {"network": "mobilenet_v3_small"}

    network: Annotated[
        str, about(f"{', '.join(BACKBONES)}, or a run's id.", min_length=1, show="never")
    ]
    freeze: Annotated[
        int | None,
        about("How many blocks, from the first, never change. Left out: all.", ge=0, show="never"),
    ] = None
    fine_tune_after: Annotated[
        int, about("Epochs for which the other blocks stay frozen too.", ge=0)
    ] = 0
    fine_tune_rate: Annotated[
        float,
        about(
            "Their share of the learning rate.",
            gt=0,
            search={"low": 0.01, "high": 1, "scale": "log"},
        ),
    ] = 0.1
    size: Annotated[
        int | None,
        about(
            f"The shorter side that it resizes pictures to. Left out: at least {_LEAST_SIDE}.",
            ge=8,
            le=4096,
            search={"values": [64, 96, 128, 160]},
        ),
    ] = None
    depth: Annotated[
        int | None, about("Keep only this many blocks. Left out: all.", ge=1, show="rare")
    ] = None
    weights_file: Annotated[
        str | None,
        about("A copy of its weights, in place of the download.", min_length=1, show="never"),
    ] = None
    borrowed: Annotated[Borrowed | None, about("Filled in from the run.", show="never")] = None

    @property
    def blocks(self) -> Sequence[Sequence[Layer]]:
        if self.network in BACKBONES:
            return _blocks_of(self.network)[: self.depth]
        is_current = self.borrowed and self.borrowed.run == self.network
        return self.borrowed.blocks[: self.depth] if self.borrowed and is_current else ()

    @property
    def frozen(self) -> int:
        return len(self.blocks) if self.freeze is None else min(self.freeze, len(self.blocks))

    @property
    def waits(self) -> int:
        return self.fine_tune_after if self.frozen < len(self.blocks) else 0

    def summary(self) -> str:
        title = BACKBONES[self.network].title if self.network in BACKBONES else self.network
        return f"{title}, {self.frozen} of {len(self.blocks)} blocks frozen"

    def parts(self, shape: Shape) -> Sequence[Layer]:
        if not self.blocks:
            raise Misfit(f"{unknown('network', self.network, BACKBONES)} Or give a run's id.")
        if self.fine_tune_after and not self.waits:
            raise Misfit("has every block frozen, so none can be fine-tuned. Lower freeze.")
        layers = self._entrance(shape)
        source = layers[-1].name if layers else "input"
        for number, block in enumerate(self.blocks):
            for layer in block:
                inputs = tuple(source if name == "input" else name for name in layer.inputs)
                # A few new examples would overwrite the statistics that the weights rely on.
                if number < self.frozen or isinstance(layer, BatchNormalization):
                    layer = layer.frozen_solid()
                layers.append(layer.but(inputs=inputs))
        return layers

    def _entrance(self, shape: Shape) -> list[Layer]:
        """What makes the data's examples like those that it was trained on."""
        borrowed = None if self.network in BACKBONES else self.borrowed
        if borrowed and shape == borrowed.takes:
            return []
        channels = borrowed.takes[-1] if borrowed else 3
        if (
            len(shape) != 3
            or shape[-1] not in (1, channels)
            or (borrowed and not borrowed.are_images)
        ):
            wanted = formatting.shape(borrowed.takes) if borrowed else "pictures"
            raise Misfit(f"was trained on {wanted}, but gets {formatting.shape(shape)}.")
        layers = backbones.in_colour()[: 2 if shape[-1] != channels else 1]
        if borrowed:
            height, width = borrowed.takes[:2]
        else:
            layers = (layers if layers[1:] else []) + backbones.imagenet_inputs()
            if UNKNOWN in shape:
                return layers
            side = min(shape[:2])
            height, width = (n * (self.size or max(side, _LEAST_SIDE)) // side for n in shape[:2])
        if (height, width) != shape[:2]:
            layers.append(part("Resizing", "resize", height=height, width=width))
        return layers
