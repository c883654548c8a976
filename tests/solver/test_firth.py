import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import expit, logit
from sklearn.datasets import load_breast_cancer

from logitpath.errors import UserError
from logitpath.solver.arrays import problem_from_arrays
from logitpath.solver.firth import fit_firth


def firth(X, y, weight=None):
    result = fit_firth(problem_from_arrays(X, y, weight, ()))
    return np.r_[result.coef[0], result.intercept]


def modified_score(X, y, beta):
    X = np.c_[X, np.ones(len(y))]
    p = expit(X @ beta)
    leverage = (np.linalg.qr(X * np.sqrt(p * (1 - p))[:, None])[0] ** 2).sum(axis=1)
    return X.T @ (y - p + leverage * (0.5 - p)) / np.abs(X).max(axis=0)


@given(st.lists(st.integers(0, 40), min_size=4, max_size=4))
def test_a_two_by_two_table_gets_a_half_added_to_each_cell(counts):
    a, b, c, d = counts = np.add(counts, [1, 0, 0, 1])
    beta = firth(np.array([[0.0], [0], [1], [1]]), [0, 1, 0, 1], counts)
    without, with_it = logit((b + 0.5) / (a + b + 1)), logit((d + 0.5) / (c + d + 1))
    assert beta == pytest.approx([with_it - without, without], abs=1e-6)


@given(st.integers(0, 10**6), st.integers(8, 60), st.booleans())
def test_it_solves_firths_equations_under_complete_separation(seed, n, sparse):
    X = np.random.default_rng(seed).normal(size=(n, 4)) * [1, 1e3, 1e-3, 1] + [0, 0, 0, 20]
    y = X[:, 0] > np.median(X[:, 0])
    assert np.abs(modified_score(X, y, firth(csr_array(X) if sparse else X, y))).max() < 1e-6


def test_the_separable_example():
    X, y = load_breast_cancer(return_X_y=True)
    assert np.abs(modified_score(X, y, firth(X, y))).max() < 1e-6


def test_nearly_aliased_columns_converge():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(40, 20)), np.arange(40) % 2
    X[:, 1] = X[:, 0] + 1e-5 * X[:, 1]
    assert np.abs(modified_score(X, y, firth(X, y))).max() < 1e-5


def test_a_weight_of_three_is_three_rows():
    random = np.random.default_rng(0)
    X, y, weight = random.normal(size=(30, 3)), np.arange(30) % 2, random.integers(4, size=30)
    assert firth(X, y, weight) == pytest.approx(firth(X.repeat(weight, 0), y.repeat(weight)))


def test_three_classes_are_refused():
    with pytest.raises(UserError, match="two classes"):
        firth(np.arange(6.0)[:, None], np.arange(6) % 3)
