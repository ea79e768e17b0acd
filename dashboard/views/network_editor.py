"""Build's settings for the whole network: how it starts, and what keeps it from overfitting."""

from functools import partial

import streamlit as st

from dashboard import draft, forms, text
from dashboard.views import search_editor
from lab import formatting
from lab.experiment import setting_at, sharing

_SHARED = (
    "model.kernel_initializer",
    "model.kernel_regularizer.l2",
    "model.kernel_regularizer.l1",
    sharing.DROPOUT,
)


def network_form() -> None:
    current = draft.current()
    experiment = current.experiment
    text.caption("These reach every layer that has no value of its own.")
    settings = [setting_at(experiment, path) for path in _SHARED]
    inputs = [setting_at(experiment, "data.standardize")] if experiment.data else []
    forms.grid([*settings, *inputs])
    for path, _, value, _ in settings:
        if value is not None and (own := sharing.exceptions(experiment, path)):
            with st.container(horizontal=True, vertical_alignment="center"):
                layers = formatting.listing(list(dict.fromkeys(x.split(".")[2] for x in own)))
                text.caption(f"{forms.label(path)} is set apart in {layers}.")
                st.button(
                    "Use this one everywhere",
                    key=f"everywhere-{path}",
                    size="small",
                    on_click=current.edit,
                    args=(path, partial(sharing.everywhere, path=path, value=value)),
                )
    usable = [x for x in settings if x.path != sharing.DROPOUT or x.value is not None]
    search_editor.marks(usable, "model")
