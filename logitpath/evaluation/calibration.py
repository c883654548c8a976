"""Whether the predicted probabilities come true: the curve, its slope and its intercept."""

import math

import numpy as np

from logitpath.evaluation.intervals.formulas import Estimate, Z, skewed_wald, wilson
from logitpath.evaluation.sample import Sample
from logitpath.files import Table
from logitpath.solver.design import Problem, in_blocks
from logitpath.solver.fit import NotConverged, fit
from logitpath.training.metrics import Ranking, Tally, sigmoid

MAX_BINS = 10
ROWS_PER_BIN = 10
BARE_STEPS = 8
SPAN = 2 / 3  # of the rows, in each of lowess's windows
MOST_SMOOTHED = 250  # points; beyond this, neighbours are merged first


def calibration_curve(sample: Sample, ranking: Ranking, tally: Tally) -> Table:
    """Bins of equal weight, lowest probability first. Tied rows share a bin."""
    weight = tally.positive + tally.negative
    bins = int(np.clip(sample.cases // ROWS_PER_BIN, 2, MAX_BINS))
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
    intercept = Estimate(np.nan)
    if tally.positives and tally.negatives:
        intercept = _last_coefficient(sample, ranking, tally, np.ones((1, len(log_odds))), log_odds)
    slope = calibration_slope(sample, ranking)
    return {"calibration_slope": slope, "calibration_intercept": intercept}


def calibration_slope(sample: Sample, ranking: Ranking) -> Estimate:
    """Its interval allows for its skew, and for the training rows that folds share."""
    tally, log_odds = ranking.tally(sample.weight), ranking.log_odds
    # A final model with no term has no slope, however its folds' intercepts differ.
    is_empty = sample.final_scores is not None and not np.ptp(sample.final_scores, axis=0).any()
    if is_empty or not _overlap(tally):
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


def plain_slope(tally: Tally, log_odds: np.ndarray) -> float:
    """The slope alone, by bare Newton steps: a bootstrap needs thousands, mostly near 1."""
    if not _overlap(tally):
        return np.nan
    weight, terms = tally.positive + tally.negative, np.vstack([np.ones_like(log_odds), log_odds])
    beta = np.array([0.0, 1.0])
    for _ in range(BARE_STEPS):
        fitted = sigmoid(beta @ terms)
        expected = weight * fitted
        information = (terms * (expected * (1 - fitted))) @ terms.T
        step = np.linalg.lstsq(information, terms @ (tally.positive - expected))[0]
        if (size := np.abs(step).max()) > 1:
            break
        beta += step
        if size < 1e-4:  # The error left is about its square.
            return float(beta[1])
    both = _fitted_line(tally, terms, np.zeros_like(log_odds))
    return np.nan if both is None else float(both[1])


def smooth_curve(tally: Tally, log_odds: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The share of cases at each probability of `grid`, by lowess; NaN beyond the rows' own."""
    weight, probability = (tally.positive + tally.negative)[::-1], sigmoid(log_odds[::-1])
    seen = probability[weight > 0]
    starts = np.arange(0, len(weight), 1 + len(weight) // MOST_SMOOTHED)
    sums = np.add.reduceat([weight, weight * probability, tally.positive[::-1]], starts, axis=1)
    weight, x, y = sums[:, sums[0] > 0]
    x, y, below = x / weight, y / weight, weight.cumsum()
    # Each point's window is the narrowest that holds SPAN of the rows.
    last = np.searchsorted(below, below - weight + np.floor(SPAN * below[-1] + 1e-7) - 1e-7)
    gaps, last = x - grid[:, None], last[last < len(x)]
    reach = np.maximum(-gaps[:, : len(last)], gaps[:, last]).min(axis=1, keepdims=True)
    # The small excess keeps a window whose rows all lie on its edge from being empty.
    near = np.minimum(np.abs(gaps) / (reach * (1 + 1e-4) + 1e-12), 1)
    near = 1 - near * near * near
    near = near * near * near * weight
    near /= near.sum(axis=1, keepdims=True)
    centre = (near * gaps).sum(axis=1)
    gaps -= centre[:, None]
    leaning = near * gaps
    spread = (leaning * gaps).sum(axis=1)
    slope = leaning @ y / np.where(spread > (1e-3 * np.ptp(x)) ** 2, spread, np.inf)
    is_inside = (seen[0] - 1e-12 <= grid) & (grid <= seen[-1] + 1e-12)
    return np.where(is_inside, near @ y - slope * centre, np.nan)


def _overlap(tally: Tally) -> bool:
    """Unless the classes' scores overlap, the slope is infinite."""
    positives, negatives = np.flatnonzero(tally.positive), np.flatnonzero(tally.negative)
    both = len(positives) and len(negatives)
    return bool(both and positives[-1] > negatives[0] and negatives[-1] > positives[0])


def _fitted_line(tally: Tally, terms: np.ndarray, offset: np.ndarray) -> np.ndarray | None:
    counts = np.array([tally.negative, tally.positive], float)
    label, level = counts.nonzero()
    rows = in_blocks(terms[1:, level].T, label, counts[label, level], offset[level])
    try:
        result = fit(Problem(rows, 2, np.zeros(len(terms) - 1)), math.inf, 0)
    except NotConverged:
        return None
    return np.append(result.intercept, result.coef)


def _last_coefficient(
    sample: Sample, ranking: Ranking, tally: Tally, terms: np.ndarray, offset: np.ndarray
) -> Estimate:
    """The fit of `terms` (1 or 2, levels), whose first is all ones, with Wald's interval."""
    if (beta := _fitted_line(tally, terms, offset)) is None:
        return Estimate(np.nan)
    fitted = sigmoid(offset + beta @ terms)
    information = (terms * ((tally.negative + tally.positive) * fitted * (1 - fitted))) @ terms.T
    scale = np.sqrt(information.diagonal())
    if not scale.all() or np.linalg.det(information / np.outer(scale, scale)) < 1e-14:
        return Estimate(np.nan)
    inverse = np.linalg.inv(information)
    variance = inverse[-1, -1]
    if not sample.is_plain:
        residuals = ranking.is_positive - fitted[ranking.level]
        influence = residuals * (inverse[-1] @ terms)[ranking.level]
        variance = sample.variance_of_mean(influence * sample.weight.sum())
        variance = variance if sample.units > len(terms) else np.nan
    value, reach = float(beta[-1]), Z * float(np.sqrt(variance))
    return Estimate(value, value - reach, value + reach, "wald" * (reach > 0))
