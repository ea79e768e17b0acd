"""Reading data, once, and splitting it."""

from lab.data.card import DataCard
from lab.data.dataset import Dataset, load_dataset
from lab.data.examples import PARTS, Examples, Progress
from lab.data.locating import NAMED, absolute_source, anchored

__all__ = [
    "NAMED",
    "PARTS",
    "DataCard",
    "Dataset",
    "Examples",
    "Progress",
    "absolute_source",
    "anchored",
    "load_dataset",
]
