"""The learning-rate finder: accuracy after five epochs at its rate, and at a tenth and ten times"""

from benchmarks.bench import header, row
from lab.experiment import with_values
from lab.presets import load_experiment


def measure(bench):
    header("preset", "optimiser", "suggestion", "time", "÷10", "at it", "×10")
    for name in ("mlp", "lenet-5-small", "row-gru"):
        for optimizer in ("Adam", "SGD"):
            values = {"training.optimizer": optimizer, "training.epochs": 5}
            experiment = with_values(load_experiment(name), values)
            test, seconds = bench.layerlab("find-rate", bench.file(experiment))
            rates = (test["suggestion"] * factor for factor in (0.1, 1, 10))
            scores = [accuracy_at(bench, experiment, rate) for rate in rates]
            row(name, optimizer, test["suggestion"], f"{seconds:.0f} s", *scores)


def accuracy_at(bench, experiment, rate):
    file = bench.file(with_values(experiment, {"training.optimizer.learning_rate": rate}))
    run, _ = bench.layerlab("train", file, may_fail=True)
    return f"{run['best']['val_accuracy']:.3f}" if run["state"] == "done" else "diverged"
