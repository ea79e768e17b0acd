"""The choices in how a sequence model's answer is found."""

from typing import Any

import streamlit as st

from lab.data import DataCard
from lab.portable.decoding import OPTIONS, Decoding

# Each one's label, range, step and help. A page offers less than a command does.
_FIELDS: dict[str, tuple[Any, ...]] = {
    "beam": ("Beam width", 1, 20, 1, "How many prefixes each step keeps. 1 is greedy."),
    "length_penalty": (
        *("Length normalisation", 0.0, 2.0, 0.1),
        "Answers rank by log P / length to this power. At 0, short ones win.",
    ),
    "temperature": (
        "Temperature",
        0.0,
        2.0,
        0.05,
        "0 always takes the likeliest. Higher is bolder.",
    ),
    "length": ("Length", 10, 2000, 10, "How many tokens it writes."),
    "seed": ("Seed", 0, 100, 1, "Another seed writes another text."),
}


def options(card: DataCard) -> dict[str, Any]:
    """Those that apply to this run."""
    names, chosen = OPTIONS.get(card.encoding["target"]["kind"], ()), {}
    with st.container(horizontal=True, gap="medium"):
        for name in names:
            label, low, high, step, help = _FIELDS[name]
            kept: dict[str, Any] = {"key": f"decoding-{name}", "persist_state": "session"}
            usual = getattr(Decoding, name)
            chosen[name] = st.slider(label, low, high, usual, step, help=help, width=200, **kept)
    return chosen
