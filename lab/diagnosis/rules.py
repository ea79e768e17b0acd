"""The rules, with causes before their symptoms. docs/diagnosis.md states each in words."""

from itertools import accumulate
from math import hypot
from statistics import median
from typing import NamedTuple

from numpy import format_float_positional

from lab import formatting
from lab.diagnosis import changes
from lab.diagnosis.changes import Change
from lab.diagnosis.divergence import explosion
from lab.diagnosis.evidence import Evidence
from lab.store.run import RATE
from lab.tasks import task_named
from lab.tasks.base import VALIDATION

# The share of itself by which a step moves a layer, at the start.
_SLOW, _SOUND, _FAST = 1e-3, 0.015, 0.15
_RESTLESS = 0.01  # the same, at the end
_FADED, _FAINT = 1e-3, 1e-4  # a first layer's gradient against the last's; any layer's at all
_DEAD, _SATURATED = 0.7, 0.5  # shares of a layer's units
_NO_SKILL, _WIDE_GAP, _GULF = 0.1, 0.12, 0.25  # of the way from the baseline to a perfect score
_MISMATCH = 0.05  # of that way too
_SKEWED, _HIDDEN = 4, 0.1  # the largest class over the smallest; accuracy over its balanced form
_STILL_FALLING, _CREEPING = 0.08, 0.04  # a loss's fall over the run's last quarter


class Finding(NamedTuple):
    kind: str
    title: str
    evidence: str
    change: Change | None


def out_of_memory(e: Evidence) -> Finding | None:
    status = e.summary.status
    if status.fault != "memory":
        return None
    size, change = status.smaller_batch, None
    if size:
        change = changes.setting(e, f"Use batches of {size}", {"training.batch_size": size})
    evidence = f"Batches of {e.experiment.training.batch_size:,} did not fit on the device."
    return Finding("out_of_memory", "It ran out of memory", evidence, change)


def exploding_gradients(e: Evidence) -> Finding | None:
    if not (e.fits_poorly and e.start and (evidence := explosion(e.start))):
        return None
    return Finding(
        "exploding_gradients",
        "The gradients explode",
        f"{evidence} Around 1 is usual. They grow from layer to layer, or start from large values.",
        changes.standardized(e)
        or changes.sound_start(e)
        or changes.skips(e)
        or changes.clipping(e)
        or changes.rate(e, 0.1),
    )


def _passes_nothing(e: Evidence) -> bool:
    """Whether dropout or dead units block the gradient, so that its size says nothing else."""
    is_born_dead = e.start and e.start.highest("dead")[1] >= _DEAD and not changes.sound_start(e)
    return bool(is_born_dead or changes.lighter_dropout(e))


def vanishing_gradients(e: Evidence) -> Finding | None:
    if not (e.fits_poorly and e.start) or _passes_nothing(e):
        return None
    (first, early), *_, (last, late) = [*e.start.each("gradient").items()] * 2
    stuck, share = e.start.highest("saturated")
    # A block that starts as the identity has no gradient inside at first, by design.
    waits = any(getattr(x, "gamma_initializer", None) == "zeros" for x in e.analysis.layers)
    if (largest := e.start.highest("gradient")[1]) < _FAINT:
        evidence = f"At the start, the largest norm of any layer's gradient was {largest:.2g}."
    elif share > _SATURATED:
        evidence = f"At the start, {share:.0%} of the units of {stuck} were saturated, so flat."
    elif early < _FADED * late and not waits:
        evidence = (
            f"At the start, the gradient's norm was {late:.2g} at {last}, and only {early:.2g} at "
            f"{first}."
        )
    else:
        return None
    return Finding(
        "vanishing_gradients",
        "The gradients vanish",
        f"{evidence} Too little reaches the early layers for them to learn.",
        changes.standardized(e)
        or changes.sound_start(e)
        or changes.rectified(e)
        or changes.skips(e)
        or changes.he_everywhere(e),
    )


def rate_too_high(e: Evidence) -> Finding | None:
    if not e.fits_poorly or (e.start and explosion(e.start)):
        return None
    symptom = "The loss became NaN or infinite." if e.diverged else _overshooting(e)
    if not symptom or not (e.diverged or e.mover.pace > _FAST or _is_lost_unwatched(e)):
        return None
    pace = (
        f" At the start, a step moved the weights by {e.mover.pace:.0%} of their size; 1% is usual."
    )
    factor = min(0.3, _SOUND / e.mover.pace) if e.mover.pace > _FAST else 0.1
    return Finding(
        "rate_too_high",
        "The learning rate is too high",
        symptom + pace * (_FAST < e.mover.pace < 100),
        changes.standardized(e) or changes.rate(e, factor),
    )


def _is_lost_unwatched(e: Evidence) -> bool:
    return not e.start and e.curve("loss")[-1] > 1.5 * e.summary.status.baseline["loss"]


def _overshooting(e: Evidence) -> str | None:
    losses, baseline = e.curve("loss"), e.summary.status.baseline["loss"]
    is_sparse = task_named(e.experiment.task).looked_up  # it starts high, and moves rows far
    if max(losses) > baseline and not is_sparse:
        return f"The training loss reached {max(losses):.3g}, above the baseline's {baseline:.3g}."
    for epoch, (loss, lowest) in enumerate(zip(losses, accumulate(losses, min), strict=True), 1):
        if loss > 1.05 * lowest:
            return f"The training loss rose from {lowest:.3g} to {loss:.3g} by epoch {epoch}."
    if is_sparse or not (e.start and e.end):
        return None
    for stuck in ("dead", "saturated"):
        name, share = e.end.highest(stuck)
        if share > e.start.each(stuck).get(name, 0) + 0.5:
            return f"Training left {share:.0%} of the units of {name} {stuck}."
    if e.end.pace() > _RESTLESS:
        return f"The weights never settled: at the end they still moved {e.end.pace():.1%} a step."
    return None


def rate_too_low(e: Evidence) -> Finding | None:
    full = e.mover.pace
    if e.diverged or not full or not (e.fits_poorly or e.late_fall("loss") > _CREEPING):
        return None
    rate = e.experiment.training.optimizer.learning_rate
    pace = full * median(e.curve(RATE) or [rate]) / rate
    if pace >= _SLOW or (full >= _SLOW and not e.fits_poorly):
        return None
    percent = format_float_positional(100 * pace, 1, fractional=False, trim="-")
    evidence = f"A step moves the weights by {percent}% of their size; 1% is usual at the start."
    if change := changes.looser_clipping(e):
        return Finding("rate_too_low", "Clipping makes the steps too small", evidence, change)
    if full >= _SLOW:
        evidence += " The schedule shrinks the rate too early."
    change = changes.constant_rate(e) if full >= _SLOW else changes.rate(e, _SOUND / full)
    return Finding("rate_too_low", "The learning rate is too low", evidence, change)


def dead_units(e: Evidence) -> Finding | None:
    if not (e.fits_poorly and e.end):
        return None
    name, share = e.end.highest("dead")
    if share < _DEAD or changes.lighter_penalty(e):  # that kills units by shrinking them
        return None
    return Finding(
        "dead_units",
        "Many units are dead",
        f"{share:.0%} of the units of {name} give 0 for every example that was tried. No gradient "
        "passes them, so they cannot recover.",
        changes.standardized(e) or changes.leaky(e),
    )


def stale_statistics(e: Evidence) -> Finding | None:
    best = e.summary.best
    if not (best and e.clean and e.clean["loss"] > 1.5 * best["loss"] + 0.1):
        return None
    if not (change := changes.quicker_averages(e)):
        return None
    return Finding(
        "stale_statistics",
        "Batch normalisation lags behind",
        f"On training examples the loss is {best['loss']:.3g} with each batch's statistics, but "
        f"{e.clean['loss']:.3g} with the moving averages that predictions use.",
        change,
    )


def imbalance(e: Evidence) -> Finding | None:
    best, counts = e.summary.best or {}, e.run.card.class_counts
    fair = best.get(f"{VALIDATION}balanced_accuracy")
    if fair is None or e.held_out is None or max(counts) < _SKEWED * min(counts):
        return None
    if not (change := changes.balanced(e)):
        return None
    is_weighted = e.experiment.training.class_weights
    is_misjudged = is_weighted and e.summary.header.objective.name == VALIDATION + "accuracy"
    if e.held_out - fair < _HIDDEN and not (is_misjudged and no_better_than_baseline(e)):
        return None
    return Finding(
        "imbalance",
        "Accuracy hides the rare classes",
        f"One class has {max(counts) / sum(counts):.0%} of the examples, so always naming it "
        f"scores {e.summary.status.baseline['accuracy']:.3f}. This run scores {e.held_out:.3f}, "
        f"and {fair:.3f} when each class counts the same.",
        change,
    )


def no_better_than_baseline(e: Evidence) -> Finding | None:
    name, score = e.summary.header.objective.name, e.summary.score
    metric = name.removeprefix(VALIDATION)
    if score is None or e.diverged:
        return None
    baseline = e.summary.status.baseline[metric]
    if e.skill(score, metric) > _NO_SKILL and abs(score - baseline) > 2 * e.noise(name):
        return None
    evidence = (
        f"Its best {name} is {formatting.score(score)}. Merely "
        f"{task_named(e.experiment.task).trivial} gives {formatting.score(baseline)}."
    )
    if memorises := e.gap > _WIDE_GAP:
        evidence += " It does fit its training examples, so check that the labels match the inputs."
    return Finding(
        "no_better_than_baseline",
        "It is no better than the baseline",
        evidence,
        changes.lighter_dropout(e)
        or changes.lighter_penalty(e)
        or changes.standardized(e)
        or (changes.regularized(e) if memorises else changes.plain_adam(e) or changes.larger(e)),
    )


def high_variance(e: Evidence) -> Finding | None:
    if e.clean is None or e.unseen is None:
        return None
    last, noise = e.summary.history[-1], e.noise(VALIDATION + e.metric)
    if e.gap >= _WIDE_GAP:
        when, scores = "Without dropout", (e.clean[e.metric], e.unseen)
    elif e.last_gap >= _GULF:  # the best epoch came before it had learned the examples by heart
        when, scores = "By the last epoch", (last[e.metric], last[VALIDATION + e.metric])
    else:
        return None
    if abs(scores[0] - scores[1]) < 2 * noise:
        return None
    return Finding(
        "high_variance",
        "High variance: it overfits",
        f"{when}, its {e.metric} is {scores[0]:.3f} on training examples, but {scores[1]:.3f} on "
        f"{'validation' if e.unseen == e.held_out else 'held-out extra data'}. More data is the "
        "surest cure, then regularisation.",
        changes.regularized(e),
    )


def data_mismatch(e: Evidence) -> Finding | None:
    checkup, name = e.summary.status.checkup, VALIDATION + e.metric
    if not checkup or e.bridge is None or e.held_out is None:
        return None
    noise = hypot(e.noise(name), checkup.bridge_noise[name])
    if (
        e.skill(e.bridge) - e.skill(e.held_out) < _MISMATCH
        or abs(e.bridge - e.held_out) < 2 * noise
    ):
        return None
    return Finding(
        "data_mismatch",
        "Data mismatch: the extra data is unlike your own",
        f"Its {e.metric} is {e.bridge:.3f} on extra data that it never saw, but {e.held_out:.3f} "
        "on validation. That is not overfitting. Compare the two sources, and make the extra data "
        "more like yours, or gather more of yours.",
        changes.setting(e, "Train without the extra data", {"data.extra": None}),
    )


def stopped_too_soon(e: Evidence) -> Finding | None:
    name = "loss" if e.held_out is None else f"{VALIDATION}loss"
    losses, span = e.curve(name), e.last_quarter
    if not losses:
        return None
    was_cut = e.summary.status.ending and e.experiment.training.patience < 5
    has_room = max(e.gap, e.last_gap) < _WIDE_GAP / 2 and losses[-1] < 1.1 * min(losses)
    if len(losses) == 1:
        evidence = "One epoch is rarely enough."
    elif e.late_fall(name) > _STILL_FALLING and min(losses) in losses[-span:]:
        evidence = f"{name} was still falling, by {e.late_fall(name):.0%} {_lately(span)}."
    elif (e.fits_poorly or was_cut) and has_room and e.late_fall("loss") > _CREEPING:
        evidence = (
            f"The training loss was still falling, by {e.late_fall('loss'):.0%} {_lately(span)}, "
            "and it was not yet overfitting."
        )
    else:
        return None
    return Finding("stopped_too_soon", "It stopped too soon", evidence, changes.longer(e))


def _lately(epochs: int) -> str:
    return "in the last epoch" if epochs == 1 else f"over the last {epochs} epochs"


def high_bias(e: Evidence) -> Finding | None:
    if not (e.clean and e.fits_poorly):
        return None
    goal = e.experiment.training.goal
    doubt = "If the labels allow no better, set training.goal to what is within reach."
    return Finding(
        "high_bias",
        "High bias: it underfits",
        f"Even on its training examples, and without dropout, its {e.metric} is only "
        f"{e.clean[e.metric]:.3f}. " + (f"The goal is {goal:g}." if goal else doubt),
        changes.lighter_penalty(e)
        or changes.lighter_dropout(e)
        or changes.unfrozen(e)
        or changes.gated(e)
        or changes.larger(e),
    )


def findings(e: Evidence) -> list[Finding]:
    """Fit and generalisation are judged only if nothing kept the network from training."""
    if finding := out_of_memory(e):
        return [finding]
    if not (e.summary.status.baseline and (e.summary.history or e.diverged)):
        return []
    cause = exploding_gradients(e) or vanishing_gradients(e) or rate_too_high(e)
    if not _passes_nothing(e):
        cause = cause or rate_too_low(e)
    if e.diverged:
        return _found(cause)
    stale, skewed = stale_statistics(e), None if cause else imbalance(e)
    variance = None if cause or stale else high_variance(e)
    # A network that can overfit has units enough, however many are dead.
    faults = _found(cause, None if variance else dead_units(e), stale, skewed)
    if not faults and (mismatch := data_mismatch(e)):
        return _found(mismatch, variance)
    if not skewed and (useless := no_better_than_baseline(e)):
        if not (faults or variance or changes.lighter_dropout(e) or changes.lighter_penalty(e)):
            faults = _found(stopped_too_soon(e))
        return [*faults, useless._replace(change=faults[0].change) if faults else useless]
    if faults:
        return _found(*faults, variance)
    return _found(variance, stopped_too_soon(e) or (None if variance else high_bias(e)))


def _found(*findings: Finding | None) -> list[Finding]:
    return [finding for finding in findings if finding]
