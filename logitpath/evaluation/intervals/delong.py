"""DeLong's variance of an AUC, and his interval and paired test, as in R's pROC."""

import math
from typing import Any, NamedTuple

import numpy as np

from logitpath.errors import UserError
from logitpath.evaluation.intervals.formulas import Interval, Z, newcombe, two_sided_p
from logitpath.training.metrics import Ranking, Tally, ratio


class Comparison(NamedTuple):
    difference: Interval
    z: float
    p_value: float


def auc_interval(is_positive: Any, score: Any, weight: Any = None) -> Interval:
    """The AUC of any score that is higher for positives. Weights count rows."""
    ranking, weight = _checked(is_positive, score, weight)
    tally = ranking.tally(weight)
    auc, (low, high) = float(tally.roc_auc()), delong(tally)
    if not low < high:
        low, high = newcombe(auc, tally.positives, tally.negatives)
    return Interval(auc, low, high)


def compare_aucs(is_positive: Any, first: Any, second: Any, weight: Any = None) -> Comparison:
    """DeLong's paired test of two scores on the same rows: the first's AUC less the second's."""
    difference, gaps = 0.0, np.zeros(len(is_positive))
    for sign, score in ((1, first), (-1, second)):
        ranking, counts = _checked(is_positive, score, weight)
        tally = ranking.tally(counts)
        difference += sign * float(tally.roc_auc())
        of_positive, of_negative = (places[ranking.level] for places in placements(tally))
        gaps += sign * np.where(ranking.is_positive, of_positive, of_negative)
    classes = ranking.is_positive, ~ranking.is_positive
    error = math.sqrt(sum(_variance_of_mean(gaps - difference, counts * rows) for rows in classes))
    z = float(ratio(difference, error))
    interval = Interval(difference, difference - Z * error, difference + Z * error)
    return Comparison(interval, z, two_sided_p(z))


def delong(tally: Tally) -> tuple[float, float]:
    """Its ends meet where the AUC is 0 or 1, and are NaN with under two rows in a class."""
    reach = Z * math.sqrt(delong_variance(tally))
    low, high = np.clip(tally.roc_auc() + np.array([-reach, reach]), 0, 1)
    return float(low), float(high)


def delong_variance(tally: Tally) -> float:
    auc = float(tally.roc_auc())
    of_positive, of_negative = placements(tally)
    variance = _variance_of_mean(of_positive - auc, tally.positive)
    return variance + _variance_of_mean(of_negative - auc, tally.negative)


def placements(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """At each level, the share of the other class that a positive, or a negative, beats."""
    return (
        1 - ratio(tally.false_alarms - tally.negative / 2, tally.negatives),
        ratio(tally.hits - tally.positive / 2, tally.positives),
    )


def _variance_of_mean(gaps: np.ndarray, counts: np.ndarray) -> float:
    return float(ratio(counts @ gaps**2, counts.sum() * (counts.sum() - 1)))


def _checked(is_positive: Any, score: Any, weight: Any) -> tuple[Ranking, np.ndarray]:
    is_positive, score = np.asarray(is_positive), np.asarray(score, float)
    weight = np.ones(score.shape) if weight is None else np.asarray(weight, float)
    if not (score.ndim == 1 and is_positive.shape == score.shape == weight.shape):
        raise UserError("Give one label, one score and, if any, one weight for each row.")
    if not np.isin(is_positive, (0, 1)).all():
        raise UserError('is_positive must hold True and False, as `outcome == "Poor"` does.')
    if not np.isfinite(score).all():
        raise UserError("Some scores are missing or infinite. Leave those rows out.")
    if not np.all((weight >= 0) & (weight % 1 == 0)):
        raise UserError("DeLong's method needs weights that count rows: whole numbers from 0.")
    # Raw scores are compared exactly, however small their differences.
    ranks = np.unique(score, return_inverse=True)[1].astype(float)
    return Ranking.of(is_positive.astype(bool), ranks), weight
