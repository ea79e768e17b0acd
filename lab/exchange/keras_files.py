"""A Keras model's architecture, from its configuration. That is read as data, and never run."""

import json
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from lab import formatting
from lab.architecture import analyse
from lab.errors import Refusal
from lab.exchange.keras_layers import Config, by_constant, translate
from lab.experiment import Experiment, validate
from lab.experiment.editing import with_layers
from lab.experiment.parts import MAX_LAYERS, unique_name
from lab.layers.base import INPUT

MAX_BYTES = 16_000_000
_MODELS = ("Functional", "Model", "Sequential")
_MASKS = ("mask", "query_mask", "value_mask", "key_mask")
_MASK_OPERATIONS = (
    "NotEqual",
    "Any",
)  # how a padding mask is spelt out. Ours follow by themselves.

_MASK, _FOLLOWED, _CONSTANT = "a mask", "followed by", "a constant"

Source = tuple[str, int, int]  # a layer, which call of it, and which of that call's outputs


class Opened(NamedTuple):
    experiment: Experiment
    notes: tuple[str, ...] = ()


def configuration_in(archive: IO[bytes]) -> bytes:
    try:
        with zipfile.ZipFile(archive) as opened, opened.open("config.json") as file:
            return file.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError):
        raise Refusal(
            "it is not a Keras 3 .keras file. Save the model again, or its model.to_json()."
        ) from None


def parse_keras(content: bytes, name: str) -> Opened:
    if len(content) > MAX_BYTES:
        raise Refusal(f"its configuration is over {MAX_BYTES // 10**6} MB, the limit.")
    reader = _Reader()
    try:
        results = reader.model(json.loads(content, object_hook=_plain), None)
        return reader.finish(name, results)
    except Refusal:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise Refusal(f"it is not a Keras model's configuration ({error!r:.80}).") from None


def _is_layer(entry: Config) -> bool:
    return isinstance(entry.get("config"), dict) and "name" in entry["config"]


def _plain(value: Config) -> Any:
    is_wrapped = value.get("class_name") in ("__tuple__", "__numpy__", "__tensor__")
    return value["config"]["value"] if is_wrapped else value


class _Reader:
    def __init__(self) -> None:
        self.layers: list[Config] = []
        self.calls = 0
        self.shape: list[Any] | None = None
        self.taken: set[str] = set()
        self.first_use: dict[int, Config] = {}  # by the id of a layer's entry
        self.unsupported: dict[str, str] = {}
        self.dropped: dict[str, list[str]] = defaultdict(list)

    def model(self, entry: Config, inputs: list[str] | None) -> list[str]:
        """Add a model's layers, and name its outputs. The outermost has no `inputs`."""
        if entry["class_name"] not in _MODELS:
            raise Refusal(
                f"{entry['class_name']!s:.60} is a subclassed model or a single layer. Only "
                "Sequential and functional models store their layers."
            )
        config = entry["config"]
        entries = config["layers"]
        if len(entries) > MAX_LAYERS + 1:
            raise Refusal(f"it has {len(entries):,} layers, and the limit is {MAX_LAYERS:,}.")
        if inputs is None:
            self._read_input(entry)
        if entry["class_name"] == "Sequential":
            current = inputs or [INPUT]
            for each in entries:
                if each["class_name"] != "InputLayer":
                    current = self.call(each, current)
            return current
        return self._graph(config, inputs or [INPUT])

    def _read_input(self, entry: Config) -> None:
        configs = [each["config"] for each in entry["config"]["layers"]]
        if (count := len(list(_sources(entry["config"].get("input_layers"))))) > 1:
            raise Refusal(f"it has {count} inputs, and a network here has one.")
        shapes = [x.get("batch_shape") or x.get("batch_input_shape") for x in configs]
        shapes.append((entry.get("build_config") or {}).get("input_shape"))
        self.shape = next((shape[1:] or [1] for shape in shapes if shape), None)

    def _graph(self, config: Config, inputs: list[str]) -> list[str]:
        made = dict(zip(_sources(config["input_layers"]), inputs, strict=True))
        asked = set(
            _sources([config["output_layers"], [x["inbound_nodes"] for x in config["layers"]]])
        )
        waiting = []
        for entry in config["layers"]:
            name = entry.get("name") or entry["config"]["name"]
            # Some versions count a nested model's own input as its first call.
            skipped = entry["class_name"] in _MODELS and all(s[:2] != (name, 0) for s in asked)
            calls = enumerate(entry["inbound_nodes"], skipped)
            waiting += [(entry, name, number, *_arguments(node)) for number, node in calls]
        if len(waiting) > MAX_LAYERS:
            raise Refusal(f"it applies {len(waiting):,} layers, and the limit is {MAX_LAYERS:,}.")
        while waiting:
            stuck = []
            for entry, name, number, sources, options in waiting:
                if all(source in made for source in sources):
                    outputs = self.call(entry, [made[source] for source in sources], options)
                    # An unsupported layer may have more outputs. It is refused in the end.
                    made |= {s: outputs[0] for s in asked if s[:2] == (name, number)}
                    made |= {(name, number, index): x for index, x in enumerate(outputs)}
                else:
                    stuck.append((entry, name, number, sources, options))
            if len(stuck) == len(waiting):
                missing = next(s[0] for call in stuck for s in call[3] if s not in made)
                raise Refusal(f'the layer "{missing:.64}" is not supported, or not connected.')
            waiting = stuck
        return [made[source] for source in _sources(config["output_layers"])]

    def call(self, entry: Config, inputs: list[str], options: Config | None = None) -> list[str]:
        self.calls += 1  # nested models that are each applied many times multiply
        if self.calls > 2 * MAX_LAYERS or len(self.layers) == MAX_LAYERS:
            raise Refusal(f"it has over {MAX_LAYERS:,} layers, the limit.")
        if entry["class_name"] in _MODELS:
            return self.model(entry, inputs)
        if entry["class_name"] in _MASK_OPERATIONS:
            return [_MASK]
        name = unique_name(str(entry["config"].get("name") or entry["class_name"]), self.taken)
        options = {key: value for key, value in (options or {}).items() if value}
        # A layer given as another's activation becomes the next one.
        if isinstance(inner := entry["config"].get("activation"), dict) and _is_layer(inner):
            entry["config"]["activation"], entry[_FOLLOWED] = "linear", inner
        try:
            if _MASK in inputs:
                raise Refusal(f"{entry['class_name']} of a mask")
            if (settings := by_constant(entry, options.get(_CONSTANT))) is None:
                settings, dropped = translate(entry)
            else:
                options, dropped = {}, []
            if settings["type"] == "MultiHeadAttention":
                settings["use_causal_mask"] = bool(options.pop("use_causal_mask", False))
                inputs = inputs[:1] if len(set(inputs)) == 1 else inputs
            if options:
                raise Refusal(f"{entry['class_name']} called with {next(iter(options))!s:.40}")
        except Refusal as refusal:
            self.unsupported[name] = str(refusal)[:120]
            settings, dropped = {}, []
        for key in dropped:
            self.dropped[key].append(name)
        settings |= {"name": name, "inputs": inputs}
        first = self.first_use.setdefault(id(entry), settings)
        if first is not settings and ("trainable" in first or first.get("type") == "Normalization"):
            if first.get("use_causal_mask") != settings.get("use_causal_mask"):
                self.unsupported[name] = "attention that is shared, but causal only once"
            settings = {"type": "Reuse", "name": name, "layer": first["name"], "inputs": inputs}
        self.layers.append(settings)
        return self.call(entry[_FOLLOWED], [name]) if _FOLLOWED in entry else [name]

    def finish(self, name: str, results: list[str]) -> Opened:
        if self.unsupported:
            listed = [f"{layer} ({kind})" for layer, kind in self.unsupported.items()]
            raise Refusal(
                f"it has layers that are not supported: {formatting.listing(listed, 12)}."
            )
        if _MASK in results:
            raise Refusal("one of its outputs is a mask, which is not supported.")
        used = {source for layer in self.layers for source in layer["inputs"]}
        # Keras lists the main output first, and here it comes last.
        self.layers.sort(key=lambda layer: layer["name"] == results[0] and results[0] not in used)
        document = {"name": name, "model": {"input": self.shape, "layers": self.layers}}
        model = validate(document).model
        rows = analyse(model, model.input_shape).by_name
        shared = {layer.get("layer") for layer in self.layers}
        for layer in self.layers:
            is_flat = len(rows[layer["name"]].output_shape or ()) == 1
            if layer["type"] == "Dense" and is_flat and layer["name"] in set(results) - shared:
                layer["type"] = "Output"
        experiment = validate(document)
        notes = [
            f"Left out {key} of {formatting.listing(names)}, which changes no shape or count."
            for key, names in self.dropped.items()
        ]
        return Opened(with_layers(experiment, experiment.model.layers), tuple(notes))


def _sources(value: Any) -> Iterator[Source]:
    """Every reference to a tensor. Keras 2 writes bare lists, and Keras 3 wraps them."""
    if isinstance(value, dict):
        is_tensor = value.get("class_name") == "__keras_tensor__"
        yield from _sources(value["config"]["keras_history"] if is_tensor else list(value.values()))
    elif isinstance(value, list):
        if [type(each) for each in value[:3]] == [str, int, int]:
            yield value[0], value[1], value[2]
            value = value[3:]
        for each in value:
            yield from _sources(each)


def _arguments(node: Any) -> tuple[list[Source], Config]:
    """A call's input tensors, and its other arguments."""
    if isinstance(node, dict):
        values, options = list(node["args"]), dict(node["kwargs"])
    else:
        values, options = [each[:3] for each in node], dict(node[0][3] if node[0][3:] else {})
    roles = ("inputs", "sequences", "query", "value", "key")
    values += [options.pop(role) for role in roles if options.get(role)]
    if not all(any(_sources(value)) for value in values):
        options[_CONSTANT] = [value if not any(_sources(value)) else None for value in values]
    others = {key: value for key, value in options.items() if key not in (*_MASKS, "training")}
    return list(_sources(values)), others
