"""Where to put knots and cuts: on round numbers, or on values that many rows share.

Each is the roundest number within a run of at least five cases, with as many beyond it. So it
tells no more of any one person than that run does.
"""

import math

import numpy as np

from logitpath.terms.curve import Values
from logitpath.terms.term import FEWEST_ROWS

SPREAD = 0.25  # the share of the knots that is spaced evenly in value, to follow long tails
COVERED = 0.9  # of the cases: where shared values hold this many, they are the knots


def knots(values: Values, count: int, most_shared: int) -> list[float]:
    """About `count`, or up to `most_shared` for a column that keeps to certain values."""
    if values.cases.sum() < 4 * FEWEST_ROWS:
        return []
    shared = values.cases >= FEWEST_ROWS
    crowded = values.cases >= max(FEWEST_ROWS, values.cases.sum() / count)
    rest = values.cases * ~crowded
    if shared.sum() <= most_shared and rest[shared].sum() >= COVERED * rest.sum():
        return sorted({*values.distinct[shared].tolist(), *_rounded(values, _ends(values), 0)})
    ranks = _spaced(values, round(count * (1 - SPREAD)))
    low, high = values.ranked(_ends(values))
    even = np.linspace(low, high, round(count * SPREAD))
    below = values.cases.cumsum() - values.cases
    ranks = np.r_[ranks, below[np.searchsorted(values.distinct[:-1], even)], _ends(values)]
    found = _rounded(values, ranks, rest.sum() / count / 20)
    return sorted({*found, *values.distinct[crowded].tolist()})


def cuts(values: Values, count: int) -> list[float]:
    """Up to about `count`, with cases in each band between them."""
    total = values.cases.sum()
    if total < 4 * FEWEST_ROWS:
        return []
    crowded = values.cases >= max(FEWEST_ROWS, total / count)
    found = _rounded(values, np.arange(1, count) * total / count, total / count / 2)
    # A crowded value, such as 0, may differ from those just above it.
    above = values.cases.cumsum()[crowded]
    reach = max(FEWEST_ROWS / 2, total / count / 8)
    found += _rounded(values, above + reach + 1, reach)
    found = sorted({*found, *values.distinct[crowded].tolist()})
    places, first = np.unique(np.searchsorted(values.distinct, found), return_index=True)
    return [found[at] for at in first[places > 0]]


def _ends(values: Values) -> np.ndarray:
    return np.array([FEWEST_ROWS, values.cases.sum() - 1 - FEWEST_ROWS])


def _spaced(values: Values, count: int) -> np.ndarray:
    """Ranks at even steps, where no one value takes up more than a step or so."""
    most = values.cases.sum() / count
    for _ in range(3):
        most = np.minimum(values.cases, most).sum() / count
    capped = np.r_[0, np.minimum(values.cases, most).cumsum()]
    return np.interp(np.linspace(0, capped[-1], count), capped, np.r_[0, values.cases.cumsum()])


def _rounded(values: Values, ranks: np.ndarray, reach: float) -> list[float]:
    first, last = _ends(values) + np.array([-1, 1])
    run = min(max(FEWEST_ROWS, 2 * reach), last - first)
    starts = np.floor(np.clip(ranks - run / 2, first, last - run))
    lows, highs = values.ranked(starts).tolist(), values.ranked(starts + math.floor(run)).tolist()
    return list(map(_roundest, lows, highs))


def _roundest(low: float, high: float) -> float:
    if low == high or low <= 0 <= high:
        return low if low == high else 0.0
    top = min(math.floor(math.log10(max(-low, high))), 300)
    for power in range(top, max(top - 17, -300), -1):
        for digit in (10, 5, 2, 1):
            steps = round((low / 2 + high / 2) / (digit * 10.0**power))
            if low <= (near := float(f"{steps * digit}e{power}")) <= high:
                return near
    return low / 2 + high / 2
