"""The command line, with real workers."""

import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from lab.jobs.shutdown import shut_down
from lab.plan import core_count

RATE = "training.optimizer.learning_rate"
FOREVER = {"epochs": 100_000, "early_stopping": False}


@pytest.fixture
def file(terminal, squares):
    def write(training=None, **more):
        layers = [{"type": "Conv2D", "name": "conv", "filters": 2, "kernel_size": 3}, "Flatten"]
        document = {
            "data": {"source": str(squares)},
            "model": {"layers": [*layers, "Output"]},
            "training": {"epochs": 3, **(training or {})},
        }
        return terminal.file(document | more)

    return write


def wait_for(terminal, id, condition):
    deadline = time.monotonic() + 120
    while not condition(shown := terminal.json("show", id)):
        assert time.monotonic() < deadline, shown
    return shown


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
    assert "not a readable image" in terminal.refusal(*inspect, "conv", "--input", squares)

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


def test_a_sweep_ranks_trials_and_outlasts_bad_ones(terminal, file):
    size = "model.layers.conv.kernel_size"
    space = {RATE: {"values": [1e-6, 0.1, 1e30]}, size: {"values": [3, 99]}}
    search = {"space": space, "prune": False}
    sweep = terminal.json("sweep", file({"optimizer": "SGD"}, sweep=search))
    trials = {trial["values"][RATE]: trial for trial in sweep["trials"]}
    assert {rate: t["state"] for rate, t in trials.items()} == {
        1e-6: "done",
        0.1: "done",
        1e30: "failed",
    }
    assert (sweep["state"], sweep["best"]) == ("done", trials[0.1]["id"])
    assert sum(sweep["rejected"].values()) == 3
    assert not {t["id"] for t in trials.values()} & {each["id"] for each in terminal.json("list")}

    alone = terminal.json("train", file({"optimizer": {"type": "SGD", "learning_rate": 0.1}}))
    losses = [[row["val_loss"] for row in run["history"]] for run in (alone, trials[0.1])]
    assert losses[0] == losses[1]


def test_a_sweep_prunes_by_default(terminal, file):
    search = {"space": {RATE: {"low": 1e-7, "high": 0.1, "scale": "log"}}, "trials": 10}
    trials = terminal.json("sweep", file({"epochs": 9}, sweep=search))["trials"]
    assert {trial["state"] for trial in trials} == {"done", "pruned"}
    assert all(len(t["history"]) < 9 for t in trials if t["state"] == "pruned")


def test_a_sweep_with_no_possible_trial_fails(terminal, file):
    search = {"space": {"model.layers.conv.kernel_size": {"values": [99]}}}
    assert "does not fit" in terminal.json("sweep", file(sweep=search), status=1)["error"]


def test_a_sweep_uses_every_core_and_stops(terminal, file):
    search = {"space": {RATE: {"low": 1e-4, "high": 1e-3}}, "prune": False, "trials": 500}
    id = terminal.json("sweep", file(FOREVER, sweep=search), "--detach")["id"]
    wait_for(terminal, id, lambda s: len({t["pid"] for t in s["trials"]} - {None}) == core_count())
    sweep = terminal.json("stop", id)
    assert [each["state"] for each in (sweep, *sweep["trials"])] == ["stopped"] * (1 + core_count())


def test_a_sweep_that_is_killed_stopped_and_extended_equals_an_undisturbed_one(terminal, file):
    def search(trials):
        space = {RATE: {"low": 1e-4, "high": 1e-1, "scale": "log"}}
        training = {"epochs": 150, "early_stopping": False, "objective": "val_loss"}
        return file(training, sweep={"space": space, "prune": False, "trials": trials, "keep": 2})

    def results(sweep):
        return [
            (x["state"], x["values"], x["best"]["val_loss"], len(x["history"]))
            for x in sweep["trials"]
        ]

    def under_way(count):
        while not any(trial.is_active and trial.has_model for trial in sweep.trials()[count:]):
            assert sweep.is_active
            time.sleep(0.01)

    expected = terminal.json("sweep", search(10))
    sweep = terminal.workspace.find(terminal.json("sweep", search(8), "--detach")["id"])
    under_way(1)
    shut_down(terminal.workspace)
    assert sweep.status.state == "interrupted"
    terminal.json("resume", sweep.id, "--detach")
    under_way(3)
    sweep.stop()
    assert len(terminal.json("resume", sweep.id, "--trials", 1)["trials"]) == 9
    assert "how many more trials" in terminal.refusal("resume", sweep.id)
    final = terminal.json("resume", sweep.id, "--trials", 1)
    assert results(final) == results(expected)

    first, second, *_, last = sorted(final["trials"], key=lambda x: x["best"]["val_loss"])
    assert {x.id for x in sweep.trials() if x.weights_files()} == {first["id"], second["id"]}
    assert "not among the best trials" in terminal.refusal("evaluate", last["id"])


def test_rounds_narrow_and_widen_and_fresh_seeds_confirm_the_win(terminal, file):
    training = {
        "epochs": 4,
        "objective": "val_loss",
        "optimizer": {"type": "Adam", "learning_rate": 1e-6},
    }
    space = {RATE: {"low": 1e-6, "high": 1e-3, "scale": "log"}}  # the higher, the better
    search = {"space": space, "trials": 16, "rounds": 2, "prune": False}
    sweep = terminal.json("sweep", file(training, sweep=search))
    id, narrow = sweep["id"], sweep["rounds"][1][RATE]
    rates = [[x["values"][RATE] for x in sweep["trials"] if x["round"] == n] for n in (1, 2)]
    assert [len(each) for each in rates] == [8, 8]
    assert 1e-5 < narrow["low"] <= min(*sorted(rates[0])[-3:], *rates[1])
    assert max(rates[1]) <= narrow["high"] <= 1e-3
    assert sweep["importance"][RATE] > 0.8

    while not sweep["edges"]:
        sweep = terminal.json("narrow", id, "--trials", 4)
    wider = terminal.json("widen", id, "--trials", 4)
    assert len(wider["trials"]) == len(sweep["trials"]) + 4
    assert terminal.json("show", wider["best"])["values"][RATE] > 1e-3
    assert len(terminal.run("show", id, "--csv").stdout.splitlines()) == len(wider["trials"]) + 1

    result = terminal.json("confirm", id, "--top", 1, "--seeds", 4)
    [best] = result["trials"]
    runs = list(map(terminal.workspace.find, best["runs"]))
    assert (best["trial"], best["verdict"]) == (wider["best"], "really better")
    assert [run.experiment.training.seed for run in runs] == [1, 2, 3, 4]
    assert best["score"]["mean"] == pytest.approx(np.mean([run.summary().score for run in runs]))
    assert terminal.json("show", id)["confirmation"] == result


def test_rounds_spend_the_whole_budget_when_a_narrowed_space_is_used_up(terminal, file):
    space = {RATE: {"values": [10 ** (-x / 4) for x in range(8, 28)]}}
    search = {"space": space, "trials": 16, "rounds": 3, "prune": False}
    sweep = terminal.json("sweep", file({"epochs": 1}, sweep=search))
    assert len({trial["values"][RATE] for trial in sweep["trials"]}) == 16
    assert "has been tried" in terminal.refusal("narrow", sweep["id"])
    longer = terminal.json("resume", sweep["id"], "--trials", 9)
    assert (len(longer["trials"]), "used up" in longer["ending"]) == (20, True)


def test_a_winner_that_only_had_a_lucky_seed_is_within_noise(terminal, file):
    search = {"space": {"training.seed": {"low": 0, "high": 5}}, "prune": False}
    id = terminal.json("sweep", file({"objective": "val_loss"}, sweep=search))["id"]
    result = terminal.json("confirm", id, "--top", 1, "--seeds", 3)
    assert result["trials"][0]["verdict"] == "within noise"


def test_a_trial_of_a_shared_step_in_a_branch_equals_a_run_alone(terminal, squares):
    def document(optimizer, cell, rate):
        layers = [
            {"type": "Reshape", "target_shape": [8, 8]},
            {"type": cell, "name": "cell", "units": 4},
        ]
        layers += [{"type": "Dropout", "name": "drop", "rate": rate}, "Output"]
        training = {"epochs": 3, "optimizer": optimizer}
        return {"data": {"source": str(squares)}, "model": {"layers": layers}, "training": training}

    space = {
        "model.layers.cell.type": {"values": ["GRU"]},
        "training.optimizer.type": {"values": ["SGD"]},
        "training.optimizer.SGD.momentum": {"values": [0.5, 0.9]},
        "model.layers.drop.rate": {"values": [0.1, 0.2, 0.3]},
    }
    search = {"sweep": {"space": space, "sampler": "grid", "prune": False}}
    last = terminal.json("sweep", terminal.file(document("Adam", "LSTM", 0.5) | search))["trials"][
        -1
    ]
    terminal.json("shutdown")
    alone = terminal.json(
        "train", terminal.file(document({"type": "SGD", "momentum": 0.9}, "GRU", 0.3))
    )
    assert last["plan"] == alone["plan"]
    assert [x | {"seconds": 0} for x in last["history"]] == [
        x | {"seconds": 0} for x in alone["history"]
    ]


def test_a_sweep_can_search_the_image_size(terminal, file):
    search = {"space": {"data.image_size": {"values": [4, 6]}}, "prune": False}
    trials = terminal.json("sweep", file(sweep=search))["trials"]
    assert sorted((x["state"], x["params"]) for x in trials) == [("done", 47), ("done", 119)]


def test_a_sweep_keeps_to_its_time_budget(terminal, file):
    search = {"space": {RATE: {"low": 1e-4, "high": 1e-3}}, "trials": 10_000, "max_minutes": 0.1}
    search["rounds"] = 2
    sweep = terminal.json("sweep", file(sweep=search))
    assert (sweep["state"], "time budget" in sweep["ending"]) == ("done", True)
    assert 0 < len(sweep["trials"]) < 10_000
    assert len(sweep["rounds"]) == 2


def test_a_sweep_ends_if_its_data_changes(terminal, file, squares):
    copy = shutil.copy(squares, terminal.folder / "changing.npz")
    search = {"space": {RATE: {"low": 1e-4, "high": 1e-3}}, "trials": 10_000}
    id = terminal.json("sweep", file(sweep=search, data={"source": str(copy)}), "--detach")["id"]
    wait_for(terminal, id, lambda sweep: sweep["best"])
    x, y = np.load(squares).values()
    np.savez(terminal.folder / "fewer.npz", x=x[y < 2], y=y[y < 2])
    (terminal.folder / "fewer.npz").replace(copy)
    sweep = wait_for(terminal, id, lambda sweep: sweep["state"] != "running")
    assert "changed during the sweep" in sweep["error"]
    best = terminal.workspace.find_run(id)
    assert len(best.card.classes) == 3


def test_the_small_cnn_learns_fashion_mnist(terminal):
    run = terminal.json("train", "small-cnn")
    assert terminal.json("evaluate", run["id"])["metrics"]["accuracy"] >= 0.87


def test_the_example_cnn_learns_real_photos(terminal, photos):
    shutil.copy(photos, terminal.folder / "photos.zip")
    shutil.copy(Path(__file__).parents[1] / "examples/photos.yaml", terminal.folder)
    run = terminal.json("train", "photos.yaml")
    assert terminal.json("evaluate", run["id"])["metrics"]["accuracy"] >= 0.5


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
