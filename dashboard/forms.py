"""Widgets for settings, derived from their declarations. The draft is their only state."""

import json
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import streamlit as st
from pydantic.fields import FieldInfo

from dashboard import draft, text
from lab.experiment.files import parse_sizes
from lab.experiment.paths import Setting
from lab.settings import choices, hints, takes

_WORDS = {"l1": "L1", "l2": "L2", "regularizer": "penalty", "clipnorm": "clip norm"}
_WORDS |= {
    "clipvalue": "clip value",
    "initializer": "initialiser",
    "standardize": "standardise inputs",
    "normalization": "normalisation",
    "1x1": "1×1",
    "3x3": "3×3",
    "5x5": "5×5",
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


def form(
    settings: Iterable[Setting],
    last: Callable[[], None] | None = None,
    more: Callable[[], None] | None = None,
) -> None:
    """Common settings show, then `last`. Rare ones fold away, with whatever `more` draws."""
    settings = list(settings)
    grid([setting for setting in settings if setting.show == "common"], last=last)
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


def grid(settings: list[Setting], columns: int = 3, last: Callable[[], None] | None = None) -> None:
    switches = [setting for setting in settings if takes(setting.field, bool)]
    boxes: list[Callable[[], None]] = [
        partial(field, setting) for setting in settings if setting not in switches
    ]
    if draws := [*boxes, last] if last else boxes:
        cells = st.grid(columns, min_column_width=130)
        for draw in draws:
            with cells.container():
                draw()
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
    elif (options := choices(info)) and takes(info, int):  # a word, or any numbers
        shown = value if isinstance(value, str) else show_list(_listed(value))
        show(
            st.selectbox,
            value=shown,
            apply=lambda typed: apply(typed if typed in options else _numbers(typed, info)),
            options=list(dict.fromkeys([*options, "1", "2", "3", shown])),
            accept_new_options=True,
        )
    elif options:
        show(st.selectbox, value=value, apply=apply, options=options)
    elif takes(info, str):
        show(st.text_input, value=value, apply=apply)
    elif takes(info, tuple) or info.default is None:  # a number box cannot be emptied
        shown = show_list(_listed(value)).replace("null", "?")
        if_empty = (
            None if info.default is not None else "off" if takes(info, float) else "automatic"
        )
        show(
            st.text_input,
            value=shown,
            apply=lambda typed: apply(_numbers(typed, info)),
            placeholder=if_empty,
        )
    elif takes(info, int):
        show(st.number_input, value=value, apply=apply, step=1)
    else:
        show(st.number_input, value=float(value), apply=apply, step=_step(setting), format="%g")


def _listed(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else () if value is None else (value,)


def _numbers(typed: str | None, info: FieldInfo) -> Any:
    numbers = parse_sizes(typed or "")
    is_single = len(numbers) == 1 and (takes(info, int) or takes(info, float))
    return numbers[0] if is_single else numbers or None


def label(path: str) -> str:
    *_, parent, name = ["", *path.split(".")]
    if name in ("l1", "l2"):
        name = f"{parent.removesuffix('_regularizer')}_{name}"
    if path == "model.input":
        name = "input_shape"
    words = " ".join(_WORDS.get(word, word) for word in name.split("_"))
    return words[0].upper() + words[1:]


def show_list(values: Iterable[Any]) -> str:
    return json.dumps(list(values))[1:-1]


def _step(setting: Setting) -> float:
    search = hints(setting.field).get("search") or {}
    if search.get("scale") == "log" or 0 < (setting.value or 0) < 0.05:
        # Just under the value, so that a step down from 0.001 is not a step to 0.
        return float(10 ** math.floor(math.log10(0.99 * (setting.value or search["low"] * 100))))
    return 0.05
