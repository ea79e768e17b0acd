"""Uploaded files that are only looked at. They last as long as the visit."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from lab.store.files import write_within


def saved(files: Sequence[Any], key: str) -> Path:
    """The one file, or a folder of them all."""
    ids = [file.file_id for file in files]
    if st.session_state.get(f"{key}-saved", (None,))[0] != ids:
        folder = tempfile.TemporaryDirectory(prefix="layerlab-")
        names: dict[str, bytes] = {}
        for number, file in enumerate(files):
            names[f"{number}/{file.name}" if file.name in names else file.name] = file.getvalue()
        write_within(Path(folder.name), names)
        st.session_state[f"{key}-saved"] = (ids, folder)
    root = Path(st.session_state[f"{key}-saved"][1].name)
    return root if files[1:] else root / str(files[0].name)
