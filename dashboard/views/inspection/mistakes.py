"""Where it is wrong: the confusion matrix or the residuals, and the examples behind them."""

import streamlit as st

from dashboard import components, frame, text
from dashboard.exhibits import examples, scatters, scores
from dashboard.views.inspection import choices
from dashboard.views.inspection.choices import InView
from dashboard.views.starting import reading
from lab.data.examples import Array
from lab.study.errors import Marked

_PER_PAGE, _FIT_BESIDE = 16, 12


def marked(in_view: InView, side: int = 0) -> Marked:
    with st.container(), reading(f"Answering the {in_view.part} split") as progress:
        return Marked.of(in_view.sides[side].subject, in_view.part, progress)


def on_click(event: components.Event) -> None:
    choices.pick(event["point"])


def view(in_view: InView) -> None:
    found, subject = marked(in_view), in_view.subject
    exhibits, places = subject.task.exhibits, found.worst()
    title = f"{len(places):,} of {len(found.y):,} are wrong. The most confident come first"
    if "residuals" in exhibits:
        _residuals(found)
        title = "The largest errors"
    if "confusion" not in exhibits:
        return _examples(in_view, found, places, title)
    key, classes = f"cell-{subject.run.id}", subject.card.classes
    cell: tuple[int, int] | None = st.session_state.get(key)

    def toggle(id: str) -> None:
        picked = tuple(map(int, id.split()))
        st.session_state[key] = None if picked == cell else picked

    fits = (len(classes) <= _FIT_BESIDE and len(subject.card.input_shape) > 1) or len(classes) < 6
    left, right = (
        st.columns([1, 1 if len(classes) > 4 else 2], gap="medium")
        if fits
        else (st.container(), st.container())
    )
    with left:
        components.picker(scores.confusion(found, cell), "confusion", toggle)
        text.caption("Click a cell to see its examples, and again for all the mistakes.")
    if cell:
        places = found.confused(*cell)
        title = f"{len(places):,} of {classes[cell[0]]} taken for {classes[cell[1]]}"
    with right:
        _examples(in_view, found, places, title)


def _residuals(found: Marked) -> None:
    subject = found.subject
    output = choices.output(subject, "Target", 0, f"residuals-{subject.run.id}")
    if "series" in subject.task.exhibits:
        components.chart(scatters.series(found, output), "series", 260, on_click)
    for cell, (key, figure) in zip(
        st.columns(3), scatters.residuals(found, output).items(), strict=True
    ):
        with cell:
            components.chart(figure, key, 290, on_click)


def _examples(in_view: InView, found: Marked, places: Array, title: str) -> None:
    if not len(places):
        return text.label(f"No {found.part} example is wrong in this way.")
    text.label(title)
    slot, size = (
        st.container(),
        _PER_PAGE // 2 if len(found.subject.card.input_shape) == 1 else _PER_PAGE,
    )
    shown = frame.paged(places.tolist(), size, f"mistakes-{found.part}-{hash(title)}")
    with slot:
        components.picker(examples.answered(found, shown, in_view.number), "mistakes", choices.pick)
