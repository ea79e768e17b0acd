"""An experiment checked against its data: all that training needs, before Keras is loaded."""

from dataclasses import dataclass
from pathlib import Path

import psutil

from lab import formatting
from lab.architecture import Analysis, analyse
from lab.data import DataCard, Dataset, Progress, load_dataset
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.layers.core import Output
from lab.tasks import Objective, Task, task_named


@dataclass(frozen=True)
class Recipe:
    experiment: Experiment
    dataset: Dataset
    task: Task
    analysis: Analysis
    objective: Objective

    @property
    def batch_size(self) -> int:
        return min(self.experiment.training.batch_size, len(self.dataset.indices["train"]))

    @property
    def steps_per_epoch(self) -> int:
        return -(-len(self.dataset.indices["train"]) // self.batch_size)

    @property
    def memory(self) -> dict[str, int]:
        """A lower bound in bytes, by what would reduce it."""
        copies = 2 + len(self.experiment.training.optimizer.slots())  # with gradients and slots
        return {
            "fewer parameters": 4 * copies * self.analysis.params,
            "a smaller batch_size": 4 * self.batch_size * self.analysis.activations,
            "less data": sum(array.nbytes for array in self.dataset.arrays.values()),
        }


def dataset_of(experiment: Experiment, cache: Path, progress: Progress | None = None) -> Dataset:
    if experiment.data is None:
        raise Refusal("data.source is missing. Name a bundled set, a file or a folder.")
    return load_dataset(experiment.data, cache, progress)


def calculate(experiment: Experiment, card: DataCard | None) -> Analysis:
    """Count the experiment's network, on its own input shape or else on its data's."""
    task = task_named(experiment.task)
    input_shape = experiment.model.input or (card and card.input_shape)
    if not input_shape:
        raise Refusal("the input's shape is unknown. Give model.input, or data.source.")
    return analyse(experiment.model, input_shape, task.head(card) if card else None)


def needs_data_to_count(experiment: Experiment) -> bool:
    unsized = any(
        isinstance(layer, Output) and not layer.units for layer in experiment.model.layers
    )
    return experiment.data is not None and (experiment.model.input is None or unsized)


def prepare(experiment: Experiment, dataset: Dataset) -> Recipe:
    """Raises Refusal unless the experiment can be trained on this data, on this machine."""
    card = dataset.card
    if experiment.model.input not in (None, card.input_shape):
        raise Refusal(
            f"model.input is {formatting.shape(experiment.model.input)}, but the data's examples "
            f"are {formatting.shape(card.input_shape)}. Leave model.input out."
        )
    analysis = calculate(experiment, card).checked()
    if not analysis.rows or not isinstance(analysis.rows[-1].layer, Output):
        raise Refusal("the network has no head. End it with an Output layer.")
    task = task_named(experiment.task)
    objective = task.objective(experiment.training.objective, dataset.is_validated)
    recipe = Recipe(experiment, dataset, task, analysis, objective)
    _require_memory(recipe)
    return recipe


def _require_memory(recipe: Recipe) -> None:
    memory = recipe.memory
    needed, available = sum(memory.values()), psutil.virtual_memory().total
    if needed > available:
        fix = max(memory, key=memory.__getitem__)
        raise Refusal(
            f"training would need over {formatting.memory(needed)}, and this machine has "
            f"{formatting.memory(available)}. Use {fix}."
        )
