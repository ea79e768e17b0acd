"""Did it read my data properly, and what will the network see?"""

import streamlit as st

from dashboard import draft, frame
from dashboard.views import data, starting

choices, result = st.columns([2, 6], gap="large")
with choices:
    with st.container():
        data.source_picker()
    data.settings()
    if st.button("Build a network on it", icon=":material/arrow_forward:", icon_position="right"):
        st.switch_page("pages/build.py")
with result, frame.showing_refusals():
    data.overview(starting.dataset(draft.current().experiment, fresh=True))
