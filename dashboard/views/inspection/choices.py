"""What is in view: a run, perhaps another beside it, a split, and an example."""

from html import escape
from typing import NamedTuple

import streamlit as st

from dashboard import components, forms, frame, text, uploads
from dashboard.exhibits import examples
from dashboard.exhibits.canvas import Canvas
from dashboard.exhibits.writing import visible
from lab import formatting
from lab.data.describing import target_of
from lab.data.examples import Array
from lab.data.unseen import first_example
from lab.errors import Refusal
from lab.portable import words
from lab.store import Outdated, Run, Snapshot, Workspace
from lab.study import Subject

_PER_PAGE, _ROWS_PER_PAGE, _ANSWERS = 12, 5, 4
_UNTRAINED = "untrained"


class Side(NamedTuple):
    label: str
    subject: Subject
    example: Array
    remark: str = ""


class InView(NamedTuple):
    sides: list[Side]  # the run, and any that stands beside it
    part: str
    number: int | None  # the example's in the data, unless it is the user's own

    @property
    def subject(self) -> Subject:
        return self.sides[0].subject

    @property
    def example(self) -> Array:
        return self.sides[0].example


def subject_of(run: Run) -> Subject:
    """While it trains, the epoch in view stays until the user asks for a better one."""
    pinned: dict[Run, Subject] = st.session_state.setdefault("pinned", {})
    if (
        (subject := pinned.get(run))
        and run.is_active
        and subject.snapshot.created == run.header.created
    ):
        try:
            if subject.snapshot != Snapshot.best_of(run):
                subject.ask("hold")
            return subject
        except Outdated:
            pass
    pinned[run] = Subject.of(run)
    return pinned[run]


@st.fragment(run_every=2)
def training_notice(subject: Subject) -> None:
    run, shown = subject.run, subject.snapshot.epoch
    with frame.showing_refusals():
        best, state = (
            Snapshot.best_of(run).epoch,
            "Still training" if run.is_active else "It has ended",
        )
        text.caption(f"{state}. This is epoch {shown}{', the best' * (best == shown)}.")
        if best != shown and st.button(
            f"Show epoch {best}", key="newer", icon=":material/refresh:"
        ):
            st.session_state["pinned"].pop(run, None)
            st.rerun()


def beside(subject: Subject, names: dict[str, str]) -> tuple[str, Subject] | None:
    options = {"": "Nothing", _UNTRAINED: "Itself before training"}
    options |= {id: f"{name} ({id})" for id, name in names.items() if id != subject.run.id}
    wanted = given if (given := st.query_params.get("beside", "")) in options else ""
    forms.bound(
        st.selectbox,
        "choose-beside",
        wanted,
        lambda id: st.query_params.update(beside=id),
        label="Beside",
        options=list(options),
        format_func=options.__getitem__,
    )
    if wanted == _UNTRAINED:
        return "Before training", subject.untrained
    return (options[wanted], subject_of(Workspace.default().find_run(wanted))) if wanted else None


def pick(number: str | int) -> None:
    """It also clears the user's own example."""
    st.session_state["example"] = int(number)
    st.session_state["own-examples"] = st.session_state.get("own-examples", 0) + 1


def own_example(subject: Subject) -> tuple[Array, str] | None:
    """And its name."""
    card, key = subject.card, f"own-example-{subject.run.id}-{st.session_state.get('own-examples')}"
    with st.popover("Use your own example", icon=":material/upload:", width="stretch"):
        typed = card.kind == "text" and st.text_input(
            "Type a text", key=f"{key}-text", max_chars=5000
        )
        upload = st.file_uploader("A file like those that it learned from", key=key)
    if typed:
        return words.encode([typed], card.encoding)[0][0], "Your text"
    if upload:
        path = uploads.saved([upload], "own-example")
        try:
            return first_example(path, card), upload.name
        except Refusal as refusal:
            raise Refusal(str(refusal).replace(str(path), upload.name)) from None
    return None


def split(subject: Subject) -> str:
    with st.spinner("Reading the data"):
        parts = subject.parts
    return st.segmented_control(
        "Split",
        parts,
        default=parts[0],
        required=True,
        key=f"split-{subject.run.id}",
        size="small",
        help="Every tab uses it. Make your choices on validation, and look at the test split last.",
    )


def gallery(subject: Subject, part: str, is_in_view: bool) -> int:
    dataset = subject.dataset
    mixed, picked = dataset.mixed(part), st.session_state.get("example", -1)
    chosen = int(picked if picked in mixed else mixed[0])
    size = _ROWS_PER_PAGE if len(subject.card.input_shape) == 1 else _PER_PAGE
    slot, pages = st.container(), -(-len(mixed) // size)
    page = st.pagination(pages, key=f"page-{part}-{pages}", max_visible_pages=1) if pages > 1 else 1
    shown = [
        examples.Shown(x, target_of(dataset, x)) for x in mixed[(page - 1) * size :][:size].tolist()
    ]
    with slot:
        html = examples.gallery(subject, shown, 56, chosen if is_in_view else None)
        components.picker(html, "gallery", pick)
    return chosen


def answers(sides: list[Side], name: str, truth: str | None) -> None:
    first, about = sides[0], sides[0].subject.task.answers
    parts = [f'<p class="ll-caption">{about}</p>' * bool(about)]
    for side in sides:
        parts.append(
            f'<p class="ll-caption">{escape(side.label + side.remark)}</p>' * (len(sides) > 1)
        )
        for output, value in list(side.subject.answer(side.example).items())[
            : _ANSWERS - len(sides) + 1
        ]:
            if side.subject.gives_shares:
                is_true = output == truth or output in (truth or "").split(", ")
                parts.append(text.share(visible(output) + " ✓" * is_true, value))
            else:
                parts.append(f"<p>{escape(output)}: <b>{value:,.5g}</b></p>")
    canvas = Canvas.of(first.subject, first.example)
    caption = escape(name) + (f", whose target is <b>{escape(truth)}</b>" if truth else "")
    components.picker(
        f'<div class="ll-in-view{" ll-aside" * canvas.is_picture}"><div>{canvas.html()}</div>'
        f'<div>{"".join(parts)}</div></div><p class="ll-caption">{caption}</p>',
        "in-view",
    )


def output(subject: Subject, label: str, default: int, key: str) -> int:
    """A class, label or target."""
    names = subject.output_names
    if len(names) == 1:
        return 0
    return st.selectbox(label, range(len(names)), default, names.__getitem__, key=key, width=260)


def layer(subject: Subject, parameter: str, default: str | None = None) -> str:
    """The URL holds it. At first, it is the first layer that has weights."""
    rows, wanted = subject.analysis.by_name, st.query_params.get(parameter, "")
    first = next((row for row in rows.values() if row.params), None)
    if not first:
        raise Refusal("it has no layer with weights.")
    return wanted if wanted in rows else default if default in rows else first.name


def layer_menu(subject: Subject, parameter: str, default: str | None = None) -> str:
    rows, name = subject.analysis.by_name, subject.row(layer(subject, parameter, default)).name
    forms.bound(
        st.selectbox,
        f"choose-{parameter}",
        name,
        lambda name: st.query_params.update({parameter: name}),
        label="Layer",
        options=[row.name for row in subject.analysis.rows],
        format_func=lambda name: f"{name} ({formatting.shape(rows[name].output_shape)})",
        width=260,
    )
    return name
