"""The examples: the test score over seeds beside the baselines, and whether the export agrees"""

import os
import shutil
import subprocess
from statistics import fmean

import numpy as np
import pandas as pd

from benchmarks.bench import DATA, HERE, header, row, spread
from lab.data import NAMED
from lab.experiment import with_values
from lab.presets import load_experiment


def measure(bench):
    wanted = tuple(os.environ.get("EXAMPLES", "").split(","))
    header("example", "score", "network: mean (range)", "linear", "trivial", "time", "export")
    for path in sorted((HERE.parent / "examples").glob("*.yaml")):
        experiment = load_experiment(path)
        if (source := experiment.data.name) not in NAMED:
            source = str(DATA / source)
        if path.stem.startswith(wanted) and (source in NAMED or os.path.exists(source)):
            score(bench, with_values(experiment, {"data.source": source}))


def score(bench, experiment):
    results, times = [], []
    for seed in range(bench.rounds):
        bench.layerlab("shutdown")
        run, seconds = bench.layerlab(
            "train", bench.file(with_values(experiment, {"training.seed": seed}))
        )
        crops = ["--crops"] * experiment.name.startswith("photos") * (not seed)
        results.append(bench.layerlab("evaluate", run["id"], *crops)[0])
        times.append(seconds)
    first, agreement = results[0], exported(bench, run["id"])
    name = next(x for x in ("mae", "auc", "accuracy") if x in first["metrics"])
    digits = 1 if first["metrics"][name] > 2 else 3

    def summary(values):
        return f"{fmean(values):.{digits}f} ({min(values):.{digits}f}–{max(values):.{digits}f})"

    baselines = (f"{first[key][name]:.{digits}f}" for key in ("linear_baseline", "baseline"))
    scores = summary([each["metrics"][name] for each in results])
    row(experiment.name, name, scores, *baselines, spread(times, " s", 0), agreement)
    if "with_crops" in first:
        gain = f"{first['metrics'][name]:.3f} → {first['with_crops'][name]:.3f}"
        row("", "with crops, first seed", gain, "", "", "", "")
    if experiment.training.class_weights:
        for label, scores in first["breakdown"].items():
            if scores["examples"]:
                recalls = summary([each["breakdown"][label]["recall"] for each in results])
                row("", f"recall of {label} ({scores['examples']} beats)", recalls, "", "", "", "")
        fair = (f"{first[key]['balanced_accuracy']:.3f}" for key in ("linear_baseline", "baseline"))
        row(
            "",
            "mean recall",
            summary([x["metrics"]["balanced_accuracy"] for x in results]),
            *fair,
            "",
            "",
        )


def exported(bench, id):
    """The largest difference over the whole source, in a Python that has no LayerLab."""
    if not (python := os.environ.get("LAYERLAB_PLAIN_PYTHON")):
        return ""
    folder = bench.folder / "export"
    shutil.rmtree(folder, ignore_errors=True)
    bench.layerlab("export", id, "--out", folder)
    source = folder / pd.read_json(folder / "training.json", typ="series")["source"]
    bench.layerlab("predict", id, source, "--out", folder / "ours.csv")
    for arguments in (("predict.py", source, "--out", "theirs.csv"), ("train.py", "--epochs", "1")):
        subprocess.run([python, "-E", *arguments], cwd=folder, check=True, capture_output=True)
    ours, theirs = (
        pd.read_csv(folder / f"{x}.csv").select_dtypes("floating") for x in ("ours", "theirs")
    )
    return f"{np.abs(ours - theirs).max(axis=None):.0e}"
