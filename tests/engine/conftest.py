"""These tests load Keras. `make test` runs them on TensorFlow, and most of them on JAX."""

import keras
import pytest

from lab.engine.training import train_run
from lab.experiment import validate, with_values
from lab.jobs import inspector
from lab.jobs.queue import recipe_in
from lab.plan import choose_plan
from lab.store import Run


@pytest.fixture
def recipe_of(workspace, squares):
    def make(layers, standardize=True, data=None, task="classify", **training):
        data = data or {"source": str(squares), "standardize": standardize}
        training = {"batch_size": 16, "epochs": 2, **training}
        document = {"task": task, "data": data, "model": {"layers": layers}, "training": training}
        recipe = recipe_in(workspace, validate(document))
        return recipe, choose_plan(recipe, keras.backend.backend(), gpu=False, cores=1)

    return make


@pytest.fixture
def queued(workspace, recipe_of):
    def make(layers, changes=None, **options):
        recipe, plan = recipe_of(layers, **options)
        recipe = recipe_in(workspace, with_values(recipe.experiment, changes or {}))
        run = workspace.reserve(Run)
        run.create(recipe.experiment, recipe.objective, recipe.experiment.training.epochs)
        return run, plan

    return make


@pytest.fixture
def trained(queued):
    def train(layers, changes=None, should_prune=None, **options):
        run, plan = queued(layers, changes, **options)
        train_run(run, plan, should_prune)
        return run

    return train


@pytest.fixture(autouse=True)
def inspecting_here(monkeypatch):
    """On this backend, and without another process to load it."""
    monkeypatch.setattr(inspector, "ask", lambda _, *question: inspector.answer_to(*question))
