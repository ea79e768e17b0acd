"""A run's answers: pictures as cards, a forecast as a chart, and the rest as a table."""

from html import escape
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import components, data_charts, frame, text, tiles
from dashboard.exhibits.writing import written
from dashboard.views import decoding, starting
from lab.data import DataCard
from lab.data.sources import stamp_of
from lab.jobs import predicting
from lab.portable.answers import MAX_STEPS, Answers
from lab.portable.batch import described
from lab.portable.inputs import Source
from lab.store import Run

_PER_PAGE, _LIKELIEST = 18, 3


def view(runs: list[Run], source: Source, crops: bool) -> None:
    card, steps = runs[0].card, None
    if horizon := card.encoding.get("horizon"):
        usual = max(horizon, min(card.encoding["window"], 100))
        steps = st.number_input("Steps past the end", 1, MAX_STEPS, usual, width=200)
    answers = _answers(runs, source, crops, steps, decoding.options(card))
    text.warnings(answers.notes)
    text.skipped(answers.skipped)
    if answers.past is not None:
        name = card.encoding["target"]["columns"][0]
        components.chart(
            data_charts.forecast(answers.past, answers.table[:steps], name), "forecast", 340
        )
    slot = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        count = len(answers.table)
        st.download_button(
            f"Download {count:,} answer{'s' * (count > 1)}",
            lambda: "\ufeff" + answers.to_csv(),
            "predictions.csv",
            icon=":material/download:",
        )
        places = frame.paged(list(range(count)), _PER_PAGE, "answers-page")
    rows = answers.table.iloc[places].to_dict("records")
    if card.is_of_any_length:
        slot.html(_decoded(rows))
    elif answers.x is not None and len(card.input_shape) > 1:
        cards = (
            f"<div>{tiles.grid([tiles.example_tile(x, card, described(row['input']))], 130)}"
            f"{' · '.join(_answer(row, card))}</div>"
            for x, row in zip(answers.x[places], rows, strict=True)
        )
        slot.html(f'<div class="ll-cards">{"".join(cards)}</div>')
    else:
        targets = [] if card.classes else card.encoding["target"]["columns"]
        headings = ["Input", *([f">{name}" for name in targets] or ["Answer"])]
        names = (escape(f"{row.get('series', '')} {described(row['input'])}") for row in rows)
        cells = ([name, *_answer(row, card)] for name, row in zip(names, rows, strict=True))
        slot.html(f'<div class="ll-brief">{text.table(headings, cells)}</div>')


def _answers(
    runs: list[Run], source: Source, crops: bool, steps: int | None, options: dict[str, Any]
) -> Answers:
    given = source.to_json() if isinstance(source, pd.DataFrame) else source
    given = (source, stamp_of(source)) if isinstance(source, Path) else given
    key = (
        [(run.id, run.header.created, len(run.history())) for run in runs],
        given,
        crops,
        steps,
        options,
    )
    if st.session_state.get("answered", (None,))[0] != key:
        with st.spinner("Predicting"), starting.reading("Working") as progress:
            answers = predicting.predict(runs, source, crops, steps, progress, **options)
        st.session_state["answered"] = (key, answers)
    kept: Answers = st.session_state["answered"][1]
    return kept


def _answer(row: dict[str, Any], card: DataCard) -> list[str]:
    """A number for each target, or else the likeliest classes as one."""
    if not card.classes:
        names = card.encoding["target"]["columns"]
        return [f"<b>{row.get(f'prediction_{name}', row['prediction']):,.6g}</b>" for name in names]
    shares = np.array([row[f"p_{name}"] for name in card.classes])
    likeliest = np.argsort(-shares)[: max(_LIKELIEST, (shares >= 0.5).sum())]
    return ["".join(text.share(card.classes[index], shares[index]) for index in likeliest)]


def _decoded(rows: list[dict[str, Any]]) -> str:
    def cell(name: str, value: Any) -> str:
        if name == "input":
            return escape(described(value))
        if isinstance(value, str):
            return written(value)
        return "–" if np.isnan(value) else format(value, ".0%" if name == "confidence" else ".3g")

    table = text.table([*map(str.capitalize, rows[0])], (starmap(cell, x.items()) for x in rows))
    return f'<div class="ll-samples">{table}</div>'
