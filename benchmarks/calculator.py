"""Calculator: counting a network, beside building it in Keras and counting"""

import subprocess
import sys
import time

from benchmarks.bench import header, row, spread
from lab.calculator.ledger import Ledger
from lab.presets import load_experiment
from lab.recipe import calculate

_KERAS = """
import time, keras
for _ in range(2):  # the first also starts the backend
    started = time.perf_counter()
    model = keras.applications.{name}(weights=None)
    params, seconds = model.count_params(), time.perf_counter() - started
open({path!r}, "w").write(model.to_json())
print(params, seconds)
"""


def timed(work):
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def measure(bench):
    header("network", "analysis", "with memory", "Keras", "ratio of the analysis")
    imported = bench.folder / "model.json"
    for name, source in (
        ("ResNet50", "resnet-50"),
        ("ResNet152", "resnet-152"),
        ("InceptionV3", imported),
    ):
        ours, whole, theirs = [], [], []
        for _ in range(bench.rounds):
            script = _KERAS.format(name=name, path=str(imported))
            done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
            params, seconds = done.stdout.split()
            experiment = load_experiment(source)
            ours.append(timed(lambda e=experiment: calculate(e, None).params))
            whole.append(timed(lambda e=experiment: Ledger.of(e).totals))
            theirs.append(1000 * float(seconds))
            assert calculate(experiment, None).params == int(params)
        ratios = [b / a for a, b in zip(ours, theirs, strict=True)]
        times = (spread(ours, " ms", 1), spread(whole, " ms", 1), spread(theirs, " ms", 0))
        row(name, *times, spread(ratios, "×", 0))
