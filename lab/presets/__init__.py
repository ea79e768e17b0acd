"""Ready experiments and architectures. Most are files here, whose first line describes them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from lab.data import anchored
from lab.errors import Refusal, unknown
from lab.exchange.links import is_link, open_link
from lab.exchange.opening import open_path
from lab.experiment import Experiment, parse_experiment
from lab.presets.resnets import resnets
from lab.store import Workspace
from lab.store.borrowing import with_borrowed

GROUPS = {
    "starters": "Starters",
    "sequences": "Sequence tasks",
    "small": "Classics, made small enough to train here",
    "classics": "Classics at full size",
    "examples": "Worked examples",
}


@dataclass(frozen=True)
class Preset:
    name: str
    group: str
    text: str

    @property
    def description(self) -> str:
        return self.text.partition("\n")[0].lstrip("# ")

    @cached_property
    def experiment(self) -> Experiment:
        return parse_experiment(self.text, f"{self.name}.yaml")


@cache
def presets() -> dict[str, Preset]:
    files = sorted(Path(__file__).parent.glob("*/*.yaml"))
    found = [Preset(path.stem, path.parent.name, path.read_text("utf-8")) for path in files]
    found += [Preset(*each) for each in resnets()]
    return {preset.name: preset for group in GROUPS for preset in found if preset.group == group}


def load_experiment(given: str | Path, note: Callable[[str], None] = print) -> Experiment:
    """Read a file, a preset by its name, or a Calculator link. `note` hears what was left out."""
    if is_link(str(given)):
        return open_link(str(given))
    path = Path(given).expanduser()
    if not path.is_file() and str(given) in presets():
        return presets()[str(given)].experiment
    if not path.exists() and not path.suffix:
        raise Refusal(f"no such file, and an {unknown('preset', given, presets())}")
    experiment, notes = open_path(path)
    for each in notes:
        note(each)
    return with_borrowed(Workspace.default(), anchored(experiment, path.parent))
