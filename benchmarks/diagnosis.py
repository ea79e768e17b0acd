"""Diagnosis: the first finding on broken and healthy experiments, and what its change does"""

import os

import numpy as np

from benchmarks.bench import HERE, header, row
from lab.data import load_dataset
from lab.experiment import Data, validate, with_values
from lab.experiment.files import read_yaml
from lab.presets import load_experiment


def write_variants(folder):
    """Parts of Fashion-MNIST with harder labels, which cases name as their source."""
    examples, rng = (
        load_dataset(Data(source="fashion-mnist"), folder / "cache").examples,
        np.random.default_rng(1),
    )
    x, y = examples.x[:8000], np.array(examples.y[:8000])
    is_kept = (y < 5) | (rng.random(len(y)) < 0.04)
    variants = {
        "few": (x[:1200], y[:1200]),
        "noisy": (x[:4000], np.where(rng.random(4000) < 0.25, rng.integers(0, 10, 4000), y[:4000])),
        "shuffled": (x[:3000], rng.permutation(y[:3000])),
        "one-rare": (x, (y == 2) & (rng.random(len(y)) < 0.6)),
        "five-rare": (x[is_kept], y[is_kept]),
        "shoes": (x, np.isin(y, (5, 7, 9))),
    }
    for name, (pictures, labels) in variants.items():
        np.savez(folder / f"{name}.npz", x=pictures, y=labels.astype(int))


def cases(group):
    for name, case in read_yaml((HERE / "cases" / f"{group}.yaml").read_bytes()).items():
        fault = case.pop("fault", None)
        if "preset" in case:
            experiment = with_values(load_experiment(case["preset"]), case.get("with", {}))
        else:
            experiment = validate({"data": {"source": "fashion-mnist"}, **case})
        yield experiment.but(name=name, sweep=None), fault


def measure(bench):
    write_variants(bench.folder)
    for group in os.environ.get("CASES", "tuned-on,held-out,subtle").split(","):
        print(f"\n### {group}\n")
        header("case", "fault", "first finding", "change", "before", "after", "verdict")
        results = [examine(bench, *case) for case in cases(group)]
        broken = [result for result in results if result["fault"]]
        healthy = [result for result in results if not result["fault"]]
        print(
            f"\nRight finding first: {sum(x['found'] == x['fault'] for x in broken)} of "
            f"{len(broken)}. Change helped: {sum(x['verdict'] == 'helped' for x in broken)} of "
            f"{len(broken)}. Healthy runs flagged: {sum(bool(x['found']) for x in healthy)} of "
            f"{len(healthy)}."
        )


def examine(bench, experiment, fault):
    run, _ = bench.layerlab("train", bench.file(experiment), may_fail=True)
    first = next(iter(bench.layerlab("diagnose", run["id"])[0]["findings"]), {})
    tried = {}
    if fault and first.get("change"):
        bench.layerlab("diagnose", run["id"], "--try", 1, may_fail=True)
        tried = bench.layerlab("diagnose", run["id"])[0]["findings"][0]["tried"]
    judged = bench.layerlab("show", tried["run"])[0] if tried else run
    scores = (run["best"] and run["best"][judged["objective"]["name"]], tried.get("score"))
    row(
        experiment.name,
        fault or "healthy",
        first.get("kind", "none"),
        first.get("change") or "",
        *(f"{score:.3f}" if score else "–" for score in scores),
        tried.get("verdict", ""),
    )
    return {"fault": fault, "found": first.get("kind"), "verdict": tried.get("verdict")}
