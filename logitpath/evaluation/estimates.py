"""Each score of a set of rows, with its 95% interval. To add a score, add it to a table here."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from logitpath.evaluation.intervals.bootstrap import Bootstrap, percentile_interval
from logitpath.evaluation.intervals.delong import delong, delong_variance
from logitpath.evaluation.intervals.formulas import Estimate, newcombe, smirnov, wilson
from logitpath.evaluation.intervals.losses import mean_losses
from logitpath.evaluation.sample import Sample
from logitpath.training.metrics import Tally, ratio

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
FEWEST_MISTAKES = 2  # draws cannot hold a worse mistake than the rows do
NO_SPREAD = 1e-12

# A class's estimate, and the bootstrap's draws of it if there are any.
WithDraws = tuple[Estimate, np.ndarray | None]


@dataclass(frozen=True)
class Estimates:
    """The scores of a sample's probabilities and of the classes `predicted` from them."""

    sample: Sample
    predicted: np.ndarray
    # The scores that may use the bootstrap; None for all.
    drawn: Collection[str] | None = None
    # DeLong's own interval for the AUC of independent rows: validation studies report pROC's.
    by_delong: bool = False
    _by_class: dict[int, dict[str, WithDraws]] = field(default_factory=dict)

    def overall(self) -> dict[str, Estimate]:
        """Of the positive class, or means over the classes that the rows hold."""
        if self.sample.n_classes == 2:
            estimates = self.of_class(1)
        else:
            present = np.flatnonzero(self.sample.class_totals)
            classes = [self._of_class(label) for label in present.tolist()]
            estimates = {n: _mean([c[n] for c in classes]) for n in OF_RANKS | OF_DECISIONS}
        is_right = (self.predicted == self.sample.label).astype(np.intp)
        accuracy = self._share("accuracy", is_right, 2, lambda wrong, right: (right, wrong + right))
        return estimates | mean_losses(self.sample) | {"accuracy": accuracy[0]}

    def of_class(self, label: int) -> dict[str, Estimate]:
        return {name: estimate for name, (estimate, _) in self._of_class(label).items()}

    def auc(self, label: int, draws: np.ndarray | None = None) -> Estimate:
        """Without `draws`, rows that are not independent are taken at their effective number."""
        sample, ranking = self.sample, self.sample.rankings[label]
        tally = ranking.tally(sample.weight)
        value = float(tally.roc_auc())
        if np.isnan(value):
            return Estimate(value)
        if self.by_delong and sample.is_plain and (ends := delong(tally))[0] < ends[1]:
            return Estimate(value, *ends, "delong")
        seen, method = np.nan, "newcombe"
        if sample.is_plain:
            seen = delong_variance(tally)
        elif draws is not None:
            seen = float(np.nan_to_num(draws, nan=value).var())
        if seen > 0:
            method += "_delong" if sample.is_plain else "_bootstrap"
        sizes = sample.size(ranking.is_positive), sample.size(~ranking.is_positive)
        low, high = newcombe(value, *sizes, seen, 1 + sample.noise)
        if sample.as_seen:
            flattered = sample.as_seen.rankings[label].tally(sample.weight).roc_auc()
            high += sample.handicap(flattered - value)
        return Estimate(value, low, min(high, 1.0), method)

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(self.sample)

    def _draws_for(self, name: str) -> bool:
        return (self.drawn is None or name in self.drawn) and self.sample.units >= FEWEST_TO_DRAW

    def _of_class(self, label: int) -> dict[str, WithDraws]:
        if label not in self._by_class:
            self._by_class[label] = self._of_ranks(label) | self._of_decisions(label)
        return self._by_class[label]

    def _of_ranks(self, label: int) -> dict[str, WithDraws]:
        sample, ranking = self.sample, self.sample.rankings[label]
        tally = ranking.tally(sample.weight)
        sizes = sample.size(ranking.is_positive), sample.size(~ranking.is_positive)
        has_formula = sample.is_plain and sample.n_classes == 2
        drawn = [n for n in OF_RANKS if self._draws_for(n) and not (has_formula and n == "roc_auc")]
        if drawn:
            merged, tallies = self._bootstrap.tallies(ranking, tally)

        def estimate(name: str, score: Callable[[Tally], Any]) -> WithDraws:
            value = float(score(tally))
            draws = None
            if name in drawn:
                draws = (value + score(tallies) - score(merged)).clip(0, 1)
            if name == "ks" and not np.isnan(value):
                return Estimate(value, *smirnov(value, *sizes, 1 + sample.noise), "smirnov"), draws
            if name == "roc_auc":
                return self.auc(label, draws), draws
            return self._between(value, min(sizes), draws), draws

        return {name: estimate(name, score) for name, score in OF_RANKS.items()}

    def _of_decisions(self, label: int) -> dict[str, WithDraws]:
        is_actual, is_predicted = self.sample.label == label, self.predicted == label
        cell = 2 * is_actual + is_predicted
        shares = {name: self._share(name, cell, 4, parts) for name, parts in OF_DECISIONS.items()}
        if self.sample.n_classes > 2 and is_actual.any() and not is_predicted.any():
            # Left out of the mean, a class that is never predicted would flatter it.
            shares["precision"] = Estimate(0.0, 0.0, 0.0), None
        return shares

    def _share(
        self, name: str, cell: np.ndarray, cells: int, parts: Callable[..., tuple[Any, Any]]
    ) -> WithDraws:
        sample = self.sample
        counts, counted = np.bincount(cell, sample.weight, cells), parts(*np.eye(cells))[1]
        value = float(ratio(*parts(*counts)))
        size = counts @ (counted > 0) if sample.is_plain else sample.size(counted[cell] > 0)
        is_binomial = sample.is_plain and np.isin(counted, (0, 1)).all()
        draws = None
        if self._draws_for(name) and not (is_binomial and sample.n_classes == 2):
            draws = ratio(*parts(*self._bootstrap.sums(cell, cells).T))
        return self._between(value, size, None if is_binomial else draws), draws

    def _between(self, value: float, size: float, draws: np.ndarray | None) -> Estimate:
        """Wilson's interval serves where the rows are too few or too alike to show their spread."""
        if np.isnan(value):
            return Estimate(value)
        inflation = 1 + self.sample.noise
        ends, method = wilson(value, size / inflation), "wilson"
        if draws is not None:
            low, high = value + np.sqrt(inflation) * (np.array(percentile_interval(draws)) - value)
            has_mistakes = (1 - value) * size >= FEWEST_MISTAKES
            if high - low > NO_SPREAD and size >= FEWEST_TO_DRAW and has_mistakes:
                ends, method = (low, high), "bootstrap"
        low, high = np.clip(ends, (0, value), (value, 1)).tolist()
        return Estimate(value, low, high, method)


def _mean(classes: list[WithDraws]) -> Estimate:
    """The classes' reaches add up as their draws are correlated (Zou's MOVER)."""
    classes = [(estimate, draws) for estimate, draws in classes if not np.isnan(estimate.value)]
    if not classes:
        return Estimate(np.nan)
    values, *ends = np.array([estimate[:3] for estimate, _ in classes]).T
    correlation = np.eye(len(classes))
    varying = {
        place: np.nan_to_num(draws, nan=estimate.value)
        for place, (estimate, draws) in enumerate(classes)
        if draws is not None and np.ptp(np.nan_to_num(draws, nan=estimate.value)) > NO_SPREAD
    }
    if varying:
        correlation[np.ix_(list(varying), list(varying))] = np.corrcoef(list(varying.values()))
    reaches = np.abs(ends - values) / len(classes)
    below, above = np.sqrt(np.maximum((reaches @ correlation * reaches).sum(axis=1), 0)).tolist()
    value = float(values.mean())
    return Estimate(value, max(value - below, 0.0), min(value + above, 1.0), "mover")
