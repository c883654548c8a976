"""Each score of a set of rows, with its 95% interval. To add a score, add it to a table here."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from logitpath.evaluation.bootstrap import DRAWS, Bootstrap, percentile_interval
from logitpath.evaluation.intervals import UNKNOWN, Interval, Z, delong, newcombe, wilson
from logitpath.evaluation.sample import Sample
from logitpath.training.metrics import Tally, ratio, row_losses

OF_RANKS: dict[str, Callable[[Tally], Any]] = {
    "roc_auc": Tally.roc_auc,
    "average_precision": Tally.average_precision,
    "ks": Tally.ks,
}
# Shares, as part and whole, of true and false negatives and positives.
OF_DECISIONS: dict[str, Callable[..., tuple[Any, Any]]] = {
    "precision": lambda tn, fp, fn, tp: (tp, tp + fp),
    "recall": lambda tn, fp, fn, tp: (tp, tp + fn),
    "specificity": lambda tn, fp, fn, tp: (tn, tn + fp),
    "f1": lambda tn, fp, fn, tp: (tp, tp + (fp + fn) / 2),
}

FEWEST_TO_DRAW = 10  # independent observations
NO_SPREAD = 1e-12


@dataclass(frozen=True)
class Estimate:
    value: float
    draws: np.ndarray | None = None
    size: float = np.inf  # the observations that it rests on: for recall, the positives
    # A score interval, for where the rows are too few or too alike to show their own spread.
    fallback: tuple[float, float] = UNKNOWN
    formula: tuple[float, float] | None = None  # used in place of the draws

    def interval(self) -> Interval:
        if np.isnan(self.value):
            return Interval(np.nan, *UNKNOWN)
        ends = self._own_ends
        if not self._shows_its_spread:
            ends = np.fmin(ends[0], self.fallback[0]), np.fmax(ends[1], self.fallback[1])
        low, high = np.minimum(ends[0], self.value), np.maximum(ends[1], self.value)
        return Interval(self.value, float(low), float(high))

    def plausible_values(self, random: np.random.Generator) -> np.ndarray:
        """The draws, with the value itself in those that lack the class; or else stand-ins."""
        if self.draws is not None and self._shows_its_spread:
            return np.nan_to_num(self.draws, nan=self.value)
        value, low, high = self.interval()
        steps = random.normal(size=DRAWS) / Z
        return (value + steps * np.where(steps < 0, value - low, high - value)).clip(0, 1)

    @cached_property
    def _own_ends(self) -> tuple[float, float]:
        return self.formula or (UNKNOWN if self.draws is None else percentile_interval(self.draws))

    @property
    def _shows_its_spread(self) -> bool:
        low, high = self._own_ends
        return high - low > NO_SPREAD and (self.formula is not None or self.size >= FEWEST_TO_DRAW)


@dataclass(frozen=True)
class Estimates:
    """The scores of a sample's probabilities and of the classes `predicted` from them."""

    sample: Sample
    predicted: np.ndarray
    # The scores that need an interval from the bootstrap; None for all.
    drawn: Collection[str] | None = None
    _by_class: dict[int, dict[str, Estimate]] = field(default_factory=dict)

    def overall(self) -> dict[str, Interval]:
        """Of the positive class, or means over the classes that the rows hold."""
        if self.sample.n_classes == 2:
            estimates = self._of_class(1)
        else:
            present = np.flatnonzero(np.bincount(self.sample.label, self.sample.weight))
            classes = [self._of_class(label) for label in present.tolist()]
            estimates = {n: _mean([c[n] for c in classes]) for n in OF_RANKS | OF_DECISIONS}
        return {name: e.interval() for name, e in (estimates | self._of_rows()).items()}

    def of_class(self, label: int) -> dict[str, Interval]:
        return {name: estimate.interval() for name, estimate in self._of_class(label).items()}

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(self.sample)

    def _draws_for(self, names: Collection[str]) -> bool:
        wanted = self.drawn is None or any(name in self.drawn for name in names)
        return wanted and self.sample.units >= FEWEST_TO_DRAW

    def _of_class(self, label: int) -> dict[str, Estimate]:
        if label not in self._by_class:
            self._by_class[label] = self._of_ranks(label) | self._of_decisions(label)
        return self._by_class[label]

    def _of_ranks(self, label: int) -> dict[str, Estimate]:
        sample, ranking = self.sample, self.sample.rankings[label]
        tally = ranking.tally(sample.weight)
        sizes = sample.size(ranking.is_positive), sample.size(~ranking.is_positive)
        by_delong = sample.is_plain and sample.n_classes == 2
        drawn = [n for n in OF_RANKS if self._draws_for([n]) and not (by_delong and n == "roc_auc")]
        if drawn:
            merged, tallies = self._bootstrap.tallies(ranking, tally)

        def estimate(name: str, score: Callable[[Tally], Any]) -> Estimate:
            value = float(score(tally))
            draws = None
            if name in drawn:
                gaps = score(tallies) - score(merged)
                if name == "ks":
                    # A maximum is biased upwards: the value against the truth, the draws again.
                    gaps -= 2 * np.nan_to_num(gaps).mean()
                draws = (value + gaps).clip(0, 1)
            if name != "roc_auc":
                return Estimate(value, draws, min(sizes), wilson(value, min(sizes)))
            formula = delong(tally) if by_delong else None
            return Estimate(value, draws, min(sizes), newcombe(value, *sizes), formula)

        return {name: estimate(name, score) for name, score in OF_RANKS.items()}

    def _of_decisions(self, label: int) -> dict[str, Estimate]:
        sample = self.sample
        cell = 2 * (sample.label == label) + (self.predicted == label)
        counts = np.bincount(cell, sample.weight, 4)
        drawn = self._bootstrap.sums(cell, 4).T if self._draws_for(OF_DECISIONS) else None

        def estimate(name: str, parts: Callable[..., tuple[Any, Any]]) -> Estimate:
            value = float(ratio(*parts(*counts)))
            draws = None if drawn is None else ratio(*parts(*drawn))
            is_overlooked = counts[2] > 0 and not counts[1::2].any()
            if name == "precision" and sample.n_classes > 2 and is_overlooked:
                # Left out of the mean, a class that is never predicted would flatter it.
                return Estimate(0.0, fallback=(0.0, 0.0))
            is_counted = parts(*np.eye(4))[1] > 0
            size = counts @ is_counted if sample.is_plain else sample.size(is_counted[cell])
            return Estimate(value, draws, size, wilson(value, size))

        return {name: estimate(name, parts) for name, parts in OF_DECISIONS.items()}

    def _of_rows(self) -> dict[str, Estimate]:
        sample = self.sample
        is_right = (self.predicted == sample.label) * 1.0
        by_row = row_losses(sample.label, sample.scores) | {"accuracy": is_right}
        everyone = np.zeros(len(is_right), np.intp)
        total = self._bootstrap.sums(everyone, 1) if self._draws_for(by_row) else None

        def estimate(name: str, values: np.ndarray) -> Estimate:
            mean = float(ratio((values * sample.weight).sum(), sample.weight.sum()))
            draws = None
            if total is not None:
                draws = ratio(self._bootstrap.sums(everyone, 1, values), total)[:, 0]
            if name == "accuracy":
                return Estimate(mean, draws, sample.size(), wilson(mean, sample.size()))
            return Estimate(mean, draws)

        return {name: estimate(name, values) for name, values in by_row.items()}


def _mean(classes: list[Estimate]) -> Estimate:
    classes, random = [c for c in classes if not np.isnan(c.value)], np.random.default_rng(0)
    if not classes:
        return Estimate(np.nan)
    draws = np.mean([c.plausible_values(random) for c in classes], axis=0)
    return Estimate(float(np.mean([c.value for c in classes])), draws)
