"""Each layer over time: its gradient, its steps, its stuck units, and its histograms."""

import streamlit as st

from dashboard import components, layer_charts, text
from dashboard.components import Cell, TableRow
from lab.store.catalogue import Listed
from lab.store.files import Record

_CHOSEN = "watched-layer"


def view(entry: Listed) -> None:
    if not (probes := entry.run.probes()):
        words = "Nothing was recorded. Clone it, and train that with Watch layers on."
        text.caption("The first readings come in a moment." if entry.run.is_active else words)
        return
    latest: dict[str, Record] = probes[-1]["layers"]
    chosen = st.session_state.get(_CHOSEN)
    chosen = chosen if chosen in latest else next(iter(latest))
    colors = layer_charts.depth_colors(list(latest))
    for column, reading in zip(st.columns(3), layer_charts.READINGS, strict=True):
        with column:
            figure = layer_charts.over_time(probes, reading, colors, chosen)
            components.chart(figure, f"layers-{reading}", 230)
    listing, *histograms = st.columns([4, 3, 3])
    with listing, st.container(key="watched"):
        components.table(
            ["Layer, latest", ">Gradient", ">Update", ">Stuck"],
            [_row(name, readings, colors[name]) for name, readings in latest.items()],
            "watched-layers",
            chosen,
            lambda event: st.session_state.update({_CHOSEN: event["id"]}),
        )
    for column, kind in zip(histograms, ("weights", "activations"), strict=True):
        with column:
            if ridges := layer_charts.ridges(probes, chosen, kind):
                components.chart(ridges, f"ridges-{kind}", 270)
            else:
                text.caption(f"{chosen} has no {kind} to show.")
    st.caption(
        "An update ratio of 0.01 is usual at the start, and 0.001 later. Stuck units are dead "
        "(0 for every example tried) or saturated (at a limit of tanh or sigmoid)."
    )


def _row(name: str, readings: Record, color: str) -> TableRow:
    stuck = layer_charts.reading_of(readings, "stuck")
    values = (readings.get(key) for key in ("gradient", "update"))
    numbers: list[Cell] = [{"text": "–" if x is None else f"{x:.2g}"} for x in values]
    return {
        "id": name,
        "color": color,
        "cells": [
            {"text": name, "title": name},
            *numbers,
            {"text": "–" if stuck is None else f"{stuck:.0%}"},
        ],
    }
