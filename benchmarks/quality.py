"""Quality: test accuracy over seeds, and the whole command's time from a cold start"""

from benchmarks.bench import header, row, spread
from lab.experiment import with_values
from lab.presets import load_experiment


def measure(bench):
    experiments = [load_experiment(name) for name in ("small-cnn", "row-lstm")]
    header("experiment", "test accuracy", "time")
    for experiment in experiments:
        accuracies, times = [], []
        for seed in range(bench.rounds):
            file = bench.file(with_values(experiment, {"training.seed": seed}))
            run, seconds = bench.layerlab("train", file)
            accuracies.append(bench.layerlab("evaluate", run["id"])[0]["metrics"]["accuracy"])
            times.append(seconds)
            bench.layerlab("shutdown")
        row(experiment.name, spread(accuracies, digits=3), spread(times, " s", 0))
