"""The changes that findings offer. Each is None where it would change nothing."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lab.diagnosis.evidence import Evidence
from lab.experiment import Experiment, editing, sharing, with_values
from lab.experiment.paths import Setting, settings_in
from lab.layers.activations import ReLU
from lab.layers.blocks import ResidualBlock
from lab.layers.core import Dense, Output
from lab.layers.recurrent import Recurrent, SimpleRNN
from lab.layers.regularization import Dropout
from lab.optimizers import Adam
from lab.schedules import Constant
from lab.settings import hints
from lab.tasks.base import VALIDATION
from lab.weights import pretrained_in

_SOUND_STARTS = ("glorot", "he", "lecun", "orthogonal")
_HEAVY = {"l1": 1e-3, "l2": 1e-2, "weight_decay": 1}
_HEAVY_DROPOUT, _TIGHT_CLIPPING = 0.7, 0.05


class Change(NamedTuple):
    label: str
    experiment: Experiment


def setting(e: Evidence, label: str, values: dict[str, Any]) -> Change | None:
    changed = with_values(e.experiment, values)
    return Change(label, changed) if changed != e.experiment else None


def _each(e: Evidence, label: str, new: Callable[[Setting], Any]) -> Change | None:
    """`new` gives a setting's next value, or None to leave it."""
    experiment = e.experiment
    groups = [(x, f"model.layers.{x.name}") for x in experiment.model.layers]
    settings = [
        *(each for group in groups for each in settings_in(*group)),
        *settings_in(experiment.model, "model"),
        *settings_in(experiment.training, "training"),
    ]
    return setting(e, label, {x.path: value for x in settings if (value := new(x)) is not None})


def rate(e: Evidence, factor: float) -> Change | None:
    mover = e.mover
    new = float(f"{mover.rate * factor:.0e}")
    label = f"{'Raise' if factor > 1 else 'Lower'} the learning rate{mover.whose} to {new:g}"
    return setting(e, label, {mover.path: new})


def looser_clipping(e: Evidence) -> Change | None:
    limits = e.experiment.training.optimizer.clipping
    tight = [f"training.optimizer.{name}" for name, x in limits.items() if x < _TIGHT_CLIPPING]
    return setting(e, "Turn the clipping off", dict.fromkeys(tight))


def _is(setting: Setting, *names: str) -> bool:
    return setting.value is not None and setting.path.rpartition(".")[2] in names


def constant_rate(e: Evidence) -> Change | None:
    return setting(e, "Keep the learning rate constant", {"training.schedule": Constant()})


def standardized(e: Evidence) -> Change | None:
    return setting(e, "Standardise the inputs", {"data.standardize": True})


def sound_start(e: Evidence) -> Change | None:
    def is_odd(x: Setting) -> bool:
        names = [f"{kind}_initializer" for kind in ("kernel", "depthwise", "pointwise")]
        return _is(x, *names) and not str(x.value).startswith(_SOUND_STARTS)

    is_rectified = any(row.applied.plateaus == (0,) for row in e.analysis.rows)
    name = "he_normal" if is_rectified else "glorot_uniform"
    return _each(
        e, f"Start the weights with {name}", lambda x: name if is_odd(x) else None
    ) or _each(
        e,
        "Start the recurrent weights orthogonal",
        lambda x: "orthogonal" if _is(x, "recurrent_initializer") else None,
    )


def skips(e: Evidence) -> Change | None:
    blocks = [x for x in e.experiment.model.layers if isinstance(x, ResidualBlock) and not x.skip]
    values = {
        f"model.layers.{x.name}.{key}": True
        for x in blocks
        for key in ("skip", "start_as_identity")
    }
    return setting(e, "Turn on the skip connections", values)


def clipping(e: Evidence) -> Change | None:
    if e.experiment.training.optimizer.clipping:
        return None
    return setting(e, "Clip the gradient's norm at 1", {"training.optimizer.global_clipnorm": 1})


def rectified(e: Evidence) -> Change | None:
    values = {}
    for layer in e.layers_with("activation"):
        if len(layer.plateaus) == 2 and not isinstance(layer, Recurrent | Output):
            values[f"model.layers.{layer.name}.activation"] = "relu"
    return setting(e, "Use ReLU in the hidden layers", values)


def he_everywhere(e: Evidence) -> Change | None:
    changed = sharing.everywhere(e.experiment, "model.kernel_initializer", "he_normal")
    return Change("Start the weights with he_normal", changed) if changed != e.experiment else None


def leaky(e: Evidence) -> Change | None:
    values: dict[str, Any] = {}
    for layer in (x for x in e.experiment.model.layers if x.plateaus == (0,)):
        is_layer = isinstance(layer, ReLU)
        own = {"negative_slope": 0.2, "threshold": 0} if is_layer else {"activation": "leaky_relu"}
        values |= {f"model.layers.{layer.name}.{key}": value for key, value in own.items()}
    return setting(e, "Use leaky ReLUs, which cannot die", values)


def quicker_averages(e: Evidence) -> Change | None:
    slow = [x for x in e.layers_with("momentum") if getattr(x, "momentum", 0) > 0.9]
    values = {f"model.layers.{layer.name}.momentum": 0.9 for layer in slow}
    return setting(e, "Set batch normalisation's momentum to 0.9", values)


def lighter_dropout(e: Evidence) -> Change | None:
    def is_heavy(x: Setting) -> bool:
        return _is(x, "rate", "dropout", "recurrent_dropout") and x.value >= _HEAVY_DROPOUT

    return _each(e, "Lower the dropout to 0.3", lambda x: 0.3 if is_heavy(x) else None)


def lighter_penalty(e: Evidence) -> Change | None:
    def lighter(x: Setting) -> float | None:
        least = _HEAVY.get(x.path.rpartition(".")[2])
        return least / 100 if least and x.value and x.value >= least else None

    return _each(e, "Weaken the penalty on the weights", lighter)


def unfrozen(e: Evidence) -> Change | None:
    for layer in (x for x in pretrained_in(e.experiment) if x.frozen):
        values = {f"model.layers.{layer.name}.freeze": layer.frozen * 2 // 3}
        return setting(e, f"Fine-tune more of {layer.name}", values)
    return _each(e, "Unfreeze every layer", lambda x: True if _is(x, "trainable") else None)


def gated(e: Evidence) -> Change | None:
    layers = e.experiment.model.layers
    values = {
        f"model.layers.{x.name}": editing.retyped(x, "GRU")
        for x in layers
        if isinstance(x, SimpleRNN)
    }
    return setting(e, "Use a GRU, which remembers for longer", values)


def larger(e: Evidence) -> Change | None:
    def wider(x: Setting) -> int | None:
        return max(2 * x.value, 32) if hints(x.field).get("width") and x.value else None

    is_linear = all(row.applied.is_linear for row in e.analysis.rows[:-1])
    if not is_linear and (change := _each(e, "Widen the layers", wider)):
        return change
    dense = editing.new_layer(e.experiment, Dense.__name__, units=128)
    return Change("Add a hidden layer of 128 ReLUs", editing.add_layer(e.experiment, dense, None))


def regularized(e: Evidence) -> Change | None:
    rates = [x.rate or 0 for x in e.experiment.model.settled_layers if isinstance(x, Dropout)]
    if max(rates, default=0) < 0.4:
        changed = sharing.everywhere(e.experiment, sharing.DROPOUT, 0.5)
        return Change("Use dropout of 0.5", changed)
    if e.run.card.are_images and not e.experiment.training.augmentation.active:
        return setting(e, "Augment with random crops", {"training.augmentation.crop": 0.1})
    strength = max(1e-3, 3 * (e.experiment.model.kernel_regularizer.l2 or 0))
    changed = sharing.everywhere(e.experiment, "model.kernel_regularizer.l2", strength)
    return Change(f"Use an L2 penalty of {strength:g}", changed)


def longer(e: Evidence) -> Change | None:
    training, done = e.experiment.training, len(e.summary.history)
    if (
        e.summary.status.ending
        and training.max_minutes
        and e.summary.seconds >= 60 * training.max_minutes
    ):
        minutes = 3 * training.max_minutes
        return setting(e, f"Allow {minutes:.3g} minutes", {"training.max_minutes": minutes})
    if e.summary.status.ending:
        values = {"training.patience": max(10, 2 * training.patience), "training.min_delta": 0}
        return setting(e, f"Wait {values['training.patience']} epochs for a better score", values)
    epochs = max(3 * done, done + 10, training.epochs)
    changed = with_values(e.experiment, {"training.epochs": epochs})
    return Change(f"Train for {epochs} epochs", changed)


def balanced(e: Evidence) -> Change | None:
    values = {"training.objective": f"{VALIDATION}balanced_accuracy"}
    if e.experiment.training.class_weights:
        return setting(e, "Pick the best epoch by balanced accuracy", values)
    return setting(
        e, "Give each class an equal say", values | {"training.class_weights": "balanced"}
    )


def plain_adam(e: Evidence) -> Change | None:
    return setting(e, "Use Adam at its usual rate", {"training.optimizer": Adam()})
