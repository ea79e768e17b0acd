"""Diagnosis: the first finding on broken and healthy experiments, and what its change does"""

import os

from benchmarks.bench import HERE, header, row
from lab.experiment import validate, with_values
from lab.experiment.files import read_yaml
from lab.presets import load_experiment


def cases(half):
    for name, case in read_yaml((HERE / "cases" / f"{half}.yaml").read_bytes()).items():
        fault = case.pop("fault", None)
        if "preset" in case:
            experiment = with_values(load_experiment(case["preset"]), case.get("with", {}))
        else:
            experiment = validate({"data": {"source": "fashion-mnist"}, **case})
        yield experiment.but(name=name, sweep=None), fault


def measure(bench):
    for half in os.environ.get("CASES", "tuned-on,held-out").split(","):
        print(f"\n### {half}\n")
        header("case", "fault", "first finding", "change", "before", "after", "verdict")
        results = [examine(bench, *case) for case in cases(half)]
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
    scores = (run["best"] and run["best"]["val_accuracy"], tried.get("score"))
    row(
        experiment.name,
        fault or "healthy",
        first.get("kind", "none"),
        first.get("change") or "",
        *(f"{score:.3f}" if score else "–" for score in scores),
        tried.get("verdict", ""),
    )
    return {"fault": fault, "found": first.get("kind"), "verdict": tried.get("verdict")}
