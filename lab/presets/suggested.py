"""A small network that suits a data set, to start from."""

from math import prod
from typing import Any

from lab.data import DataCard, Dataset
from lab.experiment import Experiment, validate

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
