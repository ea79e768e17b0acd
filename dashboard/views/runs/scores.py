"""The kept model's scores beside the baselines, and for each class or target."""

from typing import Any

import streamlit as st

from dashboard import frame, text
from dashboard.exhibits.scores import by_name
from lab.jobs import inspector
from lab.store import Run
from lab.store.catalogue import Listed

_PER_PAGE = 20


def evaluated(run: Run, part: str, crops: bool = False) -> dict[str, Any]:
    best = run.summary().best
    key, known = (
        (run.id, run.header.created, best and best["epoch"], part, crops),
        st.session_state.setdefault("scores", {}),
    )
    if key not in known:
        with st.spinner("Scoring. The first time also fits the baselines."):
            known[key] = inspector.evaluate(run, None, part, crops)
    result: dict[str, Any] = known[key]
    return result


def view(entry: Listed) -> None:
    run, summary = entry.run, entry.summary
    if summary.state.is_active or not summary.best:
        st.caption("The scores come when the run has ended, with an epoch or more.")
        return
    part = st.segmented_control(
        "Split",
        ["validation", "test"],
        default="validation",
        required=True,
        key=f"scored-{run.id}",
        help="Make your choices on validation, and look at the test split last.",
    )
    result = evaluated(run, part)
    checkup = summary.status.checkup
    left, right = st.columns(2, gap="large")
    with left:
        st.html(by_name(inspector.side_by_side(result)))
        text.caption(f"On {result['examples']:,} examples. Trivial: {result['trivial']}.")
        if checkup and checkup.bridge:
            name = result["objective"]["name"]
            own = {
                "training": checkup.train,
                "held-out extra data": checkup.bridge,
                part: result["metrics"],
            }
            st.html(by_name({title: {name: scores[name]} for title, scores in own.items()}))
            text.caption("The first gap is variance, and the second is data mismatch.")
    if not (rows := list(result["breakdown"].items())):
        return
    with right:
        slot = st.container()
        slot.html(by_name(dict(frame.paged(rows, _PER_PAGE, "breakdown-page"))))
