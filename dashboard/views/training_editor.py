"""Build's training settings."""

import streamlit as st

from dashboard import draft, forms
from dashboard.views import search_editor, starting
from lab.errors import Refusal
from lab.experiment import Experiment, setting_at, with_values
from lab.experiment.editing import without_lost_paths
from lab.experiment.paths import settings_in
from lab.optimizers import Optimizer
from lab.tasks import task_named

_OPTIMIZER = "training.optimizer"


def training_form() -> None:
    current = draft.current()
    experiment = current.experiment
    training, optimizer = experiment.training, experiment.training.optimizer
    left, right = st.columns(2)
    with left:
        forms.bound(
            st.selectbox,
            _OPTIMIZER,
            optimizer.type,
            lambda type: current.edit(_OPTIMIZER, lambda e: _with_optimizer(e, type)),
            label="Optimiser",
            options=list(Optimizer.types),
            help=optimizer.__doc__,
        )
    with right:
        path, names = (
            "training.objective",
            task_named(experiment.task).objectives(_is_validated(experiment)),
        )
        forms.bound(
            st.selectbox,
            path,
            training.objective or names[0],
            lambda name: current.set(path, None if name == names[0] else name),
            label="Objective",
            options=list(dict.fromkeys([*names, training.objective or names[0]])),
            help=setting_at(experiment, path).field.description,
        )
    others = [each for each in settings_in(training, "training") if each.show != "never"]
    settings = [*settings_in(optimizer, _OPTIMIZER), *others]
    if experiment.data:
        settings.append(setting_at(experiment, "data.standardize"))
    forms.form(settings)
    search_editor.marks(settings, "training")


def _is_validated(experiment: Experiment) -> bool:
    try:
        return starting.dataset(experiment).is_validated
    except Refusal:
        return True


def _with_optimizer(experiment: Experiment, type: str) -> Experiment:
    """Clipping carries over. The learning rate does not, as each optimiser has its own scale."""
    kept = set(Optimizer.model_fields) - {"learning_rate"}
    optimizer = experiment.training.optimizer.model_dump(include=kept) | {"type": type}
    return without_lost_paths(with_values(experiment, {_OPTIMIZER: optimizer}))
