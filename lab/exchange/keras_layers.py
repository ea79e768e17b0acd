"""One layer of a Keras configuration, as one of ours."""

from typing import Any

from lab.errors import Refusal
from lab.layers import Layer, initializers
from lab.layers.blocks import Block

Config = dict[str, Any]

_NOT_KERAS = ("Output", "Reuse", "LocalResponseNormalization")
_ALIASES = {"Identity": "linear", "Softmax": "softmax", "ELU": "elu"}  # layers that are activations
# These change neither what a layer computes nor what it costs.
_IGNORED = {
    "name", "dtype", "seed", "trainable", "batch_input_shape", "input_length", "implementation",
    "unroll", "use_cudnn", "zero_output_for_mask", "flash_attention", "synchronized",
    "renorm_momentum", "autocast",
}  # fmt: skip
# What we always do, for settings that we do not have. So are None and False.
_USUAL = {
    "data_format": "channels_last",
    "groups": 1,
    "axis": -1,
    "alpha": 1.0,
    "beta_initializer": "zeros",
    "moving_mean_initializer": "zeros",
    "moving_variance_initializer": "ones",
    "kernel_initializer": "glorot_uniform",
}
_INITIALIZER_DEFAULTS = {"minval": -0.05, "maxval": 0.05, "gain": 1}
_ONLY_IN_TRAINING = ("_initializer", "_regularizer", "_constraint", "noise_shape")
_ORDERED = ("dims", "target_shape", "shared_axes", "mean", "variance", "scale", "offset")


def translate(entry: Config) -> tuple[Config, list[str]]:
    """Our settings, and those of theirs that were left out as they matter only in training."""
    kind, config = entry["class_name"], dict(entry["config"])
    is_stock = (entry.get("module") or "keras").partition(".")[0] in ("keras", "tf_keras")
    if is_stock and kind in ("Bidirectional", "TimeDistributed"):
        return _unwrapped(kind, config)
    settings: Config = {"type": kind}
    if is_stock and kind in _ALIASES:
        settings = {"type": "Activation", "activation": _ALIASES[kind]}
    ours = Layer.types.get(settings["type"])
    if not is_stock or not ours or kind in _NOT_KERAS or issubclass(ours, Block):
        raise Refusal(str(kind))
    _respell(kind, config, entry)
    dropped = []
    for key, given in config.items():
        value = _value(key, given)
        if key in ours.model_fields and key != "name" and value is not NotImplemented:
            is_implied = value == "glorot_uniform" and ours.model_fields[key].default is None
            settings[key] = None if is_implied else value
        elif key in _IGNORED or given is None or given is False or value == _USUAL.get(key):
            continue
        elif key.endswith(_ONLY_IN_TRAINING):
            dropped.append(key)
        else:
            raise Refusal(f"{kind} with {key}={_shown(given)}")
    return settings, dropped


def by_constant(entry: Config, operands: list[Any] | None) -> Config | None:
    """Arithmetic such as x / 255, as a Rescaling. Among the operands, None is the tensor."""
    match entry["class_name"], operands:
        case "Add", [None, int() | float() as number] | [int() | float() as number, None]:
            return {"type": "Rescaling", "scale": 1, "offset": number}
        case "Subtract", [None, int() | float() as number]:
            return {"type": "Rescaling", "scale": 1, "offset": -number}
        case "Multiply", [None, int() | float() as number] | [int() | float() as number, None]:
            return {"type": "Rescaling", "scale": number}
        case "TrueDivide" | "Divide", [None, int() | float() as number] if number:
            return {"type": "Rescaling", "scale": 1 / number}
    return None


def _unwrapped(kind: str, config: Config) -> tuple[Config, list[str]]:
    settings, dropped = translate(config["layer"])
    if kind == "TimeDistributed":
        if settings["type"] not in ("Dense", "Activation", "Dropout"):  # these act per step anyway
            raise Refusal(f"TimeDistributed {settings['type']}")
        return settings, dropped
    if config.get("merge_mode", "concat") != "concat":
        raise Refusal(f"Bidirectional with merge_mode={config['merge_mode']!r:.40}")
    if backward := config.get("backward_layer"):
        mirrored = {**backward, "config": {**backward["config"], "go_backwards": False}}
        if translate(mirrored)[0] != settings:
            raise Refusal("Bidirectional with a backward layer of its own")
    return settings | {"bidirectional": True}, dropped


def _shown(given: Any) -> str:
    return "a function or object of its own" if isinstance(given, dict) else f"{given!r:.40}"


def _respell(kind: str, config: Config, entry: Config) -> None:
    """Drop what only repeats a default, and bring Keras 2's names up to date."""
    if kind == "LeakyReLU" and "alpha" in config:
        config["negative_slope"] = config.pop("alpha")
    for key, default in (("strides", "pool_size"), ("value_dim", "key_dim")):
        if default in config and config.get(key) == config[default]:
            del config[key]
    if axes := config.get("attention_axes"):
        shapes = (entry.get("build_config") or {}).get("shapes_dict") or config
        if axes == list(range(1, len(shapes["query_shape"]) - 1)):
            del config["attention_axes"]
    for key in ("query_shape", "key_shape", "value_shape"):
        config.pop(key, None)


def _value(key: str, given: Any) -> Any:
    """NotImplemented if we have no way to say it."""
    if isinstance(given, list) and key not in _ORDERED:
        values = [_value(key, each) for each in given]
        is_one = len(values) == 1 or (
            key != "axis" and values and values.count(values[0]) == len(values)
        )
        return values[0] if is_one and isinstance(values[0], int) else values
    if not isinstance(given, dict):
        return given
    name, options = given.get("class_name"), given.get("config") or {}
    if key.endswith("_regularizer") and name in ("L1", "L2", "L1L2"):
        return {norm: options[norm] for norm in ("l1", "l2") if norm in options}
    if key.endswith("_initializer"):
        name = initializers.name_of(str(name))
        if name == "random_normal" and not options.get("mean"):
            return name if (deviation := options.get("stddev", 0.05)) == 0.05 else deviation
        if name in initializers.NAMES and all(
            value == _INITIALIZER_DEFAULTS.get(option, value) for option, value in options.items()
        ):
            return name
    return NotImplemented
