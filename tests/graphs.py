"""Seeded random layers and graphs, for the property tests."""

import random

from lab.architecture import analyse
from lab.arithmetic import UNKNOWN
from lab.errors import Refusal
from lab.experiment import Model
from lab.layers import Layer
from lab.settings import choices, takes

SHAPES = [(12,), (9, 4), (9, 8, 4), (5, 6, 4, 2)]
PLAIN_TYPES = [
    name
    for name, kind in Layer.types.items()
    if kind.family not in ("block", "decoding") and name != "Reuse"
]
_WITHOUT_DATA = {"Output": {"units": 5}, "Embedding": {"input_dim": 7}}
# Where one backend, or only the backward pass, fails, or where we support less on purpose.
_STRICTER = (
    "stride and dilate",
    "same stride",
    "must not be 0",
    "Set axis",
    "mask_zero",
    "gaps",
    "marks steps",
)


def stricter_than_keras(misfit):
    return any(words in str(misfit) for words in _STRICTER)


def example_of(type, **more):
    settings = {**Layer.types[type].starter, **_WITHOUT_DATA.get(type, {}), **more}
    return Layer.parse({"type": type, "name": "x", **settings})


def random_settings(rng, type, shape):
    """Values for the settings that could move a shape or a count."""
    kind, rank = Layer.types[type], len(shape)
    axes = getattr(kind, "axes", max(1, rank - 1))

    def sizes(low, high):
        each = [rng.randint(low, high) for _ in range(axes)]
        return rng.choice([each, each[0]])

    def margins():
        pairs = [[rng.randint(0, 2), rng.randint(0, 3)] for _ in range(axes)]
        return rng.choice([pairs[0][0], pairs[0] if axes == 1 else pairs])

    special = {
        "axis": lambda: rng.choice([-1, -1, 1, rank]),
        "cropping": margins,
        "dims": lambda: rng.sample(range(1, rank + 1), rank),
        "shared_axes": lambda: rng.sample(range(1, rank + 1), rng.randint(1, rank)),
        "target_shape": lambda: rng.choice([[-1], [-1, 2], [2, -1, 2], [-1, shape[-1]]]),
        "output_padding": lambda: sizes(0, 1),
        "dilation_rate": lambda: rng.choice([1, sizes(1, 2)]),
        "groups": lambda: rng.choice([1, 2, 2, 3]),
        "repeat": lambda: rng.choice([1, 1, 2]),
        "input_dim": lambda: 7,
    }
    settings = {}
    for name, field in kind.model_fields.items():
        if rng.random() < 0.35 and not field.is_required() and name != "dims":
            continue
        if name in special:
            settings[name] = special[name]()
        elif takes(field, bool):
            settings[name] = rng.random() < 0.6
        elif name in ("padding", "interpolation", "normalization"):
            numbers = [sizes(0, 2)] if takes(field, int) else []
            settings[name] = (
                rng.choice([*choices(field), *numbers]) if choices(field) else margins()
            )
        elif takes(field, int):
            settings[name] = sizes(1, 3) if takes(field, tuple) else rng.randint(1, 4)
    return settings


def _is_small(row):
    """Attention's scores grow with the square of the positions, so they count too."""
    longest = max(size for size in [*row.output_shape, 1] if size < 10**9)
    workings = row.applied.workings(*row.input_shapes)
    return longest < 300 and (workings == UNKNOWN or workings < 10**7)


def random_graph(seed, types=tuple(Layer.types), shapes=SHAPES, size=9, adjust=lambda layer: layer):
    """A possible model, and the impossible ones met on the way to it."""
    rng = random.Random(seed)
    shape, layers, refused = rng.choice(shapes), [], []
    known = {"input": Model(input=shape, layers=()).input_shape}
    types = [name for name in types if Layer.types[name].family != "decoding"]
    merges = [name for name in types if Layer.types[name].family == "merge"]
    for _ in range(60 * size):
        type = rng.choice(merges if merges and rng.random() < 0.15 else types)
        names, arity = list(known), Layer.types[type].arity
        count = 1 if type == "Reuse" else min(rng.choice(arity[:2]), 3)
        inputs = [rng.choice(names[-2:]), *rng.choices(names, k=count - 1)]
        settings = random_settings(rng, type, known[inputs[0]])
        settings |= {"name": f"n{len(layers)}", "inputs": inputs}
        if type == "Reuse":
            settings["layer"] = rng.choice(names)
        if type == "Embedding" and inputs != ["input"]:  # other values are not ids
            continue
        try:
            model = Model(input=shape, layers=[*layers, adjust(example_of(type, **settings))])
        except (Refusal, ValueError):
            continue
        analysis = analyse(model, model.input_shape)
        if analysis.problem:
            refused.append(model)
        elif _is_small(analysis.rows[-1]):
            layers = list(model.layers)
            known[layers[-1].name] = analysis.rows[-1].output_shape
            if len(layers) == size:
                break
    return Model(input=shape, layers=layers), refused
