"""Charts with a point for each example. A click on one reports its number in the data."""

from typing import Any

import numpy as np
from PIL import ImageColor

from dashboard import palette, tiles
from dashboard.charts import Figure, colorscale, figure_of, plain, thinned
from dashboard.exhibits.curves import guide
from dashboard.exhibits.examples import in_brief
from lab.data.examples import Array
from lab.study.errors import Marked
from lab.study.features import Surface

Trace = dict[str, Any]
_MOST_POINTS, _MOST_NAMED, _BINS = 1500, 14, 40


def _listed(values: Array) -> list[float]:
    return [float(f"{x:.6g}") for x in np.nan_to_num(values).tolist()]


def _points(marked: Marked, places: Array, xy: Array, name: str, **marker: Any) -> Trace:
    subject, notes = marked.subject, []
    examples = subject.dataset.examples
    for place in places:
        index, (truth, answer) = marked.indices[place], marked.in_words(place)
        is_text = subject.card.kind == "text"
        what = in_brief(subject, examples.x[index]) if is_text else examples.name_of(index)
        notes.append(f"{plain(what[:70])}<br>{plain(f'is {truth}, answer {answer}')}")
    return {
        "x": _listed(xy[:, 0]),
        "y": _listed(xy[:, 1]),
        "customdata": list(map(str, marked.indices[places])),
        "text": notes,
        "name": plain(name),
        "mode": "markers",
        "marker": {"size": 7, "opacity": 0.85, "color": palette.BLUE} | marker,
        "hovertemplate": "%{text}<extra></extra>",
    }


def _shaded(values: Array, low: float, high: float) -> dict[str, Any]:
    bar = {"thickness": 10, "outlinewidth": 0}
    colors = {"colorscale": colorscale(palette.SEQUENTIAL), "colorbar": bar}
    return {"color": _listed(values), "cmin": low, "cmax": high} | colors


def by_target(marked: Marked, places: Array, xy: Array, output: int, **marker: Any) -> list[Trace]:
    """By class, or else by what one output should have been."""
    subject = marked.subject
    truth = subject.labelling.truth(marked.y[places], output)
    if not subject.card.classes:
        shades = _shaded(truth, float(truth.min()), float(truth.max()))
        return [_points(marked, places, xy, "", showlegend=False, **shades | marker)]
    groups, names = marked.y[places], dict(enumerate(subject.card.classes))
    if groups.ndim > 1:
        groups, names = truth, {0: "no", 1: "yes", -1: "unknown"}
    traces = []
    for group in np.unique(groups).tolist():
        inside, look = groups == group, palette.of_class(group)
        traces.append(_points(marked, places[inside], xy[inside], names[group], **look | marker))
    return [each | {"showlegend": len(traces) <= _MOST_NAMED} for each in traces]


def by_error(marked: Marked, places: Array, xy: Array) -> list[Trace]:
    severity = marked.severity[places]
    if not marked.subject.card.classes:
        return [_points(marked, places, xy, "", **_shaded(severity, 0, float(severity.max())))]
    kinds = {
        "right": (severity == 0, palette.GREY, "circle"),
        "wrong": (severity > 0, palette.RED, "x"),
    }
    return [
        _points(marked, places[inside], xy[inside], name, color=color, symbol=symbol)
        | {"showlegend": True}
        for name, (inside, color, symbol) in kinds.items()
    ]


def ring(xy: Array) -> Trace:
    """Round the example in view."""
    marker = {"line": {"color": palette.RED, "width": 3}, "color": "rgba(0,0,0,0)", "size": 19}
    quiet = {"mode": "markers", "hoverinfo": "skip", "showlegend": False}
    return {"x": _listed(xy[:, 0]), "y": _listed(xy[:, 1]), "marker": marker} | quiet


def plane(traces: list[Trace], title: str, x: str = "", y: str = "", **layout: Any) -> Figure:
    return figure_of(traces, title, plain(x), plain(y), hovermode="closest", **layout)


def anonymous(figure: Figure) -> Figure:
    """Without the points' names and texts."""
    private = ("text", "customdata", "hovertemplate")
    traces = [{k: x for k, x in each.items() if k not in private} for each in figure["traces"]]
    return figure | {"traces": traces}


def some(marked: Marked) -> Array:
    """Places few enough to draw: the worst, and a fair sample."""
    fair = np.random.default_rng(0).permutation(len(marked.y))[:_MOST_POINTS]
    return np.union1d(fair, marked.worst()[:20])


def residuals(marked: Marked, output: int) -> dict[str, Figure]:
    places, name = some(marked), marked.subject.output_names[output]
    actual, said = marked.y[:, output].astype(float), marked.outputs[:, output]
    errors, revision = actual - said, f"{marked.subject.run.id} {marked.part} {output}"
    ends = [[float(each.min()), float(each.max())] for each in (actual, said)]
    plain_look: dict[str, Any] = {"showlegend": False, "uirevision": revision}
    counts, edges = np.histogram(errors, min(_BINS, 4 + len(errors) // 6))
    bars = {"type": "bar", "x": _listed((edges[1:] + edges[:-1]) / 2), "y": counts.tolist()}

    def dots(across: Array, up: Array) -> Trace:
        return _points(marked, places, np.c_[across, up][places], "", size=5, opacity=0.6)

    figures = {
        "predicted": plane(
            [guide(ends[0], ends[0]), dots(actual, said)],
            *("Predicted against actual", f"actual {name}", "predicted"),
            **plain_look,
        ),
        "residuals": plane(
            [guide(ends[1], [0, 0]), dots(said, errors)],
            *("Residuals", "predicted", "actual − predicted"),
            **plain_look,
        ),
        "spread": figure_of(
            [bars | {"marker": {"color": palette.BLUE}}],
            *("Their spread", "actual − predicted", "examples"),
            bargap=0.05,
            **plain_look,
        ),
    }
    return figures


def series(marked: Marked, output: int) -> Figure:
    traces = []
    lines = {"actual": (marked.y, palette.BLUE), "predicted": (marked.outputs, palette.ORANGE)}
    for name, (values, color) in lines.items():
        pairs = zip(marked.indices.tolist(), values[:, output].tolist(), strict=True)
        rows = thinned([{"x": x, "y": y} for x, y in pairs], "y")
        traces.append(
            {axis: [row[axis] for row in rows] for axis in "xy"}
            | {"customdata": [str(row["x"]) for row in rows], "name": name, "mode": "lines"}
            | {"line": {"color": color, "width": 1.4}}
        )
    title = f"Over time: {marked.subject.output_names[output]}"
    marks = marked.indices[np.linspace(0, len(marked.indices) - 1, 6).astype(int)].tolist()
    names = [plain(marked.subject.dataset.examples.name_of(index)) for index in marks]
    return plane(
        traces,
        title,
        xaxis={"tickvals": marks, "ticktext": names},
        uirevision=f"{marked.subject.run.id} {marked.part}",
    )


def boundary(marked: Marked, surface: Surface, features: dict[str, int], output: int) -> Figure:
    """Each class's region fades towards its edge. Numbers share their colours with the points."""
    places, classes = some(marked), marked.subject.card.classes
    xy = marked.subject.dataset.examples.x[marked.indices[places]][:, list(features.values())]
    traces = by_target(marked, places, xy, output, opacity=1, line={"color": "#fff", "width": 0.8})
    answers = surface.outputs[::-1]
    if not classes:
        low, high = (traces[0]["marker"][end] for end in ("cmin", "cmax"))
        colours = tiles.Scale(0, 1).paint((answers[..., output] - low) / ((high - low) or 1))
        opacity = np.full(colours.shape[:2], 0.75)
    else:
        if marked.y.ndim > 1:
            answers = np.dstack([1 - answers[..., output], answers[..., output]])
        looks = map(palette.of_class, range(answers.shape[-1]))
        colours = np.array([ImageColor.getrgb(x["color"]) for x in looks])[answers.argmax(axis=-1)]
        second, first = np.sort(answers, axis=-1)[..., -2:].transpose(2, 0, 1)
        opacity = 0.1 + 0.35 * (first - second)
    left, right, bottom, top = (float(x[i]) for x in (surface.across, surface.up) for i in (0, -1))
    image = {"source": tiles.address(np.dstack([colours, 255 * opacity]).astype(np.uint8))}
    place = {"x": left, "y": top, "sizex": right - left, "sizey": top - bottom}
    behind = {"xref": "x", "yref": "y", "sizing": "stretch", "layer": "below"}
    return plane(
        traces,
        "Decision boundary" if classes else f"Predicted {marked.subject.output_names[output]}",
        *features,
        images=[image | place | behind],
        xaxis={"range": [left, right], "showgrid": False},
        yaxis={"range": [bottom, top], "showgrid": False},
        uirevision=f"{marked.subject.run.id} {marked.part}",
    )
