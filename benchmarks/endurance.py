"""A worker's memory after its 10th and its 200th trial, on one core"""

import os
import shutil
import time

import psutil

from benchmarks.bench import header, network, row
from benchmarks.sweep import WIDTHS, space_for
from lab.experiment import with_values
from lab.store import Workspace

TRIALS = 200


def measure(bench):
    header(
        "network", "widths", "after 10", "after 200", "largest", "largest ÷ after 10", "processes"
    )
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})  # so that one worker takes every trial
    try:
        for name, widths in WIDTHS.items():
            follow(bench, name, "3", {"values": widths})
            follow(bench, name, "any from 16 to 256", {"low": 16, "high": 256})
    finally:
        os.sched_setaffinity(0, cores)


def follow(bench, name, label, widths):
    space = space_for(name) | {"model.layers.hidden.units": widths}
    # Memory does not depend on how long a trial trains, so each has a tenth of an epoch.
    values = {"training.epochs": 1, "data.split.validation": 0.9, "data.split.test": 0}
    search = {"trials": TRIALS, "prune": False, "space": space}
    file = bench.file(with_values(network(name), values | {"sweep": search}))
    shutil.rmtree(bench.folder / "runs", ignore_errors=True)
    sweep = Workspace(bench.folder / "runs").find(
        bench.layerlab("sweep", file, "--detach")[0]["id"]
    )
    sizes, pids, pid = {}, set(), None
    while not sizes or max(sizes) < TRIALS:
        time.sleep(0.05)
        summary = sweep.summary()
        pid = next((trial.status.pid for trial in summary.trials if trial.status.pid), pid)
        if pid and psutil.pid_exists(pid):
            pids.add(pid)
            sizes[summary.trials_done] = psutil.Process(pid).memory_info().rss / 1e6
    bench.layerlab("shutdown")
    early, late = sizes[min(count for count in sizes if count >= 10)], sizes[TRIALS]
    cells = (f"{size:.0f} MB" for size in (early, late, max(sizes.values())))
    row(name, label, *cells, f"{max(sizes.values()) / early:.2f}", len(pids))
