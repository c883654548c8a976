"""Each score of a set of rows, with its 95% interval. To add a score, add it to a table here."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from logitpath.evaluation.bootstrap import Bootstrap, percentile_interval
from logitpath.evaluation.intervals import UNKNOWN, Interval, delong, newcombe, wilson
from logitpath.evaluation.sample import Sample
from logitpath.scores import Tally, ratio, row_losses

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
    draws: np.ndarray | None
    # A formula's interval, for where the draws are too few or all alike.
    fallback: Callable[[], tuple[float, float]] = lambda: UNKNOWN
    formula: tuple[float, float] | None = None  # used in place of the draws

    def interval(self) -> Interval:
        if np.isnan(self.value):
            return Interval(np.nan, *UNKNOWN)
        low, high = self.formula or (
            UNKNOWN if self.draws is None else percentile_interval(self.draws)
        )
        if not high - low > NO_SPREAD and not np.isnan((ends := self.fallback())[0]):
            low, high = ends
        return Interval(self.value, float(min(low, self.value)), float(max(high, self.value)))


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
            classes = [self._of_class(label) for label in present]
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
            draws = score(tallies) + (value - score(merged)) if name in drawn else None
            draws = None if draws is None else draws.clip(0, 1)
            if name != "roc_auc":
                return Estimate(value, draws, lambda: wilson(value, min(sizes)))
            formula = delong(tally) if by_delong else None
            return Estimate(value, draws, lambda: newcombe(value, *sizes), formula)

        return {name: estimate(name, score) for name, score in OF_RANKS.items()}

    def _of_decisions(self, label: int) -> dict[str, Estimate]:
        sample = self.sample
        cell = 2 * (sample.label == label) + (self.predicted == label)
        counts = np.bincount(cell, sample.weight, 4)
        drawn = self._bootstrap.sums(cell, 4).T if self._draws_for(OF_DECISIONS) else None

        def estimate(name: str, parts: Callable[..., tuple[Any, Any]]) -> Estimate:
            value = float(ratio(*parts(*counts)))
            draws = None if drawn is None else ratio(*parts(*drawn))
            if name == "precision" and sample.n_classes > 2 and counts[2:].any():
                # Left out of the mean, a class that is never predicted would flatter it.
                value = float(np.nan_to_num(value))
            is_counted = parts(*np.eye(4))[1] > 0
            return Estimate(value, draws, lambda: wilson(value, sample.size(is_counted[cell])))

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
                return Estimate(mean, draws, lambda: wilson(mean, sample.size()))
            return Estimate(mean, draws)

        return {name: estimate(name, values) for name, values in by_row.items()}


def _mean(classes: list[Estimate]) -> Estimate:
    """In a draw that lacks a class, that class keeps its own value."""
    classes = [c for c in classes if not np.isnan(c.value)]
    if not classes:
        return Estimate(np.nan, None)
    draws = [np.nan_to_num(c.draws, nan=c.value) for c in classes if c.draws is not None]
    return Estimate(
        float(np.mean([c.value for c in classes])),
        np.mean(draws, axis=0) if draws else None,
        lambda: tuple(np.mean([c.fallback() for c in classes], axis=0)),
    )
