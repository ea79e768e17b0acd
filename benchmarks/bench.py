"""Running LayerLab and its peer as users do: each as a process of its own."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np

from lab.experiment import dump_experiment
from lab.presets import load_experiment
from lab.recipe import dataset_of

HERE = Path(__file__).parent
DATA = Path(os.path.abspath(os.environ.get("LAYERLAB_DATA", ".")))


class Bench:
    def __init__(self, folder, rounds):
        self.folder, self.rounds = folder, rounds
        # The peer gets oneDNN too, as it would by default on a CPU with AVX-512.
        self.env = {"TF_ENABLE_ONEDNN_OPTS": "1", **os.environ}
        self.env["LAYERLAB_RUNS"] = str(folder / "runs")

    def _run(self, *command, may_fail=False):
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, *map(str, command)], env=self.env, capture_output=True, text=True
        )
        if done.returncode not in (0, int(may_fail)):
            sys.exit(done.stderr)
        return json.loads(done.stdout.splitlines()[-1]), time.perf_counter() - started

    def layerlab(self, *arguments, may_fail=False):
        """The command's JSON result, and its wall time."""
        return self._run("-m", "lab.cli", *arguments, "--json", may_fail=may_fail)

    def file(self, experiment):
        path = self.folder / "experiment.yaml"
        path.write_text(dump_experiment(experiment))
        return path

    def peer(self, experiment, **job):
        """Plain Keras on the same network and split. Its inputs come ready standardised."""
        dataset = dataset_of(experiment, self.folder / "peer-cache")
        card, arrays = dataset.card, {}
        for part in ("train", "validation"):
            x, y = (array[dataset.indices[part]] for array in dataset.arrays.values())
            arrays[f"x_{part}"] = ((x - card.mean) / np.sqrt(card.variance)).astype("float32")
            arrays[f"y_{part}"] = y
        np.savez(self.folder / "peer.npz", **arrays)
        job |= {
            "folder": str(self.folder),
            "layers": experiment.model.model_dump(exclude_defaults=True)["layers"],
            "mean": card.mean,
            "variance": card.variance,
            "epochs": experiment.training.epochs,
            "batch_size": experiment.training.batch_size,
        }
        return self._run(HERE / "peer.py", json.dumps(job))


def network(name):
    return load_experiment(HERE / "networks" / f"{name}.yaml")


def spread(values, unit="", digits=2):
    """The median, then the lowest and the highest."""
    middle, low, high = (f"{pick(values):.{digits}f}" for pick in (median, min, max))
    return f"{middle}{unit} ({low}–{high})"


def header(*titles):
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
