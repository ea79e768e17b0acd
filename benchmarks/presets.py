"""Presets: the whole `layerlab train`, from a cold start, once each"""

import os

from benchmarks.bench import header, row
from lab.presets import presets


def measure(bench):
    header("preset", "layers", "epochs", "test accuracy", "time")
    for name, preset in presets().items():
        if preset.experiment.data and name.startswith(
            tuple(os.environ.get("PRESETS", "").split(","))
        ):
            bench.layerlab("shutdown")
            run, seconds = bench.layerlab("train", name)
            accuracy = bench.layerlab("evaluate", run["id"])[0]["metrics"]["accuracy"]
            layers = len(bench.layerlab("calc", name)[0]["layers"])
            row(name, layers, len(run["history"]), f"{accuracy:.3f}", f"{seconds:.0f} s")
