"""The Experiment: the one value that goes through the whole program."""

from lab.experiment.data import Data, Split
from lab.experiment.files import dump_experiment, parse_experiment
from lab.experiment.parts import Choice, Experiment, Model, Range, Search
from lab.experiment.paths import setting_at, with_values
from lab.experiment.training import Training
from lab.experiment.validation import validate

__all__ = [
    "Choice",
    "Data",
    "Experiment",
    "Model",
    "Range",
    "Search",
    "Split",
    "Training",
    "dump_experiment",
    "parse_experiment",
    "setting_at",
    "validate",
    "with_values",
]
