"""A network's outputs as a table of answers."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from lab.errors import Refusal
from lab.portable import cells, columns, inputs, sequences
from lab.portable.batch import Array, Batch, Encoding, Progress, Skipped, naming, printable, quietly
from lab.portable.layouts import Rows

MAX_STEPS = 10_000
# It gives probabilities, numbers in the targets' own units, or decoded records.
Model = Callable[[Array], Array]


@dataclass(frozen=True)
class Answers:
    table: pd.DataFrame  # input, prediction, and more
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    x: Array | None = None  # what the network saw
    past: pd.DataFrame | None = None  # of a forecast: input and value, for its first target

    def remarks(self, most: int = 20) -> list[str]:
        lines = [f"Skipped {each['item']}: {each['reason']}." for each in self.skipped[:most]]
        more = [f"Skipped {len(self.skipped) - most:,} more."] * (len(self.skipped) > most)
        return [*lines, *more, *self.notes]

    def to_csv(self) -> str:
        """An apostrophe keeps a spreadsheet from running the user's text as a formula."""

        def safe(cell: object) -> object:
            if not isinstance(cell, str):
                return cell
            is_formula = re.match(r"\s*[-=+@](?![\d.]*$)", cell)
            return "'" * bool(is_formula) + printable(cell)

        table = self.table.rename(columns=safe)
        for name in table.select_dtypes(exclude="number"):
            table[name] = table[name].map(safe)
        return str(table.to_csv(index=False, lineterminator="\n"))


def answer(
    source: inputs.Source,
    encoding: Encoding,
    model: Model,
    steps: int | None = None,
    progress: Progress = quietly,
) -> Answers:
    """`steps` is how far a forecast goes past the end. Left out, it is the horizon."""
    if encoding["target"]["kind"] == "future":
        with naming(source), inputs.opened(source, encoding, False, progress) as (rows, _):
            return _forecast(rows, encoding, model, steps or encoding["horizon"])
    if steps:
        raise Refusal("steps are for a forecast, and this run makes none.")
    with naming(source):
        batch = inputs.read(source, encoding, False, progress)
    return tabulated(batch, model(batch.x), encoding["target"])


def tabulated(batch: Batch, outputs: Array, target: Encoding) -> Answers:
    names = np.array(target["classes"], object)
    if outputs.dtype.names:
        best = {name: outputs[name] for name in outputs.dtype.names}
    elif target["kind"] == "class":
        best = {"prediction": names[outputs.argmax(axis=1)], "confidence": outputs.max(axis=1)}
    elif target["kind"] == "labels":
        best = {"prediction": np.array(["; ".join(names[row]) for row in outputs >= 0.5], object)}
    else:
        best = _numbers(outputs, target["columns"])
    has_shares = target["kind"] in ("class", "labels")
    shares = {f"p_{name}": outputs[:, i] for i, name in enumerate(names) if has_shares}
    table = pd.DataFrame({"input": pd.Series(batch.names, dtype=object), **best, **shares})
    return Answers(table, batch.skipped, batch.notes, batch.x)


def _numbers(values: Array, names: list[str]) -> dict[str, Array]:
    each = {f"prediction_{name}": values[:, i] for i, name in enumerate(names)}
    return {"prediction": values[:, 0]} | (each if len(names) > 1 else {})


def _forecast(rows: Rows, encoding: Encoding, model: Model, steps: int) -> Answers:
    """Past the horizon, predictions are fed back in, and other columns keep their last value."""
    if not 0 < steps <= MAX_STEPS:
        raise Refusal(f"a forecast takes 1 to {MAX_STEPS:,} steps; got {steps:,}.")
    sheet, window, names = rows.sheet, encoding["window"], encoding["target"]["columns"]
    values, notes = columns.encode(sheet, encoding["columns"], rows.series)
    spans, series = (
        sequences.spans(rows.series),
        sequences.names_in(sheet, encoding.get("series", ())),
    )
    titles = ["the series"] if series is None else series.iloc[spans[:, 0]].tolist()
    is_known = ~np.isnan([cells.numbers(sheet, name) for name in names]).all(axis=0)
    last_known = np.maximum.accumulate(np.where(is_known, np.arange(len(sheet)), -1))[spans[:, 1]]
    if (last_known < spans[:, 1]).any():
        notes.append(
            "Rows at the end have no target, so the forecast starts after the last one that has."
        )
    spans[:, 1] = last_known
    is_long = spans[:, 1] - spans[:, 0] >= window - 1
    short = f"up to its last target, it has fewer than the {window} rows of a window"
    if not is_long.any():
        raise Refusal(f"{short}.")
    skipped = [Skipped(item=x, reason=short) for x in np.array(titles, object)[~is_long]]
    spans, titles = spans[is_long], np.array(titles, object)[is_long].tolist()

    recent, made = values[spans[:, 1:] + np.arange(1 - window, 1)], []
    ends = np.arange(1, len(spans) + 1) * window - 1
    for _ in range(0, steps, encoding["horizon"]):
        flat = recent.reshape(-1, values.shape[1])
        ahead = model(sequences.windows(flat, ends, encoding)).reshape(len(ends), -1, len(names))
        made.append(ahead + sequences.anchors(flat, ends, encoding)[:, None, : len(names)])
        later = np.repeat(recent[:, -1:], ahead.shape[1], axis=1)
        later[..., : len(names)] = made[-1]
        recent = np.concatenate([recent, later], axis=1)[:, -window:]
    if len(made) > 1 and len(encoding["columns"]) > len(names):
        notes.append("Past the horizon, the columns that are not forecast keep their last value.")

    past, future = zip(*(_times(rows, encoding, a, b, steps) for a, b in spans), strict=True)
    predicted = np.concatenate(made, axis=1)[:, :steps].reshape(-1, len(names))
    table = pd.DataFrame({"input": np.concatenate(future), **_numbers(predicted, names)})
    if series is not None:
        table["series"] = np.repeat(titles, steps)
    known = cells.numbers(sheet, names[0])[spans[0, 0] : spans[0, 1] + 1]
    history = pd.DataFrame({"input": past[0], "value": known})
    return Answers(table, [*sheet.skipped, *skipped], notes, past=history)


def _times(
    rows: Rows, encoding: Encoding, first: int, last: int, steps: int
) -> tuple[Array, Array]:
    """Of one series's rows, and of the steps after them."""
    sheet, time = rows.sheet.take(slice(first, last + 1)), encoding.get("time")
    past = cells.times(sheet, time) if time else np.arange(1.0, len(sheet) + 1)
    gap = np.median(np.diff(past)) if len(past) > 1 else 1
    both = np.append(past, past[-1] + gap * np.arange(1, steps + 1))
    if not time or not cells.is_calendar(sheet, time):
        spelt = np.array([f"{each:.15g}" for each in both], object)
        return spelt[: len(past)], spelt[len(past) :]
    moments = pd.to_datetime(
        both, unit="s", utc=bool(re.search(r":\d\d\s*(Z|[-+]\d)", sheet[time].iloc[0]))
    )
    known = moments[: len(past)]
    if len(past) > 2 and (pace := pd.infer_freq(known[-24:])):  # months differ in length
        moments = known.append(pd.date_range(known[-1], periods=steps + 1, freq=pace)[1:])
    spelt = moments.astype(str).to_numpy(object)
    return spelt[: len(past)], spelt[len(past) :]
