"""Marking settings to search, and editing where they are searched."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import streamlit as st

from dashboard import draft, forms, text
from dashboard.views import starting
from lab.experiment import Choice, Experiment, Range
from lab.experiment.branches import Key, searched_setting
from lab.experiment.editing import space_of, with_space
from lab.experiment.files import parse_list
from lab.experiment.paths import Setting, settings_in
from lab.settings import choices, takes
from lab.sweeps.proposals import branch_settings, proposed_dimension, respaced, suggested_space
from lab.sweeps.space import check_dimension, short_name

_BRANCHES = {"training.optimizer.type": "Optimiser", "training.schedule.type": "Schedule"}
_BRANCHES |= {"type": "Layer type", "enabled": "On or off"}


def marks(settings: Iterable[Setting], key: str, parts: Iterable[str] = ()) -> None:
    """A pill for each of these settings that can be searched, and for these parts' types."""
    current = draft.current()
    settings = sorted(settings, key=lambda setting: setting.show)  # the common ones first
    settings += [each for part in parts for each in branch_settings(current.experiment, part)]
    proposals = {s.path: dimension for s in settings if (dimension := proposed_dimension(s))}
    if not proposals:
        return
    searched = {Key.of(path).path for path in space_of(current.experiment)}

    def apply(marked: list[str]) -> None:
        space, unmarked = space_of(current.experiment), set(proposals) - set(marked)
        kept = {p: d for p, d in space.items() if Key.of(p).path not in unmarked}
        added = {path: proposals[path] for path in marked if path not in searched}
        current.edit(f"marks-{key}", lambda experiment: respaced(experiment, kept | added))

    forms.bound(
        st.pills,
        f"marks-{key}",
        [path for path in proposals if path in searched],
        apply,
        label="Search in a sweep",
        options=list(proposals),
        format_func=lambda path: (
            _BRANCHES.get(path) or _BRANCHES.get(Key.of(path).name) or forms.label(path)
        ),
        selection_mode="multi",
        size="small",
        wrap=True,
        help="Mark the settings that Sweep should vary. Their ranges are on the Search tab.",
    )


def _suggest() -> None:
    def change(experiment: Experiment) -> Experiment:
        card = starting.dataset(experiment).card if experiment.data else None
        return with_space(experiment, suggested_space(experiment, card))

    draft.current().edit("suggest", change)


def search_form() -> None:
    current = draft.current()
    search = current.experiment.sweep
    with st.container(horizontal=True, vertical_alignment="center"):
        kind: Any = "secondary" if search and search.space else "primary"
        st.button("Suggest a search", icon=":material/auto_fix_high:", type=kind, on_click=_suggest)
        text.caption("Or mark settings at the foot of the other tabs.")
    if problem := current.problems.get("suggest"):
        text.problem(problem)
    if search is None or not search.space:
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
    forms.form(settings_in(search, "sweep"), _cluster)


def _cluster() -> None:
    """It is no part of the experiment, or someone else's file could send your data away."""
    forms.bound(
        st.text_input,
        "cluster-address",
        st.session_state.get(starting.CLUSTER, ""),
        lambda typed: st.session_state.update({starting.CLUSTER: typed.strip()}),
        label="Cluster",
        placeholder="this machine",
        help="A Dask scheduler's address, as in tls://host:8786. Trials then run on its workers.",
    )


def _change(key: str, path: str, dimension: dict[str, Any] | None) -> None:
    def change(experiment: Experiment) -> Experiment:
        space = {**space_of(experiment), path: dimension}
        changed = respaced(experiment, {p: d for p, d in space.items() if d is not None})
        if dimension and path in space_of(changed):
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
    field = searched_setting(draft.current().experiment, path).field
    options = (False, True) if takes(field, bool) else choices(field)
    show = partial(forms.bound, key=key, label="Values", label_visibility="collapsed")

    def apply(values: list[Any]) -> None:
        _change(key, path, {"values": values})

    if options and all(value in options for value in dimension.values):
        show(st.multiselect, value=list(dimension.values), apply=apply, options=options)
    else:
        shown = forms.show_list(dimension.values)
        show(st.text_input, value=shown, apply=lambda typed: apply(parse_list(typed)))
