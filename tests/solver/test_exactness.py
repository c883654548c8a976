"""Dirty data, against an independent fit. `python -m benchmarks.exactness` tries many more."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.exactness.check import gaps
from benchmarks.exactness.problems import dirty
from benchmarks.exactness.reference import Reference
from logitpath import LogisticRegression, fit_path

ONCE_WRONG = [
    90,
    126,
    285,
    295,
    411,
    623,
    1152,
    1458,
    1732,
    2146,
    2660,
    2670,
    2684,
    3000,
    3069,
    4088,
    4860,
    8049,
    100034,
]


@pytest.mark.parametrize("seed", [*range(60), *ONCE_WRONG])
def test_fits_and_paths_are_within_a_millionth_of_the_optimum(seed):
    assert gaps(seed).is_exact


@pytest.mark.parametrize("order", range(5))
def test_tied_columns_leave_zero_however_the_sums_are_rounded(order):
    case = dirty(2684)
    rows = np.random.default_rng(order).permutation(len(case.y))
    X, y, weight, offset = (part[rows] for part in (case.X, case.y, case.weight, case.offset))
    path = fit_path(X, y, case.Cs[:3], sample_weight=weight, offset=offset)
    assert Reference(case, case.Cs[2], path.coef[2], path.intercept[2]).optimise()[0] < 1e-6


def test_the_reference_sees_a_fit_that_an_outlier_has_stopped():
    case = dirty(0)
    case.X[:, 0], case.X[-1, 0] = np.where(case.y == case.y.max(), 1, -1), 1e9
    case.y[-1], coef = case.y.max(), np.zeros((1, case.X.shape[1]))
    case = replace(case, y=(case.y == case.y.max()).astype(int), offset=None, bounds=None)
    coef[0, 0] = 3e-8
    assert Reference(case, 1, coef, np.zeros(1)).optimise()[0] > 1


@pytest.mark.parametrize("n", [400, 30_000])
@pytest.mark.parametrize("outlier", [1e3, 1e6, 1e10, 1e14])
def test_one_huge_cell_of_a_well_fitted_row_changes_nothing(n, outlier):
    random = np.random.default_rng(0)
    X = random.normal(size=(n, 3))
    y = 2 * X[:, 0] > random.logistic(size=n)
    X[0, 0], y[0] = outlier, True
    expected = LogisticRegression(penalty=None).fit(X[1:], y[1:]).coef_
    np.testing.assert_allclose(
        LogisticRegression(penalty=None).fit(X, y).coef_, expected, atol=1e-6
    )
    np.testing.assert_allclose(fit_path(X, y, [1, math.inf]).coef[1], expected, atol=3e-3)


def test_the_huge_outlier_table(shared_data):
    table = np.loadtxt(shared_data.parent / "cases" / "huge_outlier.csv", delimiter=",", skiprows=1)
    model = LogisticRegression(penalty=None).fit(table[:, :2], table[:, 2])
    assert model.coef_[0, 0] == pytest.approx(2.4422, abs=1e-4)
