"""The ResNets and their plain twins, which differ in only a few numbers."""

from collections.abc import Iterator
from itertools import product

_REPEATS = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}
_SMALL_EPOCHS = {18: 15, 34: 12, 50: 12, 101: 5, 152: 3}

_FULL = """# {title} for 224×224 pictures and 1,000 classes{remark}.
model:
  input: [224, 224, 3]
  layers:
    - {{type: ConvBlock, name: stem, filters: 64, kernel_size: 7, strides: 2, padding: 3{bias}}}
    - {{type: MaxPooling2D, name: pool, pool_size: 3, strides: 2, padding: same}}
{stages}
    - {{type: GlobalAveragePooling2D, name: average}}
    - {{type: Output, name: head, units: 1000, activation: softmax}}
training:
  optimizer: {{type: SGD, learning_rate: 0.1, momentum: 0.9}}
"""
_SMALL = """# {title} with all its layers, but narrow, on Fashion-MNIST.
data: {{source: fashion-mnist}}
model:
  layers:
    - {{type: ConvBlock, name: stem, filters: 16, kernel_size: 5, strides: 2}}
    - {{type: MaxPooling2D, name: pool, pool_size: 3, strides: 2, padding: same}}
{stages}
    - {{type: GlobalAveragePooling2D, name: average}}
    - {{type: Output, name: head}}
training:
  optimizer: {{type: Adam, learning_rate: 3e-3}}
  epochs: {epochs}
  batch_size: 64
"""


def resnets() -> Iterator[tuple[str, str, str]]:
    """Each one's name, group and file."""
    for skip, depth in product((True, False), _REPEATS):
        name = f"{'resnet' if skip else 'plain'}-{depth}"
        title = f"ResNet-{depth}" + " without its skips" * (not skip)
        bottleneck = depth >= 50
        bias = ", use_bias: true" * bottleneck  # as Keras's own have
        options = ", bottleneck: true" * bottleneck + ", skip: false" * (not skip)
        remark = ", counted as Keras's own" * (bottleneck and skip)
        stages = _stages(depth, (64, 128, 256, 512), options + bias)
        yield name, "classics", _FULL.format(title=title, remark=remark, bias=bias, stages=stages)
        widths = (8, 12, 16, 24) if bottleneck else (16, 24, 32, 48)
        stages = _stages(depth, widths, options + ", start_as_identity: true" * skip)
        small = _SMALL.format(title=title, stages=stages, epochs=_SMALL_EPOCHS[depth])
        yield f"{name}-small", "small", small


def _stages(depth: int, widths: tuple[int, ...], options: str) -> str:
    return "\n".join(
        f"    - {{type: ResidualBlock, name: stage{number}, filters: {filters}, "
        f"strides: {1 if number == 1 else 2}, repeat: {repeat}{options}}}"
        for number, (filters, repeat) in enumerate(zip(widths, _REPEATS[depth], strict=True), 1)
    )
