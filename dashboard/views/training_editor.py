"""Build's training settings."""

import json
from collections.abc import Sequence
from functools import partial

import streamlit as st

from dashboard import components, curve_charts, draft, forms, frame, text
from dashboard.views import machine, search_editor, starting
from lab import formatting
from lab.data import Dataset
from lab.errors import Refusal
from lab.experiment import Experiment, setting_at
from lab.experiment.files import parse_list
from lab.experiment.paths import Setting, settings_in
from lab.jobs import errands
from lab.optimizers import Optimizer
from lab.results import RateTest
from lab.schedules import Constant, Schedule
from lab.store import Workspace
from lab.tasks import task_named

_OPTIMIZER, _SCHEDULE = "training.optimizer", "training.schedule"
_WEIGHTS, _RATE = "training.class_weights", f"{_OPTIMIZER}.learning_rate"


def training_form(can_train: bool) -> None:
    experiment = draft.current().experiment
    training = experiment.training
    left, right = st.columns(2)
    with left:
        forms.variant(_OPTIMIZER, "Optimiser", Optimizer)
    with right:
        forms.variant(_SCHEDULE, "Schedule", Schedule)
    optimizer = list(settings_in(training.optimizer, _OPTIMIZER))
    schedule = list(settings_in(training.schedule, _SCHEDULE))
    seed = [each._replace(show="rare") for each in _settings("seed")]
    main = [*optimizer, *_settings("epochs", "batch_size"), *schedule, *seed]
    forms.form(main)
    if not isinstance(training.schedule, Constant):
        components.chart(curve_charts.schedule_preview(training), "schedule", 170)
    with st.container(gap="xsmall"):
        frame.fold("Find a learning rate", partial(_finder, can_train))
        frame.fold("When to stop", _stopping)
        is_shaped = training.label_smoothing or training.class_weights
        if task_named(experiment.task).target_kind == "class" or is_shaped:
            frame.fold("Label smoothing and class weights", _loss)
        frame.fold("Augmentation", _augmentation)
        frame.fold("Device and precision", _device)
    search_editor.marks([*main, *_settings("label_smoothing")], "training", [_OPTIMIZER, _SCHEDULE])


def _settings(*names: str) -> list[Setting]:
    return [setting_at(draft.current().experiment, f"training.{name}") for name in names]


def _dataset(experiment: Experiment) -> Dataset | None:
    try:
        return starting.dataset(experiment)
    except Refusal:
        return None


def _choose(name: str, options: Sequence[str], default: str | None = None) -> None:
    """Choosing the `default` leaves the setting out."""
    [(path, field, value, _)] = _settings(name)
    forms.bound(
        st.selectbox,
        path,
        value or default,
        lambda chosen: draft.current().set(path, None if chosen == default else chosen),
        label=forms.label(path),
        options=list(dict.fromkeys([*options, value or default])),
        help=field.description,
    )


def _finder(can_train: bool) -> None:
    current = draft.current()
    test: errands.Errand[RateTest] | None = st.session_state.get("rate-test")
    is_running = test is not None and not test.is_done
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Stop" if is_running else "Run the test", key="find", disabled=not can_train):
            if test:
                test.cancel()
            found = (
                None if is_running else errands.find_rate(Workspace.default(), current.experiment)
            )
            st.session_state["rate-test"] = found
            st.rerun()
        text.caption("It trains for up to 200 steps, while the rate climbs from 0.000001 to 10.")
    if test and is_running:
        frame.awaiting(test, "Testing. A small network takes about ten seconds.")
    elif test:
        result = test.result()
        components.chart(curve_charts.rate_test(result), "rate-test-chart", 200)
        with st.container(horizontal=True, vertical_alignment="center"):
            if rate := result.suggestion:
                st.button(f"Use {rate:g}", type="primary", on_click=current.set, args=(_RATE, rate))
            is_stale = _tested(test.experiment) != _tested(current.experiment)
            text.caption(result.advice + " The experiment has changed since." * is_stale)


def _tested(experiment: Experiment) -> object:
    training = experiment.training
    optimizer = training.optimizer.but(learning_rate=1)
    return experiment.model, experiment.data, optimizer, training.batch_size


def _stopping() -> None:
    experiment = draft.current().experiment
    dataset = _dataset(experiment)
    names = task_named(experiment.task).objectives(dataset is None or dataset.is_validated)
    left, right = st.columns(2)
    with left:
        _choose("objective", names, names[0])
    with right:
        usual = not experiment.training.objective and task_named(experiment.task).monitor
        usual = f"the {usual or 'objective'}"
        _choose("monitor", [usual, *names], usual)
    forms.grid(_settings("patience", "min_delta", "max_minutes", "goal", "early_stopping"), 2)


def _loss() -> None:
    current = draft.current()
    given, dataset = current.experiment.training.class_weights, _dataset(current.experiment)
    classes = dataset.card.classes if dataset else ()
    kinds = {"equal": None, "balanced": "balanced", "by class": dict.fromkeys(classes[:1], 1)}

    def choose_kind() -> None:
        forms.bound(
            st.selectbox,
            _WEIGHTS,
            "by class" if isinstance(given, dict) else given or "equal",
            lambda kind: current.set(_WEIGHTS, kinds[kind]),
            label="Class weights",
            options=list(kinds),
            help="Balanced gives each class an equal say. Pair it with val_balanced_accuracy.",
        )

    forms.grid(_settings("label_smoothing"), 2, last=choose_kind)
    if isinstance(given, dict):
        forms.bound(
            st.text_input,
            f"{_WEIGHTS}.typed",
            json.dumps(given, ensure_ascii=False)[1:-1],
            lambda typed: current.set(_WEIGHTS, _pairs(typed)),
            label="Weights by class",
        )
        text.caption(f"A class left out weighs 1. There are: {formatting.listing(classes, 12)}.")


def _augmentation() -> None:
    path = "training.augmentation"
    settings = list(settings_in(draft.current().experiment.training.augmentation, path))
    forms.grid(settings)
    st.page_link(
        "pages/data.py", label="The Data page previews it", icon=":material/photo_library:"
    )
    search_editor.marks(settings, path)


def _pairs(typed: str) -> object:
    parsed = parse_list(f"{{{typed}}}")
    return (parsed[0] or None) if isinstance(parsed, list) else typed


def _device() -> None:
    gpus = [f"gpu:{number}" for number, _ in enumerate(machine.survey().devices.gpus)]
    options = ["auto", "cpu", *["gpu"] * bool(gpus), *gpus * (len(gpus) > 1)]
    forms.grid(_settings("precision", "watch_layers"), 2, partial(_choose, "device", options))
    machine.readings()
