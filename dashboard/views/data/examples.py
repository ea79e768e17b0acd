"""What the network will see."""

from html import escape

import numpy as np
import streamlit as st

from dashboard import charts, components, data_charts, frame, text, tiles
from dashboard.exhibits.writing import visible
from lab.data import Dataset
from lab.data.describing import target_of
from lab.portable import words
from lab.portable.batch import OF_A_CORPUS

_CLASSES_SHOWN, _ROWS_SHOWN, _CHANNELS_PER_PAGE = 20, 8, 16


def view(dataset: Dataset) -> None:
    card = dataset.card
    if "horizon" in card.encoding:
        components.chart(data_charts.targets_over_time(dataset), "targets", 260)
        st.html(_with_targets(dataset))
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        if card.kind == "text":
            _texts(dataset)
        elif len(card.input_shape) == 1:
            _vectors(dataset)
        else:
            st.html(_by_class(dataset) if dataset.examples.y.ndim == 1 else _with_targets(dataset))
    with right:
        if counts := (card.encoding | card.encoding["target"]).get("counts"):
            components.chart(_commonest(dataset, counts), "commonest", 340)
        elif card.classes:
            height = 110 + 36 * min(len(card.classes), _CLASSES_SHOWN)
            components.chart(data_charts.class_counts(dataset), "class-counts", height)
        else:
            components.chart(data_charts.target_spread(dataset), "targets", 300)


def _commonest(dataset: Dataset, counts: list[int]) -> charts.Figure:
    known = (dataset.card.encoding | dataset.card.encoding["target"])["vocabulary"][:_CLASSES_SHOWN]
    values = np.array(counts[len(words.RESERVED) :][: len(known)])
    return charts.bars(values, "The commonest tokens to predict", list(map(visible, known)))


def _by_class(dataset: Dataset) -> str:
    examples, train, card = dataset.examples, dataset.indices["train"], dataset.card
    count, rows = 5 if len(card.input_shape) == 2 else 10, []
    for label, name in enumerate(examples.classes[:_CLASSES_SHOWN]):
        members = train[np.flatnonzero(examples.y[train] == label)[:count]]
        strip = tiles.grid((tiles.example_tile(examples.x[index], card) for index in members), 40)
        rows.append(f'<span title="{escape(name)}">{escape(name)}</span>{strip}')
    more = f"The first {_CLASSES_SHOWN} of {len(card.classes):,} classes."
    more = f'<p class="ll-caption">{more}</p>' * (len(card.classes) > _CLASSES_SHOWN)
    return f'<div class="ll-rows{" ll-wide" * (count < 10)}">{"".join(rows)}</div>{more}'


def _with_targets(dataset: Dataset) -> str:
    shown = dataset.mixed("train")[:18]
    each = (
        tiles.example_tile(dataset.examples.x[i], dataset.card, target_of(dataset, i))
        for i in shown
    )
    return tiles.grid(each, 140)


def _texts(dataset: Dataset) -> None:
    rows = [
        (escape(target_of(dataset, index)), tiles.tokens(dataset.examples.x[index], dataset.card))
        for index in dataset.mixed("train")[:_ROWS_SHOWN]
    ]
    is_running = dataset.card.encoding["target"]["kind"] in OF_A_CORPUS
    st.html(text.table(["Place" if is_running else "Target", "Tokens"], rows))


def _vectors(dataset: Dataset) -> None:
    card, examples = dataset.card, dataset.examples
    names = [f"x[{place}]" for place in range(card.input_shape[0])]
    if card.kind == "table":
        from lab.portable.columns import channels

        names = [name for column in card.encoding["columns"] for name in channels(column)]
    elif len(names) == 2 and examples.y.ndim == 1:
        components.chart(data_charts.points_by_class(dataset), "points", 420)
        return
    shown = dataset.mixed("train")[:4]
    values = (examples.x[shown] - np.array(card.mean or 0)) / np.sqrt(card.variance or 1)
    slot, inputs = st.container(), list(zip(names, values.T, strict=True))
    rows = [
        (escape(name), *(f"{value:.3g}" for value in each))
        for name, each in frame.paged(inputs, _CHANNELS_PER_PAGE, "inputs-page")
    ]
    targets = (f"<b>{escape(target_of(dataset, index))}</b>" for index in shown)
    headings = ["Standardised" if card.mean else "", *(f">{examples.name_of(i)}" for i in shown)]
    slot.html(text.table(headings, [("<b>target</b>", *targets), *rows]))
