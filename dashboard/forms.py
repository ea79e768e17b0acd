"""Widgets for settings, derived from their declarations. The draft is their only state."""

import json
import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import streamlit as st
from pydantic.fields import FieldInfo

from dashboard import draft, frame, text
from lab import course
from lab.experiment import setting_at
from lab.experiment.branches import as_type
from lab.experiment.files import parse_sizes
from lab.experiment.paths import Setting
from lab.experiment.sharing import shared_path
from lab.layers.initializers import spread_of
from lab.settings import Variant, choices, hints, takes

_DEFAULT, _ALIASES = "default", {"lecun_normal": "lecun_normal (the course's Xavier)"}
_WORDS = {"l1": "L1", "l2": "L2", "regularizer": "penalty", "clipnorm": "clip norm"}
_WORDS |= {
    "clipvalue": "clip value",
    "initializer": "initialiser",
    "standardize": "standardise inputs",
    "normalization": "normalisation",
    "1x1": "1×1",
    "3x3": "3×3",
    "5x5": "5×5",
    "macs": "MACs",
    "pca": "PCA",
    "color": "colour",
    "decimal": "decimal mark",
    "params": "parameters",
    "warmup": "warm-up epochs",
    "every": "epochs per cut",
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

    def folded() -> None:
        grid(rare)
        if more:
            more()

    if rare or more:
        frame.fold("More settings", folded)


def grid(settings: list[Setting], columns: int = 3, last: Callable[[], None] | None = None) -> None:
    switches = [setting for setting in settings if setting.field.annotation is bool]
    current, boxes = draft.current(), list[Callable[[], None]]()
    for setting in (each for each in settings if each not in switches):
        boxes.append(partial(field, setting))
        if twin := course.twin(current.experiment, setting.path, current.examples):
            boxes.append(partial(_twin, setting, twin))
    if draws := [*boxes, last] if last else boxes:
        cells = st.grid(columns, min_column_width=130)
        for draw in draws:
            with cells.container():
                draw()
    if switches:
        with st.container(horizontal=True, gap="medium"):
            for setting in switches:
                field(setting)
    for path, _, value, _ in settings:
        if path.endswith("kernel_initializer") and (name := value or _inherited(path)):
            text.caption(f"{name}: {spread_of(name)}.")


def _twin(setting: Setting, twin: course.Twin) -> None:
    def apply(typed: str) -> None:
        number = _numbers(typed, setting.field)
        is_number = isinstance(number, int | float)
        draft.current().set(setting.path, twin.to_keras(number) if is_number else number)

    shown = "" if twin.value is None else f"{twin.value:g}"
    name = f"{twin.label} (course)"
    bound(st.text_input, f"{setting.path}-twin", shown, apply, label=name, help=twin.help)


def _inherited(path: str) -> Any:
    """The network's value, which a layer's setting at this path takes if it is left out."""
    experiment, (*group, name) = draft.current().experiment, path.split(".", 3)
    if len(group) < 3 or group[:2] != ["model", "layers"]:
        return None
    source = shared_path(setting_at(experiment, ".".join(group)).value, name)
    return source and setting_at(experiment, source).value


def variant(path: str, label: str, kind: type[Variant], unset: str | None = None) -> None:
    """A menu of types."""
    value: Variant | None = setting_at(draft.current().experiment, path).value

    def apply(type: str) -> None:
        settings = as_type(value, type) if value else {"type": type}
        draft.current().set(path, None if type == unset else settings)

    bound(
        st.selectbox,
        path,
        value.type if value else unset,
        apply,
        label=label,
        options=[*[unset] * bool(unset), *kind.types],
        help=value.__doc__ if value else None,
    )


def field(setting: Setting) -> None:
    path, info, value, _ = setting
    apply = partial(draft.current().set, path)
    show = partial(bound, key=path, label=label(path), help=info.description)
    if info.default is None and not takes(info, float) and (takes(info, bool) or choices(info)):
        words = {"automatic": None} | ({x: x for x in choices(info)} or {"yes": True, "no": False})
        word = next(word for word, meaning in words.items() if meaning == value)
        show(st.selectbox, value=word, apply=lambda x: apply(words[x]), options=list(words))
    elif takes(info, bool):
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
    elif options and takes(info, float):  # an initialiser: a name, or a deviation
        shown = _DEFAULT if value is None else str(value)
        named = {_DEFAULT: f"network's ({wide})"} if (wide := _inherited(path)) else {}
        show(
            st.selectbox,
            value=shown,
            apply=lambda typed: apply(None if typed == _DEFAULT else _number_or_word(typed)),
            options=list(dict.fromkeys([*[_DEFAULT] * (info.default is None), *options, shown])),
            format_func=lambda name: (named | _ALIASES).get(name, name),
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
        if (wide := _inherited(path)) is not None:
            if_empty = f"network's ({wide:g})"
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


def _number_or_word(typed: str) -> float | str:
    try:
        return float(typed)
    except ValueError:
        return typed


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
    if parent == "schedule" and name in ("factor", "patience", "decay"):
        name = f"schedule_{name}"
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
