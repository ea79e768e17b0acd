"""These tests load Keras. `make test` runs them once on each backend."""

import keras
import pytest

from lab.experiment import validate
from lab.jobs.queue import recipe_in
from lab.plan import choose_plan


@pytest.fixture
def recipe_of(workspace, squares):
    def make(layers, standardize=True, **training):
        data = {"source": str(squares), "standardize": standardize}
        training = {"batch_size": 16, "epochs": 2, **training}
        document = {"data": data, "model": {"layers": layers}, "training": training}
        recipe = recipe_in(workspace, validate(document))
        return recipe, choose_plan(recipe, keras.backend.backend(), gpu=False, cores=1)

    return make
