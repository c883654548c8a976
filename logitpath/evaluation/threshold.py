"""The probability from which a row is predicted to be positive."""

import math

import numpy as np

from logitpath.evaluation.sample import Sample
from logitpath.params.values import Costs
from logitpath.training.metrics import ratio, sigmoid

Rule = float | str | Costs
RARE = 0.2  # Below this share of a class, a threshold of 0.5 would hardly ever predict it.


def is_rare(share: float) -> bool:
    return 0 < min(share, 1 - share) < RARE


def usual_threshold(share: float) -> float:
    """0.5, or for a rare class the `share` of positives: rows at above average risk are flagged.

    It is rounded down, so that rounding never decides for a model that predicts the share itself.
    """
    if not is_rare(share):
        return 0.5
    scale = 10 ** (1 - math.floor(math.log10(min(share, 1 - share))))
    return math.floor(share * scale - 1e-4) / scale


def choose_threshold(rule: Rule, held_out: Sample, among: np.ndarray | bool = True) -> float:
    """`youden` and `f1` look at the out-of-fold rows; 0.5 if these give them nothing to choose."""
    if isinstance(rule, Costs):
        # Above this, a miss is expected to cost more than a false alarm.
        return rule.false_alarm / (rule.false_alarm + rule.miss)
    if not isinstance(rule, str):
        return rule
    ranking = held_out.rankings[1]
    tally = ranking.tally(held_out.weight * among)
    if not (tally.positives and tally.negatives):
        return 0.5
    if rule == "youden":
        merit = tally.hits / tally.positives - tally.false_alarms / tally.negatives
    else:
        merit = ratio(2 * tally.hits, tally.hits + tally.false_alarms + tally.positives)
    seen = np.flatnonzero(tally.positive + tally.negative)
    best = int(np.argmax(merit[seen] >= merit[seen].max() - 1e-12))
    # Half way to the next score, so that rounding cannot move a row across it.
    lowest_in, *highest_out = sigmoid(ranking.log_odds[seen[best : best + 2]])
    return float(lowest_in + sum(highest_out)) / 2


def cross_fitted_thresholds(rule: Rule, held_out: Sample, fold: np.ndarray) -> np.ndarray:
    """For each row, the threshold chosen on the other folds, which cannot have been fit to it."""
    folds = range(fold.max(initial=0) + 1)
    return np.array([choose_threshold(rule, held_out, fold != own) for own in folds])[fold]


def predicted_classes(scores: np.ndarray, threshold: float | np.ndarray | None) -> np.ndarray:
    if threshold is None:
        return scores.argmax(axis=1)
    return (sigmoid(scores[:, 0]) >= threshold).astype(np.intp)
