"""Stopping, failing to save, and going on: all of it ends where an undisturbed run does."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

import keras
import numpy as np
import pytest

from lab.diagnosis.report import Diagnosis
from lab.engine import evaluation, loop
from lab.engine.kept import Skeleton
from lab.engine.training import train_run
from lab.errors import Refusal
from lab.jobs import again
from lab.store import RunRecorder, saving
from lab.store.records import Group

LAYERS = [
    "Flatten",
    {"type": "Dense", "units": 8, "activation": "relu"},
    {"type": "BatchNormalization", "momentum": 0.8},
    {"type": "Dropout", "rate": 0.3},
    {"type": "GaussianNoise", "stddev": 0.1},
    "Output",
]
STATEFUL = {
    "optimizer": {"type": "Adam", "learning_rate": 0.03},
    "schedule": {"type": "ReduceOnPlateau", "patience": 2},
    "patience": 5,
    "epochs": 30,
}


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    monkeypatch.setattr("lab.jobs.queue.Queue.add", lambda *_: None)
    monkeypatch.setattr(loop, "_SECONDS_PER_CALL", 0)


def outcome(run):
    with np.load(run.checkpoint_file) as last:
        state = {key: last[key].tolist() for key in last if key != "about"}
    best = {key: weights.tolist() for key, weights in run.weights().items()}
    return run.status.state, [row | {"seconds": 0} for row in run.history()], state, best


def assert_keeps_its_best_model(run):
    """Whatever the history calls best is what the weights, and any Keras file, hold."""
    if not (best := run.summary().best):
        return
    network, dataset = Skeleton(run).network, run.dataset()
    network.load(run.weights())
    x, y = (array[dataset.indices["validation"]] for array in dataset.arrays.values())
    saved = [keras.saving.load_model(run.model_file)] if run.model_file.exists() else []
    for model in (network.keras, *saved):
        right = np.asarray(model(x.astype("float32")))[np.arange(len(y)), y]
        assert -np.log(right).mean() == pytest.approx(best["val_loss"], rel=1e-4)


def stopping_at(monkeypatch, steps):
    add_point = RunRecorder.add_point

    def stop_there(recorder, point):
        add_point(recorder, point)
        if point["step"] in steps:
            recorder.entry.stop(wait=False)

    monkeypatch.setattr(RunRecorder, "add_point", stop_there)


@pytest.mark.parametrize("precision", ["float32", "mixed_float16"])
def test_resuming_loses_no_slot_schedule_patience_or_randomness(
    trained, queued, monkeypatch, precision
):
    whole = trained(LAYERS, **STATEFUL, precision=precision)
    assert whole.status.ending.startswith("Stopped early")
    assert len({row["learning_rate"] for row in whole.history()}) > 2
    run, plan = queued(LAYERS, **STATEFUL, precision=precision)
    last = whole.points()[-1]["step"]
    steps = (4, 7, 13, last - 8, last)  # within an epoch, at its end, and before its short batch
    stopping_at(monkeypatch, steps)
    for step in steps:
        train_run(run, plan)
        assert (run.status.state, run.points()[-1]["step"]) == ("stopped", step)
        assert_keeps_its_best_model(run)
        again.resume(run)
    train_run(run, plan)
    assert outcome(run) == outcome(whole)
    assert run.status.checkup == whole.status.checkup
    assert np.all(np.diff([point["step"] for point in run.points()]) > 0)


@pytest.mark.parametrize("schedule", ["Constant", "CosineDecay"])
@pytest.mark.parametrize("patience", [1, 10])
def test_more_epochs_give_what_the_stored_experiment_gives_afresh(
    queued, trained, schedule, patience
):
    options = {"schedule": schedule, "patience": patience, "min_delta": 1, "objective": "val_loss"}
    run, plan = queued(LAYERS, epochs=4, **options)
    train_run(run, plan)
    first = run.history()
    assert len(first) == min(4, patience + 1)
    with pytest.raises(Refusal, match="is done"):
        again.resume(run)
    again.resume(run, 3)
    train_run(run, plan)
    assert run.history()[: len(first)] == first
    assert len(run.history()) == run.header.planned == len(first) + 3
    assert run.summary().best["epoch"] > len(first)
    assert_keeps_its_best_model(run)
    assert outcome(run) == outcome(trained(LAYERS, **run.experiment.training.model_dump()))


class Killed(BaseException):
    pass


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "full"), Killed()], ids=["full", "killed"])
def test_a_save_that_fails_at_any_write_damages_nothing(trained, queued, monkeypatch, fault):
    monkeypatch.setattr(saving, "_SECONDS_AFTER_EPOCHS", 0)
    monkeypatch.setattr(saving, "_REST", 0)
    options = {"epochs": 2, "objective": "val_loss"}
    expected, fsync = outcome(trained(LAYERS, **options)), os.fsync
    for doomed in range(2, 100):
        run, plan = queued(LAYERS, **options)
        writes = iter(range(1, 1000))

        def failing(descriptor, doomed=doomed, writes=writes):
            if next(writes) == doomed:
                raise fault
            fsync(descriptor)

        with monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(os, "fsync", failing)
            train_run(run, plan)
        if run.status.state == "done":
            break
        assert run.status.state == "interrupted"
        assert isinstance(fault, Killed) or "disk is full" in run.status.error
        assert_keeps_its_best_model(run)
        again.resume(run)
        train_run(run, plan)
        assert outcome(run) == expected
        assert len(list(run.folder.glob("*weights*"))) == 1
    assert doomed > 8


def test_changed_data_and_a_damaged_checkpoint_are_named(queued, squares, tmp_path):
    copy = Path(shutil.copy(squares, tmp_path / "copy.npz"))
    run, plan = queued(LAYERS, {"data.source": str(copy)})
    train_run(run, plan)
    x, y = np.load(squares).values()
    np.savez(copy, x=x[::-1], y=y[::-1])
    with pytest.raises(Refusal, match="has changed since"):
        again.resume(run, 1)
    shutil.copy(squares, copy)
    run.checkpoint_file.write_bytes(run.checkpoint_file.read_bytes()[:999])
    with pytest.raises(Refusal, match=r"checkpoint\.npz is damaged"):
        again.resume(run, 1)
    assert (run.status.state, run.header.planned) == ("done", 2)


def test_damage_to_what_is_only_shown_holds_nothing_up(queued):
    run, plan = queued(LAYERS)
    train_run(run, plan)
    run.amend(group=Group(key="k", kind="seeds"))
    for journal in (run.points_file, run.probes_file):
        journal.write_text("junk\n")
    again.resume(run, 1)
    train_run(run, plan)
    assert (run.status.state, len(run.history()), run.header.group) == ("done", 3, None)
    (run.folder / "experiment.json").write_text("{")
    with pytest.raises(Refusal, match=r"experiment\.json is damaged"):
        Diagnosis.of(run)


def test_a_stored_run_of_format_1_opens_whole(workspace):
    shutil.copytree(Path(__file__).parents[1] / "stored/format-1", workspace.root)
    run = workspace.find("run-1")
    assert (run.summary().score, len(run.points())) == (pytest.approx(0.616), 4)
    assert evaluation.evaluate(run, None)["metrics"]["loss"] == pytest.approx(1.09425, abs=1e-4)
    assert "Clone it" in Diagnosis.of(run).remark
    with pytest.raises(Refusal, match="has no checkpoint"):
        again.resume(run, 1)
