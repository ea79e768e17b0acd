import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from lab.data import load_dataset
from lab.experiment import Data
from lab.jobs.service import worker_options
from lab.jobs.shutdown import shut_down
from lab.store import Workspace
from lab.tasks import task_named

os.environ |= worker_options(os.environ.get("KERAS_BACKEND", "tensorflow"))["env"]
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def real():
    """Finds one of the real data files that may not ship with the project."""
    folder = Path(os.environ.get("LAYERLAB_DATA", ROOT.parent / "shared/data/test"))
    return lambda name: (
        folder / name if (folder / name).exists() else pytest.skip("set LAYERLAB_DATA")
    )


@pytest.fixture(scope="session")
def photos(real):
    return real("photos.zip")


@pytest.fixture
def load(tmp_path):
    def read(source, task="classify", **settings):
        data = Data(source=str(source), **settings)
        return load_dataset(data, tmp_path / "cache", None, task_named(task).target_kind)

    return read


@pytest.fixture(scope="session")
def squares(tmp_path_factory):
    """Synthetic 8×8 grey pictures: noise, with a bright square whose place is the class."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(150) % 3)
    x = rng.integers(0, 120, (150, 8, 8), dtype=np.uint8)
    for picture, label in zip(x, y, strict=True):
        picture[2 * label : 2 * label + 3, 2 * label : 2 * label + 3] += 100
    path = tmp_path_factory.mktemp("data") / "squares.npz"
    np.savez(path, x=x, y=y)
    return path


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "runs")


class Terminal:
    """Runs `layerlab` in a folder of its own. CI points LAYERLAB_COMMAND at an installed wheel."""

    def __init__(self, folder):
        self.folder = folder
        self.workspace = Workspace(folder / "runs")
        installed = os.environ.get("LAYERLAB_COMMAND")
        self.command = [installed] if installed else [sys.executable, "-m", "lab.cli"]
        self.env = {**os.environ, "LAYERLAB_RUNS": str(self.workspace.root)}

    def run(self, *arguments, **env):
        return subprocess.run(
            [*self.command, *map(str, arguments)],
            cwd=self.folder,
            env=self.env | env,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def json(self, *arguments, status=0):
        result = self.run(*arguments, "--json")
        assert result.returncode == status, result.stderr
        return json.loads(result.stdout)

    def refusal(self, *arguments, **env):
        result = self.run(*arguments, **env)
        assert (result.returncode, result.stdout) == (2, ""), result.stderr
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr

    def file(self, document, name="experiment.json"):
        (self.folder / name).write_text(json.dumps(document))
        return name


@pytest.fixture(scope="module")
def terminal(tmp_path_factory):
    terminal = Terminal(tmp_path_factory.mktemp("terminal"))
    yield terminal
    shut_down(terminal.workspace)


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
