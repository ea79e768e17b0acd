"""Sweeps on a real Dask scheduler, with worker processes on loopback that share no folder."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from lab.errors import Refusal
from lab.jobs.cluster.connection import checked_address

RATE = "training.optimizer.learning_rate"
LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder, protocol, env):
        self.folder, self.env, self.processes, self.workers = folder, env, [], {}
        file = folder / "scheduler.json"
        options = ("--port", 0, "--protocol", protocol, "--scheduler-file", file)
        self.scheduler = self._start("scheduler", "scheduler", *options)
        self.address = until(lambda: file.exists() and json.loads(file.read_text() or "0"))[
            "address"
        ]

    def _start(self, name, command, *options):
        (home := self.folder / name).mkdir()
        with (home / "log").open("w") as log:
            arguments = [sys.executable, "-m", "dask", command, *LOCAL, *map(str, options)]
            self.processes.append(subprocess.Popen(arguments, cwd=home, env=self.env, stderr=log))
        return self.processes[-1]

    def add_worker(self, name):
        options = ("--nthreads", 1, "--no-nanny", "--memory-limit", 0, "--local-directory", ".")
        self.workers[name] = self._start(name, "worker", self.address, *options)
        until(lambda: "Registered to" in self.log(name))

    def log(self, name):
        return (self.folder / name / "log").read_text()


@pytest.fixture(scope="module")
def start(tmp_path_factory, terminal):
    clusters = []

    def start(protocol="tcp"):
        clusters.append(Cluster(tmp_path_factory.mktemp("cluster"), protocol, terminal.env))
        return clusters[-1]

    yield start
    for process in (process for cluster in clusters for process in cluster.processes):
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def cluster(start):
    (cluster := start()).add_worker("a")
    return cluster


@pytest.fixture
def file(terminal, squares):
    def write(epochs, **search):
        layers = ["Flatten", {"type": "Dense", "units": 4}, {"type": "Dropout", "rate": 0.2}]
        training = {"epochs": epochs, "early_stopping": False, "objective": "val_loss"}
        space = {RATE: {"low": 1e-5, "high": 1e-2, "scale": "log"}}
        document = {"data": {"source": str(squares)}, "model": {"layers": [*layers, "Output"]}}
        return terminal.file(document | {"training": training, "sweep": {"space": space, **search}})

    return write


def until(condition):
    deadline = time.monotonic() + 180
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def detached(terminal, file, cluster):
    arguments = ("sweep", file, "--cluster", cluster.address, "--detach")
    return terminal.workspace.find(terminal.json(*arguments)["id"])


def streaming(sweep):
    """The trials that are running, and have sent some epochs home."""
    return [trial for trial in sweep.summary().trials if trial.state == "running" and trial.history]


def test_a_killed_workers_trial_runs_again_and_none_is_lost_or_doubled(terminal, file, cluster):
    def results(sweep):
        curves = (
            [(x["epoch"], x["val_loss"]) for x in each["history"]] for each in sweep["trials"]
        )
        return [(x["id"][-1], x["state"], x["values"], next(curves)) for x in sweep["trials"]]

    cluster.add_worker("b")
    file = file(300, trials=6, prune=False, keep=2)
    sweep = detached(terminal, file, cluster)
    log = cluster.log("b")
    [doomed] = until(lambda: [x for x in streaming(sweep) if f"{x.status.worker}\n" in log])
    cluster.workers["b"].kill()
    until(lambda: not sweep.is_active)

    there, here = terminal.json("show", sweep.id), terminal.json("sweep", file)
    assert (there["state"], len(there["trials"])) == ("done", 6)
    assert results(there) == results(here)
    again = terminal.workspace.find(doomed.id).status
    assert again.resumes == 1 and again.worker != doomed.status.worker
    assert sum(bool(trial.weights_files()) for trial in sweep.trials()) == 2
    assert terminal.json("evaluate", sweep.id) == terminal.json("evaluate", here["id"])
    for name in "ab":
        assert len(list((cluster.folder / name).rglob("x.npy"))) == 1
        assert cluster.log(name).count("'receive'") == 6  # the data's six files, once
    assert not list((cluster.folder / "a").rglob("run.json"))


def test_pruning_and_stop_work_there_and_the_sweep_can_go_on_here(terminal, file, cluster):
    pruned = terminal.json("sweep", file(9, trials=8), "--cluster", cluster.address)["trials"]
    assert {trial["state"] for trial in pruned} == {"done", "pruned"}
    assert all(len(x["history"]) in (1, 3) for x in pruned if x["state"] == "pruned")

    sweep = detached(terminal, file(10**6, prune=False), cluster)
    until(lambda: streaming(sweep))
    stopped = terminal.json("stop", sweep.id)
    assert [each["state"] for each in (stopped, *stopped["trials"])] == ["stopped"] * 2
    assert terminal.workspace.find_run(sweep.id).weights()
    assert terminal.json("resume", sweep.id, "--cluster", "none", "--detach")["cluster"] is None
    assert not until(lambda: streaming(sweep))[0].status.worker
    sweep.stop()


def test_stop_does_not_wait_for_a_worker_that_has_gone_silent(terminal, file, cluster):
    sweep = detached(terminal, file(10**6, prune=False), cluster)
    until(lambda: streaming(sweep))
    (worker := psutil.Process(cluster.workers["a"].pid)).suspend()
    assert terminal.json("stop", sweep.id)["trials"][0]["state"] == "stopped"
    worker.kill()


@pytest.mark.skipif(not shutil.which("openssl"), reason="it makes its certificate with openssl")
def test_tls_as_the_docs_set_it_up_and_a_lost_scheduler(terminal, file, start, tmp_path):
    page = (Path(__file__).parents[1] / "docs/cluster.md").read_text("utf-8")
    recipe = next(x for x in page.split("```") if "openssl" in x).removeprefix("sh")
    terminal.json("shutdown")  # the next dispatcher finds Dask's configuration in this home
    terminal.env["HOME"] = str(tmp_path)
    assert "needs TLS files" in terminal.refusal("sweep", file(2), "--cluster", "tls://127.0.0.1:1")
    subprocess.run(["sh", "-ec", recipe], env=terminal.env, check=True, capture_output=True)
    cluster = start("tls")
    sweep = detached(terminal, file(10**6), cluster)
    until(lambda: sweep.status.workers == 0)
    cluster.add_worker("a")
    until(lambda: streaming(sweep))
    cluster.scheduler.kill()
    until(lambda: not sweep.is_active and not sweep.trial(1).is_active)
    assert (sweep.status.state, sweep.trial(1).status.state) == ("interrupted", "interrupted")
    assert "no Dask scheduler" in terminal.refusal("resume", sweep.id)


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("tcp://192.0.2.1:8786", "unencrypted"),
        ("example.invalid:8786", "unencrypted"),
        ("127.0.0.1.example.invalid:8786", "unencrypted"),
        ("ws://127.0.0.1:8786", "no scheduler's address"),
        ("127.0.0.1", "no scheduler's address"),
    ],
)
def test_an_unsafe_or_wrong_address_is_refused_before_any_connection(address, message):
    with pytest.raises(Refusal, match=message):
        checked_address(address)
