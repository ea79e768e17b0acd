"""What is my network, how will it train, and what does it cost? Train it, or sweep it."""

import streamlit as st

from dashboard import draft, frame
from dashboard.views import (
    build,
    layer_form,
    layer_list,
    network_editor,
    search_editor,
    toolbar,
    training_editor,
)
from lab.jobs.queue import warm_up
from lab.store import Workspace

with st.container(key="reading"):
    layers, obstacle = build.check(draft.current().experiment)
with st.container(), frame.showing_refusals():
    toolbar.build_toolbar(can_train=not obstacle)
layers.picture()

left, right = st.columns([11, 10], gap="large")
with left:
    with st.container(key="totals"):
        build.totals(layers.analysis, obstacle)
    layers.add_menus()
    build.table(layers)
    layers.advice()
with right.container(key="settings"):
    frame.tabs(
        layer_list.tab_key(),
        {
            "Layer": lambda: layer_form.layer_form(layers, in_build=True),
            "Network": network_editor.network_form,
            "Training": lambda: training_editor.training_form(can_train=not obstacle),
            "Search": search_editor.search_form,
        },
    )

warm_up(Workspace.default())
