"""Did it read my data properly, and what will the network see?"""

import streamlit as st

from dashboard.views.data import page, source

choices, result = st.columns([2, 6], gap="medium")
with choices.container():
    source.picker()
with result:
    dataset = page.result()
with choices:
    page.settings(dataset)
