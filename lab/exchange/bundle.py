"""The files that go with an exported model, so that it runs without LayerLab."""

import json
import re
import shutil
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

import lab
from lab import formatting
from lab.architecture import Analysis, Row
from lab.architecture.sight import fewest_steps
from lab.architecture.wiring import behind_preparation
from lab.arithmetic import UNKNOWN
from lab.data import DataCard, Dataset
from lab.data.locating import BUNDLED, locate
from lab.data.split import numbered
from lab.data.synthetic import MAKERS
from lab.exchange.code import keras_code
from lab.experiment import Experiment
from lab.layers.convolution import Convolution
from lab.layers.core import Output
from lab.layers.preprocessing import Normalization
from lab.schedules import Constant
from lab.store import Run
from lab.weights import pretrained_in, with_vectors_in

_TEMPLATES, _LAB = Path(__file__).parent / "templates", Path(lab.__file__).parent
_PACKAGES = "keras numpy pandas pyarrow pillow pillow-heif psutil regex charset-normalizer"
_PACKAGES += " python-calamine scipy soundfile"


def write_bundle(run: Run, dataset: Dataset | None, folder: Path) -> None:
    """All but the model itself. The user's text goes into JSON alone, and never into code."""
    card, experiment, analysis = run.card, run.experiment, run.analysis()
    (folder / "preprocessing").mkdir()
    for path in (*(_LAB / "portable").glob("*.py"), _LAB / "errors.py"):
        code = re.sub(r"from lab(\.portable)?\b", "from preprocessing", path.read_text("utf-8"))
        (folder / "preprocessing" / path.name).write_text(code, "utf-8")
    for template in _TEMPLATES.glob("*.txt"):
        shutil.copyfile(template, folder / template.stem)
    if left_out := _left_out(experiment, analysis):
        with (folder / "README.md").open("a", encoding="utf-8") as file:
            file.write(f"It leaves out the run's {formatting.listing(left_out, 10)}.\n")
    backend = run.status.plan.backend if run.status.plan else "tensorflow"
    pins = [f"{name}=={version(name)}" for name in _PACKAGES.split()]
    shortest = {"shortest": fewest_steps(analysis)} if card.is_of_any_length else {}
    texts = {
        "requirements.txt": "\n".join([*pins, f"{backend}=={run.status.versions[backend]}", ""]),
        "network.py": keras_code(_with_preparation(analysis, card)),
        "encoding.json": json.dumps(card.encoding | shortest, indent=1),
        "training.json": json.dumps(_training(experiment, analysis, card, folder), indent=1),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    np.save(folder / "split.npy", _split(dataset))


def _with_preparation(analysis: Analysis, card: DataCard) -> Analysis:
    rows, own = [], analysis.by_name
    for layer in behind_preparation(analysis.layers, card):
        row = own.get(layer.name) or Row(layer, layer, output_shape=analysis.input_shape)
        rows.append(row._replace(layer=layer))
    steps = UNKNOWN if card.is_of_any_length else analysis.input_shape[0]
    return replace(analysis, input_shape=(steps, *analysis.input_shape[1:]), rows=tuple(rows))


def _split(dataset: Dataset | None) -> Any:
    if dataset is None:
        return np.zeros(0, np.int8)
    part = numbered(dataset.indices, len(dataset.examples.x))
    return part[: len(part) - dataset.examples.extra]


def _source(source: str, folder: Path) -> str:
    """A set that comes with LayerLab goes along. The user's own data stays where it is."""
    if make := MAKERS.get(source):
        arrays: Any = make()
        np.savez_compressed(folder / "data.npz", **arrays)
    elif source in BUNDLED:
        shutil.copyfile(BUNDLED[source], folder / f"data{BUNDLED[source].suffix}")
    else:
        return source if Path(source).is_absolute() else str(locate(source))
    shutil.copyfile(BUNDLED["co2"].with_name("LICENSES.txt"), folder / "data-licences.txt")
    return next(folder.glob("data.*")).name


def _training(
    experiment: Experiment, analysis: Analysis, card: DataCard, folder: Path
) -> dict[str, Any]:
    assert experiment.data
    training, pretrained = experiment.training, {x.name for x in pretrained_in(experiment)}
    pretrained |= {layer.name for layer, _ in with_vectors_in(experiment, card)}
    optimizer = training.optimizer.model_dump(exclude_none=True)
    # On a CPU, TensorFlow's gradient of a strided 1×1 convolution can write outside its buffer.
    is_risky = any(
        isinstance(x := row.applied, Convolution)
        and row.trainable_params
        and max(x.per_axis(x.kernel_size)) == 1 < max(x.per_axis(x.strides))
        for row in analysis.rows
    )
    return {
        "source": _source(experiment.data.source, folder),
        "optimizer": [optimizer.pop("type"), optimizer],
        **{key: getattr(training, key) for key in ("epochs", "batch_size", "seed")},
        "patience": training.patience if training.early_stopping else training.epochs,
        "augmentation": _keras_augmentation(experiment) if card.are_images else [],
        "start_from_the_kept_model": [
            row.name
            for row in analysis.rows
            if row.params and (row.owner in pretrained or isinstance(row.layer, Normalization))
        ],
        "target_mean": card.target_mean,
        "target_scale": card.target_scale,
        "environment": {"TF_ENABLE_ONEDNN_OPTS": "0"} if is_risky else {},
    }


def _keras_augmentation(experiment: Experiment) -> list[Any]:
    given, edge = experiment.training.augmentation, {"fill_mode": "nearest"}
    layers = {
        "mirror": ("RandomFlip", {"mode": "horizontal"}),
        "flip": ("RandomFlip", {"mode": "vertical"}),
        "crop": (
            "RandomTranslation",
            {"height_factor": given.crop, "width_factor": given.crop} | edge,
        ),
        "zoom": ("RandomZoom", {"height_factor": given.zoom} | edge),
        "rotation": ("RandomRotation", {"factor": given.rotation / 360} | edge),
        "shear": ("RandomShear", {"x_factor": float(np.tan(np.radians(given.shear)))} | edge),
        "contrast": ("RandomContrast", {"factor": given.contrast}),
        "brightness": ("RandomBrightness", {"factor": given.brightness / 2}),
    }
    return [layers[name] for name in given.active if name in layers]


def _left_out(experiment: Experiment, analysis: Analysis) -> list[str]:
    training, data = experiment.training, experiment.data
    uses = {
        "extra data": data and data.extra,
        "schedule": not isinstance(training.schedule, Constant),
        "class weights": training.class_weights,
        "label smoothing": training.label_smoothing,
        "layers' own optimisers": any(getattr(x, "optimizer", None) for x in analysis.layers),
        "auxiliary heads": any(isinstance(x, Output) for x in analysis.layers[:-1]),
        "gentler fine-tuning": any(x.frozen < len(x.blocks) for x in pretrained_in(experiment)),
        "colour shifts and noise": {"color_shift", "pca_color", "noise"}
        & {*training.augmentation.active},
    }
    return [name for name, is_used in uses.items() if is_used]
