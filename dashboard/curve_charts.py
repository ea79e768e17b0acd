"""Training curves, and the learning rate's own charts."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from dashboard import palette
from dashboard.charts import Figure, figure_of, line
from lab.experiment import Training
from lab.results import RateTest
from lab.smoothing import smoothed
from lab.store import RunSummary
from lab.store.files import Record
from lab.store.run import RATE
from lab.tasks.base import VALIDATION

AXES = ("epoch", "step", "time")
Trace = dict[str, Any]

_INITIALS = ("auc", "mae", "rmse")


class Style(NamedTuple):
    axis: str = "epoch"
    is_log: bool = False
    smoothing: float = 0
    baseline: bool = True


class Series(NamedTuple):
    run: RunSummary
    points: list[Record]

    @property
    def epochs(self) -> list[Record]:
        """The history, with each row's step and time."""
        history = self.run.history
        at, taken = ([0, *(point[key] for point in self.points)] for key in ("epoch", "step"))
        steps = np.interp([row["epoch"] for row in history], at, taken).tolist()
        times = accumulate(row["seconds"] for row in history)
        return [
            row | {"step": s, "time": t} for row, s, t in zip(history, steps, times, strict=True)
        ]


def curves(bundles: Sequence[Sequence[Series]], metric: str, style: Style) -> Figure:
    """A bundle is one run, or a group of them. The first is the one in view."""
    traces: list[Trace] = []
    for bundle in bundles:
        traces += _band(bundle, metric, style) if bundle[1:] else _run(bundle[0], metric, style)
    first, shapes = bundles[0][0].run, []
    yaxis: dict[str, Any] = {"type": "log" if style.is_log else "linear", "exponentformat": "e"}
    ends = [x for trace in traces for x in trace["x"][-1:]]
    if ends and style.baseline and (level := first.status.baseline.get(metric)) is not None:
        dashed = {"color": palette.GREY, "width": 1.3, "dash": "dash"}
        rows = [{style.axis: x, metric: level} for x in (0, max(ends))]
        shapes = [line(rows, metric, "baseline", style.axis, line=dashed, showlegend=False)]
    if not style.is_log and metric != RATE and len(first.history) >= 3:
        start = 0.75 * bundles[0][0].epochs[0][style.axis]
        yaxis["autorangeoptions"] = _range_after(start, traces + shapes)
    return figure_of(
        traces + shapes,
        metric.upper() if metric in _INITIALS else metric.capitalize().replace("_", " "),
        "seconds" if style.axis == "time" else style.axis,
        xaxis={"rangemode": "tozero"},
        yaxis=yaxis,
        showlegend=len(bundles) > 1,
        uirevision=repr((first.id, style._replace(smoothing=0))),  # a zoom belongs to one view
    )


def _smooth(rows: list[Record], name: str, style: Style) -> list[Record]:
    if not style.smoothing or name == RATE:
        return rows
    rows = [row for row in rows if row.get(name) is not None]
    averages = smoothed((row[name] for row in rows), style.smoothing)
    return [row | {name: value} for row, value in zip(rows, averages, strict=True)]


def _lines(
    training: list[Record], epochs: list[Record], metric: str, label: str, id: str, style: Style
) -> list[Trace]:
    """Training is dotted and validation solid. Behind a smoothed line, the raw one shows."""
    color, held_out = palette.of_run(id), VALIDATION + metric
    is_validated = bool(epochs) and held_out in epochs[0]
    dotted = {"width": 2} if metric == RATE else {"width": 1.3, "dash": "dot"}

    def drawn(rows: list[Record], name: str, pen: dict[str, Any], **more: Any) -> Trace:
        marker = {"color": color, "size": 5}
        pen = pen | {"color": color}
        return line(rows, name, label, style.axis, legendgroup=id, marker=marker, line=pen, **more)

    traces = [drawn(_smooth(training, metric, style), metric, dotted, showlegend=not is_validated)]
    if is_validated:
        traces.append(drawn(_smooth(epochs, held_out, style), held_out, {"width": 2.2}))
    if is_validated and style.smoothing:
        faint = {"opacity": 0.25, "showlegend": False, "uid": f"{traces[-1]['uid']}-raw"}
        traces.append(drawn(epochs, held_out, {"width": 1.5}, **faint))
    return traces


def _run(series: Series, metric: str, style: Style) -> list[Trace]:
    run, epochs = series.run, series.epochs
    label = f"{run.name[:30]} ({run.id})"
    traces = _lines(series.points, epochs, metric, label, run.id, style)
    if run.best and metric != RATE:
        name = VALIDATION + metric if VALIDATION + metric in run.best else metric
        star = {"color": palette.of_run(run.id), "size": 13, "symbol": "star"}
        row = epochs[run.best["epoch"] - 1]
        best = line(
            [row], name, f"{label}, best epoch", style.axis, legendgroup=run.id, marker=star
        )
        traces.append(best | {"uid": f"{best['uid']}-best", "showlegend": False})
    return traces


def _band(members: Sequence[Series], metric: str, style: Style) -> list[Trace]:
    """The mean and deviation, over the epochs that every member has reached."""
    first, by_epoch = members[0].run, list(zip(*(each.epochs for each in members), strict=False))
    names = [name for name in (metric, VALIDATION + metric) if name in first.history[0]]
    means = [
        {key: float(np.mean([row[key] for row in rows])) for key in (style.axis, *names)}
        for rows in by_epoch
    ]
    kind = first.header.group.kind if first.header.group else "runs"
    label = f"{first.name[:30]} ({len(members)} {kind})"
    traces = _lines(means, means, metric, label, first.id, style)
    if not names:
        return traces
    middle = np.array([row[names[-1]] for row in _smooth(means, names[-1], style)])
    deviation = np.array([np.std([row[names[-1]] for row in rows], ddof=1) for rows in by_epoch])
    x = [row[style.axis] for row in means]
    band = {
        "x": x[::-1] + x,
        "y": [*(middle - deviation)[::-1].tolist(), *(middle + deviation).tolist()],
        "uid": f"band-{traces[0]['uid']}",
        "legendgroup": first.id,
        "mode": "none",
        "fill": "toself",
        "fillcolor": palette.translucent(palette.of_run(first.id)),
        "hoverinfo": "skip",
        "showlegend": False,
    }
    return [band, *traces]


def _range_after(start: float, traces: list[Trace]) -> dict[str, float]:
    """Keep the first steps' steep fall from flattening the rest."""
    later = [y for each in traces for x, y in zip(each["x"], each["y"], strict=True) if x >= start]
    if not later:
        return {}
    margin = 0.15 * (max(later) - min(later)) or 0.05
    return {"clipmin": min(later) - margin, "clipmax": max(later) + margin}


def schedule_preview(training: Training) -> Figure:
    """A schedule that reacts to the score is shown for one that stalls a third of the way in."""
    epochs = training.epochs
    done = np.linspace(0, epochs, 400, endpoint=False)
    stale = (np.arange(1, epochs + 1) - max(1, epochs // 3)).clip(0).tolist()
    rates = training.optimizer.learning_rate * training.schedule.factors(done, epochs, stale)
    rows = [{"epoch": x, RATE: y} for x, y in zip(done.tolist(), rates.tolist(), strict=True)]
    reacts = hasattr(training.schedule, "patience")
    return figure_of(
        [line(rows, RATE, "", line={"color": palette.BLUE, "width": 2})],
        "Learning rate" + f", if the score stalls after epoch {max(1, epochs // 3)}" * reacts,
        "epoch",
        yaxis={"rangemode": "tozero", "exponentformat": "e"},
        uirevision=repr(training),
    )


def rate_test(test: RateTest) -> Figure:
    rows = [{RATE: x, "loss": y} for x, y in zip(test.rates, test.losses, strict=True)]
    traces = [line(rows, "loss", "", RATE, line={"color": palette.BLUE, "width": 2})]
    if rate := test.suggestion:
        point = {RATE: rate, "loss": float(np.interp(rate, test.rates, test.losses))}
        star = {"color": palette.RED, "size": 13, "symbol": "star"}
        traces.append(line([point], "loss", "suggested", RATE, marker=star))
    xaxis = {"type": "log", "exponentformat": "e", "dtick": 1}
    return figure_of(
        traces, "Loss as the rate climbs", "learning rate", xaxis=xaxis, showlegend=False
    )
