"""Why a loss became NaN."""

from lab.data import DataCard
from lab.diagnosis.layers import Probe, fastest
from lab.experiment import Experiment
from lab.store.files import Record

_HUGE, _LARGE, _GROWN = 500, 50, 100


def explosion(start: Probe) -> str | None:
    """The evidence, if gradients were exploding before any step was taken."""
    name, norm = start.highest("gradient")
    last = [0, *start.each("gradient").values()][-1]
    if norm > _HUGE or (norm > _LARGE and norm > _GROWN * last):
        return f"Before the first step, the gradient of {name} had a norm of {norm:.2g}."
    return None


def likely_cause(experiment: Experiment, card: DataCard, probes: list[Record]) -> str:
    training = experiment.training
    mover = fastest(experiment, Probe(probes[0]) if probes else None)
    lower = f"a learning rate well below {mover.rate:g}{mover.whose}"
    if card.mean is None:
        return f"The inputs are not standardised. Try that, or {lower}."
    if probes and (evidence := explosion(Probe(probes[0]))):
        return f"{evidence} Try smaller first weights, or gradient clipping."
    if training.precision == "mixed_float16":
        return f"Values may have passed float16's 65,504. Try mixed_bfloat16, or {lower}."
    return f"The steps were probably too large. Try {lower}, or gradient clipping."
