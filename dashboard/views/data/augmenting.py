"""Augmentation's settings, beside a preview that the training code itself makes."""

from functools import partial

import numpy as np
import streamlit as st

from dashboard import draft, forms, tiles
from lab.data import Dataset
from lab.experiment.paths import Setting, settings_in
from lab.portable.batch import PADDING
from lab.settings import hints

_PATH, _EXAMPLES, _COPIES = "training.augmentation", 6, 5


def view(dataset: Dataset) -> None:
    augmentation, card = draft.current().experiment.training.augmentation, dataset.card
    settings = [
        each
        for each in settings_in(augmentation, _PATH)
        if card.are_images or each.path.endswith("noise") or each.value
    ]
    left, right = st.columns([2, 3], gap="medium")
    with left:
        forms.grid([each for each in settings if isinstance(each.value, bool)])
        cells = st.grid(2, min_column_width=130)
        for setting in (each for each in settings if not isinstance(each.value, bool)):
            with cells.container():
                _slider(setting)
    if not card.are_images and set(augmentation.active) - {"noise"}:
        right.caption("Only noise applies to this data. Turn the others off.")
        return
    x = dataset.examples.x[dataset.mixed("train")[:_EXAMPLES]]
    rng, copies = np.random.default_rng(st.session_state.get("previews", 0)), [x]
    for _ in range(_COPIES):
        changed = augmentation.apply(np, x, rng.random, dataset.channel_axes)
        changed = np.where(x == PADDING, x, changed)
        copies.append(
            changed.clip(0, 255).round().astype(x.dtype) if x.dtype == np.uint8 else changed
        )
    shown = (
        tiles.example_tile(copy[row], card, "original" * (copy is x and not row))
        for row in range(len(x))
        for copy in copies
    )
    with right:
        st.html(f'<div class="ll-preview">{tiles.grid(shown, 80)}</div>')
        with st.container(horizontal=True, vertical_alignment="center"):
            turn = {"previews": st.session_state.get("previews", 0) + 1}
            st.button(
                "Draw again",
                icon=":material/casino:",
                on_click=lambda: st.session_state.update(turn),
            )
            st.caption("Only training examples change, and afresh each time.")


def _slider(setting: Setting) -> None:
    most = 2.0 * (hints(setting.field)["search"] or {})["high"]
    most = 180.0 if setting.path.endswith("rotation") else min(most, 0.5 if most < 0.7 else most)
    forms.bound(
        st.slider,
        setting.path,
        float(setting.value),
        partial(draft.current().set, setting.path),
        label=forms.label(setting.path),
        help=setting.field.description,
        min_value=0.0,
        max_value=max(most, float(setting.value)),
        step=1.0 if most > 5 else 0.01,
        format="%g",
    )
