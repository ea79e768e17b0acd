"""What is learned from the training rows alone: fills, categories, a vocabulary, lengths, drift."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from lab.data.examples import Array
from lab.experiment import Data
from lab.portable import cells, columns, words
from lab.portable.batch import Encoding
from lab.portable.sheets import Sheet

MAX_CATEGORIES = 100
_FEW_TOKENS, _RARE_SHARE = 1000, 0.1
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


def commonest(counts: Mapping[str, int], most: int, least: int | None) -> list[str]:
    """A vocabulary. Among many tokens, the rare ones are left to teach what unknown means."""
    least = least or (2 if len(counts) > _FEW_TOKENS else 1)
    ranked = sorted(counts, key=lambda token: (-counts[token], token))[:most]
    return [token for token in ranked if counts[token] >= least]


def learn_vocabulary(texts: Sequence[str], cut: str, data: Data) -> tuple[list[str], Array]:
    """The commonest tokens first, and each text's length."""
    counts, lengths = Counter[str](), []
    for text in texts:
        counts.update(found := words.tokens(text, cut))
        lengths.append(len(found))
    return commonest(counts, data.vocabulary, data.min_count), np.array(lengths)


def level_for(texts: Sequence[str]) -> str:
    """Words, if a text has several and they recur. Otherwise characters."""
    counts = Counter(word for text in texts for word in text.split())
    is_wordy = counts.total() >= 1.5 * len(texts)
    once = sum(count == 1 for count in counts.values())
    return "words" if is_wordy and once <= _RARE_SHARE * counts.total() else "characters"


def learn_spelling(texts: Sequence[str], data: Data, kind: str) -> Encoding:
    """Of target texts. In `counts`, that of id 0 is of their ends."""
    level = data.target_tokens or ("characters" if kind == "transcript" else level_for(texts))
    target: Encoding = {"tokens": level, "cut": "spaced_words" if level == "words" else level}
    target["vocabulary"], lengths = learn_vocabulary(texts, target["cut"], data)
    ids = words.encode(texts, target | {"length": None})[0]
    counts = np.bincount(ids.ravel(), minlength=len(target["vocabulary"]) + 2).tolist()
    usual = ids[texts.index(Counter(texts).most_common(1)[0][0])]
    learned = {"longest": int(lengths.max()), "commonest": usual[usual > 0].tolist()}
    return target | learned | {"counts": [len(texts), *counts[1:]]}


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
