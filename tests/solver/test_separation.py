import contextlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.sparse import csr_array
from sklearn.datasets import load_breast_cancer

from logitpath.blocks import Blocks
from logitpath.solver.arrays import problem_from_arrays
from logitpath.solver.design import Design, Problem
from logitpath.solver.fit import NotConverged, fit
from logitpath.solver.separation import separating_columns


def found(problem):
    """The columns, which must be there or not whether or not a fit is given."""
    alone = separating_columns(problem, None)
    with contextlib.suppress(NotConverged):
        assert bool(separating_columns(problem, fit(problem, math.inf, 0.0))) == bool(alone)
    return alone


def columns(X, y, weight=None):
    return found(problem_from_arrays(X, y, weight, ()))


def overlaps(X, y):
    """Whether residuals of the right signs can sum to zero against every column."""
    one_hot, X = np.eye(y.max() + 1), np.c_[X, np.ones(len(y))]
    margins = [
        np.outer(one_hot[own] - one_hot[rival], x).ravel()
        for x, own in zip(X, y, strict=True)
        for rival in set(y) - {own}
    ]
    A = np.array(margins).T
    return linprog(np.zeros(len(margins)), A_eq=A, b_eq=np.zeros(len(A)), bounds=(1, None)).success


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(6, 30), st.integers(2, 3), st.booleans())
def test_it_agrees_with_the_dual_programme(seed, n, classes, sparse):
    random = np.random.default_rng(seed)
    X, y = random.integers(3, size=(n, 4)).astype(float), np.arange(n) % classes
    named = columns(csr_array(X) if sparse else X, y)
    assert bool(named) != overlaps(X, y)
    assert not named or not overlaps(X[:, named], y)


@pytest.fixture
def noise():
    random = np.random.default_rng(1)
    return random.normal(size=(400, 5)), random.integers(2, size=400)


def test_every_column_that_separates_alone_is_named(noise):
    X, y = noise
    X[:, 1], X[:, 4] = (y == 1) & (X[:, 1] > 1), (y == 0) & (X[:, 4] > 2)
    assert columns(X, y) == [1, 4]


def test_a_combination_is_named_without_the_bystanders(noise):
    X, y = noise
    X[:, 3] = X[:, 0] + 1990 + ((y == 1) & (X[:, 3] > 2))
    assert columns(X, y) == [0, 3]


def test_a_pure_reference_level_separates(noise):
    X, y = noise
    level = np.where((y == 1) & (X[:, 0] > 1.5), 0, 1 + np.arange(400) % 2)
    assert columns(np.c_[X, level == 1, level == 2], y) == [5, 6]


def test_one_overlapping_row_makes_the_fit_finite_unless_it_has_no_weight():
    x = np.arange(2000.0)[:, None]
    y = (x[:, 0] >= 1000) ^ (x[:, 0] == 998)
    assert columns(x, y) == []
    assert columns(x, y, x[:, 0] != 998) == [0]


def test_the_example_is_separable():
    X, y = load_breast_cancer(return_X_y=True)
    assert not overlaps(X[:, columns(X, y)] / X.std(axis=0)[columns(X, y)], y)
    assert columns(X[:, :10], y) == []


def test_wide_rows_are_separable():
    X, y = np.random.default_rng(0).normal(size=(460, 420)), np.arange(460) % 2
    X[:, 7] += 3 * y
    problem = problem_from_arrays(X, y, None, ())
    assert separating_columns(problem, fit(problem, math.inf, 0.0))[0] == 7


def test_blocks_may_be_empty_or_of_one_class_and_a_class_may_be_absent(noise):
    X, y = noise

    def in_blocks():
        whole = Design(X[:, :3], csr_array(X[:, 3:]), 2 * y, np.ones(400))
        parts = [whole.rows(np.flatnonzero(y == own)) for own in (0, 5, 1)]
        return Problem(Blocks(parts), 3, np.ones(5))

    assert found(in_blocks()) == []
    X[:, 4] = X[:, 0] + ((y == 1) & (X[:, 4] > 1))
    assert found(in_blocks()) == [0, 4]
