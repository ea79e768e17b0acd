"""The button that writes a report."""

from collections.abc import Sequence

import streamlit as st

from dashboard import report
from lab.store import Entry


def button(entries: Sequence[Entry]) -> None:
    entries = list(dict.fromkeys(entries))[: report.MOST_RUNS]
    what = f"these {len(entries)} runs" if entries[1:] else entries[0].id
    st.download_button(
        "Report",
        lambda: report.html(entries),
        report.file_name(entries),
        "text/html",
        key="report",
        on_click="ignore",
        icon=":material/description:",
        help=f"One HTML file about {what}. It opens offline, and shows some of the data.",
    )
