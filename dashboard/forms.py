"""Widgets for settings, derived from their declarations. The draft is their only state."""

import json
import math
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import streamlit as st

from dashboard import draft, text
from lab.errors import Refusal
from lab.experiment.files import read_yaml
from lab.experiment.paths import Setting
from lab.settings import choices, hints, takes

_WORDS = {"l1": "L1", "l2": "L2", "regularizer": "penalty", "clipnorm": "clip norm"}
_WORDS |= {
    "clipvalue": "clip value",
    "initializer": "initialiser",
    "standardize": "standardise inputs",
}


def bound(
    widget: Callable[..., Any], key: str, value: Any, apply: Callable[[Any], Any], **options: Any
) -> None:
    """A widget that shows `value`, passes changes to `apply`, and shows a refusal beside itself."""
    if st.session_state.get(key, value) != value:
        st.session_state[key] = value
    # The value is the default too. The browser falls back on that when it redraws a widget, and
    # any other default would then come back as an edit that nobody made.
    if widget == st.selectbox:
        options["index"] = None if value is None else list(options["options"]).index(value)
    else:
        options["default" if "options" in options else "value"] = value
    widget(key=key, on_change=lambda: apply(st.session_state[key]), **options)
    if problem := draft.current().problems.pop(key, None):
        text.problem(problem)


def form(settings: Iterable[Setting], more: Callable[[], None] | None = None) -> None:
    """Common settings show, and rare ones fold away, with whatever `more` draws."""
    settings = list(settings)
    grid([setting for setting in settings if setting.show == "common"])
    rare = [setting for setting in settings if setting.show == "rare"]
    if rare or more:
        folded = st.expander(
            "More settings", key="more-settings", type="compact", on_change="rerun"
        )
        if folded.open:
            with folded:
                grid(rare)
                if more:
                    more()


def grid(settings: list[Setting], columns: int = 3) -> None:
    switches = [setting for setting in settings if takes(setting.field, bool)]
    if others := [setting for setting in settings if setting not in switches]:
        cells = st.grid(columns, min_column_width=130)
        for setting in others:
            with cells.container():
                field(setting)
    if switches:
        with st.container(horizontal=True, gap="medium"):
            for setting in switches:
                field(setting)


def field(setting: Setting) -> None:
    path, info, value, _ = setting
    apply = partial(draft.current().set, path)
    show = partial(bound, key=path, label=label(path), help=info.description)
    if takes(info, bool):
        show(st.toggle, value=value, apply=apply)
    elif options := choices(info):
        show(st.selectbox, value=value, apply=apply, options=options)
    elif takes(info, str):
        show(st.text_input, value=value, apply=apply)
    elif takes(info, tuple) or info.default is None:  # a number box cannot be emptied

        def apply_numbers(typed: str) -> None:
            numbers = parse_list(re.sub(r"[x×,\s]+", ", ", typed.strip("[]() ")))
            is_single = len(numbers) == 1 and (takes(info, int) or takes(info, float))
            apply(numbers[0] if is_single else numbers or None)

        shown = show_list(value if isinstance(value, tuple) else [] if value is None else [value])
        if_empty = (
            None if info.default is not None else "off" if takes(info, float) else "automatic"
        )
        show(st.text_input, value=shown, apply=apply_numbers, placeholder=if_empty)
    elif takes(info, int):
        show(st.number_input, value=value, apply=apply, step=1)
    else:
        show(st.number_input, value=float(value), apply=apply, step=_step(setting), format="%g")


def label(path: str) -> str:
    *_, parent, name = ["", *path.split(".")]
    if name in ("l1", "l2"):
        name = f"{parent.removesuffix('_regularizer')}_{name}"
    words = " ".join(_WORDS.get(word, word) for word in name.split("_"))
    return words[0].upper() + words[1:]


def parse_list(typed: str) -> Any:
    """Values separated by commas, spelt as in a file. If that fails, validation will say so."""
    try:
        return read_yaml(f"[{typed}]")
    except Refusal:
        return typed


def show_list(values: Iterable[Any]) -> str:
    return json.dumps(list(values))[1:-1]


def _step(setting: Setting) -> float:
    search = hints(setting.field).get("search") or {}
    if search.get("scale") == "log" or 0 < (setting.value or 0) < 0.05:
        # Just under the value, so that a step down from 0.001 is not a step to 0.
        return float(10 ** math.floor(math.log10(0.99 * (setting.value or search["low"] * 100))))
    return 0.05
