"""What does it say on new data, and how do I take it with me?"""

import streamlit as st

from dashboard import frame
from dashboard.views import entries
from dashboard.views.predict import answers, asking, choices
from lab.jobs import inspector

if names := entries.trained_runs():
    side, result = st.columns([2, 6], gap="large")
    with side:
        run = entries.choose_run(names)
        inspector.warm_up(run.workspace)
        others = choices.companions(run, names)
        crops = choices.crops(run)
    with result, frame.showing_refusals():
        if (source := asking.source_for(run)) is not None:
            answers.view([run, *others], source, crops)
    with side, frame.showing_refusals():
        st.divider()
        choices.export(run)
else:
    advice = "Once a run has finished an epoch, it answers new files, rows and texts here."
    frame.empty("Nothing to predict with yet", advice, "home", "Train a network")
