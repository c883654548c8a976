"""The probability from which a row is predicted to be positive."""

import numpy as np

from logitpath.evaluation.sample import Sample
from logitpath.params.values import Costs
from logitpath.training.metrics import ratio, sigmoid

Rule = float | str | Costs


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


def describe_rule(rule: Rule) -> str:
    if isinstance(rule, Costs):
        return f"set by costs of {rule} for a miss and a false alarm"
    if isinstance(rule, str):
        aim = {"youden": "Youden's index (recall + specificity − 1)", "f1": "F1"}[rule]
        return f"chosen to maximise {aim} on out-of-fold predictions"
    return "fixed in advance"
