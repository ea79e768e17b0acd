"""Optimisers: their settings, and their update rules as pure functions.

The rules are Keras's, term for term, and tests hold them to it. Keras's own optimisers keep their
numbers in Python, so each learning rate or momentum would need a newly compiled step.
"""

from typing import Annotated, Any, ClassVar, Self

from pydantic import model_validator

from lab.errors import Refusal
from lab.settings import Tensor, Variant, about, is_on

Slots = dict[str, Tensor]  # what an optimiser remembers about one weight


def _learning_rate(low: float, high: float) -> Any:
    search = {"low": low, "high": high, "scale": "log"}
    return about("The size of each step.", gt=0, live=True, search=search)


def _decay(help: str, low: float, high: float, **more: Any) -> Any:
    search = {"low": low, "high": high, "scale": "reverse_log"}
    return about(help, ge=0, lt=1, live=True, search=search, **more)


def _limit(help: str, **more: Any) -> Any:
    return about(help, gt=0, live=True, search={"low": 0.1, "high": 10, "scale": "log"}, **more)


def _weight_decay(**more: Any) -> Any:
    help = "Each step shrinks every weight by this share of the learning rate."
    return about(help, ge=0, live=True, search={"low": 1e-3, "high": 1, "scale": "log"}, **more)


CLIPPING = ("global_clipnorm", "clipnorm", "clipvalue")
Momentum = Annotated[float, _decay("The share of the last step that carries on.", 0.5, 0.99)]
Epsilon = Annotated[float, about("Keeps the division from zero.", gt=0, live=True, show="rare")]


class Optimizer(Variant):
    kind = "optimiser"
    types: ClassVar[dict[str, Any]] = {}

    learning_rate: Annotated[float, _learning_rate(1e-4, 1e-2)] = 0.001
    global_clipnorm: Annotated[
        float | None, _limit("Gradient clipping: rescale the whole gradient past this norm.")
    ] = None
    clipnorm: Annotated[
        float | None, _limit("Rescale each weight's gradient past this norm.", show="rare")
    ] = None
    clipvalue: Annotated[
        float | None, _limit("Cut each element of the gradient at this size.", show="rare")
    ] = None
    weight_decay: Annotated[float | None, _weight_decay(show="rare")] = None

    @property
    def clipping(self) -> dict[str, float]:
        return {name: limit for name in CLIPPING if (limit := getattr(self, name)) is not None}

    @model_validator(mode="after")
    def _one_kind_of_clipping(self) -> Self:
        if len(self.clipping) > 1:
            raise Refusal("set only one of global_clipnorm, clipnorm and clipvalue.")
        return self

    def slots(self) -> dict[str, float]:
        """The arrays kept beside each weight, with the value that each starts at."""
        return {}

    def apply(
        self, weight: Tensor, gradient: Tensor, slots: Slots, step: Tensor
    ) -> tuple[Tensor, Slots]:
        """The weight and its slots after a step."""
        change, slots = self.update(gradient, slots, step)
        if self.weight_decay is not None and is_on(self.weight_decay):
            weight = weight - weight * (self.weight_decay * self.learning_rate)
        return weight - change, slots

    def update(self, gradient: Tensor, slots: Slots, step: Tensor) -> tuple[Tensor, Slots]:
        """The amount to subtract from a weight at `step`, counted from 1, and its new slots."""
        return self.learning_rate * gradient, slots

    def clip(self, gradients: list[Tensor]) -> list[Tensor]:
        from keras import ops

        def rescaled(group: list[Tensor], limit: Tensor) -> list[Tensor]:
            norm = ops.sqrt(sum(ops.sum(ops.square(gradient)) for gradient in group))
            scale = limit / ops.maximum(norm, limit)
            return [gradient * scale for gradient in group]

        if self.global_clipnorm is not None:
            return rescaled(gradients, self.global_clipnorm)
        if self.clipnorm is not None:
            return [rescaled([gradient], self.clipnorm)[0] for gradient in gradients]
        if self.clipvalue is not None:
            return [ops.clip(gradient, -self.clipvalue, self.clipvalue) for gradient in gradients]
        return gradients


@Optimizer.register
class Adam(Optimizer):
    """Momentum and RMSprop together, both corrected for their start at zero."""

    beta_1: Annotated[float, _decay("Decay of the mean gradient.", 0.8, 0.95, show="rare")] = 0.9
    beta_2: Annotated[
        float, _decay("Decay of the mean squared gradient.", 0.9, 0.9999, show="rare")
    ] = 0.999
    epsilon: Epsilon = 1e-7

    def slots(self) -> dict[str, float]:
        return {"mean": 0, "square": 0}

    def update(self, gradient: Tensor, slots: Slots, step: Tensor) -> tuple[Tensor, Slots]:
        from keras import ops

        mean = slots["mean"] + (gradient - slots["mean"]) * (1 - self.beta_1)
        square = slots["square"] + (ops.square(gradient) - slots["square"]) * (1 - self.beta_2)
        rate = self.learning_rate * ops.sqrt(1 - self.beta_2**step) / (1 - self.beta_1**step)
        return mean * rate / (ops.sqrt(square) + self.epsilon), {"mean": mean, "square": square}


@Optimizer.register
class AdamW(Adam):
    """Adam that shrinks the weights directly, which works better for it than an L2 penalty."""

    weight_decay: Annotated[float | None, _weight_decay()] = 0.004


@Optimizer.register
class SGD(Optimizer):
    """Gradient descent, with momentum if asked."""

    learning_rate: Annotated[float, _learning_rate(1e-3, 0.3)] = 0.01
    momentum: Momentum = 0.0
    nesterov: Annotated[
        bool,
        about(
            "Take the gradient where momentum is about to lead. Needs momentum.", needs="momentum"
        ),
    ] = False

    def slots(self) -> dict[str, float]:
        return {"velocity": 0} if is_on(self.momentum) else {}

    def update(self, gradient: Tensor, slots: Slots, step: Tensor) -> tuple[Tensor, Slots]:
        descent = self.learning_rate * gradient
        if not slots:
            return descent, slots
        velocity = slots["velocity"] * self.momentum + descent
        change = velocity * self.momentum + descent if self.nesterov else velocity
        return change, {"velocity": velocity}


@Optimizer.register
class RMSprop(Optimizer):
    """Divides each step by the recent size of that weight's gradient."""

    learning_rate: Annotated[float, _learning_rate(1e-4, 1e-2)] = 0.001
    rho: Annotated[float, _decay("Decay of the mean squared gradient.", 0.8, 0.99)] = 0.9
    momentum: Momentum = 0.0
    epsilon: Epsilon = 1e-7

    def slots(self) -> dict[str, float]:
        return {"square": 0, "velocity": 0} if is_on(self.momentum) else {"square": 0}

    def update(self, gradient: Tensor, slots: Slots, step: Tensor) -> tuple[Tensor, Slots]:
        from keras import ops

        square = self.rho * slots["square"] + (1 - self.rho) * ops.square(gradient)
        change = self.learning_rate * gradient / ops.sqrt(square + self.epsilon)
        if "velocity" not in slots:
            return change, {"square": square}
        velocity = self.momentum * slots["velocity"] + change
        return velocity, {"square": square, "velocity": velocity}


@Optimizer.register
class Adagrad(Optimizer):
    """Divides each step by the size of all that weight's gradients so far."""

    learning_rate: Annotated[float, _learning_rate(1e-3, 0.3)] = 0.001
    initial_accumulator_value: Annotated[
        float, about("Where the sum of squared gradients starts.", ge=0, show="rare")
    ] = 0.1
    epsilon: Epsilon = 1e-7

    def slots(self) -> dict[str, float]:
        return {"total": self.initial_accumulator_value}

    def update(self, gradient: Tensor, slots: Slots, step: Tensor) -> tuple[Tensor, Slots]:
        from keras import ops

        total = slots["total"] + ops.square(gradient)
        return self.learning_rate * gradient / ops.sqrt(total + self.epsilon), {"total": total}
