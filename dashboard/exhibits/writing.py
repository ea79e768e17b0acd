"""What a network wrote, and how: samples, surprise, the beam, attention, and CTC's frames."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby
from math import exp
from typing import Any

import numpy as np

from dashboard import charts, palette, text
from dashboard.charts import Figure, figure_of, plain
from lab.data.examples import Array
from lab.portable import words
from lab.portable.alignments import collapsed
from lab.portable.batch import Encoding
from lab.portable.beams import Hypothesis
from lab.store.files import Record
from lab.study import Subject
from lab.study.sequences import Mistake, Search

END, BLANK = "⟨end⟩", "–"

_MOST_BITS = 10  # that a tint tells apart
_MOST_SYMBOLS, _FAINT = 30, 0.02
_BARE = {"showgrid": False, "zeroline": False, "fixedrange": True}


def visible(token: str) -> str:
    return {" ": "␣", "\n": "⏎", "\t": "⇥"}.get(token, token)


def written(words: str) -> str:
    return f'<span class="ll-written">{escape(words)}</span>'


def names_of(ids: Iterable[int], encoding: Encoding, zero: str) -> list[str]:
    return [visible(words.decode([id], encoding)[0]) if id else zero for id in ids]


def samples(records: Sequence[Record]) -> str:
    """A column for each input, and a row for each epoch."""
    inputs, truths = records[0]["inputs"], records[0]["truths"]

    def cell(answer: str, truth: str | None) -> str:
        return written(answer) + " ✓" * (answer == truth)

    rows = [
        [str(each["epoch"]), *map(cell, each["answers"], truths or [None] * len(inputs))]
        for each in records
    ]
    wanted = [["<b>target</b>", *(f"<b>{written(x)}</b>" for x in truths)]] if truths else []
    headings = (f"“{x}”" if len(inputs) == 1 or x.startswith(">") else x for x in inputs)
    return f'<div class="ll-samples">{text.table(["Epoch", *headings], wanted + rows)}</div>'


def surprise(ids: Array, bits: Array, encoding: Encoding, chosen: int | None = None) -> str:
    """Each token after the first, as red as it was unexpected."""
    spans = []
    for place, (token, size) in enumerate(
        zip(words.decode(ids, encoding), [0, *bits], strict=True)
    ):
        tint = palette.translucent(palette.RED, round(0.75 * min(size / _MOST_BITS, 1), 2))
        marks = f'{text.pickable(str(place), place == chosen)} title="{size:.1f} bits"' * bool(
            place
        )
        shown = escape(token if token == " " else visible(token))
        spans.append(f'<span {marks} style="background:{tint}">{shown}</span>')
    return f'<div class="ll-surprise ll-{encoding["tokens"]}">{"".join(spans)}</div>'


def answers(found: Sequence[Hypothesis], target: Encoding, truth: str | None) -> str:
    said = [(words.text_of(x.ids, target), exp(x.log_probability)) for x in found]
    bars = (text.share((x or "(nothing)") + " ✓" * (x == truth), p) for x, p in said)
    return f'<div class="ll-written">{"".join(bars)}</div>'


def tree(search: Search, target: Encoding) -> tuple[Figure, int]:
    """And its height. A column has the prefixes that one step kept, the likeliest on top."""
    best, columns = search.answers[0].ids, defaultdict[int, list[Hypothesis]](list)
    for prefix in search.prefixes:
        if len(prefix.ids) <= len(best):
            columns[len(prefix.ids)].append(prefix)
    places: dict[tuple[int, ...], tuple[int, int]] = {(): (0, 0)}
    places |= {x.ids: (n, rank) for n, kept in columns.items() for rank, x in enumerate(kept)}
    nodes = [prefix for kept in columns.values() for prefix in kept]

    def branches(ends: Iterable[tuple[int, ...]], **line: Any) -> dict[str, Any]:
        points = [xy for ids in ends for xy in (places[ids[:-1]], places[ids], (None, None))]
        x, y = zip(*points, strict=True)
        return {"x": x, "y": y, "mode": "lines", "line": line, "hoverinfo": "skip"}

    tokens = {
        "x": [places[each.ids][0] for each in nodes],
        "y": [places[each.ids][1] for each in nodes],
        "text": [*map(plain, names_of((each.ids[-1] for each in nodes), target, END))],
        "hovertext": [
            f"{plain(words.text_of(x.ids, target))}<br>probability {exp(x.log_probability):.3g}"
            for x in nodes
        ],
        "mode": "markers+text",
        "textposition": "top center",
        "hoverinfo": "text",
        "marker": {
            "size": [6 + 14 * exp(each.log_probability / 2) for each in nodes],
            "color": [palette.BLUE if x.ids == best[: len(x.ids)] else palette.GREY for x in nodes],
            "symbol": ["circle" if each.ids[-1] else "square" for each in nodes],
            "opacity": 1,
        },
    }
    traces = [
        branches((each.ids for each in nodes), color=palette.GREY, width=1),
        branches((best[: n + 1] for n in range(len(best))), color=palette.BLUE, width=3),
        tokens,
    ]
    rows = max(map(len, columns.values()))
    axes: dict[str, Any] = {
        "xaxis": _BARE | {"dtick": 1},
        "yaxis": {"visible": False, "range": [rows - 0.6, -0.9]},
    }
    return figure_of(traces, "The beam", "step", showlegend=False, **axes), 130 + 42 * rows


def _heat(
    shares: Array, title: str, across: Sequence[str], down: Sequence[str], x: str
) -> tuple[Figure, int]:
    def labelled(names: Sequence[str]) -> dict[str, Any]:
        ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(plain, names))}
        return _BARE | (ticks if names else {})

    trace = {
        "type": "heatmap",
        "z": shares.astype(float).round(3).tolist(),
        "zmin": 0,
        "zmax": 1,
        "colorscale": charts.colorscale(palette.SEQUENTIAL),
        "colorbar": {"thickness": 10},
        "hovertemplate": "%{z:.1%}<extra></extra>",
    }
    axes: dict[str, Any] = {
        "xaxis": labelled(across),
        "yaxis": labelled(down) | {"autorange": "reversed"},
    }
    margin = {"l": 64, "r": 64, "t": 36, "b": 44}  # the rows under CTC's frames line up with it
    return figure_of([trace], title, x, margin=margin, **axes), min(130 + 24 * len(down), 900)


def attention(
    name: str, shares: Array, source: Sequence[str], answer: Hypothesis, target: Encoding
) -> tuple[Figure, int]:
    across = [*map(visible, source)] if len(source) == shares.shape[1] else []
    return _heat(shares, f"Where {name} looks", across, names_of(answer.ids, target, END), "source")


def frames(chances: Array, target: Encoding) -> tuple[Figure, int]:
    """The symbols that ever matter, in the order in which they peak."""
    peaks = chances.max(axis=0)
    shown = [id for id in np.argsort(-peaks)[:_MOST_SYMBOLS] if id and peaks[id] >= _FAINT]
    shown = [0, *sorted(shown, key=lambda id: (chances[:, id] > peaks[id] / 2).argmax())]
    names = names_of(shown, target, "blank")
    return _heat(chances[:, shown].T, "Each frame's probabilities", [], names, "frame")


def collapsing(path: Array, target: Encoding) -> str:
    """From each frame's likeliest symbol to the text. A symbol stays over its own frames."""
    runs = [(id, len(list(same))) for id, same in groupby(path.tolist())]

    def cell(id: int, count: int, blank: str) -> str:
        [name], look = (
            names_of([id], target, blank),
            "symbol" if id else "blank" if blank else "gap",
        )
        return f'<span style="flex:{count}" class="ll-{look}">{escape(name)}</span>'

    stages = {
        "The likeliest symbol in each frame": [cell(id, 1, BLANK) for id in path.tolist()],
        "Repeats merge": [cell(*run, BLANK) for run in runs],
        "Blanks go": [cell(*run, "") for run in runs],
        "The text": [f"<b>{escape(words.text_of(collapsed(path), target))}</b>"],
    }
    rows = (f'<p class="ll-caption">{k}</p><div>{"".join(x)}</div>' for k, x in stages.items())
    return f'<div class="ll-collapsing">{"".join(rows)}</div>'


def mistakes(subject: Subject, shown: Sequence[Mistake], chosen: int | None = None) -> str:
    has_blame = any(each.blame for each in shown)
    rows = (
        [
            f"<a {text.pickable(str(x.number), x.number == chosen)}>"
            f"{escape(subject.dataset.examples.label_of(x.number))}</a>",
            *map(written, (x.truth, x.answer or "(nothing)")),
            f"{x.confidence:.0%}",
            *[f"the {x.blame}"] * has_blame,
        ]
        for x in shown
    )
    return text.table(["Input", "Target", "Answer", ">Confidence", *["To blame"] * has_blame], rows)
