"""What is learned from the training rows alone: fills, categories, a vocabulary, lengths, drift."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from lab.data.examples import Array
from lab.portable import cells, columns, words
from lab.portable.batch import Encoding
from lab.portable.sheets import Sheet

MAX_CATEGORIES = 100
_FEW_TOKENS = 1000
_LEAST_LENGTH_CUT = 32


def learn_column(train: Sheet, name: str, kind: str) -> Encoding:
    column: Encoding = {"name": name, "kind": kind}
    if kind == "category":
        counts = columns.categories(train, name).value_counts().sort_index()
        counts = counts[counts > 1] if len(counts) > MAX_CATEGORIES else counts
        return column | {"values": sorted(counts.nlargest(MAX_CATEGORIES).index)}
    values = columns.measured(train, column)
    known = values[~np.isnan(values)]
    cycles = []
    if kind == "date" and len(known):
        cycles = [
            cycle
            for cycle, seconds in columns.CYCLES.items()
            if np.ptp(known) > seconds and np.ptp(known % seconds) > 0
        ]
    fill = float(np.median(known)) if len(known) else 0.0
    return column | {"fill": fill, "gaps": len(known) < len(values), "cycles": cycles}


def learn_style(sheet: Sheet, dated: Sequence[str]) -> Encoding:
    """For a few new rows, which may be too few to show it."""
    orders = (cells.day_first(sheet, sheet[name]) for name in dated)
    shown = next((each for each in orders if each is not None), sheet.style.get("day_first"))
    return sheet.style | {"day_first": shown}


def learn_vocabulary(texts: Sequence[str], level: str, most: int) -> tuple[list[str], Array]:
    """The commonest tokens first, and each text's length. Rare ones teach what unknown means."""
    counts, lengths = Counter[str](), []
    for text in texts:
        counts.update(found := words.tokens(text, level))
        lengths.append(len(found))
    least = 2 if len(counts) > _FEW_TOKENS else 1
    ranked = sorted(counts, key=lambda token: (-counts[token], token))[:most]
    return [token for token in ranked if counts[token] >= least], np.array(lengths)


def usual_length(lengths: Array) -> int:
    """The longest, unless a few outliers would make every example slow."""
    limit = max(_LEAST_LENGTH_CUT, 1.25 * np.quantile(lengths, 0.99))
    return max(1, int(min(lengths.max(), limit)))


def drifts(values: Array, series: Array) -> bool:
    """Whether a channel's level wanders, so that later values may lie outside what was seen.

    It does unless it is pulled back to its mean, by Dickey and Fuller's test, and its mean stays.
    """
    values = values.astype(float)
    by_series = pd.Series(values).groupby(series)
    centred = values - by_series.transform("mean").to_numpy()
    if not centred.any():
        return False
    if centred.std() < 0.5 * values.std():  # each series has a level of its own
        return True
    inside = np.diff(series) == 0
    level, change = centred[:-1][inside], np.diff(values)[inside]
    pull = level @ change / (level @ level)
    error = (change - pull * level).std() / np.sqrt(level @ level)
    place = by_series.cumcount().to_numpy() / by_series.transform("size").to_numpy()
    shift = abs(centred[place >= 0.5].mean() - centred[place < 0.5].mean())
    return bool(pull > -3.5 * error or shift > 0.5 * centred.std())
