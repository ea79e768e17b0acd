"""Reading data, once, and splitting it."""

from lab.data.dataset import DataCard, Dataset, load_dataset
from lab.data.examples import PARTS, Examples, Progress
from lab.data.sources import BUNDLED, absolute_source, anchored

__all__ = [
    "BUNDLED",
    "PARTS",
    "DataCard",
    "Dataset",
    "Examples",
    "Progress",
    "absolute_source",
    "anchored",
    "load_dataset",
]
