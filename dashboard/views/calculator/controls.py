"""The Calculator's top rows, and its ways out: files, code, a link, and Build."""

from functools import partial

import streamlit as st

from dashboard import draft, forms, text
from dashboard.views import starting
from dashboard.views import toolbar as shared
from dashboard.views.calculator.sheet import Sheet
from lab.architecture.memory import PRECISIONS
from lab.exchange.code import keras_code
from lab.exchange.saving import FORMATS
from lab.experiment import Experiment, setting_at
from lab.experiment.editing import unsized
from lab.optimizers import Optimizer


def toolbar(sheet: Sheet) -> None:
    choices = sheet.choices

    def pin() -> None:
        choices.pinned = None if choices.pinned else (sheet.experiment.name, sheet.ledger)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        _scenario(sheet)
        st.space("stretch")
        shared.editing_controls(starting.architecture, starting.architecture)
        if (
            menu := st.popover(
                "Export", icon=":material/download:", key="export", on_change="rerun"
            )
        ).open:
            with menu, st.container(gap="xsmall"):
                _exports(sheet)
        st.button(
            "Unpin" if sheet.pinned else "Pin as A",
            key="pin",
            icon=":material/push_pin:",
            disabled=not (sheet.pinned or sheet.ledger.totals),
            on_click=pin,
        )
        wants_build = st.button("Open in Build", type="primary")
    shared.notes()
    if problem := draft.current().problems.get("link"):
        text.problem(problem)
    if wants_build:
        draft.open_in_build(_for_build(sheet.experiment))


def _for_build(experiment: Experiment) -> Experiment:
    """On Build's data, if that has this input's shape or is the user's own."""
    build = draft.named(draft.BUILD).experiment
    if build.data and starting.architecture(build).model.input == experiment.model.input:
        return unsized(experiment).but(data=build.data)
    return shared.on_own_data(experiment)


def _exports(sheet: Sheet) -> None:
    forms.field(setting_at(sheet.experiment, "name"))
    st.caption("This link holds the whole architecture, and no data. So does the address bar.")
    st.code(f"{(st.context.url or '').partition('?')[0]}?{sheet.query}", None, width=380)
    files = {
        suffix: (each.label, partial(each.write, sheet.experiment, sheet.ledger))
        for suffix, each in FORMATS.items()
    }
    svg = sheet.layers.svg()
    for suffix, (label, write) in (files | {"svg": ("Drawing as SVG", partial(str, svg))}).items():
        st.download_button(
            label,
            write,
            file_name=f"{sheet.experiment.name}.{suffix}",
            icon=":material/download:",
            type="tertiary",
            on_click="ignore",
            disabled=suffix not in ("yaml", "svg") and not sheet.ledger.totals,
        )


def _scenario(sheet: Sheet) -> None:
    for path, size in (("model.input", 118), ("training.batch_size", 100)):
        with st.container(width=size):
            forms.field(setting_at(sheet.experiment, path))
    forms.bound(
        st.selectbox,
        "precision",
        sheet.choices.precision,
        partial(setattr, sheet.choices, "precision"),
        label="Precision",
        options=list(PRECISIONS),
        help="Mixed has 32-bit weights and 16-bit activations. bfloat16 counts as float16.",
        width=104,
    )
    kinds = {name: {"type": name} for name in Optimizer.types} | {
        f"{name} + momentum": {"type": name, "momentum": 0.9}
        for name, kind in Optimizer.types.items()
        if "momentum" in kind.model_fields
    }
    optimizer = sheet.experiment.training.optimizer
    forms.bound(
        st.selectbox,
        "optimizer-kind",
        optimizer.type + " + momentum" * bool(getattr(optimizer, "momentum", 0)),
        lambda label: draft.current().set("training.optimizer", kinds[label]),
        label="Optimiser",
        options=sorted(kinds),
        width=158,
    )


def code(sheet: Sheet) -> None:
    st.code(keras_code(sheet.counted().analysis), "python", height=620)
