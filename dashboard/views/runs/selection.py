"""The run in view, and those laid over it. The URL holds both."""

import streamlit as st

from dashboard.components import Event, TableRow
from lab.store.catalogue import Catalogue, Listed

TABS, ONE_RUN = "runs-view", "One run"


def wanted() -> str | None:
    return st.query_params.get("run")


def show(id: str) -> None:
    st.query_params["run"] = id
    st.session_state[TABS] = ONE_RUN


def overlaid(catalogue: Catalogue, but: str) -> list[Listed]:
    ids = set(st.query_params.get_all("with")) - {but}
    return [entry for entry in catalogue.entries if entry.run.id in ids]


def ticked(row: TableRow) -> TableRow:
    row["checked"] = row["id"] in st.query_params.get_all("with")
    return row


def on_event(event: Event) -> None:
    if event["action"] == "check":
        st.query_params["with"] = sorted({*st.query_params.get_all("with")} ^ {event["id"]})
    else:
        show(event["id"])
