"""Sweeps from the command line, with real workers."""

import shutil
import time

import numpy as np
import pytest

from lab.jobs.shutdown import shut_down
from lab.plan import core_count
from tests.following import FOREVER, RATE, wait_for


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
