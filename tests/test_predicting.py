"""From raw files to predictions and exports, through the commands and from Python."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from lab import api
from lab.presets import load_experiment
from lab.presets.suggested import suggested
from lab.recipe import dataset_of, prepare

ROOT = Path(__file__).parents[1]
CLASSES = ["=top", "bottom", "middle"]
WITHOUT_LAYERLAB = (
    "import runpy, sys; sys.modules['lab'] = None; del sys.argv[0]; "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)


def exported_script(terminal, folder, *arguments):
    command = [sys.executable, "-c", WITHOUT_LAYERLAB, *map(str, arguments)]
    done = subprocess.run(command, cwd=terminal.folder / folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def in_terminal(terminal, monkeypatch):
    monkeypatch.setenv("LAYERLAB_RUNS", str(terminal.workspace.root))
    monkeypatch.chdir(terminal.folder)


def test_pictures_are_predicted_averaged_and_cropped(terminal, squares):
    x, y = np.load(squares).values()
    for index, (pixels, label) in enumerate(zip(x, y, strict=True)):
        folder = terminal.folder / ("new" if index < 6 else f"shots/{CLASSES[label]}")
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{index}.png")
    (terminal.folder / "new/9.png").write_text("broken")
    training = {"epochs": 6, "optimizer": {"type": "Adam", "learning_rate": 0.01}}
    document = {"data": {"source": "shots"}, "model": {"layers": ["Flatten", "Output"]}}
    ids = [
        terminal.json("train", terminal.file(document | {"training": training | {"seed": s}}))["id"]
        for s in (0, 1)
    ]

    def predicted(id):
        result = terminal.json("predict", id, "new", "--out", "p.csv")
        assert [each["item"] for each in result["skipped"]] == ["9.png"]
        return pd.read_csv(terminal.folder / "p.csv", index_col="input")

    first, second, both = map(predicted, (*ids, ",".join(ids)))
    assert list(first.index) == [f"{index}.png" for index in range(6)]
    assert list(both["prediction"]) == [CLASSES[label].replace("=", "'=") for label in y[:6]]
    shares = [f"p_{name}" for name in CLASSES]
    np.testing.assert_allclose(both[shares], (first[shares] + second[shares]) / 2)
    result = terminal.json("evaluate", ids[0], "--crops")
    assert result["with_crops"]["loss"] == pytest.approx(
        result["metrics"]["loss"]
    )  # 8 px: no shift
    assert result["linear_baseline"]["accuracy"] == 1 > 0.4 > result["baseline"]["accuracy"]

    (terminal.folder / "shots").rename(terminal.folder / "moved")
    assert "shots: no such file or folder" in terminal.run("show", ids[0]).stderr
    assert terminal.json("evaluate", ids[0], "--data", "moved")["metrics"]["accuracy"] > 0.95
    assert "is the input itself" in terminal.refusal("predict", ids[0], "p.csv", "--out", "p.csv")


def test_a_forecast_is_exported_and_runs_and_trains_without_layerlab(terminal):
    run = terminal.json("train", ROOT / "examples/co2.yaml")["id"]
    result = terminal.json("evaluate", run)
    assert result["metrics"]["mae"] < 0.35 < result["baseline"]["mae"]
    terminal.json("predict", run, "co2", "--steps", 26, "--out", "ours.csv")
    ours = pd.read_csv(terminal.folder / "ours.csv")
    assert ours["input"][0] == "2002-01-05" and ours["prediction"].between(370, 378).all()

    assert terminal.json("export", run, "--out", "co2-model")["difference"] < 1e-4
    assert "not an empty folder" in terminal.refusal("export", run, "--out", "co2-model")
    exported_script(
        terminal, "co2-model", "predict.py", "data.csv", "--steps", 26, "--out", "p.csv"
    )
    pd.testing.assert_frame_equal(pd.read_csv(terminal.folder / "co2-model/p.csv"), ours)
    log = exported_script(terminal, "co2-model", "train.py", "--epochs", 5)
    assert float(re.findall(r"val_loss: (\S+)", log)[-1]) < 0.9  # the mean gives about 1.2
    assert str(ROOT) not in (terminal.folder / "co2-model/training.json").read_text()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_documented_lines_of_python_work(terminal, in_terminal):
    [code] = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/predicting.md").read_text("utf-8"), re.S
    )
    exec(code, names := {})
    assert list(names["answers"]["prediction"]) == ["positive", "negative"]
    assert names["scores"]["metrics"]["accuracy"] > 0.73
    encoding = json.loads((terminal.folder / "reviews-model/encoding.json").read_bytes())
    assert encoding["target"]["classes"] == ["negative", "positive"]
    column = pd.Series(["dull", None], index=[7, 3])
    assert list(api.predict(names["run"], column)["input"]) == ["dull", ""]
    with pytest.raises(api.Refusal, match='needs the column "text"'):
        api.predict(names["run"], pd.DataFrame({"words": ["fine"], "n": [1]}))


@pytest.mark.parametrize("file", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda x: x.stem)
def test_each_example_and_the_network_suggested_for_its_data_can_train(file, real, terminal):
    experiment = load_experiment(file)
    if "." in experiment.data.name:
        experiment = experiment.but(
            data=experiment.data.but(source=str(real(experiment.data.name)))
        )
    dataset = dataset_of(experiment, terminal.workspace.cache)
    for each in (experiment, suggested(experiment, dataset)):
        assert prepare(each, dataset).analysis.trainable_params
