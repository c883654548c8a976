"""A paper's first table: each column summarised by outcome, with the test that suits it."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.special import fdtrc, ndtr

from logitpath.columns.column import MISSING, OTHER, Column
from logitpath.files import Table, table_of
from logitpath.inference.distribution import Distribution
from logitpath.inference.wald import chi2_tail
from logitpath.terms.kinds.levels import FEW_LEVELS
from logitpath.terms.term import FEWEST_ROWS

SKEWED = 1.0  # within the classes; beyond it, a mean and a t test would mislead
FEW_VALUES = 7  # a grade or a small count, to be summarised by ranks
LEAST_EXPECTED = 5
SHUFFLES = 99_999
MOST_LEVELS = 30
NUMBERS = ("rows", "share", "mean", "sd", "median", "q1", "q3")

Test = tuple[str, float, float]  # its name, its statistic and its p-value


def baseline_table(
    distributions: list[tuple[Column, Distribution]],
    classes: list[str],
    tests: Mapping[str, Test] | None,
) -> Table:
    """A blank class is all the rows. `tests` replace those that assume independent, equal rows."""
    rows = []
    for column, distribution in distributions:
        known = distribution.known
        if column.kind == "number" and len(known.values) > 2:
            summary = "median" if column.date_format or _is_skewed(known) else "mean"
            own, counts = list(_of_numbers(known, classes)), known.cases
            if _is_grade(column, known):
                own += _of_levels(*_levels(column, known), classes)
        else:
            names, counts, weights = _levels(column, known)
            summary, own = "count", list(_of_levels(names, counts, weights, classes))
        if tests is None:
            test = _test(summary, known.values, counts[:, counts.any(axis=0)])
        else:
            test = tests.get(column.name, ("", np.nan, np.nan))
        if distribution.is_gap.any():
            gaps = distribution.cases[distribution.is_gap].sum(axis=0)[None]
            own += [row | {"share": np.nan} for row in _of_levels([MISSING], gaps, gaps, classes)]
        shared = dict(zip(("test", "statistic", "p_value"), test, strict=True))
        head = {"column": column.name, "summary": summary, "level": "", "class": ""}
        rows += [head | dict.fromkeys(NUMBERS, np.nan) | row | shared for row in own]
    return table_of(rows)


def _levels(column: Column, known: Distribution) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Of a column with many levels, the rare ones are pooled and go unnamed."""
    if column.kind == "number":
        pairs = zip(known.values, known.is_personal, strict=True)
        names = [OTHER if is_personal else f"{value:.12g}" for value, is_personal in pairs]
    else:
        names = [column.levels[int(code)] for code in known.values]
    sizes = known.cases.sum(axis=1)
    named = (sizes >= FEWEST_ROWS) | (len(column.levels) <= FEW_LEVELS)
    named &= np.not_equal(names, OTHER) if names else named
    named[np.argsort(-sizes, kind="stable")[MOST_LEVELS:]] = False
    if named.all():
        return names, known.cases, known.weights
    cases, weights = (
        np.vstack([a[named], a[~named].sum(axis=0)]) for a in (known.cases, known.weights)
    )
    return [*(names[at] for at in np.flatnonzero(named)), OTHER], cases, weights


def _of_levels(
    names: list[str], cases: np.ndarray, weights: np.ndarray, classes: list[str]
) -> Iterator[dict[str, Any]]:
    cases, weights = (np.column_stack([a.sum(axis=1), a]) for a in (cases, weights))
    shares = weights / np.where(weights.any(axis=0), weights.sum(axis=0), np.nan)
    for at, level in enumerate(names):
        for k, name in enumerate(["", *classes]):
            yield {"level": level, "class": name, "rows": cases[at, k], "share": shares[at, k]}


def _of_numbers(known: Distribution, classes: list[str]) -> Iterator[dict[str, Any]]:
    """A few people get no summary; nor do all the rows, if theirs could be worked out from it."""
    sizes = known.cases.sum(axis=0)
    hidden = sizes[sizes < FEWEST_ROWS].sum()
    for k, name in enumerate(["", *classes]):
        of = slice(k - 1, k) if k else slice(None)
        n = sizes[of].sum()
        row = {"class": name, "rows": n}
        if n >= FEWEST_ROWS and (name or not 0 < hidden < FEWEST_ROWS):
            weights = known.weights[:, of].sum(axis=1)
            mean = np.average(known.values, weights=weights)
            variance = np.average((known.values - mean) ** 2, weights=weights) * n / (n - 1)
            q1, median, q3 = known.quantiles([0.25, 0.5, 0.75], of)
            row |= {"mean": mean, "sd": variance**0.5, "median": median, "q1": q1, "q3": q3}
        yield row


def _is_grade(column: Column, known: Distribution) -> bool:
    """Quartiles can be 3 (3, 3) in classes that plainly differ, so its values are counted too."""
    is_whole = not (known.values % 1).any() and not column.date_format
    return is_whole and np.ptp(known.values) < FEW_VALUES and known.cases.sum() >= FEWEST_ROWS


def _is_skewed(known: Distribution) -> bool:
    weights = known.weights[:, known.weights.any(axis=0)]
    off = known.values[:, None] - known.values @ weights / weights.sum(axis=0)
    second, third = (np.average(off**power, weights=weights) for power in (2, 3))
    return len(known.values) <= FEW_VALUES or abs(third) > SKEWED * second**1.5


def _test(summary: str, values: np.ndarray, counts: np.ndarray) -> Test:
    """`counts` is (values or levels, classes)."""
    if min(counts.shape) < 2 or (summary != "count" and counts.sum(axis=0).min() < FEWEST_ROWS):
        return "", np.nan, np.nan
    if summary == "count":
        return _of_independence(counts)
    return _welch(values, counts) if summary == "mean" else _by_ranks(counts)


def _of_independence(counts: np.ndarray) -> Test:
    """Cochran's rule says when χ² will do."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    if expected.min() >= 1 and (expected < LEAST_EXPECTED).mean() <= 0.2:
        chi2 = ((counts - expected) ** 2 / expected).sum()
        return "pearson", chi2, chi2_tail(chi2, (len(counts) - 1) * (counts.shape[1] - 1))
    from scipy.stats import MonteCarloMethod, fisher_exact

    table = counts.round().astype(int)
    if counts.shape == (2, 2):
        return "fisher", np.nan, fisher_exact(table).pvalue
    shuffles = MonteCarloMethod(n_resamples=SHUFFLES, batch=5000, rng=np.random.default_rng(0))
    return "fisher_simulated", np.nan, fisher_exact(table, method=shuffles).pvalue


def _welch(values: np.ndarray, counts: np.ndarray) -> Test:
    """His analysis of variance, which for two classes is the square of his t."""
    n, k = counts.sum(axis=0), counts.shape[1]
    mean = values @ counts / n
    variance = ((values[:, None] - mean) ** 2 * counts).sum(axis=0) / (n - 1)
    if not variance.all():
        return _by_ranks(counts)
    weight = n / variance
    unequal = ((1 - weight / weight.sum()) ** 2 / (n - 1)).sum() / (k * k - 1)
    between = weight @ (mean - np.average(mean, weights=weight)) ** 2 / (k - 1)
    f = between / (1 + 2 * (k - 2) * unequal)
    p_value = float(fdtrc(k - 1, 1 / (3 * unequal), f))
    return (
        ("welch_t", np.sign(mean[0] - mean[1]) * f**0.5, p_value)
        if k == 2
        else ("welch_f", f, p_value)
    )


def _by_ranks(counts: np.ndarray) -> Test:
    """Corrected for ties; Mann and Whitney's z is corrected for continuity too, as R's is."""
    ties, n = counts.sum(axis=1), counts.sum(axis=0)
    rank = ties.cumsum() - ties / 2 - n.sum() / 2
    sums, variance = rank @ counts, ties @ rank**2 / (n.sum() - 1)
    if len(n) > 2:
        h = (sums**2 / n).sum() / variance
        return "kruskal_wallis", h, chi2_tail(h, len(n) - 1)
    z = (sums[0] - np.sign(sums[0]) / 2) / np.sqrt(variance * n.prod() / n.sum())
    return "mann_whitney", z, float(2 * ndtr(-abs(z)))
