"""What is my network, how will it train, and what does it cost? Train it, or sweep it."""

import streamlit as st

from dashboard import draft, frame
from dashboard.views import layer_editor, search_editor, toolbar, training_editor
from lab.jobs.queue import warm_up
from lab.store import Workspace

with st.container(key="reading"):
    analysis, obstacle = layer_editor.check(draft.current().experiment)
with st.container(), frame.showing_refusals():
    toolbar.toolbar(can_train=not obstacle)
layer_editor.picture(analysis)

layers, settings = st.columns([11, 10], gap="large")
with layers:
    with st.container(key="totals"):
        layer_editor.totals(analysis, obstacle)
    layer_editor.add_menus()
    layer_editor.layer_list(analysis)
with settings.container(key="settings"):
    tabs = st.tabs(["Layer", "Training", "Search"], key=layer_editor.TAB, on_change="rerun")
    forms = (layer_editor.layer_form, training_editor.training_form, search_editor.search_form)
    for tab, form in zip(tabs, forms, strict=True):
        if tab.open:
            with tab:
                form()

warm_up(Workspace.default())
