"""Marking settings to search, and editing where they are searched."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import streamlit as st

from dashboard import draft, forms, text
from lab.experiment import Choice, Experiment, Range, setting_at
from lab.experiment.editing import space_of, with_space
from lab.experiment.files import parse_list
from lab.experiment.paths import Setting, settings_in
from lab.settings import choices, takes
from lab.sweeps.space import check_dimension, proposed_dimension, short_name


def marks(settings: Iterable[Setting], key: str) -> None:
    """A pill for each of these settings that can be searched."""
    current = draft.current()
    settings = sorted(settings, key=lambda setting: setting.show)  # the common ones first
    proposals = {s.path: dimension for s in settings if (dimension := proposed_dimension(s))}
    if not proposals:
        return

    def apply(marked: list[str]) -> None:
        space = space_of(current.experiment)
        kept = {p: d for p, d in space.items() if p in marked or p not in proposals}
        added = {path: proposals[path] for path in marked if path not in kept}
        current.replace(with_space(current.experiment, kept | added))

    forms.bound(
        st.pills,
        f"marks-{key}",
        [path for path in proposals if path in space_of(current.experiment)],
        apply,
        label="Search in a sweep",
        options=list(proposals),
        format_func=forms.label,
        selection_mode="multi",
        size="small",
        wrap=True,
        help="Mark the settings that Sweep should vary. Their ranges are on the Search tab.",
    )


def search_form() -> None:
    search = draft.current().experiment.sweep
    if search is None or not search.space:
        st.info("Nothing is marked yet. Mark settings at the foot of the other tabs.")
        return
    for path, dimension in search.space.items():
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                text.label(short_name(path))
                st.button(
                    "Remove",
                    key=f"unmark-{path}",
                    type="tertiary",
                    size="small",
                    on_click=_change,
                    args=(path, path, None),
                )
            if isinstance(dimension, Range):
                _range(path, dimension)
            else:
                _choice(path, dimension)
    forms.form(settings_in(search, "sweep"))


def _change(key: str, path: str, dimension: dict[str, Any] | None) -> None:
    def change(experiment: Experiment) -> Experiment:
        space = {**space_of(experiment), path: dimension}
        changed = with_space(experiment, {p: d for p, d in space.items() if d is not None})
        if dimension:
            check_dimension(changed, path)
        return changed

    draft.current().edit(key, change)


def _range(path: str, dimension: Range) -> None:
    def part(widget: Callable[..., Any], name: str, **options: Any) -> None:
        key = f"space-{path}-{name}"

        def apply(value: Any) -> None:
            _change(key, path, _moved(dimension, name, value))

        forms.bound(
            widget, key, getattr(dimension, name), apply, label=name.capitalize(), **options
        )

    low, high, scale = st.columns(3)
    for column, name in ((low, "low"), (high, "high")):
        with column:
            part(
                st.number_input,
                name,
                format="%g",
                step=(dimension.high - dimension.low) / 10,
            )
    with scale:
        part(st.selectbox, "scale", options=choices(Range.model_fields["scale"]))


def _moved(dimension: Range, name: str, value: Any) -> dict[str, Any]:
    """An end that passes the other takes the whole range along."""
    moved = {**dict(dimension), name: value}
    if name != "scale" and moved["low"] >= moved["high"]:
        old, other = getattr(dimension, name), "high" if name == "low" else "low"
        is_log = dimension.scale == "log"
        moved[other] = moved[other] * value / old if is_log else moved[other] + value - old
    return moved


def _choice(path: str, dimension: Choice) -> None:
    key = f"space-{path}-values"
    field = setting_at(draft.current().experiment, path).field
    options = (False, True) if takes(field, bool) else choices(field)
    show = partial(forms.bound, key=key, label="Values", label_visibility="collapsed")

    def apply(values: list[Any]) -> None:
        _change(key, path, {"values": values})

    if options and all(value in options for value in dimension.values):
        show(st.multiselect, value=list(dimension.values), apply=apply, options=options)
    else:
        shown = forms.show_list(dimension.values)
        show(st.text_input, value=shown, apply=lambda typed: apply(parse_list(typed)))
