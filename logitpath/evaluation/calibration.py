"""Whether the predicted probabilities come true: the curve, its slope and its intercept."""

import math

import numpy as np

from logitpath.evaluation.intervals import UNKNOWN, Interval, Z, wilson
from logitpath.evaluation.intervals.formulas import Estimate, skewed_wald
from logitpath.evaluation.sample import Sample
from logitpath.files import Table
from logitpath.solver.design import Problem, in_blocks
from logitpath.solver.fit import NotConverged, fit
from logitpath.training.metrics import Ranking, Tally, sigmoid

MAX_BINS = 10
ROWS_PER_BIN = 10
UNDEFINED = Interval(np.nan, *UNKNOWN)


def calibration_curve(sample: Sample, ranking: Ranking, tally: Tally) -> Table:
    """Bins of equal weight, lowest probability first. Tied rows share a bin."""
    weight = tally.positive + tally.negative
    observations = sample.weight.sum() if sample.weights_are_counts else len(sample.weight)
    bins = int(np.clip(observations // ROWS_PER_BIN, 2, MAX_BINS))
    above = (weight.cumsum() - weight / 2) / weight.sum()
    place = bins - 1 - (above * bins).astype(np.intp).clip(0, bins - 1)
    rows = np.bincount(place, weight)
    filled = np.flatnonzero(rows)
    rows = sizes = rows[filled]
    if not sample.is_plain:
        row_place = place[ranking.level]
        sizes = np.array([sample.size(row_place == own) for own in filled])
    observed = np.minimum(np.bincount(place, tally.positive)[filled] / rows, 1)
    low, high = wilson(observed, sizes)
    return {
        "predicted": np.bincount(place, weight * sigmoid(ranking.log_odds))[filled] / rows,
        "observed": observed,
        "ci_low": low,
        "ci_high": high,
        "rows": rows,
    }


def calibration_line(sample: Sample, ranking: Ranking) -> dict[str, Estimate]:
    """Logistic regressions of the outcome on the predicted log-odds.

    The slope is below 1 where predictions are too extreme. The intercept is fitted with the
    slope held at 1 (calibration in the large), and is below 0 where they are too high.
    """
    tally, log_odds = ranking.tally(sample.weight), ranking.log_odds
    intercept = UNDEFINED
    if tally.positives and tally.negatives:
        intercept = _last_coefficient(sample, ranking, tally, np.ones((1, len(log_odds))), log_odds)
    return {
        "calibration_slope": calibration_slope(sample, ranking),
        "calibration_intercept": Estimate(*intercept, "wald" * (intercept.low < intercept.high)),
    }


def calibration_slope(sample: Sample, ranking: Ranking) -> Estimate:
    """Its interval allows for its skew, and for the training rows that folds share."""
    tally, log_odds = ranking.tally(sample.weight), ranking.log_odds
    positives, negatives = np.flatnonzero(tally.positive), np.flatnonzero(tally.negative)
    # Unless the classes' scores overlap, the slope is infinite.
    overlap = len(positives) and len(negatives)
    overlap = overlap and positives[-1] > negatives[0] and negatives[-1] > positives[0]
    # A final model with no term has no slope, however its folds' intercepts differ.
    is_empty = sample.final_scores is not None and not np.ptp(sample.final_scores, axis=0).any()
    if is_empty or not overlap:
        return Estimate(np.nan)
    centred = np.vstack([np.ones_like(log_odds), log_odds - log_odds[len(log_odds) // 2]])
    wald = _last_coefficient(sample, ranking, tally, centred, np.zeros_like(log_odds))
    if not wald.low < wald.high:
        return Estimate(wald.value)
    weight, slope, noise = tally.positive + tally.negative, wald.value, sample.noise
    gaps = log_odds - np.average(log_odds, weights=weight)
    share = tally.positives / weight.sum()
    at_zero = (sample.size() * share * (1 - share) * np.average(gaps**2, weights=weight)) ** -0.5
    below, above = skewed_wald(slope, (wald.high - slope) / Z, at_zero)
    # Luck that weakens the coefficients lowers the slope seen and raises the true one. And the
    # folds' models are noisier than the final one, which flattens their slope.
    above = above * (1 + noise) + abs(slope) * noise / max(sample.folds - 1, 1)
    return Estimate(slope, slope - below * (1 + noise) ** 0.5, slope + above, "skewed_wald")


def _last_coefficient(
    sample: Sample, ranking: Ranking, tally: Tally, terms: np.ndarray, offset: np.ndarray
) -> Interval:
    """The fit of `terms` (1 or 2, levels), whose first is all ones, with Wald's interval."""
    counts = np.array([tally.negative, tally.positive], float)
    label, level = counts.nonzero()
    rows = in_blocks(terms[1:, level].T, label, counts[label, level], offset[level])
    try:
        result = fit(Problem(rows, 2, np.zeros(len(terms) - 1)), math.inf, 0)
    except NotConverged:
        return UNDEFINED
    beta = np.append(result.intercept, result.coef)
    fitted = sigmoid(offset + beta @ terms)
    information = (terms * (counts.sum(axis=0) * fitted * (1 - fitted))) @ terms.T
    scale = np.sqrt(information.diagonal())
    if not scale.all() or np.linalg.det(information / np.outer(scale, scale)) < 1e-14:
        return UNDEFINED
    inverse = np.linalg.inv(information)
    variance = inverse[-1, -1]
    if not sample.is_plain:
        residuals = sample.weight * (ranking.is_positive - fitted[ranking.level])
        influence = np.bincount(sample.cluster, residuals * (inverse[-1] @ terms)[ranking.level])
        clusters = len(influence)
        enough = clusters > len(terms)
        variance = influence @ influence * clusters / (clusters - 1) if enough else np.nan
    value, reach = float(beta[-1]), Z * float(np.sqrt(variance))
    return Interval(value, value - reach, value + reach)
