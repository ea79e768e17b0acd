"""Watching the layers: a warm run's whole time, from Python, with it on and off"""

import time
from statistics import median

from benchmarks.bench import header, network, row, spread
from lab.experiment import with_values
from lab.jobs.queue import submit_run
from lab.presets import load_experiment
from lab.store import Workspace

NETWORKS = {"dense": 40, "cnn-1d": 25, "lenet": 8, "lstm": 12, "batch-norm-cnn": 4}


def measure(bench):
    workspace = Workspace(bench.folder / "runs")
    experiments = [(network(name), epochs) for name, epochs in NETWORKS.items()]
    header("network", "off", "cost by the clock", "cost by the probes' own timing", "probes")
    for experiment, epochs in [*experiments, (load_experiment("resnet-18-small"), 3)]:

        def train(watched, experiment=experiment, epochs=epochs):
            settings = {"epochs": epochs, "early_stopping": False, "watch_layers": watched}
            values = {f"training.{key}": value for key, value in settings.items()}
            run = submit_run(workspace, with_values(experiment, values))
            started = time.perf_counter()
            while run.is_active:
                time.sleep(0.02)
            return time.perf_counter() - started, run.probes()

        train(True)  # compiles
        pairs = [(train(False)[0], *train(True)) for _ in range(bench.rounds)]
        row(
            experiment.name,
            f"{median(off for off, *_ in pairs):.1f} s",
            spread([100 * (on / off - 1) for off, on, _ in pairs], "%", 1),
            spread([100 * sum(x["took"] for x in probes) / on for _, on, probes in pairs], "%", 1),
            median(len(probes) for *_, probes in pairs),
        )
