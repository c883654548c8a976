"""Log loss, AUC and the like, with weights: a weight of 3 means the row three times.

`scores` is (n, k): log-odds for two classes (k = 1), otherwise softmax's logits. A score that
the rows do not define is NaN.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

# Equal rows can score this far apart, since a matrix product rounds by position.
TIE = 1e-13


@dataclass(frozen=True)
class Tally:
    """The weight of positives and negatives at each distinct score, highest first.

    Both are (..., levels); leading axes, such as bootstrap draws, carry through to every result.
    """

    positive: np.ndarray
    negative: np.ndarray

    @cached_property
    def hits(self) -> np.ndarray:
        """The positives at or above each level."""
        return self.positive.cumsum(axis=-1)

    @cached_property
    def false_alarms(self) -> np.ndarray:
        return self.negative.cumsum(axis=-1)

    @cached_property
    def positives(self) -> Any:
        return self.hits[..., -1:].sum(axis=-1)

    @cached_property
    def negatives(self) -> Any:
        return self.false_alarms[..., -1:].sum(axis=-1)

    def roc_auc(self) -> Any:
        outranked = np.einsum("...i,...i", self.negative, self.hits - self.positive / 2)
        return np.minimum(ratio(outranked, self.positives * self.negatives), 1)

    def average_precision(self) -> Any:
        precision = self.hits / np.maximum(self.hits + self.false_alarms, np.finfo(float).tiny)
        total = np.einsum("...i,...i", self.positive, precision)
        return np.minimum(ratio(total, self.positives * (self.negatives > 0)), 1)

    def ks(self) -> Any:
        """The widest gap between the two classes' distributions of scores."""
        gaps = self.hits * self.negatives[..., None] - self.false_alarms * self.positives[..., None]
        return ratio(np.abs(gaps).max(axis=-1, initial=0), self.positives * self.negatives)


@dataclass(frozen=True)
class Ranking:
    """Rows sorted once by their log-odds of one class, to be tallied under any weights."""

    log_odds: np.ndarray  # the distinct values, highest first
    level: np.ndarray  # (n,) each row's place among them
    is_positive: np.ndarray  # (n,)

    @classmethod
    def of(cls, is_positive: np.ndarray, log_odds: np.ndarray) -> "Ranking":
        order = np.argsort(-log_odds)
        falling = log_odds[order]
        is_new = np.ones(len(order), bool)
        is_new[1:] = falling[:-1] - falling[1:] > TIE * (1 + np.abs(falling[1:]))
        level = np.empty(len(order), np.intp)
        level[order] = is_new.cumsum() - 1
        return cls(falling[is_new], level, is_positive)

    def tally(self, weight: np.ndarray) -> Tally:
        size = len(self.log_odds)
        sums = np.bincount(self.level + size * self.is_positive, weight, 2 * size)
        return Tally(sums[size:], sums[:size])


def summary(label: np.ndarray, scores: np.ndarray, weight: np.ndarray) -> dict[str, float]:
    """AUC and average precision are means over the classes present, each against the rest."""
    areas = []
    for ranking in rankings(label, scores):
        tally = ranking.tally(weight)
        areas.append((tally.roc_auc(), tally.average_precision()))
    return {
        "roc_auc": macro(auc for auc, _ in areas),
        "average_precision": macro(precision for _, precision in areas),
    } | {
        name: float(ratio((loss * weight).sum(), weight.sum()))
        for name, loss in row_losses(label, scores).items()
    }


def rankings(label: np.ndarray, scores: np.ndarray) -> Iterator[Ranking]:
    """One for the positive class of two, otherwise one for each class against the rest."""
    if scores.shape[1] == 1:
        yield Ranking.of(label == 1, scores[:, 0])
        return
    top, odds = _odds(scores)
    for own in range(len(odds)):
        # Summed afresh, because the total less the class's own odds would cancel.
        rest = odds[:own].sum(axis=0) + odds[own + 1 :].sum(axis=0)
        log_rest = np.log(np.maximum(rest, np.finfo(float).tiny))
        yield Ranking.of(label == own, scores[:, own] - top - log_rest)


def row_losses(label: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
    """Each row's log loss and Brier score. For more than two classes Brier's sums over them."""
    if scores.shape[1] == 1:
        wrongness = np.where(label == 1, -scores[:, 0], scores[:, 0])
        return {"log_loss": np.logaddexp(0, wrongness), "brier": sigmoid(wrongness) ** 2}
    top, errors = _odds(scores)
    total, rows = errors.sum(axis=0), np.arange(len(label))
    errors /= total
    errors[label, rows] -= 1
    return {
        "log_loss": top - scores[rows, label] + np.log(total),
        "brier": np.einsum("ij,ij->j", errors, errors),
    }


def sigmoid(log_odds: Any) -> Any:
    return 1 / (1 + np.exp(np.minimum(-log_odds, 700)))


def ratio(part: Any, whole: Any) -> Any:
    """NaN where the whole is nothing."""
    return part / np.where(whole > 0, whole, np.nan)


def macro(values: Iterable[float]) -> float:
    """The mean of the classes' values, where they have one."""
    defined = [value for value in values if not np.isnan(value)]
    return float(np.mean(defined)) if defined else np.nan


def mean_and_error(by_fold: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Folds are the first axis, weighted by their rows. One fold has no standard error."""
    mean = np.average(by_fold, axis=0, weights=weights)
    variance = np.average((by_fold - mean) ** 2, axis=0, weights=weights)
    return mean, np.sqrt(variance / (len(weights) - 1 or np.nan))


def _odds(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's top logit, and every class's odds against it, (k, n)."""
    odds = np.array(scores.T, float, order="C")
    top = odds.max(axis=0)
    odds -= top
    return top, np.exp(odds, out=odds)
