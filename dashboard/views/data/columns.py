"""A table's columns, each with a menu of roles."""

from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any

import streamlit as st

from dashboard import components, draft, forms, frame, text
from dashboard.views.data.source import with_task
from lab.data.examples import Request
from lab.experiment import Experiment, setting_at, with_values
from lab.experiment.data import ONE_COLUMN
from lab.portable.batch import SPELLED
from lab.tasks import task_named

if TYPE_CHECKING:
    from lab.data.proposing import Column

_PER_PAGE = 20
_ROLES = {
    "number": "input: number",
    "date": "input: date",
    "category": "input: category",
    "text": "input: text",
    "file": "input: file",
    "target": "target",
    "another": "another target",
    "ignore": "ignored",
    "time": "time",
    "group": "group",
    "recording": "recording",
    "split_column": "split",
}
_LAYOUTS = {
    None: "automatic",
    "rows": "a row",
    "recordings": "a group's rows, in order",
    "recording_per_row": "a row of steps",
}


def survey(experiment: Experiment, digest: str | None) -> "list[Column]":
    """None, unless the source is a table. Without a `digest`, the file may have changed."""
    from lab.data.proposing import columns_of

    assert experiment.data
    request = Request(experiment.data, task_named(experiment.task).target_kind)
    if not digest or st.session_state.get("surveyed", (None,))[0] != (request, digest):
        st.session_state["surveyed"] = ((request, digest), columns_of(request))
    columns: list[Column] = st.session_state["surveyed"][1]
    return columns


def view(columns: "list[Column]") -> None:
    current = draft.current()
    data = current.experiment.data
    assert data

    def pick(id: str) -> None:
        place, _, role = id.partition(":")
        current.edit("roles", partial(_with_role, columns, columns[int(place)], role))

    slot = st.container()
    rows = [
        (escape(x.name), _menu(place, x), f"{x.gaps:,}" * bool(x.gaps), _sample(x))
        for place, x in frame.paged(list(enumerate(columns)), _PER_PAGE, "columns-page")
    ]
    with slot:
        components.picker(text.table(["Column", "Role", ">Gaps", "Values"], rows), "roles", pick)
    layout, window, decimal, day_first, missing = st.columns([3, 2, 2, 2, 3])
    with layout:
        options = {"options": list(_LAYOUTS.values()), "label": "One example is"}
        by_label = {label: value for value, label in _LAYOUTS.items()}
        forms.bound(
            st.selectbox,
            "data.layout",
            _LAYOUTS[data.layout],
            lambda label: current.set("data.layout", by_label[label]),
            **options,
        )
    fields = (
        {"window": window}
        if task_named(current.experiment.task).target_kind not in ("future", "context")
        else {}
    )
    for name, cell in (fields | {"decimal": decimal, "day_first": day_first}).items():
        with cell:
            forms.field(setting_at(current.experiment, f"data.{name}"))
    with missing:
        forms.bound(
            st.text_input,
            "data.missing",
            ", ".join(data.missing),
            lambda typed: current.set(
                "data.missing", [x.strip() for x in typed.split(",") if x.strip()]
            ),
            label="Words for a gap",
            placeholder="unknown, -999",
        )


def _sample(column: "Column") -> str:
    values = " · ".join(value[:60] or "(empty)" for value in column.sample)
    return f'<span class="ll-caption">{escape(values[:110])}</span>'


def _menu(place: int, column: "Column") -> str:
    has_one_target = task_named(draft.current().experiment.task).target_kind in ("class", *SPELLED)
    barred = {"number", "date"} - {column.kind} | {"another" if has_one_target else ""}
    roles = dict.fromkeys([column.role, *(role for role in _ROLES if role not in barred)])
    options = "".join(f'<option value="{place}:{x}">{_ROLES[x]}</option>' for x in roles)
    about = f'aria-label="Role of {escape(column.name)}" data-role="{column.role}"'
    return f'<select class="ll-chip" {about}>{options}</select>'


def _with_role(
    columns: "list[Column]", column: "Column", role: str, experiment: Experiment
) -> Experiment:
    """The roles that were only guessed are written down, so that they stay."""
    data, name = experiment.data, column.name
    assert data

    def others(wanted: str) -> list[str]:
        return [x.name for x in columns if x.role == wanted and x.name != name]

    values: dict[str, Any] = {each: next(iter(others(each)), None) for each in ONE_COLUMN}
    values["target"] = [] if role == "target" else others("target")
    values["ignore"] = [x for x in others("ignore") if x in data.ignore]
    values["categories"] = [x for x in others("category") if x in data.categories]
    if role in ONE_COLUMN:
        values[role] = name
    elif role not in ("number", "date"):
        values[{"another": "target", "category": "categories"}.get(role, role)].append(name)
    if role == "target" and task_named(experiment.task).target_kind in ("class", "numbers"):
        experiment = with_task(experiment, "classify" if column.has_classes else "regress")
    return with_values(experiment, {f"data.{key}": value for key, value in values.items()})
