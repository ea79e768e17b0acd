"""The ways to give a run something new."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from dashboard import text, uploads
from lab.data.locating import BUNDLED, locate
from lab.portable.inputs import Source
from lab.store import Run

_MOST_FIELDS = 30
_TAKES = {
    "images": "Pictures of any size, or a zip of them.",
    "audio": "WAV or FLAC files, or a zip of them.",
    "arrays": "An .npy or .npz of one example or many.",
    "text": "A table with its text column, a text file with a line each, or several text files.",
}


def source_for(run: Run) -> Source | None:
    encoding = run.card.encoding
    ways: dict[str, Any] = {}
    if "horizon" in encoding:
        ways["Its own series"] = lambda: locate(
            str(run.experiment.data and run.experiment.data.source)
        )
    if encoding["kind"] == "text":
        ways["Type"] = _texts
    if encoding["kind"] == "table" and len(encoding["columns"]) <= _MOST_FIELDS:
        ways["Type"] = lambda: _row(run)
    hint = _TAKES.get(encoding["kind"], "A table with the columns that it was trained on.")
    ways |= {"Upload": lambda: _uploaded(hint), "Path": lambda: _path(hint)}
    if run.card.are_images and run.card.input_shape[-1] == 3:
        ways["A sample photo"] = lambda: BUNDLED[
            st.pills("Photo", ["chelsea", "coffee", "brick"], default="chelsea", required=True)
        ]
    options, key = list(ways), f"asking-{encoding['kind']}-{len(ways)}"
    way = st.segmented_control("Input", options, default=options[0], required=True, key=key)
    source: Source | None = ways[way]()
    return source


def _uploaded(hint: str) -> Path | None:
    files = st.file_uploader(hint, accept_multiple_files=True, key="to-predict")
    return uploads.saved(files, "to-predict") if files else None


def _path(hint: str) -> Path | None:
    typed = st.text_input("Path on this machine", placeholder="~/new", help=f"{hint} Or a folder.")
    return Path(typed.strip().strip("\"'")).expanduser() if typed.strip() else None


def _texts() -> list[str] | None:
    typed = st.text_area("Texts, one on each line", placeholder="Type, then press Ctrl+Enter.")
    return [line for line in typed.splitlines() if line.strip()] or None


def _row(run: Run) -> pd.DataFrame:
    """It starts as a typical one. An empty field is a gap."""
    cells, row = st.grid(4, min_column_width=130), {}
    for place, column in enumerate(run.card.encoding["columns"]):
        with cells.container(gap="xxsmall"):
            text.caption(column["name"])
            common: dict[str, Any] = {
                "key": f"field-{run.id}-{place}",
                "label_visibility": "collapsed",
            }
            label = f"Input {place + 1}"
            if column["kind"] == "category":
                options = sorted(column["values"], key=lambda value: not value)
                value = st.selectbox(label, options, format_func=lambda x: x or "(gap)", **common)
            elif column["kind"] == "date":
                value = st.text_input(
                    label, str(pd.Timestamp(int(column["fill"]), unit="s")), **common
                )
            else:
                value = st.text_input(label, f"{column['fill']:.10g}", **common)
            row[column["name"]] = value
    return pd.DataFrame([row]).assign(**{" ": "typed"})  # so that it is never an empty row
