import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from logitpath.errors import UserError
from logitpath.solver.aliasing import aliased_columns, without_columns
from logitpath.solver.arrays import problem_from_arrays


def problem(X, weight=None):
    return problem_from_arrays(X, np.arange(X.shape[0]) % 2, weight, ())


@given(st.integers(0, 10**6), st.integers(2, 12), st.integers(1, 12), st.booleans())
def test_a_column_is_aliased_when_it_adds_no_rank(seed, n, p, sparse):
    X = np.random.default_rng(seed).integers(2, size=(n, p)).astype(float)
    ranks = [np.linalg.matrix_rank(np.c_[np.ones(n), X[:, :j]]) for j in range(p + 1)]
    expected = np.flatnonzero(np.diff(ranks) == 0).tolist()
    assert aliased_columns(problem(csr_array(X) if sparse else X)) == expected


def test_the_later_column_in_the_given_order_is_named():
    a, b = np.random.default_rng(0).normal(size=(2, 50))
    posed = problem(np.c_[a, b, 1e6 + 1e3 * a - b, np.full(50, 0.1)])
    assert aliased_columns(posed) == [2, 3]
    assert aliased_columns(posed, [3, 2, 1, 0]) == [0, 3]
    assert aliased_columns(without_columns(posed, [2, 3])) == []


def test_a_year_and_its_square_are_not_aliased():
    year = np.arange(2000.0, 2021)
    assert aliased_columns(problem(np.c_[year, year**2])) == []


def test_a_full_set_of_indicators_with_a_rare_level():
    level = np.r_[np.arange(200_000) % 7, 7]
    assert aliased_columns(problem(np.eye(8)[level])) == [7]


def test_rows_of_no_weight_do_not_count():
    X = np.array([[0.0, 0], [1, 1], [2, 2], [3, 9]])
    assert aliased_columns(problem(X, [1, 1, 1, 0])) == [1]


def test_too_many_terms_are_refused():
    with pytest.raises(UserError, match=r"at most 3,000 coefficients.*l2"):
        aliased_columns(problem(np.zeros((4, 3001))))
