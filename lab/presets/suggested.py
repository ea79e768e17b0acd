"""A small network that suits a data set, to start from."""

from math import prod
from typing import Any

from lab.data import DataCard, Dataset
from lab.experiment import Experiment, validate
from lab.portable.alignments import frames_needed
from lab.portable.batch import real_steps

_STEPS, _EPOCHS = 2500, (8, 150)  # about so many steps, within so many epochs


def suggested(experiment: Experiment, dataset: Dataset, pretrained: bool = False) -> Experiment:
    """On the same task and data. Any augmentation stays."""
    card, count = dataset.card, len(dataset.indices["train"])
    batch_size = 16 if count < 500 else 32 if count < 5000 else 64 if count < 100_000 else 512
    training: dict[str, Any] = {
        "batch_size": batch_size,
        "epochs": min(max(_STEPS * batch_size // count, _EPOCHS[0]), _EPOCHS[1]),
        "patience": 10 if count > 1000 else 30,
        "augmentation": experiment.training.augmentation,
    }
    if count < 1000 and card.classes and dataset.is_validated:  # accuracy would be too coarse
        training["objective"] = "val_loss"
    backbone = [{"type": "Pretrained", "name": "backbone", "network": "mobilenet_v3_small"}]
    layers = [*backbone, _pool("Average", 2), _dropout(0.2)] if pretrained else _layers(card)
    if for_sequences := _FOR_SEQUENCES.get(card.encoding["target"]["kind"]):
        layers, own = for_sequences(dataset)
        training |= own
    model = {"layers": [*layers, "Output"]}
    name = dataset.data.name.partition(".")[0][:200] or "experiment"
    return validate(
        {
            "name": name,
            "task": experiment.task,
            "data": dataset.data,
            "model": model,
            "training": training,
        }
    )


def _dropout(rate: float) -> dict[str, Any]:
    return {"type": "Dropout", "rate": rate}


def _pool(kind: str, axes: int) -> dict[str, Any]:
    return {"type": f"Global{kind}Pooling{axes}D", "name": "pool"}


def _layers(card: DataCard) -> list[Any]:
    shape, dense = card.input_shape, {"type": "Dense", "units": 64, "activation": "relu"}
    if card.kind == "text" and card.encoding["tokens"] == "words":
        return [{"type": "Embedding", "output_dim": 32}, _dropout(0.6), _pool("Average", 1)]
    if card.kind == "text":
        reader = {"type": "Conv1D", "filters": 64, "kernel_size": 5, "padding": "same"}
        return [{"type": "Embedding", "output_dim": 16}, reader, "ReLU", _pool("Max", 1)]
    if len(shape) == 1:
        return [dense, _dropout(0.1), dense] if card.classes else [dense]
    if "horizon" in card.encoding or len(shape) > 4 or prod(shape) < 64:
        return ["Flatten", dense]
    axes, side, layers = len(shape) - 1, min(shape[:-1]), list[Any]()
    while not layers or (side > (32 if axes == 1 else 6) and len(layers) < 6):
        stride = 4 if side > 1000 else 2 if layers or side > 40 else 1
        filters = min((32 if axes == 1 else 16) * 2 ** len(layers), 96)
        window = {"kernel_size": 2 * stride + 1 if axes == 1 else 3, "strides": stride}
        layers.append({"type": "ConvBlock", "filters": filters, **window})
        side //= stride
    return [*layers, _pool("Average", 1) if axes == 1 else "Flatten", _dropout(0.2)]


def _embedding(size: int, name: str = "vectors") -> dict[str, Any]:
    return {"type": "Embedding", "name": name, "output_dim": size}


def _gru(name: str, units: int, **more: Any) -> dict[str, Any]:
    return {"type": "GRU", "name": name, "units": units, "return_sequences": True, **more}


def _recurrent_training(dataset: Dataset, batch_size: int) -> dict[str, Any]:
    count = len(dataset.indices["train"])
    batch_size = min(batch_size, 16) if count < 500 else batch_size
    return {
        "optimizer": {"type": "Adam", "learning_rate": 5e-3, "global_clipnorm": 1},
        "schedule": {"type": "CosineDecay"},
        "batch_size": batch_size,
        "epochs": min(max(2000 * batch_size // count, 3), _EPOCHS[1]),
    }


def _to_continue(dataset: Dataset) -> tuple[list[Any], dict[str, Any]]:
    are_words = dataset.card.encoding["tokens"] == "words"
    layers = [_embedding(64 if are_words else 32), _gru("gru", 128 if are_words else 256)]
    return [*layers, _dropout(0.4 if are_words else 0.1)], _recurrent_training(dataset, 32)


def _to_embed(dataset: Dataset) -> tuple[list[Any], dict[str, Any]]:
    count = len(dataset.indices["train"])
    return [_embedding(100 if count > 10_000 else 50)], {
        "optimizer": {"type": "Adagrad", "learning_rate": 0.1},
        "batch_size": 32 if count > 10_000 else 16,
        "epochs": min(max(100_000 // count, 5), 30),
    }


def _to_rewrite(dataset: Dataset) -> tuple[list[Any], dict[str, Any]]:
    encoder = [_embedding(32, "source"), _gru("reader", 96, bidirectional=True)]
    decoder = [
        _embedding(32, "target"),
        _gru("writer", 128),
        {"type": "CrossAttention", "name": "attention"},
    ]
    hidden = {"type": "Dense", "units": 128, "activation": "tanh"}
    layers = [*encoder, {"type": "Decoder", "name": "decoder"}, *decoder, hidden, _dropout(0.1)]
    return layers, _recurrent_training(dataset, 64)


def _to_transcribe(dataset: Dataset) -> tuple[list[Any], dict[str, Any]]:
    """It halves the frames while every transcript keeps room to spare."""
    examples, layers = dataset.examples, list[Any]()
    room = (real_steps(examples.x) / frames_needed(examples.y).clip(1)).min()
    while not layers or (room >= 3 and len(layers) < 8):
        window = {"kernel_size": 5, "strides": 2 if room >= 2 else 1, "padding": "same"}
        layers.append({"type": "Conv1D", "filters": 64, "activation": "relu", **window})
        room /= 2
    reader = _gru("gru", 96, bidirectional=True)
    return [*layers, reader, _dropout(0.2)], _recurrent_training(dataset, 32)


_FOR_SEQUENCES = {
    "next": _to_continue,
    "context": _to_embed,
    "text": _to_rewrite,
    "transcript": _to_transcribe,
}
