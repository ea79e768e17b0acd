"""Which columns it relies on and, if there are just two, its answer everywhere between them."""

import streamlit as st

from dashboard import components, text
from dashboard.exhibits import curves, scatters
from dashboard.views.inspection import choices, mistakes
from dashboard.views.inspection.choices import InView
from dashboard.views.starting import reading
from lab.study import features


def view(in_view: InView) -> None:
    subject, part = in_view.subject, in_view.part
    if features.plane_of(subject):
        _boundaries(in_view)
    with st.container(), reading("Shuffling each column") as progress:
        found = features.importance(subject, part, progress=progress)
    figure, height = curves.importance(found)
    components.chart(figure, "importance", height)
    text.caption(
        f"The mean and deviation of {features.SHUFFLES} shuffles of {found.examples:,} {part} "
        "examples. Columns that say the same thing cover for each other, so they look weaker."
    )


def _boundaries(in_view: InView) -> None:
    subject, output = in_view.subject, 0
    if subject.dataset.examples.y.ndim > 1:
        output = choices.output(subject, "Of", 0, f"surface-{subject.run.id}")
    sides = [x for x in in_view.sides if x.subject.output_names == subject.output_names]
    for place, (cell, side) in enumerate(zip(st.columns(len(sides)), sides, strict=True)):
        with cell:
            if sides[1:]:
                text.label(side.label)
            if not (plane := features.plane_of(side.subject)):
                continue
            found = mistakes.marked(in_view, place)
            with st.container(), reading("Answering on a grid") as progress:
                surface = features.surface(side.subject, in_view.part, progress=progress)
            figure = scatters.boundary(found, surface, plane, output)
            components.chart(figure, "boundary" + "-beside" * place, 480, mistakes.on_click)
