"""The interval of a mean loss, such as log loss or Brier's score."""

import numpy as np

from logitpath.evaluation.intervals.formulas import Estimate, skewed_mean
from logitpath.evaluation.sample import Sample
from logitpath.training.metrics import row_losses

MOST_IMAGINED = 20_000  # losses, of a row under a label, that are enough to size a mistake
ROUNDING = 1 / 6  # the variance of a count that is rounded up or down at random


def mean_losses(sample: Sample) -> dict[str, Estimate]:
    losses = row_losses(sample.label, sample.scores)
    shares = sample.weight / sample.weight.sum()
    if sample.units < 2:
        return {name: Estimate(float(shares @ loss)) for name, loss in losses.items()}
    chances, imagined = _imagined(sample)
    seen = sample.as_seen
    flattered = row_losses(seen.label, seen.scores) if seen else losses
    estimates = {}
    for name, loss in losses.items():
        mean = float(shares @ loss)
        # Rows that made no bad mistake cannot show its size, but the probabilities can.
        jump = max(_jump(loss - mean, shares), _jump(imagined[name] - mean, chances))
        variance, design_effect = _variance(sample, loss - mean)
        low, high = skewed_mean(mean, variance, jump * design_effect / sample.size())
        low -= sample.handicap(mean - shares @ flattered[name])
        most = min(sample.scores.shape[1], 2) if name == "brier" else np.inf
        estimates[name] = Estimate(mean, max(low, 0.0), min(high, most), "skewed_mean")
    return estimates


def _variance(sample: Sample, gaps: np.ndarray) -> tuple[float, float]:
    """Of the mean, and how many times that of rows drawn at random and scored by a fixed model."""
    totals = sample.class_totals
    sums = np.bincount(sample.label, sample.weight * gaps, len(totals))
    of_class = sums / np.where(totals > 0, totals, 1)
    variance = plain = sample.variance_of_mean(gaps)
    if sample.noise:
        variance += sample.noise * sample.variance_of_mean(gaps - of_class[sample.label])
    if sample.share_of_table < 1:
        # The classes' shares are the whole table's, but for rounding.
        variance -= (1 - sample.share_of_table) * sample.variance_of_mean(of_class[sample.label])
        variance += ROUNDING * (of_class @ of_class) / totals.sum() ** 2
    return variance, variance / plain if plain else 1.0


def _imagined(sample: Sample) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Some rows' losses under each label, and the chance that the model gives each."""
    k = sample.n_classes
    stride = 1 + len(sample.label) * k // MOST_IMAGINED
    scores, weight = sample.scores[::stride], sample.weight[::stride]
    losses = row_losses(np.tile(np.arange(k), len(scores)), scores.repeat(k, axis=0))
    return weight.repeat(k) * np.exp(-losses["log_loss"]), losses


def _jump(gaps: np.ndarray, weight: np.ndarray) -> float:
    """The size of the deviations that make up the variance, if they lean upwards."""
    squares = weight * gaps * gaps
    return max(float(squares @ gaps / squares.sum()), 0.0) if squares.any() else 0.0
