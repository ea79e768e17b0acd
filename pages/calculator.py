"""What if I changed this layer, the input size, the batch, the precision?"""

import streamlit as st

from dashboard import frame
from dashboard.views import layer_form, layer_list
from dashboard.views.calculator import controls, costs, sheet, what_if

with st.container(key="reading"):
    page = sheet.open_sheet()
with st.container(), frame.showing_refusals():
    controls.toolbar(page)
fold = st.expander("Drawing", True, type="compact", key="drawing-fold", on_change="rerun")
if fold.open:
    with fold:
        page.layers.picture()
with st.container(key="headline"):
    costs.totals(page)
costs.totals_explained(page)

left, right = st.columns([13, 7], gap="medium")
with left.container(key="ledger"):
    frame.tabs(
        "ledger-tab",
        {
            "Layers": lambda: costs.table(page),
            "Where it sits": lambda: costs.shares(page),
            "Changes": lambda: what_if.changes(page),
            "Plot": lambda: what_if.plot(page),
            "Keras code": lambda: controls.code(page),
        },
    )
with right.container(key="what-if"):
    frame.tabs(
        layer_list.tab_key(),
        {
            "Layer": lambda: layer_form.layer_form(page.layers, in_build=False),
            "Fit under": lambda: what_if.fit_under(page),
            "Measure here": lambda: what_if.measure(page),
        },
    )
