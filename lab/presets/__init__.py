"""Ready experiments. Each is a file in this folder, whose first line describes it."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from lab.data import anchored
from lab.errors import Refusal, unknown
from lab.experiment import Experiment, read_experiment

_FILES = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


class Preset(NamedTuple):
    experiment: Experiment
    description: str


@cache
def presets() -> dict[str, Preset]:
    return {
        name: Preset(read_experiment(path), path.read_text("utf-8").splitlines()[0].lstrip("# "))
        for name, path in _FILES.items()
    }


def load_experiment(file_or_preset: str | Path) -> Experiment:
    """Read an experiment file, or a preset by its name."""
    path = Path(file_or_preset).expanduser()
    if not path.is_file() and str(file_or_preset) in _FILES:
        return read_experiment(_FILES[str(file_or_preset)])
    if not path.exists() and not path.suffix:
        raise Refusal(f"no such file, and an {unknown('preset', file_or_preset, _FILES)}")
    return anchored(read_experiment(path), path.parent)
