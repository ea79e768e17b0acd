import csv
import io
import json
import shutil

import numpy as np
import pytest

from lab.errors import Refusal
from lab.experiment import with_values
from lab.presets import load_experiment
from lab.store import Recorder, Run, RunRecorder, State, Sweep, Workspace
from lab.store.catalogue import Catalogue, spread
from lab.store.records import Group, Origin
from lab.store.saving import Checkpoint
from lab.store.table import runs_csv
from lab.tasks import Objective

ACCURACY = Objective(name="val_accuracy", direction="max")


def create(entry, objective=ACCURACY, changes=None, **header):
    entry.create(with_values(load_experiment("mlp"), changes or {}), objective, 5, **header)
    return entry


def record(run, scores, state=State.DONE):
    with RunRecorder(run) as recorder:
        with recorder.saver as saver:
            for epoch, score in enumerate(scores, 1):
                improved = score > max(scores[: epoch - 1], default=-1)
                row = {"epoch": epoch, "seconds": 1, "val_accuracy": score}
                saver.reach(Checkpoint(dict), row, {"w": np.array(epoch)} if improved else None)
        recorder.finish(state)
    return run


def test_the_kept_weights_are_the_first_best_epochs(workspace):
    run = record(create(workspace.reserve(Run)), [0.5, 0.8, 0.8, 0.6])
    assert run.summary().best["epoch"] == run.weights()["w"] == 2
    assert len(list(run.folder.glob("weights-*"))) == 1


def test_a_loss_is_best_when_lowest(workspace):
    run = create(workspace.reserve(Run), Objective(name="val_accuracy", direction="min"))
    assert record(run, [0.5, 0.2, 0.6]).summary().score == 0.2


def test_a_run_is_alive_only_while_its_lock_is_held(workspace):
    run = create(workspace.reserve(Run))
    assert run.status.state == "queued"
    with Recorder(run) as recorder:
        recorder.start()
        assert run.status.state == "running"
    assert (run.status.state, run.status.pid) == ("interrupted", None)


def test_a_torn_last_line_is_ignored(workspace):
    run = record(create(workspace.reserve(Run)), [0.5])
    with (run.folder / "history.jsonl").open("a") as file:
        file.write('{"epoch": 2, "val_acc')
    assert [row["epoch"] for row in run.summary().history] == [1]


def test_a_damaged_or_newer_run_hides_no_other(workspace):
    good, damaged, newer = (record(create(workspace.reserve(Run)), [0.5]) for _ in range(3))
    (damaged.folder / "run.json").write_text("{")
    (newer.folder / "run.json").write_text(json.dumps({"format": 99}))
    summaries = {run.id: run.summary() for run in workspace.runs()}
    assert summaries[good.id].score == 0.5
    assert "damaged" in summaries[damaged.id].status.error
    assert "newer LayerLab" in summaries[newer.id].status.error
    damaged.delete()
    assert workspace.runs() == [newer, good]


def test_copying_the_folder_moves_the_run(workspace, tmp_path):
    run = record(create(workspace.reserve(Run)), [0.5, 0.7])
    run.rename("*new* name")
    shutil.copytree(run.folder, tmp_path / "elsewhere/kept")
    copy = Workspace(tmp_path / "elsewhere").find("kept")
    assert (copy.experiment, copy.summary().score) == (run.experiment, 0.7)
    assert copy.experiment.name == "*new* name"


def test_an_id_is_never_used_twice(workspace):
    create(workspace.reserve(Run)).delete()
    assert workspace.reserve(Run).id == "run-2"


@pytest.mark.parametrize("id", ["", "..", "../runs/run-1", "run-1/", "run-2"])
def test_an_id_is_never_a_path(workspace, id):
    create(workspace.reserve(Run))
    with pytest.raises(Refusal, match="no run or sweep"):
        workspace.find(id)


def test_an_upload_stays_in_its_folder(workspace):
    assert (workspace.keep_upload({"a/b.png": b"1"}) / "a/b.png").read_bytes() == b"1"
    with pytest.raises(Refusal):
        workspace.keep_upload({"../../b.png": b"1"})


def test_trials_rank_by_their_best_epoch_and_failures_come_last(workspace):
    sweep = create(workspace.reserve(Sweep))
    record(create(sweep.trial(1)), [0.6, 0.7])
    record(create(sweep.trial(2)), [0.99], State.FAILED)
    record(create(sweep.trial(3)), [0.8, 0.1])
    ranked = [trial.id for trial in sweep.summary().ranked]
    assert ranked == ["sweep-1.3", "sweep-1.1", "sweep-1.2"]
    assert workspace.find_run(sweep.id).id == "sweep-1.3"
    assert workspace.entries() == [sweep]


def test_zeros_left_by_a_power_cut_end_a_journal(workspace):
    run = record(create(workspace.reserve(Run)), [0.5])
    run.points_file.write_bytes(b'{"step": 1}\n{"st\0\0\0\0ep": 9}\n')
    assert run.points() == [{"step": 1}]


def test_the_table_has_only_what_differs_and_no_formula(workspace):
    rate = "training.optimizer.learning_rate"
    first = record(create(workspace.reserve(Run), changes={"name": "=1+1"}), [0.5, 0.7])
    record(create(workspace.reserve(Run), changes={rate: 0.01}), [0.6])
    assert [entry.matches("KEEP mlp") for entry in Catalogue.of(workspace).entries] == [False] * 2
    first.annotate([" keep ", "keep", "", "@me"], 'mlp, "two"\nlines')
    entries = Catalogue.of(workspace).entries
    assert [entry.matches("KEEP mlp") for entry in entries] == [False, True]
    new, old = csv.DictReader(io.StringIO(runs_csv(entries).removeprefix("\ufeff")))
    assert [key for key in old if "." in key] == [rate]
    assert (old["name"], old["tags"], old["note"]) == ("'=1+1", "keep, @me", 'mlp, "two"\nlines')
    assert (old["val_accuracy"], old["best_epoch"], new[rate]) == ("0.7", "2", "0.01")
    with pytest.raises(Refusal, match="20 tags"):
        first.annotate(map(str, range(21)), "")


def test_lineage_and_groups_do_not_mistake_another_workspaces_run(workspace, tmp_path):
    group = Group(key="k", kind="seeds")
    parent = record(create(workspace.reserve(Run), group=group), [0.5])
    origin = Origin(id=parent.id, created=parent.header.created)
    child = record(create(workspace.reserve(Run), origin=origin, group=group), [0.7])
    record(create(workspace.reserve(Run), group=group), [0.1], State.STOPPED)
    catalogue = Catalogue.of(workspace)
    assert catalogue.parent_of(child.summary()).id == parent.id
    assert [each.id for each in catalogue.children_of(parent.summary())] == [child.id]
    members = [entry.summary for entry in catalogue.group_of(child.summary())]
    assert spread(members) == pytest.approx((0.6, np.std([0.5, 0.7], ddof=1), 2))

    elsewhere = Workspace(tmp_path / "elsewhere")
    stranger = record(create(elsewhere.reserve(Run)), [0.9])
    shutil.copytree(child.folder, elsewhere.root / child.id)
    assert Catalogue.of(elsewhere).parent_of(child.summary()) is None
    assert Catalogue.of(elsewhere).children_of(stranger.summary()) == []


def test_a_sweep_stored_without_keep_keeps_every_trials_weights(workspace):
    sweep = create(workspace.reserve(Sweep))
    assert sweep.experiment.sweep.keep == 5
    stored = json.loads((sweep.folder / "experiment.json").read_text())
    del stored["sweep"]["keep"]
    (sweep.folder / "experiment.json").write_text(json.dumps(stored))
    assert sweep.experiment.sweep.keep == 10_000
