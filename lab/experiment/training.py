"""How an experiment trains."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, SerializeAsAny

from lab.errors import Refusal
from lab.experiment.augmentation import Augmentation
from lab.optimizers import Adam, Optimizer
from lab.schedules import Constant, Schedule
from lab.settings import Settings, about

MAX_SEED = 2**31 - 1
MAX_EPOCHS = 10**6


def _class_weights(given: Any) -> Any:
    if given is None or given == "balanced":
        return given
    weights = list(given.values()) if isinstance(given, Mapping) else []
    if not weights or not all(type(each) in (int, float) and 0 <= each <= 1e6 for each in weights):
        raise Refusal(
            f'must be "balanced", or weights from 0 to a million by class, as in {{cat: 3}}; got '
            f"{given!r:.60}."
        )
    return {str(name): weight for name, weight in given.items()}


def _device(given: Any) -> Any:
    if not re.fullmatch(r"auto|cpu|gpu(:\d{1,3})?", name := str(given).lower()):
        raise Refusal(f"must be auto, cpu, gpu, or one GPU as in gpu:0; got {given!r:.60}.")
    return name


class Training(Settings):
    optimizer: Annotated[
        SerializeAsAny[Optimizer],
        BeforeValidator(Optimizer.parse),
        about("How gradients become steps.", show="never"),
    ] = Adam()
    schedule: Annotated[
        SerializeAsAny[Schedule],
        BeforeValidator(Schedule.parse),
        about("How the learning rate changes during the run.", show="never"),
    ] = Constant()
    epochs: Annotated[
        int, about("The most passes over the training data.", ge=1, le=MAX_EPOCHS)
    ] = 10
    batch_size: Annotated[int, about("Examples per step.", ge=1)] = 32
    seed: Annotated[
        int, about("Decides the first weights, the order and dropout.", ge=0, le=MAX_SEED)
    ] = 0

    objective: Annotated[str | None, about("Picks the best epoch and ranks trials.")] = None
    early_stopping: Annotated[bool, about("End once the monitored score stops improving.")] = True
    monitor: Annotated[
        str | None, about("What early stopping and plateaus watch. Left out: the objective.")
    ] = None
    patience: Annotated[
        int, about("Epochs without a better score before it ends.", ge=1, needs="early_stopping")
    ] = 10
    min_delta: Annotated[float, about("A smaller gain does not count as better.", ge=0)] = 0.0
    max_minutes: Annotated[
        float | None, about("A time budget. The epoch in progress is cut short, and scored.", gt=0)
    ] = None
    goal: Annotated[
        float | None,
        about("A score known to be within reach, to judge bias by.", gt=0),
    ] = None

    label_smoothing: Annotated[
        float,
        about(
            "The share of each label that is spread over all classes, against overconfidence.",
            ge=0,
            lt=1,
            search={"low": 0, "high": 0.2},
        ),
    ] = 0.0
    class_weights: Annotated[
        Literal["balanced"] | dict[str, float] | None,
        BeforeValidator(_class_weights),
        about('"balanced" gives each class an equal say. Or weights by name, as in {cat: 3}.'),
    ] = None
    augmentation: Annotated[
        Augmentation, about("Random changes to the training examples.", show="never")
    ] = Augmentation()

    device: Annotated[
        str, BeforeValidator(_device), about("auto, cpu, gpu, or one GPU as in gpu:0.")
    ] = "auto"
    precision: Annotated[
        Literal["float32", "mixed_bfloat16", "mixed_float16"],
        about("Mixed trains in 16 bits: bfloat16 suits recent CPUs and GPUs, float16 older GPUs."),
    ] = "float32"
    watch_layers: Annotated[
        bool, about("Record each layer's gradients, weights and activations, for the diagnosis.")
    ] = True

    def lasting(self, epochs: int) -> Self:
        """With this many epochs, all of which are trained. Those so far would go as they did."""
        schedule = self.schedule.outliving(self.epochs)
        return self.but(epochs=epochs, schedule=schedule, early_stopping=False, max_minutes=None)
