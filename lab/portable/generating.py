"""A language model's use: writing on from a prompt, and its surprise at a text."""

import numpy as np

from lab.portable.batch import Array, Encoding, real_steps, rows_of, with_width
from lab.portable.model import Model, chances_of, log
from lab.portable.words import RESERVED


def windows(ids: Array, encoding: Encoding) -> tuple[Array, Array]:
    """Each token is a target once, and the input is the tokens before it."""
    before = np.append(np.int32(encoding["start"]), ids[:-1])
    return rows_of(before, encoding["window"]), rows_of(ids, encoding["window"])


def continued(
    model: Model, prompts: Array, encoding: Encoding, length: int, temperature: float, seed: int
) -> Array:
    """The ids that follow each prompt. When the window is full, it goes on from its later half."""
    window, rows = encoding["window"], np.arange(len(prompts))
    ends = [[encoding["start"], *row[row > 0]][-window:] for row in prompts]
    given = np.array(list(map(len, ends)))
    ids = np.zeros((len(rows), given.max() + length), np.int32)
    for row, end in zip(ids, ends, strict=True):
        row[: len(end)] = end
    luck = np.random.default_rng(seed).random(length)
    step, first, read = model.stepper(), 0, 0
    for place in range(given.min(), ids.shape[1]):
        if place - first > window:
            step, first = model.stepper(), (read := place - (window + 1) // 2)
        chances, read = step(rows, ids[:, read:place]), place
        drawn = _drawn(chances, temperature, luck[(place - given).clip(0, length - 1)])
        ids[:, place] = np.where(place < given, ids[:, place], drawn)
    return np.take_along_axis(ids, given[:, None] + np.arange(length), axis=1)


def _drawn(chances: Array, temperature: float, luck: Array) -> Array:
    logits = log(chances[:, len(RESERVED) :].clip(1e-38))
    odds = np.exp((logits - logits.max(axis=1, keepdims=True)) / max(temperature, 1e-9))
    totals = odds.cumsum(axis=1)
    return np.asarray(len(RESERVED) + (totals > luck[:, None] * totals[:, -1:]).argmax(axis=1))


def perplexities(model: Model, texts: Array, encoding: Encoding) -> Array:
    """NaN for an empty one."""
    cut = [
        windows(row[: max(1, n)], encoding) for row, n in zip(texts, real_steps(texts), strict=True)
    ]
    x, y = map(np.concatenate, zip(*cut, strict=True))
    sizes = np.split(np.arange(len(x)), range(model.largest, len(x), model.largest))
    chances = np.concatenate([with_width(chances_of(y[i], model(x[i])), y.shape[1]) for i in sizes])
    losses = -log(np.where(y > 0, chances, 1)).sum(axis=1)
    totals = np.bincount(np.arange(len(cut)).repeat([len(each) for each, _ in cut]), losses)
    return np.asarray(np.exp(totals / np.where(texts.any(axis=1), real_steps(texts), np.nan)))
