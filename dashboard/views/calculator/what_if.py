"""The Calculator's questions: what changed, how a total moves, what fits, and how fast it is."""

import streamlit as st

from dashboard import components, cost_charts, draft, frame, text
from dashboard.components import Cell, TableRow
from dashboard.views.calculator.sheet import Sheet
from lab import formatting
from lab.calculator import comparison, scaling
from lab.calculator.ledger import FIGURES, Ledger
from lab.experiment import Experiment
from lab.jobs import errands
from lab.layers.fields import MAX_SIZE

_COMPARED = ("params", "macs", "activations", "training_memory")


def _label(key: str) -> str:
    return FIGURES[key].label


def changes(sheet: Sheet) -> None:
    if not sheet.choices.pinned:
        st.info("Press **Pin as A**, then edit the network or start from another.")
        return
    name, before = sheet.choices.pinned.experiment.name, sheet.choices.pinned.ledger
    after = sheet.counted()
    found = comparison.changes(before, after, draft.current().opened)
    text.caption(f"From A, {name}, to B, {sheet.experiment.name}. Layers are matched by name.")

    def row(change: comparison.Change) -> TableRow:
        cells: list[Cell] = [{"text": change.name, "below": change.what, "title": change.what}]
        for key in _COMPARED:
            figure, a, b = FIGURES[key], change.before.get(key), change.after.get(key)
            shown = " → ".join(map(figure.short, dict.fromkeys((a or 0, b or 0))))
            cells.append({"text": shown, "change": comparison.difference(figure, a, b)})
        return {"id": change.name, "cells": cells}

    total = comparison.Change(
        "All layers", "" if found else "no change", before.totals, after.totals
    )
    components.table(
        ["Layer", *(f">{_label(key)}" for key in _COMPARED)],
        list(map(row, [total, *found])),
        "changes",
        sheet.layers.selected,
        lambda event: sheet.layers.select(event["id"]),
    )


def plot(sheet: Sheet) -> None:
    knobs = scaling.knobs(sheet.experiment)
    left, middle, first, last = st.columns([3, 3, 2, 2])
    total = left.selectbox(
        "Total", list(FIGURES), 3, _label, key="plot-total", persist_state="session"
    )
    name = middle.selectbox("Against", list(knobs), key="plot-knob", persist_state="session")
    knob = knobs[name]
    low, high = sorted(
        column.number_input(
            label, 1, MAX_SIZE, min(end, MAX_SIZE), key=f"plot-{label}-{name}-{knob.value}"
        )
        for column, label, end in zip((first, last), ("From", "To"), knob.span, strict=True)
    )
    points = scaling.curve(knob, low, high, total, sheet.choices.precision)
    components.chart(cost_charts.curve(FIGURES[total], name, points, knob.value), "plot", 400)
    if impossible := [str(value) for value, result in points.items() if result is None]:
        text.caption(
            f"The network is impossible, or the total unknown, at {formatting.listing(impossible)}."
        )


def fit_under(sheet: Sheet) -> None:
    st.caption("Scales the width of every layer but the last, to the most that a budget allows.")
    current, choices = draft.current(), sheet.choices

    def change(experiment: Experiment) -> Experiment:
        total, budget = (
            st.session_state["fit-total"],
            scaling.parse_amount(st.session_state["fit-budget"]),
        )
        fitted, factor = scaling.fit_under(experiment, total, budget, choices.precision)
        if not choices.pinned:
            sheet.pin()
        reached = FIGURES[total].exact(Ledger.of(fitted, choices.precision).totals[total])
        st.session_state["fitted"] = (
            fitted,
            f"At {factor:.3g} times the width, it takes {reached}.",
        )
        return fitted

    with st.form("fit", border=False):
        left, right = st.columns([3, 2])
        left.selectbox("Limit", scaling.BUDGETS, format_func=_label, key="fit-total")
        right.text_input("Budget", "1M", key="fit-budget", help="Such as 500k, 4G or 200 MB.")
        st.form_submit_button(
            "Scale to fit", type="primary", on_click=current.edit, args=("fit", change)
        )
    fitted, outcome = st.session_state.get("fitted", (None, ""))
    if problem := current.problems.get("fit"):
        text.problem(problem)
    elif fitted == sheet.experiment:
        text.caption(outcome)


def measure(sheet: Sheet) -> None:
    st.caption(
        "Runs real training steps and predictions in a worker, on synthetic inputs and in float32. "
        "Any run that is training meanwhile slows it."
    )
    choices = sheet.choices
    is_running = choices.measurement is not None and not choices.measurement.is_done
    if st.button("Stop" if is_running else "Measure", type="primary", icon=":material/timer:"):
        if choices.measurement:
            choices.measurement.cancel()
        choices.measurement = None
        if not is_running:
            choices.measurement = errands.measure(sheet.experiment)
        st.rerun()
    if (measurement := choices.measurement) is None:
        return
    if is_running:
        frame.awaiting(measurement, "Measuring. A small network takes about ten seconds.")
        return
    timing, measured = measurement.result(), measurement.experiment
    estimate = formatting.memory(Ledger.of(measured).totals["training_memory"])
    since = (
        "" if _timed(measured) == _timed(sheet.experiment) else " The network has changed since."
    )
    text.caption(
        f"{measured.name}, in batches of {timing.batch_size:,}, with {timing.plan}.{since}"
    )
    text.figures(*((label, value, "") for label, value in timing.readings.items()))
    text.caption(
        f"Of that memory, the estimate of {estimate} counts the tensors. The rest is the compiled "
        "step, scratch space, and the loop's copies of the weights."
    )


def _timed(experiment: Experiment) -> object:
    return experiment.model, experiment.training.batch_size, experiment.training.optimizer
