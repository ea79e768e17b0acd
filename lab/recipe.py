"""An experiment checked against its data: all that training needs, before Keras is loaded."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from lab import formatting
from lab.architecture import Analysis, analyse
from lab.architecture.memory import Footprint, Scenario
from lab.architecture.sight import fewest_steps
from lab.arithmetic import UNKNOWN
from lab.data import DataCard, Dataset, Progress, load_dataset
from lab.data.buckets import Buckets
from lab.errors import Refusal
from lab.experiment import Experiment
from lab.experiment.sharing import takes_dropout
from lab.layers import Layer, Misfit, Needs, Shape
from lab.layers.core import Embedding, Output
from lab.layers.decoding import Decoder
from lab.obstacles import require_looked_up, require_suited, require_trainable
from lab.tasks import Objective, Task, task_named
from lab.tasks.base import VALIDATION
from lab.weights import borrowed_encoding, pretrained_in

MARGIN = 1.5  # on an estimate of memory, which leaves out the kernels' scratch space
_COPIES = "working copies"


@dataclass(frozen=True)
class Recipe:
    experiment: Experiment
    dataset: Dataset
    task: Task
    analysis: Analysis  # on the data's own shape
    objective: Objective
    monitor: Objective  # what early stopping and plateaus watch
    shaping: dict[str, Any]

    @property
    def batch_size(self) -> int:
        return min(self.experiment.training.batch_size, len(self.dataset.indices["train"]))

    @property
    def steps_per_epoch(self) -> int:
        return -(-len(self.dataset.indices["train"]) // self.batch_size)

    @cached_property
    def buckets(self) -> Buckets | None:
        """If lengths vary enough for batches of like examples to save time."""
        examples = self.dataset.examples
        if not (self.task.layout and self.dataset.card.target_steps):
            return None
        found = Buckets.of(examples.x, examples.y, fewest_steps(self.analysis))
        return found if found.widths[1:] else None

    @cached_property
    def shape(self) -> str:
        """On the same data and plan, recipes of one shape share a compiled step."""
        training = self.experiment.training
        parts = [part.structure() for part in (*self.analysis.layers, training.optimizer)]
        fixed = (
            training.precision,
            *self.shaping,
            self.task.name,
            self.batch_size,
            self.fine_tuned,
        )
        return repr((parts, training.augmentation.structure(), fixed))

    @cached_property
    def fine_tuned(self) -> dict[str, tuple[float, int]]:
        """For each pretrained layer that learns: its share of the rate, and the steps it waits."""
        blocks = {layer.name: layer for layer in pretrained_in(self.experiment)}
        return {
            row.name: (block.fine_tune_rate, block.waits * self.steps_per_epoch)
            for row in self.analysis.rows
            if row.trainable_params and (block := blocks.get(row.owner))
        }

    def waiting_in(self, epoch: int) -> set[str]:
        return {layer.name for layer in pretrained_in(self.experiment) if epoch <= layer.waits}

    def during(self, epoch: int) -> "Recipe":
        """With the pretrained layers frozen whose fine-tuning starts later."""
        if not (waiting := self.waiting_in(epoch)):
            return self
        model, card = self.experiment.model, self.dataset.card
        frozen = {"freeze": None, "fine_tune_after": 0}
        layers = tuple(x.but(**frozen) if x.name in waiting else x for x in model.layers)
        needs = needs_of(self.experiment, card)
        return replace(self, analysis=analyse(model.but(layers=layers), card.input_shape, needs))

    @property
    def memory(self) -> dict[str, int]:
        """Bytes, by what they hold."""
        return self._memory_at(self.batch_size)

    def _memory_at(self, batch_size: int) -> dict[str, int]:
        training = self.experiment.training
        precision = "float32" if training.precision == "float32" else "mixed"
        scenario = Scenario.of(training, precision)._replace(batch_size=batch_size)
        data = sum(array.nbytes for array in self.dataset.arrays.values())
        return training_memory(self.analysis, scenario) | {"data": data}

    def smaller_batch(self, room: int) -> int | None:
        """The largest power of two below the batch size that should fit in this many bytes."""
        sizes = (2**power for power in reversed(range((self.batch_size - 1).bit_length())))
        return next((x for x in sizes if MARGIN * sum(self._memory_at(x).values()) <= room), None)

    @property
    def total_memory(self) -> int:
        return sum(self.memory.values())


def dataset_of(experiment: Experiment, cache: Path, progress: Progress | None = None) -> Dataset:
    if experiment.data is None:
        raise Refusal("data.source is missing. Name a bundled set, a file or a folder.")
    kind = task_named(experiment.task).target_kind
    return load_dataset(experiment.data, cache, progress, kind, borrowed_encoding(experiment))


def calculate(experiment: Experiment, card: DataCard | None) -> Analysis:
    """Count the experiment's network, on its own input shape or else on its data's."""
    input_shape = experiment.model.input_shape or (card and card.input_shape)
    if not input_shape:
        raise Refusal("the input's shape is unknown. Give model.input, or data.source.")
    return analysed(experiment, input_shape, card)


def analysed(experiment: Experiment, shape: Shape | None, card: DataCard | None = None) -> Analysis:
    """Without data, the task still says whether a head answers at each step."""
    model, needs = experiment.model, needs_of(experiment, card)
    if not needs and (layout := task_named(experiment.task).layout):
        layers = (x.but(layout=layout) if isinstance(x, Output) else x for x in model.layers)
        model = model.but(layers=tuple(layers))
    return analyse(model, shape, needs)


def needs_of(experiment: Experiment, card: DataCard | None) -> Needs | None:
    task = task_named(experiment.task)
    if card is None:
        return None
    decoded = card.target_steps * (task.target_kind == "text")
    return Needs(task.head(card), card.tokens, card.kind == "text", decoded)


def detached(experiment: Experiment, card: DataCard | None) -> Experiment:
    """The architecture alone, with the sizes that the data gave it written in."""
    model, needs = experiment.model, needs_of(experiment, card)

    def sized(layer: Layer) -> Layer:
        nonlocal needs
        if needs and isinstance(layer, Decoder):
            needs = needs.in_decoder
        try:
            return layer.fitted(needs)
        except Misfit:
            return layer

    shape = model.input or (card and card.input_shape)
    model = model.but(input=shape, layers=tuple(map(sized, model.layers)))
    return experiment.but(data=None, sweep=None, parent=None, model=model)


def needs_data_to_count(experiment: Experiment) -> bool:
    unsized = any(
        (isinstance(layer, Output) and not layer.units)
        or (isinstance(layer, Embedding) and not layer.input_dim)
        for layer in experiment.model.layers
    )
    return experiment.data is not None and (experiment.model.input is None or unsized)


def prepare(experiment: Experiment, dataset: Dataset, counted: Analysis | None = None) -> Recipe:
    """Raises Refusal unless the experiment can be trained on this data, on this machine."""
    card, declared = dataset.card, experiment.model.input_shape
    if declared and not _admits(declared, card.input_shape):
        raise Refusal(
            f"model.input is {formatting.shape(declared)}, but the data's examples are "
            f"{formatting.shape(card.input_shape)}. Leave model.input out."
        )
    require_looked_up(analysis := counted or calculate(experiment, card), card)
    analysis.checked()
    if analysis.input_shape != card.input_shape:
        analysis = analysed(experiment, card.input_shape, card).checked()
    require_trainable(analysis)
    require_suited(experiment, analysis, card)
    if experiment.model.dropout is not None and not any(
        map(takes_dropout, experiment.model.layers)
    ):
        raise Refusal("model.dropout reaches no layer. Add a Dropout layer that gives no rate.")
    task, training = task_named(experiment.task), experiment.training
    objective = task.objective(training.objective, dataset.is_validated)
    task.require(analysis, dataset)
    usual = task.monitor and VALIDATION * dataset.is_validated + task.monitor
    watched = training.monitor or training.objective or usual or objective.name
    monitor = task.objective(watched, dataset.is_validated, "monitor")
    if training.goal and training.goal > 1 and task.objective(None).direction == "max":
        raise Refusal(f"training.goal: {task.main} cannot pass 1; got {training.goal:g}.")
    shaping = task.shaping(training, card)
    recipe = Recipe(experiment, dataset, task, analysis, objective, monitor, shaping)
    require_memory(recipe.memory, recipe.smaller_batch)
    return recipe


def _admits(declared: Shape, actual: Shape) -> bool:
    pairs = zip(declared, actual, strict=False)
    return len(declared) == len(actual) and all(size in (UNKNOWN, real) for size, real in pairs)


def training_memory(analysis: Analysis, scenario: Scenario) -> dict[str, int]:
    """What any framework needs, and what our loop adds.

    It makes a new state beside the old, while an older one may still be on its way to the disk.
    """
    needed = Footprint(analysis.in_training).training(scenario)
    return needed | {_COPIES: 4 * needed["weights"] + 3 * needed["optimiser state"]}


def require_memory(
    memory: dict[str, int], smaller_batch: Callable[[int], int | None] = lambda _: None
) -> None:
    total, available = sum(memory.values()), psutil.virtual_memory().total
    if total <= available or total == UNKNOWN:
        return
    needed = f"{formatting.memory(total)} of memory, working copies of the weights included"
    if (least := total - memory[_COPIES]) > available:
        needed = f"{formatting.memory(least)} of memory or more"
    fixes = {"activations": "a smaller batch_size", "data": "less data"}
    if size := smaller_batch(available):
        fixes["activations"] += f", such as {size}"
    raise Refusal(
        f"training would need {needed}, and this machine has {formatting.memory(available)}. "
        f"Use {fixes.get(max(memory, key=memory.__getitem__), 'fewer parameters')}."
    )
