"""The command line, with real workers."""

import shutil
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from PIL import Image

from lab.experiment import with_values
from lab.jobs.shutdown import shut_down
from lab.plan import core_count
from lab.presets import load_experiment
from tests.following import FOREVER, RATE, wait_for


def start_endless(terminal, file):
    id = terminal.json("train", file(FOREVER), "--detach")["id"]
    return wait_for(terminal, id, lambda run: run["history"])


def test_presets_calc_and_data(terminal):
    assert {"small-cnn", "row-lstm"} <= {
        p["name"] for p in terminal.json("presets") if p["trainable"]
    }
    counted = terminal.json("calc", "row-lstm")
    assert counted["params"] == 4 * 96 * (28 + 96 + 1) + 96 * 10 + 10
    assert (
        counted["layers"][1].items()
        >= {
            "name": "lstm",
            "type": "LSTM",
            "output_shape": [96],
            "params": 48_000,
            "macs": 28 * 4 * 96 * (28 + 96),
            "receptive_field": None,
        }.items()
    )
    assert terminal.json("data", "mlp")["examples"] == {
        "train": 8500,
        "validation": 1500,
        "test": 2000,
    }
    no_data = {"model": {"input": [4], "layers": [{"type": "Output", "units": 3}]}}
    assert "15 parameters" in terminal.run("calc", terminal.file(no_data)).stdout


def test_what_ifs_from_the_terminal(terminal):
    counted = terminal.json("calc", "ten-filters", "--input", "39x39x3", "--formulas", "conv")
    assert counted["layers"][0]["output_shape"] == [37, 37, 10]
    assert counted["formulas"][0].endswith("⌊(39+0−3)/1⌋+1 = 37")
    assert "skip True → False" in terminal.run("calc", "plain-18", "--against", "resnet-18").stdout
    assert "enlarge the input" in terminal.refusal("calc", "lenet-5", "--input", "9,9,1").lower()
    fitted = terminal.json("fit-under", "resnet-50", "params", "1M", "--out", "narrow.yaml")
    assert 900_000 < terminal.json("calc", "narrow.yaml")["params"] == fitted["params"] <= 10**6
    assert "exists already" in terminal.refusal("calc", "lenet-5", "--out", "narrow.yaml")
    timing = terminal.json("measure", "lstm-count", "--batch-size", 8)
    assert timing["batch_size"] == 8
    assert all(timing[key] > 0 for key in ("step_seconds", "example_seconds", "peak_memory"))


def test_pages_and_commands_never_load_keras():
    script = """
import importlib, pkgutil, sys, dashboard, lab.cli
for module in pkgutil.walk_packages(dashboard.__path__, "dashboard."):
    importlib.import_module(module.name)
print([name for name in ("keras", "tensorflow", "jax") if name in sys.modules])"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_wrong_input_gets_one_line_and_leaves_no_run(terminal, file):
    before = terminal.json("list")
    huge = {"layers": ["Flatten", {"type": "Dense", "units": 10**11}, "Output"]}
    assert 'Did you mean "small-cnn"' in terminal.refusal("train", "smal-cnn")
    assert "No such file" in terminal.refusal("calc", "missing.yaml")
    assert 'Did you mean "epochs"' in terminal.refusal("train", file({"epoch": 1}))
    assert 'Did you mean "val_loss"' in terminal.refusal("train", file({"objective": "val_los"}))
    assert "no such file or folder" in terminal.refusal("train", file(data={"source": "no.zip"}))
    assert "Output layer" in terminal.refusal("train", file(model={"layers": ["Flatten"]}))
    assert "TB of memory" in terminal.refusal("train", file(model=huge))
    assert "unknown task" in terminal.refusal("train", file(task="cluster"))
    assert "nothing to search" in terminal.refusal("sweep", file(), "--json")
    assert "KERAS_BACKEND" in terminal.refusal("train", file(), KERAS_BACKEND="torch")
    assert "no run or sweep" in terminal.refusal("show", "run-999")
    assert terminal.json("list") == before


def test_train_evaluate_inspect_and_delete(terminal, file, squares):
    run = terminal.json("train", file(name="[bold]x[/] :smile:"))
    assert (run["state"], run["error"], run["pid"]) == ("done", None, None)
    assert [row["epoch"] for row in run["history"]] == [1, 2, 3]
    assert run["best"] == run["history"][run["best_epoch"] - 1]
    assert run["best"]["val_accuracy"] == max(row["val_accuracy"] for row in run["history"])
    assert terminal.json("list")[0] == terminal.json("show", run["id"]) == run
    assert "[bold]x[/] :smile:" in terminal.run("list").stdout

    result = terminal.json("evaluate", run["id"])
    assert result["objective"] == {"name": "accuracy", "direction": "max"}
    assert terminal.json("evaluate", run["id"], "--data", squares)["examples"] == 150

    pixels = np.load(squares)["x"][0]
    Image.fromarray(pixels).convert("RGB").save(terminal.folder / "one.png")
    np.save(terminal.folder / "one.npy", pixels)
    inspect = ["inspect", run["id"], "--out", "maps.npy", "--layer"]
    maps = []
    for name in ("one.png", "one.npy"):
        terminal.json(*inspect, "conv", "--input", name)
        maps.append(np.load(terminal.folder / "maps.npy"))
    assert maps[0].shape == (6, 6, 2)
    assert np.array_equal(*maps)
    assert 'Did you mean "conv"' in terminal.refusal(*inspect, "cnv", "--input", "one.png")
    assert "it has no images" in terminal.refusal(*inspect, "conv", "--input", "experiment.json")

    terminal.json("delete", run["id"])
    assert run["id"] not in [each["id"] for each in terminal.json("list")]


def test_a_run_on_jax_can_be_scored_on_tensorflow(terminal, file, monkeypatch):
    monkeypatch.setattr(
        terminal, "command", [sys.executable, "-m", "lab.cli"]
    )  # a plain wheel has no JAX
    assert terminal.run("train", file(), KERAS_BACKEND="jax").returncode == 0
    run = terminal.json("list")[0]
    assert run["plan"]["backend"] == "jax"
    assert terminal.json("evaluate", run["id"])["metrics"]["loss"] > 0


def test_a_failed_run_says_why_and_the_queue_goes_on(terminal, file):
    diverging = {"optimizer": {"type": "SGD", "learning_rate": 1e30}}
    assert "diverged" in terminal.json("train", file(diverging), status=1)["error"]
    assert terminal.json("train", file())["state"] == "done"


def test_runs_wait_their_turn_and_survive_what_happens_to_others(terminal, file, squares):
    running = [start_endless(terminal, file) for _ in range(core_count())]
    vanishing = shutil.copy(squares, terminal.folder / "vanishing.npz")
    cancelled, orphaned, patient = (
        terminal.json("train", file(**more), "--detach")
        for more in ({}, {"data": {"source": str(vanishing)}}, {})
    )
    assert terminal.json("show", patient["id"])["state"] == "queued"
    assert terminal.json("stop", cancelled["id"])["state"] == "stopped"
    vanishing.unlink()

    killed = running.pop()
    psutil.Process(killed["pid"]).kill()
    wait_for(terminal, patient["id"], lambda run: run["state"] == "done")
    assert terminal.json("show", killed["id"])["state"] == "interrupted"
    assert "no such file" in terminal.json("show", orphaned["id"])["error"]
    assert terminal.json("show", cancelled["id"])["history"] == []
    for run in running:
        assert terminal.json("stop", run["id"])["state"] == "stopped"
    assert terminal.json("evaluate", killed["id"])["examples"] == 22
    before = terminal.json("show", killed["id"])["history"]
    assert terminal.json("resume", killed["id"], "--detach")["error"] is None
    assert "already" in terminal.refusal("resume", killed["id"])
    after = wait_for(terminal, killed["id"], lambda run: len(run["history"]) > len(before))
    assert after["history"][: len(before)] == before
    terminal.json("stop", killed["id"])


def test_advice_is_offered_tried_and_judged(terminal, file):
    slow = terminal.json(
        "train", file({"optimizer": {"type": "Adam", "learning_rate": 1e-7}, "epochs": 9})
    )
    assert "too low. See: layerlab diagnose" in terminal.run("show", slow["id"]).stderr
    assert "no finding 9" in terminal.refusal("diagnose", slow["id"], "--try", 9)
    first = terminal.json("diagnose", slow["id"], "--try", 1)["findings"][0]
    assert (first["kind"], first["tried"]["verdict"]) == ("rate_too_low", "helped")
    retry = terminal.json("show", first["tried"]["run"])
    assert retry["parent"] == slow["id"]
    [change] = terminal.json("diff", slow["id"], retry["id"])
    assert (change["path"], change["a"]) == (RATE, 1e-7)
    assert f"{change['b']:g}" in first["change"]
    assert 1e-4 < terminal.json("find-rate", file())["suggestion"] < 1

    longer = terminal.json("resume", retry["id"], "--epochs", 2)
    assert (longer["history"][:9], len(longer["history"])) == (retry["history"], 11)
    terminal.json("annotate", retry["id"], "--tag", "keeper", "--note", "=raised")
    assert [run["id"] for run in terminal.json("list", "--match", "keeper")] == [retry["id"]]
    assert "'=raised" in terminal.run("list", "--csv").stdout


def test_seeds_and_folds_make_groups(terminal, file):
    run = terminal.json("train", file())
    for option, path in (("--seeds", "training.seed"), ("--folds", "data.split.fold")):
        group = terminal.json("repeat", run["id"], option, 3)
        ids = [each["id"] for each in group["runs"]]
        assert (run["id"] in ids) == (option == "--seeds")
        assert len({each["group"] for each in group["runs"]}) == 1
        scores = [each["best"]["val_accuracy"] for each in group["runs"]]
        assert group["mean"] == pytest.approx(np.mean(scores))
        assert [change["path"] for change in terminal.json("diff", *ids[1:])] == [path]
    assert "from 2 to 20" in terminal.refusal("repeat", run["id"], "--folds", 1)


def test_deleting_a_running_run_stops_it(terminal, file):
    run = start_endless(terminal, file)
    assert terminal.json("delete", run["id"])["state"] == "stopped"
    assert not (terminal.workspace.root / run["id"]).exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_control_c_stops_the_run(terminal, file):
    command = [*terminal.command, "train", file(FOREVER)]
    process = subprocess.Popen(
        command,
        cwd=terminal.folder,
        env=terminal.env,
        stderr=subprocess.PIPE,
        # A test run started in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    id = process.stderr.readline().split()[0].decode()
    wait_for(terminal, id, lambda run: run["history"])
    process.send_signal(signal.SIGINT)
    assert (process.wait(60), terminal.json("show", id)["state"]) == (0, "stopped")


def test_the_small_cnn_learns_fashion_mnist(terminal):
    """Two epochs. The benchmarks train it, and the examples, in full."""
    brief = with_values(load_experiment("small-cnn"), {"training.epochs": 2})
    run = terminal.json("train", terminal.file(brief.model_dump(mode="json")))
    assert terminal.json("evaluate", run["id"])["metrics"]["accuracy"] >= 0.8


def test_shutdown_ends_the_workers(terminal, file):
    run = start_endless(terminal, file)
    worker = psutil.Process(run["pid"])
    assert terminal.json("shutdown")["ended"] >= 2
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE
    assert terminal.json("show", run["id"])["state"] == "interrupted"
    assert terminal.json("shutdown") == {"ended": 0}


def test_a_queued_run_outlasts_a_shutdown(terminal, file):
    command = [*terminal.command, "train", file()]
    waiting = subprocess.Popen(
        command, cwd=terminal.folder, env=terminal.env, stderr=subprocess.PIPE, text=True
    )
    id = waiting.stderr.readline().split()[0]
    shut_down(terminal.workspace)  # the first worker is still loading Keras
    assert "still queued" in waiting.stderr.read()
    assert waiting.wait() == 1
    terminal.json("train", file())
    wait_for(terminal, id, lambda run: run["state"] == "done")
