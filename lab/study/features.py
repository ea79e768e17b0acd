"""A table's columns: which ones the network relies on, and its answer over two of them."""

from typing import Any, NamedTuple

import numpy as np

from lab.data import DataCard
from lab.data.examples import Array
from lab.errors import Refusal
from lab.portable.batch import Progress, quietly
from lab.study.remembering import remembered
from lab.study.subject import Subject
from lab.tasks.base import VALIDATION

SHUFFLES, MOST_ROWS, MOST_COLUMNS = 5, 2000, 300
_GRID = 128


def columns_of(card: DataCard) -> dict[str, list[int]]:
    """The input's channels that each column gives. A category has several."""
    if "columns" not in card.encoding:
        return {f"x[{place}]": [place] for place in range(card.input_shape[-1])}
    from lab.portable.columns import channels  # it loads pandas

    found, start = {}, 0
    for column in card.encoding["columns"]:
        found[column["name"]] = list(range(start, start := start + len(channels(column))))
    return found


def readings(card: DataCard, row: Array) -> dict[str, str]:
    """A row's value in each column, as the user would write it."""
    described = {column["name"]: column for column in card.encoding.get("columns", ())}

    def reading(column: dict[str, Any], values: Array) -> str:
        if column.get("kind") == "category":
            return (values.any() and column["values"][values.argmax()]) or "–"
        if column.get("gaps") and values[-1]:
            return "–"
        if column.get("kind") == "date":
            start = np.datetime64(round(column["fill"]), "s")
            return str(start + np.timedelta64(round(values[0] * 24), "h"))[:10]
        return f"{values[0]:.6g}"

    return {name: reading(described.get(name, {}), row[x]) for name, x in columns_of(card).items()}


def has_columns(subject: Subject) -> bool:
    card = subject.card
    is_vector = len(card.input_shape) == 1 and not subject.embedding
    return is_vector or ("columns" in card.encoding and card.padding is None)


class Importance(NamedTuple):
    score: str
    losses: dict[str, Array]  # by column, the largest first: how much worse each shuffle made it
    examples: int


@remembered
def importance(subject: Subject, part: str, *, progress: Progress = quietly) -> Importance:
    """Each column in turn is shuffled among the examples."""
    columns, objective = columns_of(subject.card), subject.run.header.objective
    if len(columns) > MOST_COLUMNS:
        raise Refusal(f"it has {len(columns):,} columns, and up to {MOST_COLUMNS} are shuffled.")
    indices, examples = subject.dataset.mixed(part)[:MOST_ROWS], subject.dataset.examples
    x, y, name = examples.x[indices], examples.y[indices], objective.name.removeprefix(VALIDATION)

    def merit(given: Array) -> float:
        logits = subject.over(given.__getitem__, len(given), quietly, "logits")
        return objective.merit({objective.name: float(subject.measures(logits, y)[name].mean())})

    rng, whole, losses = np.random.default_rng(0), merit(x), {}
    orders = [rng.permutation(len(x)) for _ in range(SHUFFLES)]
    for done, (column, channels) in enumerate(columns.items()):
        progress(done, len(columns))
        shuffled, merits = x.copy(), []
        for order in orders:
            shuffled[..., channels] = x[..., channels][order]
            merits.append(merit(shuffled))
        losses[column] = whole - np.array(merits)
    return Importance(name, dict(sorted(losses.items(), key=lambda x: -x[1].mean())), len(x))


def plane_of(subject: Subject) -> dict[str, int] | None:
    """The names and channels of its two features, if it has two and both are numbers."""
    card = subject.card
    kinds = {column["kind"] for column in card.encoding.get("columns", ())}
    if len(card.input_shape) > 1 or subject.embedding or kinds - {"number"}:
        return None
    columns = columns_of(card)
    return {name: channels[0] for name, channels in columns.items()} if len(columns) == 2 else None


class Surface(NamedTuple):
    across: Array
    up: Array
    outputs: Array  # up × across × outputs


@remembered
def surface(subject: Subject, part: str, *, progress: Progress = quietly) -> Surface:
    """The answers on a grid that covers a split's examples."""
    channels, dataset = list((plane_of(subject) or {}).values()), subject.dataset
    points = dataset.examples.x[dataset.mixed(part)[:MOST_ROWS]][:, channels].astype(float)
    margins = 0.08 * np.where(spans := np.ptp(points, axis=0), spans, 1)
    across, up = np.linspace(points.min(axis=0) - margins, points.max(axis=0) + margins, _GRID).T
    x = np.zeros((_GRID**2, *subject.card.input_shape), np.float32)
    x[:, channels] = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
    logits = subject.over(x.__getitem__, len(x), progress, "logits")
    return Surface(
        across, up, subject.task.activated(subject.card, logits).reshape(_GRID, _GRID, -1)
    )
