"""A run's diagnosis: each finding, its change as a button, and what came of that."""

from html import escape

import streamlit as st

from dashboard import text
from dashboard.views.runs import selection
from lab.diagnosis.report import Diagnosis, outcome
from lab.jobs import again
from lab.store.catalogue import Catalogue, Listed


def view(catalogue: Catalogue, entry: Listed) -> None:
    summary = entry.summary
    origin, parent = summary.header.origin, catalogue.parent_of(summary)
    if origin and origin.change and parent and not summary.state.is_active:
        result = outcome(parent, summary)
        _verdict(f"{origin.change}, as suggested for {parent.id}. {result.text}", result.verdict)
    diagnosis, children = _diagnosis(entry), catalogue.children_of(summary)
    offered = set[str]()
    for number, finding in enumerate(diagnosis.findings, 1):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            words = st.container(gap="xxsmall")
            with words:
                text.label(finding.title)
                st.html(f'<p class="ll-evidence">{escape(finding.evidence)}</p>')
            if not finding.change or (label := finding.change.label) in offered:
                continue
            offered.add(label)
            if tried := diagnosis.tried(finding, children):
                with words:
                    _verdict(f"{label}. {tried.text}", tried.verdict)
            if tried and tried.verdict != "unfinished":
                st.button(
                    "Open that run",
                    key=f"open-{number}",
                    on_click=selection.show,
                    args=(tried.run,),
                )
            elif st.button(
                label,
                key=f"try-{number}",
                icon=":material/play_arrow:",
                type="primary" if number == 1 else "secondary",
            ):
                retry = again.try_change(diagnosis, number)
                st.query_params.update({"run": retry.id, "with": summary.id})
                st.rerun()
    if diagnosis.remark:
        is_well = summary.status.checkup and not (summary.state.is_active or diagnosis.findings)
        _verdict(diagnosis.remark, "helped" if is_well else "pending")


def _verdict(words: str, verdict: str) -> None:
    st.html(f'<p class="ll-verdict" data-verdict="{verdict}">{escape(words)}</p>')


def _diagnosis(entry: Listed) -> Diagnosis:
    """The catalogue hands out the same entry for as long as the run stays as it is."""
    known: tuple[Listed, Diagnosis] | None = st.session_state.get("diagnosis")
    if known is None or known[0] is not entry:
        known = st.session_state["diagnosis"] = (entry, Diagnosis.of(entry.run))
    return known[1]
