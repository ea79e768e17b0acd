"""The pretrained networks, as blocks of ordinary layers.

A layer has the name of its weights in timm's file, with _ for each dot. Padding is PyTorch's: the
same on both sides, whatever the stride.
"""

from collections.abc import Callable
from typing import NamedTuple

from lab.layers.base import INPUT, Layer
from lab.layers.blocks import part

Blocks = list[list[Layer]]


def _convolution(
    name: str, norm: str, filters: int | None, size: int, stride: int = 1, activation: str = ""
) -> list[Layer]:
    """Without `filters`, it is depthwise."""
    window = {"kernel_size": size, "strides": stride, "activation": "linear", "use_bias": False}
    window["padding"] = size // 2 if stride > 1 and size > 1 else "same"
    convolution = (
        part("Conv2D", name, filters=filters, **window)
        if filters
        else part("DepthwiseConv2D", name, **window)
    )
    last = [part("Activation", f"{norm}_act", activation=activation)] if activation else []
    return [convolution, part("BatchNormalization", norm, epsilon=1e-5), *last]


def _resnet18() -> Blocks:
    stem = _convolution("conv1", "bn1", 64, 7, 2, "relu")
    # After a ReLU, zeros pad a maximum as well as minus infinity does.
    stem += [part("ZeroPadding2D", "pad"), part("MaxPooling2D", "pool", pool_size=3, strides=2)]
    blocks = [stem]
    for stage, filters in enumerate((64, 128, 256, 512), 1):
        for place in range(2):
            name, stride = f"layer{stage}_{place}", 2 if stage > 1 and not place else 1
            shortcut = blocks[-1][-1].name
            block = _convolution(f"{name}_conv1", f"{name}_bn1", filters, 3, stride, "relu")
            block += _convolution(f"{name}_conv2", f"{name}_bn2", filters, 3)
            if stride > 1:
                skip = f"{name}_downsample"
                first, norm = _convolution(f"{skip}_0", f"{skip}_1", filters, 1, stride)
                block += [first.but(inputs=(shortcut,)), norm]
                shortcut = norm.name
            block.append(part("Add", f"{name}_add", f"{name}_bn2", shortcut))
            blocks.append([*block, part("Activation", name, activation="relu")])
    return blocks


# By stage: the kernel, the expanded and the final channels, and the squeezed ones, if any.
_MOBILE_STAGES = (
    (2, "relu", [(3, 16, 16, 8)]),
    (2, "relu", [(3, 72, 24, 0), (3, 88, 24, 0)]),
    (2, "hard_silu", [(5, 96, 40, 24), (5, 240, 40, 64), (5, 240, 40, 64)]),
    (1, "hard_silu", [(5, 120, 48, 32), (5, 144, 48, 40)]),
    (2, "hard_silu", [(5, 288, 96, 72), (5, 576, 96, 144), (5, 576, 96, 144)]),
)


def _mobilenet_v3_small() -> Blocks:
    blocks = [_convolution("conv_stem", "bn1", 16, 3, 2, "hard_silu")]
    for stage, (stride, activation, members) in enumerate(_MOBILE_STAGES):
        for place, (size, wide, narrow, squeezed) in enumerate(members):
            name, step = f"blocks_{stage}_{place}", 1 if place else stride
            norms, block = (f"{name}_bn{number}" for number in (1, 2, 3)), []
            if stage:
                block = _convolution(f"{name}_conv_pw", next(norms), wide, 1, 1, activation)
            block += _convolution(f"{name}_conv_dw", next(norms), None, size, step, activation)
            if squeezed:
                block += _excitation(f"{name}_se", block[-1].name, squeezed, wide)
            block += _convolution(f"{name}_conv_pw{'l' * bool(stage)}", next(norms), narrow, 1)
            if place:
                block.append(part("Add", name, block[-1].name, blocks[-1][-1].name))
            blocks.append(block)
    return [*blocks, _convolution("blocks_5_0_conv", "blocks_5_0_bn1", 576, 1, 1, "hard_silu")]


def _excitation(name: str, source: str, squeezed: int, channels: int) -> list[Layer]:
    gate = f"{name}_conv_expand"
    return [
        part("GlobalAveragePooling2D", f"{name}_pool", keepdims=True),
        part("Conv2D", f"{name}_conv_reduce", filters=squeezed, kernel_size=1),
        part("Conv2D", gate, filters=channels, kernel_size=1, activation="hard_sigmoid"),
        part("Multiply", name, source, gate),
    ]


def _vgg16() -> Blocks:
    blocks, place = [], 0
    for number, (count, filters) in enumerate(((2, 64), (2, 128), (3, 256), (3, 512), (3, 512)), 1):
        places = range(place, place + 2 * count, 2)  # each ReLU and pool has a number too
        block = [part("Conv2D", f"features_{each}", filters=filters) for each in places]
        blocks.append([*block, part("MaxPooling2D", f"pool{number}")])
        place += 2 * count + 1
    return blocks


def imagenet_inputs() -> list[Layer]:
    mean, deviation = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
    moments = [255 * x for x in mean], [(255 * x) ** 2 for x in deviation]
    return [part("Normalization", "scale", mean=tuple(moments[0]), variance=tuple(moments[1]))]


def in_colour() -> list[Layer]:
    # The first only asks for the raw pixels.
    return [part("Rescaling", "grey", INPUT, scale=1.0), part("Concatenate", "rgb", *["grey"] * 3)]


class Backbone(NamedTuple):
    title: str
    blocks: Callable[[], Blocks]
    repository: str  # on the Hugging Face Hub
    revision: str


BACKBONES = {
    "resnet18": Backbone(
        "ResNet-18", _resnet18, "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf"
    ),
    "mobilenet_v3_small": Backbone(
        "MobileNetV3-Small",
        _mobilenet_v3_small,
        "timm/mobilenetv3_small_100.lamb_in1k",
        "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
    ),
    "vgg16": Backbone(
        "VGG-16", _vgg16, "timm/vgg16.tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f"
    ),
}
