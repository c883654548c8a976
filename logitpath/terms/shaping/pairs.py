"""Find the pairs of columns whose joint effect the terms so far have missed."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from logitpath.rows.schema import Schema
from logitpath.terms.expression import evaluate
from logitpath.terms.shaping.additive import Additive
from logitpath.terms.shaping.priors import side_of_pair
from logitpath.terms.shaping.sample import Sample
from logitpath.terms.tallies import slots
from logitpath.terms.term import Term

MOST_PAIRS, SHORTLIST = 20, 60
FALSE_ALARM = 0.01  # the chance of finding any pair where there is none


def found_pairs(
    sides: list[Term], schema: Schema, sample: Sample, fit: Additive
) -> Iterator[tuple[Term, Term]]:
    """The strongest first. Fit each before asking for the next, which it may make needless."""
    places = [evaluate(key, sample.rows)[:, 0] for key in slots(sides, schema)]
    kernels = []
    for side, own in zip(sides, places, strict=True):
        shares = np.bincount(own, sample.rows.weight, len(side.names()) + 1)[:-1]
        factor = np.pad(side_of_pair(side, shares)["broad"], [(0, 1), (0, 0)])
        kernels.append(factor @ factor.T)
    left = list(combinations(range(len(sides)), 2))
    threshold = FALSE_ALARM / max(len(left), 1)
    for _ in range(MOST_PAIRS):
        slopes, curvatures = fit.derivatives()
        # Whichever is larger: one unlikely row must not pass for a pattern.
        noise = np.maximum(curvatures, (curvatures + slopes**2 / sample.cases) / 2)
        tested = [
            (*_test(places[a], places[b], kernels[a], kernels[b], slopes, noise), (a, b))
            for a, b in left
        ]
        left = [both for p, _, both in sorted(tested)[:SHORTLIST] if p < threshold]
        if not left:
            return
        a, b = left.pop(0)
        yield sides[a], sides[b]


def _test(
    first: np.ndarray,
    second: np.ndarray,
    A: np.ndarray,
    B: np.ndarray,
    slopes: np.ndarray,
    noise: np.ndarray,
) -> tuple[float, float]:
    """A score test of the covariance A ⊗ B: p by Satterthwaite's χ², and minus that χ² for ties."""
    cells, shape = first * len(B) + second, (len(A), len(B))
    statistic = mean = variance = 0.0
    for by_row in zip(slopes, noise, strict=True):
        g, h = (np.bincount(cells, each, len(A) * len(B)).reshape(shape) for each in by_row)
        statistic += (A @ g @ B * g).sum()
        mean += A.diagonal() @ h @ B.diagonal()
        variance += 2 * ((A * A) @ h @ (B * B) * h).sum()
    if not variance:
        return 1.0, 0.0
    # The classes' slopes sum to zero, which leaves one class fewer to vary.
    unit = variance / (2 * mean) * len(slopes) / max(len(slopes) - 1, 1)
    return float(chdtrc(mean / unit, statistic / unit)), -statistic / unit
