"""Finding a source: on the disk, among the bundled sets, or among those that download."""

import re
from pathlib import Path

from lab.data import downloads, synthetic
from lab.errors import Refusal, unknown
from lab.experiment import Experiment, with_values

FOLDER = Path(__file__).parent / "bundled"
BUNDLED = {x.stem: x for x in sorted(FOLDER.iterdir()) if x.stem != "LICENSES"}
# The ready sets, and what each holds.
NAMED = {
    "fashion-mnist": "12,000 grey pictures of clothes",
    "digits": "1,797 small handwritten digits",
    "fashion-shelves": "clothes side by side, with several labels each",
    "penguins": "a table of 344 penguins",
    "sentiment": "10,662 snippets of film reviews",
    "persuasion": "Jane Austen's novel Persuasion",
    "pronunciations": "30,000 English words with their phonemes",
    "digit-strings": "handwritten digits joined into numbers, to be read column by column",
    "co2": "weekly CO₂ at Mauna Loa",
    "sunspots": "309 years of sunspots",
    "synthetic-shapes": "coloured outlines",
    "synthetic-solids": "volumes of 16³ cells",
    **{f"synthetic-{x}": "points in the plane" for x in ("moons", "circles", "spirals")},
    **{name: f"{about}, downloaded by Keras" for name, about in downloads.SETS.items()},
}


def absolute_source(source: str, folder: Path) -> str:
    """A set's name as it is, or a path, a relative one being taken from `folder`."""
    path = folder / Path(source).expanduser()
    is_name = source in NAMED or source in BUNDLED
    return source if is_name and not path.exists() else str(path.resolve())


def names_a_run(given: str) -> bool:
    return bool(re.fullmatch(r"run-\d+|sweep-\d+\.\d+", given))


def anchored(experiment: Experiment, folder: Path) -> Experiment:
    data = experiment.data
    paths = {"data.source": data.source, "data.extra": data.extra} if data else {}
    for layer in experiment.model.layers:
        paths[f"model.layers.{layer.name}.weights_file"] = getattr(layer, "weights_file", None)
        if (vectors := getattr(layer, "vectors", None)) and not names_a_run(vectors):
            paths[f"model.layers.{layer.name}.vectors"] = vectors
    absolute = {key: absolute_source(path, folder) for key, path in paths.items() if path}
    return with_values(experiment, absolute) if absolute else experiment


def locate(source: str) -> Path:
    """For a set that is made on demand, the code that makes it: a change to it renews the cache."""
    if source in synthetic.MAKERS:
        return Path(synthetic.__file__)
    if source in downloads.SETS:
        return downloads.fetched(source)
    path = BUNDLED.get(source) or Path(source).expanduser().absolute()
    if path.exists():
        return path
    hint = "" if path.suffix else f" Not bundled either: {unknown('name', path.name, NAMED)}"
    raise Refusal(f"no such file or folder.{hint}")
