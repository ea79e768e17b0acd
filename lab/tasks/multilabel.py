"""Several yes-or-no labels for each example. Some may be unknown."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from lab.data import DataCard, Examples
from lab.data.examples import Array
from lab.errors import Refusal
from lab.layers import Head
from lab.settings import Tensor
from lab.tasks.base import Direction, means
from lab.tasks.labelling import Labelling

_LOGITS = "logits"


class Multilabel(Labelling):
    name = "multilabel"
    target_kind = "labels"
    purpose = "several yes-or-no labels for each example"
    trivial = "answering by each label's share"
    metrics: ClassVar[dict[str, Direction]] = {"accuracy": "max", "loss": "min"}
    split_metrics: ClassVar[dict[str, Direction]] = {"auc": "max"}
    main = "auc"
    exhibits = ("thresholds",)

    def head(self, card: DataCard) -> Head:
        if not card.classes:
            raise Refusal("no example has any label.")
        return Head(len(card.classes), "sigmoid")

    def measure(
        self,
        network: Callable[[Tensor], Tensor],
        batch: Mapping[str, Tensor],
        shaping: Mapping[str, Tensor],
        card: DataCard,
    ) -> dict[str, Tensor]:
        from keras import ops

        logits = network(batch["x"])
        return _measures(ops, logits, ops.softplus(logits), ops.cast(batch["y"], "float32"))

    def scored(self, card: DataCard, measures: dict[str, Array], y: Array) -> dict[str, Array]:
        """The mean AUC of the labels that have both answers.

        An example's value is that mean plus its own influence on it, as in DeLong's method.
        """
        logits, each = measures.pop(_LOGITS), []
        for scores, truth in zip(logits.T, y.T, strict=True):
            if (truth == 1).any() and (truth == 0).any():
                each.append(_auc_by_example(scores, truth))
        return measures | {"auc": np.mean(each, axis=0) if each else np.full(len(y), 0.5)}

    def baseline(self, card: DataCard, examples: Examples, indices: Array) -> dict[str, float]:
        y = examples.y[indices]
        logits = np.broadcast_to(self.unactivated(card, np.array(card.target_mean)), y.shape)
        return means(self.scored(card, _measures(np, logits, np.logaddexp(0, logits), y), y))

    def activated(self, card: DataCard, logits: Array) -> Array:
        return np.asarray(np.exp(-np.logaddexp(0, -logits)))

    def unactivated(self, card: DataCard, outputs: Array) -> Array:
        shares = outputs.astype(float).clip(1e-12, 1 - 1e-12)
        return np.asarray(np.log(shares / (1 - shares)))

    def linear(self, card: DataCard, features: Any, y: Array, penalty: float) -> Array:
        from sklearn.linear_model import LogisticRegression

        weights = np.zeros((features.shape[1] + 1, y.shape[1]))
        weights[-1] = self.unactivated(card, np.array(card.target_mean))
        for label, truth in enumerate(y.T):
            if len(np.unique(truth[known := truth >= 0])) == 2:
                fit = LogisticRegression(C=1 / penalty).fit(features[known], truth[known])
                weights[:, label] = np.append(fit.coef_, fit.intercept_)
        return weights

    def breakdown(self, card: DataCard, outputs: Array, y: Array) -> dict[str, dict[str, Any]]:
        rows = {}
        for name, scores, truth in zip(card.classes, outputs.T, y.T, strict=True):
            yes, has_both = truth == 1, (truth == 1).any() and (truth == 0).any()
            said = (scores >= 0.5) & (truth >= 0)
            rows[name] = {
                "examples": int(yes.sum()),
                "recall": float((scores[yes] >= 0.5).mean()) if yes.any() else None,
                "precision": float(yes[said].mean()) if said.any() else None,
                "auc": float(_auc_by_example(scores, truth).mean()) if has_both else None,
            }
        return rows

    def mistakes(self, card: DataCard, outputs: Array, y: Array) -> Array:
        is_wrong = (y >= 0) & (self.guessed(outputs) != y)
        return np.asarray(np.where(is_wrong, abs(outputs - y), 0).max(axis=1))

    def guessed(self, outputs: Array) -> Array:
        return np.asarray(outputs >= 0.5, np.int8)


def _measures(ops: Any, logits: Tensor, softplus: Tensor, y: Tensor) -> dict[str, Tensor]:
    known = ops.minimum(y + 1, 1)  # 0 for an unknown label, which so adds no loss and no gradient
    is_right = ops.where((logits >= 0) == (y > 0), known, 0 * known)
    return {
        "accuracy": ops.sum(is_right, axis=-1) / ops.sum(known, axis=-1),
        "loss": ops.mean(known * (softplus - y * logits), axis=-1),
        _LOGITS: logits,
    }


def _auc_by_example(scores: Array, truth: Array) -> Array:
    def share_below(values: Array, others: Array) -> Array:  # a tie counts half
        others = np.sort(others)
        places = np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")
        return np.asarray(places / 2 / len(others))

    yes, no = truth == 1, truth == 0
    wins = share_below(scores[yes], scores[no]), 1 - share_below(scores[no], scores[yes])
    auc = wins[0].mean()
    values = np.full(len(truth), auc)
    for members, won in zip((yes, no), wins, strict=True):
        values[members] += (won - auc) * len(truth) / len(won)
    return values
