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
from lab.experiment.editing import layer_names, unsized, without_lost_paths
from lab.optimizers import Optimizer
from lab.presets import presets


def toolbar(sheet: Sheet) -> None:
    choices = sheet.choices

    def pin() -> None:
        if choices.pinned:
            choices.pinned = None
        else:
            sheet.pin()

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        _scenario(sheet)
        st.space("stretch")
        shared.editing_controls(starting.architecture, starting.architecture)
        menu = st.popover("Export", icon=":material/download:", key="export", on_change="rerun")
        if menu.open:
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
        build = draft.named(draft.BUILD).experiment
        draft.open_in_build(_for_build(sheet.experiment, build))


def _for_build(experiment: Experiment, build: Experiment) -> Experiment:
    """A variation of Build's network, or of a preset, gets back what the Calculator left aside."""
    preset = presets().get(experiment.name)
    shared_names = set(layer_names(experiment)) & set(layer_names(build))
    is_other_preset = preset is not None and preset.name != build.name
    if not is_other_preset and 2 * len(shared_names) > len(build.model.layers):
        origin = build
    else:
        origin = shared.on_own_data(preset.experiment if preset else experiment)
    training = experiment.training
    if _kind(training.optimizer) == _kind(origin.training.optimizer):  # with its learning rate
        training = training.but(optimizer=origin.training.optimizer)
    sized = unsized(experiment) if origin.data else experiment
    return without_lost_paths(sized.but(data=origin.data, sweep=origin.sweep, training=training))


def _kind(optimizer: Optimizer) -> str:
    return optimizer.type + " + momentum" * bool(getattr(optimizer, "momentum", 0))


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
    forms.bound(
        st.selectbox,
        "optimizer-kind",
        _kind(sheet.experiment.training.optimizer),
        lambda label: draft.current().set("training.optimizer", kinds[label]),
        label="Optimiser",
        options=sorted(kinds),
        width=158,
    )


def code(sheet: Sheet) -> None:
    st.code(keras_code(sheet.counted().analysis), "python", height=620)
