"""Score intervals: the true values that the one seen is within chance of.

Each takes the variance at the true value, not at the one seen, so it stays honest where the rows
made too few mistakes to show their own spread. `benchmarks/coverage.py` measures how they cover.
"""

import math
from typing import Any, NamedTuple

import numpy as np

Z = 1.959963984540054  # the normal distribution's 97.5% point
# The rows' own variance of AUC counts as much as the formula's once this many are out of order.
MISRANKED_TO_TRUST = 3
STEEPEST_GROWTH = 0.5  # of a slope's standard error with the slope: that of a handful of rows
# The 95% point of Kolmogorov's distribution, over that of the gap at one threshold.
SMIRNOV_WIDENING = 1.358 / 0.98


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Estimate(NamedTuple):
    """An interval that says how it was made. The report's catalogue has each method's name."""

    value: float
    low: float = math.nan
    high: float = math.nan
    method: str = ""


def wilson(share: Any, size: Any) -> tuple[Any, Any]:
    centre = share * size + Z * Z / 2
    reach = Z * np.sqrt(np.maximum(share * (1 - share), 0) * size + Z * Z / 4)
    low, high = ((centre + side * reach) / (size + Z * Z) for side in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)


def newcombe(
    auc: float, positives: float, negatives: float, seen: float = math.nan, inflation: float = 1
) -> tuple[float, float]:
    """For AUC, by Hanley and McNeil's variance, scaled towards the variance `seen` in the rows.

    With many misranked rows the scaling is complete, and no shape of the scores is assumed.
    """
    if math.isnan(auc):
        return math.nan, math.nan
    others = (positives + negatives) / 2 - 1

    def variance(true: float) -> float:
        overlap = 1 + others * ((1 - true) / (2 - true) + true / (1 + true))
        return true * (1 - true) * overlap / (positives * negatives)

    misranked = min(positives, negatives) * min(auc, 1 - auc)
    if misranked > 0 and not math.isnan(seen):
        trust = misranked / (misranked + MISRANKED_TO_TRUST)
        inflation *= trust * seen / variance(auc) + 1 - trust
    ends = []
    for outside in (0.0, 1.0):
        inside = auc
        for _ in range(45):
            true = (inside + outside) / 2
            is_within = (auc - true) ** 2 <= Z * Z * inflation * variance(true)
            inside, outside = (true, outside) if is_within else (inside, true)
        ends.append(inside)
    return ends[0], ends[1]


def skewed_mean(mean: float, variance: float, jump: float) -> tuple[float, float]:
    """For a mean loss, which rare bad mistakes dominate, each adding about `jump` to it.

    A higher true mean has more of them, and so a higher variance.
    """
    shift = jump * (2 * Z * Z + 1) / 6  # Edgeworth's, for a mean over its own standard error
    return mean - Z * math.sqrt(variance), mean + shift + math.sqrt(Z * Z * variance + shift**2)


def skewed_wald(slope: float, error: float, error_at_zero: float) -> tuple[float, float]:
    """How far below and above a logistic slope to reach: a steeper one has a larger error."""
    growth = (error**2 - error_at_zero**2) / (abs(slope) * error) if slope else 0
    outward = Z * error * (1 + Z / 2 * min(max(growth, 0), STEEPEST_GROWTH))
    return (Z * error, outward) if slope > 0 else (outward, Z * error)


def two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def smirnov(ks: float, positives: float, negatives: float, inflation: float) -> tuple[float, float]:
    """Wilson's interval for (1 + KS) / 2, the balanced accuracy at the best threshold.

    The best of all thresholds flatters, so the lower end reaches as far as Smirnov's test does.
    """
    share, size = (1 + ks) / 2, 4 / (1 / positives + 1 / negatives) / inflation
    low, high = wilson(share, size / SMIRNOV_WIDENING**2)[0], wilson(share, size)[1]
    return float(np.clip(2 * low - 1, 0, ks)), float(np.clip(2 * high - 1, ks, 1))
