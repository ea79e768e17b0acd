"""Backbones: the largest difference from timm's feature maps, as a share of the largest value"""

import os
import subprocess

import numpy as np
from PIL import Image

from benchmarks.bench import HERE, header, row
from lab.data.locating import BUNDLED
from lab.experiment import validate
from lab.recipe import calculate
from lab.weights import starting_weights


def photos(height, width):
    opened = (Image.open(BUNDLED[name]).convert("RGB") for name in ("chelsea", "coffee", "brick"))
    return np.stack([each.resize((width, height), Image.Resampling.BOX) for each in opened])


def feature_maps(network, x):
    from lab.engine.network import Network

    layer = {"type": "Pretrained", "network": network, "size": min(x.shape[1:3])}
    experiment = validate({"model": {"input": x.shape[1:], "layers": [layer]}})
    built = Network(calculate(experiment, None).checked().layers, x.shape[1:])
    built.load(starting_weights(experiment, None))
    return np.asarray(built.keras(x.astype("float32")))


def measure(bench):
    if not (python := os.environ.get("LAYERLAB_TIMM_PYTHON")):
        return print("Set LAYERLAB_TIMM_PYTHON to a Python that has timm.")
    header("pictures", "network", "difference")
    for size in ((224, 224), (97, 130)):
        files = bench.folder / "x.npy", bench.folder / "timm.npz"
        np.save(files[0], x := photos(*size))
        subprocess.run([python, HERE / "timm_features.py", *files], check=True)
        for network, theirs in np.load(files[1]).items():
            difference = np.abs(feature_maps(network, x) - theirs).max() / np.abs(theirs).max()
            row("×".join(map(str, size)), network, f"{difference:.1e}")
