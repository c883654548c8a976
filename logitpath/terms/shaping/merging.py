"""Merge many narrow bands, or a category's levels, into a few that differ in their classes."""

import numpy as np

MOST_BANDS, LEAST_SHARE = 8, 0.05
WORTH_A_CUT = 1.5  # in deviance, for each class but one; low, since the fit shrinks the steps
WORTH_A_TURN = 8.0  # in deviance: what bands must gain by each change of direction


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
        return _deviance(bands).sum() + 2 * WORTH_A_CUT * len(starts) + WORTH_A_TURN * changes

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
    groups = np.split(order, _merged(shrunk[order], total, 0 * order)[1:])
    return sorted(sorted(group.tolist()) for group in groups)


def _merged(counts: np.ndarray, total: float, ways: np.ndarray) -> list[int]:
    """Neighbours merge, cheapest first: those against the way, alike, too small, too many.

    `ways` has the sign that the step into each narrow band must have, or 0.
    """
    n_classes, least = counts.shape[1], LEAST_SHARE * total * (1 - 1e-9)
    # Each end is first made just large enough. Later it could only join a wide neighbour, which
    # would drown a steep tail.
    below = counts.sum(axis=1).cumsum()[:-1]
    starts = [0, *(1 + np.flatnonzero(np.minimum(below, counts.sum() - below) >= least)).tolist()]
    while len(starts) > 1:
        bands = np.add.reduceat(counts, starts)
        own, sizes = _deviance(bands), bands.sum(axis=1)
        costs = _deviance(bands[:-1] + bands[1:]) - own[:-1] - own[1:]
        small = sizes < least
        reasons = (
            ways[starts[1:]] * np.diff(_rates(bands)) < 0,
            (costs < WORTH_A_CUT * (n_classes - 1) / 4) & (len(starts) > MOST_BANDS),
            small[:-1] | small[1:],
            # The last cut stays, since a column may matter only beside the others.
            (costs < WORTH_A_CUT * (n_classes - 1)) & (len(starts) > 2),
            np.full(len(costs), len(starts) > MOST_BANDS),
        )
        due = next((each for each in reasons if each.any()), None)
        if due is None:
            break
        del starts[1 + int(np.argmin(np.where(due, costs, np.inf)))]
    return starts


def _rates(counts: np.ndarray) -> np.ndarray:
    """Each band's mean class."""
    return counts @ np.arange(counts.shape[1]) / np.maximum(counts.sum(axis=1), 1e-300)


def _deviance(counts: np.ndarray) -> np.ndarray:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    return -2 * (counts * np.log(np.maximum(shares, 1e-300))).sum(axis=1)
