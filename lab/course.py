"""The settings that a first deep-learning course states differently from Keras."""

from collections.abc import Callable
from typing import NamedTuple

from lab.experiment import Experiment, setting_at
from lab.optimizers import SGD


class Twin(NamedTuple):
    """The course's name and value for a setting. It is stored as Keras's."""

    label: str
    help: str
    value: float | None
    to_keras: Callable[[float], float]


def twin(experiment: Experiment, path: str, examples: int | None) -> Twin | None:
    """`examples` is the size of the training split, if that is known."""
    parent, _, name = path.rpartition(".")

    def converted(
        label: str, help: str, there: Callable[[float], float], back: Callable[[float], float]
    ) -> Twin:
        value = setting_at(experiment, path).value
        shown = None if value is None else _tidy(there(value))
        return Twin(label, help, shown, lambda typed: _tidy(back(typed)))

    if name == "l2" and examples and not parent.endswith("bias_regularizer"):
        help = f"The course adds λ/(2m)·Σw², with m = {examples:,} training examples. So λ = 2m·L2."
        return converted("λ", help, lambda x: x * 2 * examples, lambda x: x / (2 * examples))
    if name in ("rate", "dropout") and path.startswith("model."):
        help = "The course gives the share that is kept: 1 − rate."
        return converted("keep_prob", help, lambda x: 1 - x, lambda x: 1 - x)
    if name == "learning_rate":
        optimizer = setting_at(experiment, parent).value
        if isinstance(optimizer, SGD) and (rest := 1 - optimizer.momentum) < 1:
            help = "The course has v ← βv + (1−β)g. Keras leaves out 1−β, so its rate is α(1−β)."
            return converted("α", help, lambda x: x / rest, lambda x: x * rest)
    return None


def _tidy(number: float) -> float:
    return float(f"{number:.10g}")
