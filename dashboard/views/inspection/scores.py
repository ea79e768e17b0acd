"""Scores with their intervals, for each class, and at any threshold."""

import streamlit as st

from dashboard import components, frame, text
from dashboard.exhibits import curves, scores
from dashboard.views.inspection import choices, mistakes
from dashboard.views.inspection.choices import InView
from lab.study.errors import Marked

_PER_PAGE = 12


def view(in_view: InView) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        each = [mistakes.marked(in_view, side) for side in range(len(in_view.sides))]
        for side, found in zip(in_view.sides, each, strict=True):
            if each[1:]:
                text.label(side.label)
            st.html(scores.overall(found))
            text.caption(scores.about(found))
        if each[1:] and not each[0].has_the_examples_of(each[1]):
            text.warnings([f"Their {in_view.part} splits differ, so these scores do not compare."])
    with right:
        if each[1:]:
            text.label(f"{in_view.sides[0].label}, here and below")
        slot, rows = st.container(), list(each[0].breakdown().items())
        slot.html(scores.by_name(dict(frame.paged(rows, _PER_PAGE, "breakdown-page"))))
    if "thresholds" in in_view.subject.task.exhibits:
        _thresholds(each[0])


def _thresholds(found: Marked) -> None:
    subject = found.subject
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        default = int(len(subject.output_names) == 2)
        output = choices.output(subject, "Yes or no for", default, f"asked-{subject.run.id}")
        threshold = st.slider("Say yes from a probability of", 0.0, 1.0, 0.5, 0.01, key="threshold")
    question, name = found.yes_or_no(output), subject.output_names[output]
    if not question.has_both:
        return text.caption(f"Curves need {found.part} examples both of {name} and not of it.")
    decision = question.at(threshold)
    shares = {"Precision": decision.precision, "Recall": decision.recall}
    text.figures(
        *(
            (
                title,
                f"{x.value:.3f} ({x.low:.2f} to {x.high:.2f})" if x else "–",
                "With its 95% interval",
            )
            for title, x in shares.items()
        ),
        ("F1", f"{decision.f1:.3f}", ""),
        ("False alarms", f"{decision.false_alarms:,}", ""),
        ("Missed", f"{decision.misses:,}", ""),
    )
    figures = {
        "roc": curves.roc(question, decision),
        "precision-recall": curves.precision_recall(question, decision),
        "calibration": curves.calibration(
            {"all answers": found.calibration(), name: question.calibration()}
        ),
    }
    for cell, (key, figure) in zip(st.columns(3), figures.items(), strict=True):
        with cell:
            components.chart(figure, key, 300)
