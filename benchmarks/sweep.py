"""Sweeps: the same 16 trials of 4 epochs, unpruned, from a cold start"""

import shutil
from statistics import geometric_mean, median

from benchmarks.bench import header, network, row, spread
from lab.experiment import with_values

WIDTHS = {"dense": [64, 128, 256], "lenet": [60, 120, 180], "lstm": [32, 48, 64]}


def measure(bench):
    header("network", "LayerLab", "KerasTuner", "ratio", "best accuracy: ours, KerasTuner's")
    ratios = [compare(bench, name) for name in WIDTHS]
    row("**geometric mean**", "", "", f"**{geometric_mean(ratios):.2f}×**", "")


def space_for(name):
    return {
        "training.optimizer.learning_rate": {"low": 1e-4, "high": 1e-2, "scale": "log"},
        "model.layers.drop.rate": {"low": 0, "high": 0.5},
        "model.layers.hidden.units": {"values": WIDTHS[name]},
    }


def compare(bench, name):
    rounds = []
    for seed in range(bench.rounds):
        search = {"trials": 16, "prune": False, "seed": seed, "space": space_for(name)}
        experiment = with_values(network(name), {"training.epochs": 4, "sweep": search})
        shutil.rmtree(bench.folder / "runs", ignore_errors=True)
        sweep, ours = bench.layerlab("sweep", bench.file(experiment))
        bench.layerlab("shutdown")
        peer, theirs = bench.peer(experiment, trials=[t["values"] for t in sweep["trials"]])
        best = max(trial["best"]["val_accuracy"] for trial in sweep["trials"])
        rounds.append((ours, theirs, theirs / ours, best, peer["accuracy"]))
    ours, theirs, ratios, *accuracies = zip(*rounds, strict=True)
    row(
        name,
        f"{median(ours):.1f} s",
        f"{median(theirs):.1f} s",
        spread(ratios, "×"),
        ", ".join(f"{median(each):.3f}" for each in accuracies),
    )
    return median(ratios)
