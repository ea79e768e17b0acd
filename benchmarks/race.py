"""Time until a pruned sweep reaches KerasTuner's final best score, from a cold start"""

import math
import shutil
import time
from statistics import geometric_mean, median

from benchmarks.bench import header, network, row, spread
from benchmarks.sweep import WIDTHS, space_for
from lab.experiment import with_values
from lab.store import Workspace

TRIALS, EPOCHS, SEEDS = 12, 9, 5


def measure(bench):
    header(
        "network", "seed", "tuner", "its best", "found after", "ended after", "LayerLab", "ratio"
    )
    ratios = {name: [] for name in WIDTHS}
    for seed in range(SEEDS):
        for name in WIDTHS:
            ratios[name].append(race(bench, name, seed))
    print()
    header(
        "network", "against RandomSearch's whole time", "against the time that it found its best"
    )
    for name, pairs in ratios.items():
        row(name, *(spread(each, "×", 1) for each in zip(*pairs, strict=True)))
    medians = [[median(x) for x in zip(*pairs, strict=True)] for pairs in ratios.values()]
    means = (geometric_mean(x) if all(x) else 0 for x in zip(*medians, strict=True))
    row("**geometric mean**", *(f"**{mean:.1f}×**" for mean in means))


def race(bench, name, seed):
    """A score that is not reached within the tuner's own time counts as a ratio of 0."""
    search = {"trials": 10_000, "seed": seed, "space": space_for(name)}
    experiment = with_values(network(name), {"training.epochs": EPOCHS, "sweep": search})
    peers = {}
    for tuner in ["RandomSearch", "Hyperband"][: 2 if seed == 0 else 1]:
        job = {"tuner": tuner, "space": space_for(name), "trials": TRIALS, "seed": seed}
        result, seconds = bench.peer(experiment, tune=job)
        peers[tuner] = (result["accuracy"], result["found"] - (time.time() - seconds), seconds)
    reached = times_to_reach(bench, experiment, peers)
    for tuner, (score, found, ended) in peers.items():
        ours = reached[tuner]
        times = (f"{x:.1f} s" if x < math.inf else "not reached" for x in (found, ended, ours))
        row(name, seed, tuner, f"{score:.4f}", *times, f"{ended / ours:.1f}×")
    _, found, ended = peers["RandomSearch"]
    return ended / reached["RandomSearch"], found / reached["RandomSearch"]


def times_to_reach(bench, experiment, peers):
    shutil.rmtree(bench.folder / "runs", ignore_errors=True)
    file, reached, started = bench.file(experiment), dict.fromkeys(peers, math.inf), time.time()
    sweep = Workspace(bench.folder / "runs").find(
        bench.layerlab("sweep", file, "--detach")[0]["id"]
    )
    while waiting := [
        tuner
        for tuner, (_, _, limit) in peers.items()
        if reached[tuner] == math.inf and time.time() - started < limit
    ]:
        time.sleep(0.2)
        best = sweep.summary().score or 0
        for tuner in waiting:
            if best >= peers[tuner][0] - 1e-6:  # Keras averages in float32
                reached[tuner] = time.time() - started
    bench.layerlab("shutdown")
    return reached
