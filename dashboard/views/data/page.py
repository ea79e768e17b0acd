"""The Data page's two sides."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard import draft, forms, frame, text
from dashboard.views import starting
from dashboard.views.data import augmenting, columns, examples, source
from lab import formatting
from lab.data import PARTS, Dataset
from lab.data.concerns import concerns
from lab.data.describing import summary
from lab.errors import Refusal
from lab.experiment import setting_at
from lab.experiment.augmentation import Augmentation
from lab.presets.suggested import suggested
from lab.recipe import prepare
from lab.tasks import task_named

_SETTINGS = {
    "images": ("image_size",),
    "text": ("tokens", "vocabulary", "length"),
    "audio": ("audio", "sample_rate", "length"),
    "recordings": ("length",),
    "recording_per_row": ("length",),
    "windows": ("stride", "relative"),
}
_OF_A_TARGET = {
    "future": ("window", "horizon"),
    "text": ("target_tokens",),
    "transcript": ("target_tokens",),
    "next": ("min_count",),
    "context": ("method", "window", "min_count", "vocabulary", "negatives", "subsample"),
}


def result() -> Dataset | None:
    source.propose_for_new_source()
    experiment, dataset, views = draft.current().experiment, None, dict[str, Callable[[], None]]()
    if experiment.data is None:
        st.caption("No data yet. Choose a bundled set, give a path, or upload some.")
        return None
    with st.container(), frame.showing_refusals():
        dataset = starting.dataset(experiment, fresh=True)
        _overview(dataset)
    try:
        table = columns.survey(experiment, dataset.examples.digest if dataset else None)
    except Refusal as refusal:
        table = []
        _offer_to_start_over(str(refusal), experiment.data.source)
    if table:
        views["Columns"] = partial(columns.view, table)
    if dataset:
        views["What the network sees"] = partial(examples.view, dataset)
    if dataset and dataset.card.kind != "text":
        views["Augmentation"] = partial(augmenting.view, dataset)
    if views:
        frame.tabs(f"data-tabs-{bool(table)}", views)
    return dataset


def _offer_to_start_over(problem: str, name: str) -> None:
    if ": data." in problem or " is both " in problem:  # the settings do not fit the columns
        st.button("Propose the roles afresh", on_click=source.choose, args=(name,))


def _overview(dataset: Dataset) -> None:
    examples = dataset.examples
    text.heading(dataset.data.name, summary(dataset))
    text.figures(
        *((part.capitalize(), f"{len(dataset.indices[part]):,}", "") for part in PARTS),
        *[("Classes", f"{len(examples.classes):,}", "")] * bool(examples.classes),
        ("Input shape", formatting.shape(examples.x.shape[1:]), ""),
    )
    if st.session_state.get("concerns", (None,))[0] is not dataset:
        st.session_state["concerns"] = (dataset, concerns(dataset))
    text.warnings([*source.left_out(dataset.data), *st.session_state["concerns"][1]])
    text.skipped(examples.skipped)


def settings(dataset: Dataset | None) -> None:
    experiment = draft.current().experiment
    if not (data := experiment.data):
        return
    source.task()
    # While it cannot be read, whatever was set may be the cause.
    names = [
        name
        for each in _SETTINGS.values()
        for name in each
        if getattr(data, name) != type(data).model_fields[name].default
    ]
    kind = task_named(experiment.task).target_kind
    usual = _SETTINGS.get(dataset.card.kind if dataset and kind != "context" else "", ())
    names = [*usual, *names, *_OF_A_TARGET.get(kind, ())]
    names += ["split.validation", "split.test", "split.seed"]
    names += ["standardize"] * ("vocabulary" not in names)
    forms.grid([setting_at(experiment, f"data.{name}") for name in dict.fromkeys(names)], 2)
    frame.fold("Extra training data", source.extra)
    if dataset:
        _next_steps(dataset)


def _next_steps(dataset: Dataset) -> None:
    experiment, card = draft.current().experiment, dataset.card
    try:
        prepare(experiment, dataset)
        fits = True
    except Refusal:
        fits = False
    if not card.are_images and (
        card.kind == "text" or experiment.training.augmentation.active != ["noise"]
    ):
        experiment = experiment.but(training=experiment.training.but(augmentation=Augmentation()))
    if st.button("Build a network on it", type="primary", width="stretch"):
        draft.open_in_build(experiment if fits else suggested(experiment, dataset))
    if fits and st.button("Start from a suggested one", width="stretch"):
        draft.open_in_build(suggested(experiment, dataset))
    if card.are_images and st.button("Start from a pretrained one", width="stretch"):
        draft.open_in_build(suggested(experiment, dataset, pretrained=True))
    if not fits:
        st.caption("The network in Build does not fit this data, so you get one that does.")
