"""Memory: the training estimate, beside how far a process grows when it trains"""

import subprocess
import sys
from statistics import median

from benchmarks.bench import header, row
from lab import formatting
from lab.exchange.code import keras_code
from lab.presets import load_experiment
from lab.recipe import calculate

NETWORKS = {"vgg-16": 16, "resnet-50": 32, "googlenet": 32, "alexnet": 32, "row-lstm": 8192}
_FIT = """
import resource, numpy as np, psutil
x = np.random.default_rng(0).random(({batch}, *{shape}), "float32")
float(keras.ops.sum(keras.ops.ones((64, 64)) @ keras.ops.ones((64, 64))))
before = psutil.Process().memory_info().rss
model = build_model()
losses = ["sparse_categorical_crossentropy"] * len(model.outputs)
model.compile(keras.optimizers.{optimizer}, losses)
y = [np.zeros({batch})] * len(model.outputs)
model.fit(x, y if y[1:] else y[0], batch_size={batch}, epochs=4, verbose=0)
print(1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""


def in_keras(experiment):
    analysis, optimizer = calculate(experiment, None), experiment.training.optimizer
    script = keras_code(analysis).partition("if __name__")[0] + _FIT.format(
        batch=experiment.training.batch_size,
        shape=analysis.input_shape,
        optimizer=f"{optimizer.type}({'momentum=0.9' * hasattr(optimizer, 'momentum')})",
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return int(done.stdout)


def measure(bench):
    header("network", "batch", "estimate", "`fit`", "error", "LayerLab", "error")
    for name, batch in NETWORKS.items():
        file = bench.folder / f"{name}.yaml"
        bench.layerlab("calc", name, "--batch-size", batch, "--out", file)
        timings = [bench.layerlab("measure", file)[0] for _ in range(bench.rounds)]
        theirs = median(in_keras(load_experiment(file)) for _ in range(bench.rounds))
        estimate, ours = timings[0]["estimated_memory"], median(x["peak_memory"] for x in timings)
        cells = [
            cell
            for measured in (theirs, ours)
            for cell in (formatting.memory(measured), f"{estimate / measured - 1:+.0%}")
        ]
        row(name, batch, formatting.memory(estimate), *cells)
