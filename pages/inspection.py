"""What did it learn?"""

import streamlit as st

from dashboard import frame
from dashboard.views import inspection, layer_view
from lab.jobs import inspector

if names := inspection.trained_runs():
    choices, result = st.columns([2, 6], gap="medium")
    with choices:
        run = inspection.choose_run(names)
        answer = st.container()
        example = None
        with frame.showing_refusals():
            example = inspection.choose_example(run)
    with result:
        row = inspection.choose_layer(run.analysis())
    if example:
        with result:
            with st.spinner("Loading the model. The first time takes a few seconds."):
                view = inspector.view_layer(run, row.layer.name, example.values)
            layer_view.show(row, view, run.card)
        with answer:
            inspection.answer(example, run.card, view.prediction)
else:
    advice = "Once a run has finished an epoch, its feature maps, filters and states show here."
    frame.empty("Nothing to inspect yet", advice, "home", "Train a network")
