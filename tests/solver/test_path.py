import math

import numpy as np
import pytest
from scipy import sparse

from logitpath import fit_path
from logitpath.errors import UserError
from logitpath.solver.fit import Fit, fit
from logitpath.solver.summary import summarise
from tests.solver.problems import HARD, correlated, kkt, objective, problem


def worst_gap(X, y, path, l1_ratio, every=1):
    """Against fits whose optimality is checked by the tests' own formula."""
    gaps = []
    for C, coef, intercept in list(zip(path.Cs, path.coef, path.intercept, strict=True))[::-every]:
        best = fit(problem(X, y), C, l1_ratio, start=Fit(coef, intercept, 0, math.inf, 0))
        assert kkt(X, y, C, l1_ratio, best) < 1e-8
        optimum = objective(X, y, C, l1_ratio, best.coef, best.intercept)
        gaps.append(objective(X, y, C, l1_ratio, coef, intercept) / optimum - 1)
    return max(gaps)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("name", HARD)
def test_points_are_within_a_millionth_of_the_optimum(name, l1_ratio):
    X, y = HARD[name]()
    assert worst_gap(X, y, fit_path(X, y, l1_ratio=l1_ratio), l1_ratio, every=6) < 1e-6


@pytest.mark.parametrize("name", ["tall", "wide", "polynomial", "nearly separable", "four classes"])
def test_cs_may_be_far_apart_repeated_and_in_any_order(name):
    X, y = HARD[name]()
    Cs = [1e6, 1e-6, 1, 0.01, 1, 1.0001, 300]
    path = fit_path(X, y, Cs)
    assert path.Cs.tolist() == Cs
    assert worst_gap(X, y, path, 1) < 1e-6


@pytest.mark.parametrize("unpenalized", [[], [0, 3]])
def test_the_derived_grid_starts_where_the_first_column_enters(unpenalized):
    X, y = correlated(500, 8)
    path = fit_path(X, y, 30, unpenalized=unpenalized)
    penalised = np.delete(path.coef, unpenalized, axis=2)
    assert path.coef.shape == (30, 1, 8)
    assert path.intercept.shape == (30, 1)
    assert not penalised[0].any()
    assert penalised[1].any()
    assert penalised[-1].all()


def test_the_path_may_end_with_no_penalty():
    X, y = correlated(500, 4, 3)
    path = fit_path(X, y, [0.1, 1, math.inf])
    np.testing.assert_allclose(path.coef[2], fit(problem(X, y), math.inf, 0).coef, atol=1e-3)


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("name", ["small", "duplicated", "rare levels"])
def test_cs_solved_abreast_equal_those_solved_alone(name, l1_ratio):
    X, y = HARD[name]()
    X, y, random = X[:2000], y[:2000], np.random.default_rng(0)
    weight, offset = random.integers(3, size=len(y)), random.normal(size=len(y))
    given = {"sample_weight": weight, "offset": offset, "unpenalized": [1]}
    Cs = random.permutation(np.geomspace(0.003, 30, 40))
    together = fit_path(sparse.csr_array(X), y, Cs, l1_ratio, **given)
    alone = [fit_path(X, y, [C], l1_ratio, **given) for C in Cs]

    def value(path, i):
        w, z = np.delete(path.coef[i, 0], 1), X @ path.coef[i, 0] + path.intercept[i] + offset
        loss = weight @ np.logaddexp(0, np.where(y, -z, z))
        return path.Cs[i] * loss + l1_ratio * np.abs(w).sum() + (1 - l1_ratio) / 2 * w @ w

    found = [value(together, i) for i in range(len(Cs))]
    np.testing.assert_allclose(found, [value(path, 0) for path in alone], rtol=1e-6)


def test_close_cs_share_their_passes():
    assert fit_path(*correlated(3000, 20), 50).passes < 30


def test_one_far_cell_among_thousands_of_sparse_columns_is_found_and_no_other():
    random = np.random.default_rng(0)
    X = sparse.random_array(
        (20_000, 4000), density=0.003, rng=random, data_sampler=random.standard_normal
    ).tocsr()
    X.data[1234] = 1e8
    summary = summarise(problem(X, np.arange(20_000) % 2))
    assert np.flatnonzero(summary.uneven).tolist() == [X.indices[1234]]


def test_passes_are_few_and_do_not_grow_with_the_rows():
    few, many = (fit_path(*correlated(n, 15)).passes for n in (8000, 80_000))
    assert many <= 1.2 * few
    assert many < 100


def test_labels_weights_and_any_sparse_format():
    X, y = correlated(120, 4)
    X, times = np.round(X).astype(int), np.arange(120) % 3
    expected = fit_path(X.repeat(times, axis=0).tolist(), y.repeat(times), [0.5])
    for form in (sparse.coo_matrix, sparse.csc_array, sparse.lil_array):
        path = fit_path(form(X), np.array(["否", "是"])[y], [0.5], sample_weight=times)
        np.testing.assert_allclose(path.coef, expected.coef, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[1, math.nan]] * 4}, "Column 1 .* NaN"),
        ({"X": sparse.csr_array([[math.inf, 1]] * 4)}, "Column 0 .* infinity"),
        ({"X": [["a"]] * 4}, "numbers only"),
        ({"X": [1, 2, 3, 4]}, "rows and columns"),
        ({"y": [0, 1]}, "one label for each"),
        ({"y": [1, 1, 1, 1]}, "only one class"),
        ({"y": [0, 1, math.nan, 1]}, "class labels"),
        ({"y": ["a", None, "b", "a"]}, "gaps"),
        ({"sample_weight": [1, -1, 1, 1]}, "negative"),
        ({"Cs": []}, "at least one"),
        ({"Cs": [1, -1]}, "above 0"),
        ({"unpenalized": [4]}, "from 0 to 3"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(UserError, match=message):
        fit_path(**{"X": np.eye(4), "y": [0, 1, 0, 1]} | change)


def test_a_mask_is_not_taken_for_positions():
    with pytest.raises(ValueError, match="unpenalized lists columns"):
        fit_path(np.eye(2), [0, 1], unpenalized=np.array([False, True]))


def test_the_derived_grid_starts_where_a_column_may_enter_within_its_bounds():
    X, y = correlated(500, 8)
    X[:, :2] += np.outer(y, [4, -2])
    path = fit_path(X, y, 30, bounds=(None, 0))
    assert not path.coef[0].any()
    assert path.coef[1].any()


@pytest.mark.parametrize("seed", [19, 53])
def test_a_weak_ridge_on_more_levels_than_rows(seed):
    """Conjugate gradients are slow to meet the flattest directions here."""
    random = np.random.default_rng(seed)
    size = random.normal(size=(90, 1))
    numbers = (size + random.normal(size=(90, 18)) / 4) * np.geomspace(1, 600, 18)
    levels = [np.eye(90)[random.permutation(90)] for _ in range(2)]
    levels += [np.eye(k)[random.integers(k, size=90)] for k in (3, 3, 6, 32)]
    X = np.column_stack([numbers, *levels])
    y = (size[:, 0] > random.logistic(size=90)).astype(int)
    path = fit_path(X, y, np.logspace(1.3, 2.3, 12), 0)
    assert worst_gap(X, y, path, 0) < 1e-6
