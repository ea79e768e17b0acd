"""The weights that a Pretrained layer, or an Embedding with words' vectors, starts from."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np

from lab.data import DataCard
from lab.data.examples import Array
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.layers.backbones import BACKBONES
from lab.layers.base import INSIDE
from lab.layers.core import Embedding
from lab.layers.decoding import Decoder
from lab.layers.pretrained import Pretrained
from lab.portable import vectors, words
from lab.portable.batch import Encoding, naming
from lab.portable.vectors import Vectors

_FILE = "model.safetensors"
_SPREAD = 0.1  # of the known words' deviation
_ORDER = ("weight", "bias", "running_mean", "running_var")  # as Keras lists them


def pretrained_in(experiment: Experiment) -> list[Pretrained]:
    return [layer for layer in experiment.model.layers if isinstance(layer, Pretrained)]


def weights_path(layer: Pretrained) -> Path:
    """Downloads it, the first time."""
    if layer.weights_file:
        if not (path := Path(layer.weights_file)).is_file():
            raise Refusal(f"{layer.name}: its weights are missing from {path}.")
        return path
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    title, _, repository, revision = BACKBONES[layer.network]
    if isinstance(found := try_to_load_from_cache(repository, _FILE, revision=revision), str):
        return Path(found)
    try:
        return Path(str(hf_hub_download(repository, _FILE, revision=revision)))
    except Exception as error:  # the hub and its HTTP client raise many kinds
        raise Refusal(
            f"{layer.name}: {title} could not be downloaded ({type(error).__name__}). If this "
            f"machine is offline, fetch {_FILE} of {repository} from huggingface.co elsewhere, "
            "and name it in weights_file."
        ) from None


def with_vectors_in(experiment: Experiment, card: DataCard) -> list[tuple[Embedding, Encoding]]:
    """Each Embedding that starts from words' vectors, with the text that it reads."""
    found, encoding = [], card.encoding
    for layer in experiment.model.layers:
        encoding = encoding["target"] if isinstance(layer, Decoder) else encoding
        if isinstance(layer, Embedding) and layer.vectors:
            if "vocabulary" not in encoding:
                raise Refusal(f"{layer.name}: vectors are for words, and this data is not text.")
            found.append((layer, encoding))
    return found


def vectors_for(layer: Embedding, encoding: Encoding) -> Vectors:
    """Those of the data's words that its file has."""
    path = Path(layer.vectors or "")
    with naming(f"{layer.name}: {path}"):
        if (size := vectors.size_in(path)) != layer.output_dim:
            raise Refusal(f"its vectors have {size} numbers. Set output_dim to {size}.")
        found = _read(path, path.stat().st_mtime_ns, tuple(encoding["vocabulary"]))
        if not found.words:
            raise Refusal(f"it has none of the data's {encoding['tokens']}.")
    return found


@lru_cache(maxsize=2)
def _read(path: Path, changed: int, wanted: tuple[str, ...]) -> Vectors:
    return vectors.read(path, set(wanted))


def _table(layer: Embedding, encoding: Encoding, count: int) -> Array:
    """A word that the file lacks starts near the others' mean."""
    given, ids = vectors_for(layer, encoding), words.numbers(encoding)
    shape = layer.input_dim or count, layer.output_dim
    noise = np.random.default_rng(0).standard_normal(shape, np.float32)
    table = given.table.mean(axis=0) + _SPREAD * given.table.std(axis=0) * noise
    table[[ids[word] for word in given.words]] = given.table
    return np.asarray(table)


def starting_weights(experiment: Experiment, card: DataCard | None) -> dict[str, Array]:
    """By the keys of a run's own weights."""
    weights: dict[str, Array] = {}
    for embedding, encoding in with_vectors_in(experiment, card) if card else ():
        # A decoder has one more id, which starts an answer.
        count = len(words.RESERVED) + len(encoding["vocabulary"]) + ("target" not in encoding)
        weights[f"{embedding.name}.0"] = _table(embedding, encoding, count)
    for layer in pretrained_in(experiment):
        path = weights_path(layer)
        if layer.network in BACKBONES:
            own = _ported(layer, path)
        else:
            with np.load(path) as file:
                own = dict(file)
        weights |= {f"{layer.name}{INSIDE}{key}": value for key, value in own.items()}
    return weights


def _ported(layer: Pretrained, path: Path) -> dict[str, Array]:
    from safetensors import SafetensorError, safe_open

    wrong = Refusal(f"{layer.name}: {path} does not hold the weights of {layer.network}.")
    weights = {}
    try:
        with safe_open(path, "numpy") as file:
            keys = {key.replace(".", "_"): key for key in list(file.keys())}
            for each in (x for block in layer.blocks for x in block if hasattr(x, "trainable")):
                if not (found := [keys[k] for x in _ORDER if (k := f"{each.name}_{x}") in keys]):
                    raise wrong
                for index, value in enumerate(map(file.get_tensor, found)):
                    axes = (2, 3, 0, 1) if each.type == "DepthwiseConv2D" else (2, 3, 1, 0)
                    weights[f"{each.name}.{index}"] = (
                        value.transpose(axes) if value.ndim == 4 else value
                    )
    except SafetensorError:
        raise wrong from None
    return weights


def borrowed_encoding(experiment: Experiment) -> Encoding | None:
    """An earlier run's layers need the words and columns numbered as they were for it."""
    for layer in pretrained_in(experiment):
        if layer.network not in BACKBONES and layer.borrowed and not layer.borrowed.are_images:
            encoding: Encoding = json.loads(weights_path(layer).with_suffix(".json").read_bytes())
            return encoding
    return None
