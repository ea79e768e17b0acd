"""Real workers, killed without warning."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil

from lab.experiment import validate
from lab.jobs.again import resume
from lab.jobs.queue import follow, submit_run
from lab.jobs.shutdown import shut_down

LAYERS = [
    {"type": "Conv2D", "filters": 4, "kernel_size": 4, "strides": 4, "activation": "relu"},
    {"type": "BatchNormalization", "momentum": 0.9},
    "Flatten",
    {"type": "Dropout", "rate": 0.2},
    "Output",
]
EPOCHS, KILLS = 30, 10


def experiment(seed, schedule):
    training = {"epochs": EPOCHS, "early_stopping": False, "seed": seed, "schedule": schedule}
    document = {"data": {"source": "fashion-mnist"}, "model": {"layers": LAYERS}}
    return validate(document | {"training": training})


def ending(run):
    assert list(follow(run))[-1].state == "done"
    with np.load(run.checkpoint_file) as last:
        state = {key: last[key].tolist() for key in last if key != "about"}
    best = {key: weights.tolist() for key, weights in run.weights().items()}
    return [row | {"seconds": 0} for row in run.history()], state, best


def kill_at(run, epoch, delay):
    """Once this attempt has trained past `epoch`, so that the kill meets it at work."""
    while not ((pid := run.status.pid) and run.points_file.exists()):
        assert run.is_active
        time.sleep(0.002)
    started = run.points_file.stat().st_mtime_ns
    while run.points_file.stat().st_mtime_ns == started or run.summary().epochs_done < epoch:
        time.sleep(0.002)
    time.sleep(delay)
    with suppress(psutil.NoSuchProcess):
        psutil.Process(pid).kill()
    while run.is_active:
        time.sleep(0.002)


def test_twenty_kills_at_random_moments_all_end_at_the_undisturbed_weights(workspace):
    def ordeal(seed, schedule):
        expected = ending(submit_run(workspace, experiment(seed, schedule)))
        run, rng = submit_run(workspace, experiment(seed, schedule)), random.Random(seed)
        for epoch in sorted(rng.uniform(0, EPOCHS / 2) for _ in range(KILLS)):
            kill_at(run, epoch, rng.uniform(0, 0.05))
            assert run.status.state == "interrupted"
            assert not run.has_model or run.weights()
            resume(run)
        assert ending(run) == expected
        assert "Resuming" in (run.folder / "log.txt").read_text()

    try:
        with ThreadPoolExecutor() as threads:
            list(threads.map(ordeal, (1, 2), ("CosineDecay", "ReduceOnPlateau")))
    finally:
        shut_down(workspace)
