"""Merge many narrow bands, or a category's levels, into a few that differ in their classes."""

import numpy as np

FEW_BANDS, LEAST_SHARE = 8, 0.05
# All in deviance. A cut's first price is low, since the fit shrinks the steps.
CUT_PRICES = (1.5, 3, 6, 12)  # for each class but one
WIDTH_PRICE = 10.0  # of a range's squared share: a wide one may hide a trend too gentle to see
WORTH_A_TURN = 8.0  # what bands must gain by each change of direction
MOST_RUNS = 100  # of levels, among which cuts are sought


def merged_ranges(counts: np.ndarray, total: float, trend: str | None, turns: bool) -> list[int]:
    """Where each band starts, given `counts` (narrow bands, classes) in units of evidence.

    `trend` may be auto. With `turns`, it is given up where that gains enough.
    """
    places = np.arange(len(counts))
    if trend is None:
        return _merged(counts, total, 0 * places)
    signs = {"up": [1], "down": [-1], "auto": [1, -1]}[trend]
    tried = [_merged(counts, total, np.full(len(counts), sign)) for sign in signs]
    if turns:
        tried.append(free := _merged(counts, total, 0 * places))
        rates = _rates(np.add.reduceat(counts, free))
        for sign in signs:  # one peak, or one valley
            ways = np.where(places <= free[np.argmax(sign * rates)], sign, -sign)
            tried.append(_merged(counts, total, ways))

    def cost(starts: list[int]) -> float:
        bands = np.add.reduceat(counts, starts)
        changes = np.count_nonzero(np.diff(np.diff(_rates(bands)) > 0))
        return _deviance(bands).sum() + 2 * CUT_PRICES[0] * len(starts) + WORTH_A_TURN * changes

    return min(tried, key=cost)


def merged_levels(counts: np.ndarray, total: float) -> list[list[int]]:
    """The levels of each group. A level with few rows is taken to be nearer the average."""
    sizes = counts.sum(axis=1, keepdims=True)
    expected = sizes * counts.sum(axis=0) / sizes.sum()
    # The share of each level's departure that is not chance, by the method of moments.
    freedom = max(counts.shape[1] - 1, 1)
    excess = ((counts - expected) ** 2 / np.maximum(expected, 1e-9)).sum() / freedom
    spread = max(excess - (len(counts) - 1), 1e-3) / sizes.sum()
    shrunk = expected + (counts - expected) * sizes * spread / (1 + sizes * spread)
    departures = (shrunk - expected) / sizes
    axis = np.linalg.svd(departures * np.sqrt(sizes), full_matrices=False)[2][0]
    order = np.argsort(departures @ axis * np.sign(axis[-1] or 1), kind="stable")
    # Of many small levels, neighbours in that order are taken together.
    before = (sizes[order].cumsum() - sizes[order, 0]) / sizes.sum()
    runs = np.unique(np.floor(before * MOST_RUNS), return_index=True)[1]
    starts = _merged(np.add.reduceat(shrunk[order], runs), total, 0 * runs, width_price=0)
    groups = np.split(order, runs[starts[1:]])
    return sorted(sorted(group.tolist()) for group in groups)


def _merged(
    counts: np.ndarray, total: float, ways: np.ndarray, width_price: float = WIDTH_PRICE
) -> list[int]:
    """The best bands. Cuts grow dearer while there are more than a few.

    `ways` has the sign that the step into each narrow band must have, or 0.
    """
    below = np.vstack([0 * counts[0], counts.cumsum(axis=0)])
    bands = np.maximum(below - below[:, None], 0)  # from one narrow band up to another
    shares = bands.sum(axis=-1) / total
    costs = _deviance(bands) / (counts.shape[1] - 1) + width_price * shares**2
    costs[shares < LEAST_SHARE * (1 - 1e-9)] = np.inf
    costs[0, -1] = np.inf  # One cut stays, since a column may matter only beside the others.
    for price in CUT_PRICES:
        if len(starts := _cheapest(costs + price, _rates(bands), ways)) <= FEW_BANDS:
            break
    return starts


def _cheapest(costs: np.ndarray, rates: np.ndarray, ways: np.ndarray) -> list[int]:
    """By dynamic programming. Both matrices have a row for a band's start, a column for its end."""
    least, before = costs.copy(), np.zeros(costs.shape, int)  # of the bands that end with this one
    for start in range(1, len(ways)):
        steps = rates[start, start:] - rates[:start, start, None]
        earlier = np.where(ways[start] * steps < 0, np.inf, least[:start, start, None])
        least[start, start:] += earlier.min(axis=0)
        before[start, start:] = earlier.argmin(axis=0)
    edges = [len(ways), int(least[:, -1].argmin())]
    while edges[-1]:
        edges.append(int(before[edges[-1], edges[-2]]))
    return edges[:0:-1]


def _rates(counts: np.ndarray) -> np.ndarray:
    """Each band's mean class."""
    return counts @ np.arange(counts.shape[-1]) / np.maximum(counts.sum(axis=-1), 1e-300)


def _deviance(counts: np.ndarray) -> np.ndarray:
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
    return -2 * (counts * np.log(np.maximum(shares, 1e-300))).sum(axis=-1)
