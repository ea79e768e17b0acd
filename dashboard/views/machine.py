"""The devices that training can use."""

from html import escape

import streamlit as st

from lab.jobs.machine import Machine
from lab.store import Workspace


@st.cache_resource(ttl=600, show_spinner="Looking for GPUs")
def survey() -> Machine:
    return Machine.survey(Workspace.default())


def readings() -> None:
    facts = survey().readings.items()
    items = "".join(f"<dt>{label}</dt><dd>{escape(value)}</dd>" for label, value in facts)
    st.html(f'<dl class="ll-formulas">{items}</dl>')
