"""Timing a network on this machine: the real training loop, on synthetic inputs."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from statistics import median
from typing import Any, ClassVar

import numpy as np
import psutil
from keras import ops

from lab.data import PARTS, DataCard, Dataset, Examples
from lab.engine.loop import Trainer
from lab.experiment import Data, Experiment
from lab.experiment.augmentation import Augmentation
from lab.layers.core import Embedding, Factors
from lab.plan import Plan
from lab.recipe import Recipe, calculate
from lab.results import Timing
from lab.settings import Tensor
from lab.tasks import task_named
from lab.tasks.base import Direction
from lab.tasks.classify import Classify

_SECONDS, _FEWEST_TIMES = 1.0, 3
_WORK_PER_EPOCH, _MOST_STEPS = 10**9, 100


class _AnyOutput(Classify):
    """A loss that suits an output of any shape, and costs next to nothing."""

    name = "measure"
    main = "loss"
    metrics: ClassVar[dict[str, Direction]] = {"loss": "min"}

    def measure(
        self,
        network: Callable[[Tensor], Tensor],
        batch: Mapping[str, Tensor],
        shaping: Mapping[str, Tensor],
        card: DataCard,
    ) -> dict[str, Tensor]:
        x = batch["x"]
        output = network([x, batch["y"]] if card.target_steps else x)
        if isinstance(output, Factors):
            output = ops.einsum(
                "nsd,nkd->nsk", output.x, ops.take(output.kernel, ops.cast(x, "int32"), axis=0)
            )
        output = ops.cast(output, "float32")
        return {"loss": ops.mean(ops.square(output - 1), axis=tuple(range(1, len(output.shape))))}


class _SampledOutput(_AnyOutput):
    looked_up = ("x",)


def measure(experiment: Experiment, plan_for: Callable[[Recipe], Plan]) -> Timing:
    # Steps too small to move a weight cannot diverge, and NaN would skew the time.
    optimizer = experiment.training.optimizer.but(learning_rate=1e-9)
    recipe = _recipe(
        experiment.but(
            training=experiment.training.but(optimizer=optimizer, augmentation=Augmentation())
        )
    )
    plan = plan_for(recipe)
    float(ops.sum(ops.ones((64, 64)) @ ops.ones((64, 64))))  # the backend's own start-up

    def epoch() -> None:
        list(trainer.train_epoch(1))

    with _watching_memory() as peak:
        trainer = Trainer(recipe, plan)
        step = (
            _seconds(epoch) / recipe.steps_per_epoch if recipe.analysis.trainable_params else None
        )
    inputs = [*recipe.dataset.arrays.values()][: len(recipe.analysis.sources)]
    parts = ([ops.convert_to_tensor(x[:count]) for x in inputs] for count in (1, None))
    one, batch = (_seconds(partial(trainer.predict, part)) for part in parts)
    return Timing(
        plan=str(plan),
        batch_size=recipe.batch_size,
        step_seconds=step,
        batch_seconds=batch,
        example_seconds=one,
        peak_memory=peak() if plan.device == "cpu" and step else None,
    )


def _recipe(experiment: Experiment) -> Recipe:
    """One batch of data. A small network sees it many times an epoch, as in a real run."""
    analysis, size = calculate(experiment, None), experiment.training.batch_size
    x = np.random.default_rng(0).random((size, *analysis.input_shape), np.float32)
    if sizes := [each.input_dim or 1 for each in analysis.layers if isinstance(each, Embedding)]:
        x = np.floor(x * min(sizes)).clip(max=min(sizes) - 1)
    zeros = np.zeros(size, np.int32)
    work = size * (analysis.in_training.macs + analysis.in_training.activations) + analysis.params
    steps = min(_MOST_STEPS, 1 + _WORK_PER_EPOCH // work)
    indices = {part: np.tile(np.arange(size), steps * (part == "train")) for part in PARTS}
    examples = Examples(x, zeros, zeros, ["0"], ["0"], are_images=False)
    for tokens in analysis.sources[1:]:
        y = np.ones((size, *(analysis.shape_of(tokens) or ())), np.int32)
        examples = Examples(x, y, zeros, [], [], False, encoding={"target": {"kind": "text"}})
    dataset = Dataset(Data(source="synthetic", standardize=False), examples, indices)
    task = _SampledOutput() if task_named(experiment.task).looked_up else _AnyOutput()
    objective = task.objective(None)
    return Recipe(experiment, dataset, task, analysis, objective, objective, shaping={})


def _seconds(work: Callable[[], Any]) -> float:
    """The median time, after a first call that compiles."""
    work()
    times: list[float] = []
    while len(times) < _FEWEST_TIMES or sum(times) < _SECONDS:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


@contextmanager
def _watching_memory() -> Iterator[Callable[[], int]]:
    """Yields how far the process's resident memory rose, at its highest."""
    process, done = psutil.Process(), threading.Event()
    start = peak = process.memory_info().rss

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.005):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield lambda: int(peak - start)
    finally:
        done.set()
