"""What can I try in one click? What is running?"""

import streamlit as st

from dashboard import frame
from dashboard.views import home, machine
from lab.jobs.queue import warm_up
from lab.presets import presets
from lab.store import Workspace

st.title("LayerLab", anchor=False)
st.markdown(
    "Build a neural network, see what it costs, train it, and look inside. "
    "Start with one click: the data comes with the app."
)
cnn, lstm, own = st.columns([3, 3, 2])
with cnn:
    home.preset_card(presets()["small-cnn"], "A small CNN", "Train the CNN")
with lstm:
    home.preset_card(presets()["row-lstm"], "An LSTM that reads rows", "Train the LSTM")
with own.container(border=True, height="stretch"):
    st.subheader("Your own", anchor=False)
    st.page_link("pages/data.py", label="1. Bring pictures, tables, text, sound")
    st.page_link("pages/build.py", label="2. Build, then train or sweep")
    st.page_link("pages/runs.py", label="3. Follow the curves")
    st.page_link("pages/inspection.py", label="4. See the feature maps")
    st.page_link("pages/predict.py", label="5. Predict, and export")

st.subheader("Recent work", anchor=False)
warm_up(Workspace.default())
frame.live(home.recent, "home")
frame.fold("This machine's devices", machine.readings)
