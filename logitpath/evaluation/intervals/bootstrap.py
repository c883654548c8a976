"""A seeded bootstrap whose time is linear in the rows and whose memory does not grow with draws.

Every score is a function of a few sums over rows. So the rows are summed once for each unit (a
row, or a group), and all draws are one product: how often each unit was drawn, times its sums.
Beyond MAX_UNITS the units are dealt at random into that many bundles. Those are independent and
alike too, so drawing them estimates the same spread.
"""

import numpy as np

from logitpath.evaluation.sample import Sample
from logitpath.training.metrics import Ranking, Tally

DRAWS = 1000
MAX_UNITS = 1000
MAX_LEVELS = 400  # of the score, in a draw's tally
MAX_COPIES = 1_000_000  # of rows whose weights count them


class Bootstrap:
    def __init__(self, sample: Sample, draws: int = DRAWS, seed: int = 0) -> None:
        random = np.random.default_rng(seed)
        # The pieces that are drawn: each has a row, a mass and a unit.
        self.row: np.ndarray | slice = slice(None)
        self.mass, self.unit = sample.weight, sample.cluster
        self.undrawn = None
        if sample.is_plain and (sample.weight != 1).any():
            self._copy_rows(sample.weight)
        self.units = count = int(self.unit.max(initial=0)) + 1
        if count > MAX_UNITS:
            self.unit = (random.permutation(count) % MAX_UNITS)[self.unit]
            self.units = MAX_UNITS
        drawn = random.integers(self.units, size=(draws, self.units))
        drawn += self.units * np.arange(draws)[:, None]
        self.times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape) * 1.0
        # Drawing a fixed number of pieces hides how their number would vary against the rest.
        self.undrawn_times = random.gamma(count, 1 / count, (draws, 1))

    def sums(self, cell: np.ndarray, cells: int) -> np.ndarray:
        """(draws, cells): the weight of each cell's rows."""
        by_unit = np.bincount(self.unit * cells + cell[self.row], self.mass, self.units * cells)
        sums = self.times @ by_unit.reshape(self.units, cells)
        if self.undrawn is not None:
            sums += self.undrawn_times * np.bincount(cell, self.undrawn, cells)
        return sums

    def tallies(self, ranking: Ranking, tally: Tally) -> tuple[Tally, Tally]:
        """The rows' own tally and the draws', both with neighbouring levels merged if many."""
        starts = _merged_levels(tally)
        size = len(starts)
        merged = np.repeat(np.arange(size), np.diff(starts, append=len(tally.positive)))
        sums = self.sums(merged[ranking.level] + size * ranking.is_positive, 2 * size)
        own = (np.add.reduceat(weights, starts) for weights in (tally.positive, tally.negative))
        return Tally(*own), Tally(sums[:, size:], sums[:, :size])

    def _copy_rows(self, counts: np.ndarray) -> None:
        """A row of weight 3 is three rows, each drawn by itself."""
        most = np.inf if counts.sum() <= MAX_COPIES else max(1, MAX_COPIES // len(counts))
        pieces = np.minimum(counts, most).astype(np.intp)
        self.row = np.repeat(np.arange(len(counts)), pieces)
        self.unit = np.arange(len(self.row))
        # The number drawn of c copies varies by √c, so a piece that stands for c has that mass.
        mass = np.sqrt(counts / np.maximum(pieces, 1))
        self.mass = mass[self.row]
        if (mass > 1).any():
            self.undrawn = counts - pieces * mass


def percentile_interval(draws: np.ndarray) -> tuple[float, float]:
    """Of the draws in which the score is defined."""
    defined = np.sort(draws[~np.isnan(draws)])
    if not len(defined):
        return np.nan, np.nan
    low, high = np.interp((0.025, 0.975), np.linspace(0, 1, len(defined)), defined)
    return float(low), float(high)


def _merged_levels(tally: Tally) -> np.ndarray:
    """Where each merged level starts. They are finest in both classes' tails, where they meet."""
    levels = len(tally.positive)
    if levels <= MAX_LEVELS:
        return np.arange(levels)
    shares = 1 / (1 + np.geomspace(levels, 1 / levels, MAX_LEVELS // 4))
    starts = np.zeros(levels + 1, bool)
    for running in (tally.hits, tally.false_alarms):
        marks = np.searchsorted(running, shares * running[-1])
        starts[0] = starts[marks] = starts[marks + 1] = True
    return np.flatnonzero(starts[:-1])
