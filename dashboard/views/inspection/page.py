"""The choices on the left, and a tab for each question on the right."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from dashboard import frame, text
from dashboard.views import entries, reporting
from dashboard.views.inspection import (
    channels,
    choices,
    columns,
    layers,
    mistakes,
    reasons,
    representation,
    scores,
    words,
    writing,
)
from dashboard.views.inspection.choices import InView, Side
from lab.data.describing import target_of
from lab.study import Subject
from lab.study.features import has_columns
from lab.study.words import has_vectors
from lab.tasks.labelling import Labelling

_LOADING = "Loading the model. The first time takes a few seconds."
_OWN_TABS = {
    "surprise": {"Write": writing.write, "Surprise": writing.surprise},
    "vectors": {"Words": words.view},
    "beam": {"Search": writing.beam, "Mistakes": writing.mistakes},
    "frames": {"Frames": writing.frames, "Mistakes": writing.mistakes},
}


@st.fragment
@frame.showing_refusals()
def view(names: dict[str, str]) -> None:
    """A fragment, so that a click does not list the workspace again."""
    left, right = st.columns([1, 3], gap="medium")
    with left:
        run = entries.choose_run(names)
        with st.spinner(_LOADING):
            subject = choices.subject_of(run)
        with st.container(key="notices", gap="xsmall"):
            if run.is_active:
                choices.training_notice(subject)
        in_view = _choose(subject, names)
        reporting.button([run, *(x.subject.run for x in (in_view.sides if in_view else ()))])
    with right:
        if not in_view:
            st.info("Without its data, it needs an example of your own. Give one on the left.")
        else:
            frame.tabs(
                "inspect-tab", {name: partial(x, in_view) for name, x in _tabs(subject).items()}
            )


def _choose(subject: Subject, names: dict[str, str]) -> InView | None:
    other, own, number, part = None, None, None, "validation"
    with st.container(gap="xsmall"), frame.showing_refusals():
        other = choices.beside(subject, names)
    answers = st.container(gap="xsmall")
    with st.container(gap="xsmall"), frame.showing_refusals():
        own = choices.own_example(subject)
    with st.container(), frame.showing_refusals():
        part = choices.split(subject)
        number = choices.gallery(subject, part, not own)
    if own:
        (example, name), truth, number = own, None, None
    elif number is not None:
        examples, truth = subject.dataset.examples, target_of(subject.dataset, number)
        example, name = examples.x[number].copy(), examples.name_of(number)
        truth = truth if truth != name else None  # running text is its own target
    else:
        return None
    is_untrained = other and not other[1].snapshot.epoch
    label = "After training" if is_untrained else f"{subject.run.name} ({subject.run.id})"
    sides = [Side(label, subject, example)]
    with answers:
        with frame.showing_refusals():
            if other:
                same, split = other[1].same_example(subject, example, number)
                remark = f", which has it in its {split} split" if split not in (None, part) else ""
                sides.append(Side(other[0], other[1], same, remark))
        with frame.showing_refusals(), st.spinner(_LOADING):
            choices.answers(sides, name, truth)
        if own:
            text.caption("Pick an example below to return to the data.")
    return InView(sides, part, number)


def _tabs(subject: Subject) -> dict[str, Callable[[InView], None]]:
    has_maps = any(len(row.output_shape or ()) > 1 for row in subject.analysis.rows)
    is_vector = len(subject.card.input_shape) == 1 and not has_maps
    tabs: dict[str, Any] = {}
    for exhibit in subject.task.exhibits:
        tabs |= _OWN_TABS.get(exhibit, {})
    tabs["Layers"] = layers.view
    if isinstance(subject.task, Labelling):
        tabs |= {
            "Channels": not is_vector and channels.view,
            "Why this answer": reasons.view,
            "Representation": representation.view,
            "Mistakes": mistakes.view,
            "Scores": scores.view,
            "Features": has_columns(subject) and columns.view,
        }
    tabs["Words"] = has_vectors(subject) and words.view
    return {name: each for name, each in tabs.items() if each}
