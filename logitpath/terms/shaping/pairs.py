"""Find the pairs of columns whose joint effect the terms so far have missed."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from logitpath.rows.schema import Schema
from logitpath.terms.expression import evaluate
from logitpath.terms.shaping.additive import Additive
from logitpath.terms.shaping.priors import side_of_pair
from logitpath.terms.shaping.sample import Sample
from logitpath.terms.tallies import slots
from logitpath.terms.term import Term

MOST_PAIRS, SHORTLIST = 30, 60
# False discovery rates, by how many pairs are found: a table with several is likely to have more.
RATES = (0.01, 0.02, 0.2, 0.8)
RANK = 8  # the patterns along each side that a test looks for


class _Side(NamedTuple):
    places: np.ndarray  # each row's band
    patterns: np.ndarray  # (bands, RANK or fewer), the likeliest the largest


def found_pairs(
    terms: list[Term], schema: Schema, sample: Sample, fit: Additive
) -> Iterator[tuple[Term, Term]]:
    """The strongest first. Fit each before asking for the next, which it may make needless."""
    sides, information = [], fit.curvatures().sum(axis=0)
    for term, key in zip(terms, slots(terms, schema), strict=True):
        places = evaluate(key, sample.rows)[:, 0]
        shares = np.bincount(places, information, len(term.names()) + 1)[:-1]
        parts = side_of_pair(term, shares)
        factor = np.pad(np.hstack([parts["local"], parts["patches"]]), [(0, 1), (0, 0)])
        turn = np.linalg.svd(factor * np.sqrt(np.r_[shares, 0])[:, None], full_matrices=False)[2]
        sides.append(_Side(places, factor @ turn[:RANK].T))
    # Terms are known by their labels, and a column may have been given that of a pair.
    taken = {column.name for column in schema.columns}
    every = combinations(range(len(terms)), 2)
    left = [(a, b) for a, b in every if f"{terms[a].label}:{terms[b].label}" not in taken]
    count = len(left)
    for found in range(min(MOST_PAIRS, count)):
        slopes, curvatures = fit.slopes(), fit.curvatures()
        # One unlikely row must not pass for a pattern, so the variance seen counts too.
        noise = (curvatures + slopes**2 * sample.inflation / sample.cases) / 2
        tested = sorted((*_test(sides[a], sides[b], slopes, noise), (a, b)) for a, b in left)
        rates = [p * (count - found) / rank for rank, (p, *_) in enumerate(tested, 1)]
        if min(rates, default=1) > RATES[min(found, len(RATES) - 1)]:
            return
        (a, b), *left = (both for *_, both in tested[:SHORTLIST])
        yield terms[a], terms[b]


def _test(
    first: _Side, second: _Side, slopes: np.ndarray, noise: np.ndarray
) -> tuple[float, float]:
    """A score test of the patterns' products: p by a χ² of like skew, and for ties minus χ²."""
    a, b = len(first.patterns), len(second.patterns)
    cells, down, across = first.places * b + second.places, first.patterns, second.patterns
    statistic, traces, size = 0.0, np.zeros(3), down.shape[1] * across.shape[1]
    for by_row in zip(slopes, noise, strict=True):
        g, h = (np.bincount(cells, each, a * b).reshape(a, b) for each in by_row)
        # What the two columns can do alone is taken out.
        alone = np.diag(np.r_[h.sum(axis=1), h.sum(axis=0)] + 1e-9 * (1 + h.sum()))
        alone[:a, a:], alone[a:, :a] = h, h.T
        shared = np.vstack([_products(down, h @ across), _products(h.T @ down, across)])
        taken = np.linalg.solve(alone, shared)
        score = (down.T @ g @ across).ravel() - np.r_[g.sum(axis=1), g.sum(axis=0)] @ taken
        whole = _products(down, down).T @ h @ _products(across, across)
        whole = whole.reshape(down.shape[1], down.shape[1], across.shape[1], -1).swapaxes(1, 2)
        covariance = whole.reshape(size, size) - shared.T @ taken
        statistic += score @ score
        traces += (
            covariance.trace(),
            (covariance**2).sum(),
            (covariance @ covariance * covariance).sum(),
        )
    if traces[0] < 1e-6 * noise.sum():
        return 1.0, 0.0
    # The classes' slopes sum to zero, which leaves one class fewer to vary.
    mean, squares, cubes = traces * (len(slopes) / max(len(slopes) - 1, 1)) ** np.arange(3)
    freedom = squares**3 / cubes**2
    chi2 = max(freedom + (statistic - mean) * squares / cubes, 0)
    return float(chdtrc(freedom, chi2)), -chi2


def _products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each column of one times each column of the other."""
    return (left[:, :, None] * right[:, None]).reshape(len(left), -1)
