import math
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression

from logitpath.errors import UserError
from logitpath.solver.arrays import problem_from_arrays
from logitpath.solver.families import family_of
from logitpath.solver.fit import NotConverged, fit
from tests.solver.problems import HARD, correlated, kkt, problem, scattered


def assert_same(left, right, atol=1e-6):
    np.testing.assert_allclose(left.coef, right.coef, rtol=0, atol=atol)
    np.testing.assert_allclose(left.intercept, right.intercept, rtol=0, atol=atol)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("name", HARD)
def test_the_certificate_holds_on_hard_problems(name, l1_ratio):
    X, y = HARD[name]()
    for C in (1e-6, 1e-2, 1, 1e2, 1e6):
        result = fit(problem(X, y), C, l1_ratio)
        assert result.kkt < 1e-8
        assert kkt(X, y, C, l1_ratio, result) < 1e-8


@given(
    n=st.integers(4, 80),
    p=st.integers(1, 40),
    classes=st.integers(2, 4),
    log_C=st.floats(-6, 6),
    l1_ratio=st.sampled_from([0, 0.01, 0.5, 0.99, 1]),
    seed=st.integers(0, 10_000),
)
def test_the_certificate_holds_for_any_weights_scales_and_blocks(
    n, p, classes, log_C, l1_ratio, seed
):
    random = np.random.default_rng(seed)
    X, y = correlated(n, p, classes, seed=seed)
    y[:classes] = range(classes)
    X = X * (random.random(X.shape) < 0.6) * 10 ** random.uniform(-2, 3, p)
    weight = random.choice([0, 0.1, 1, 30], n)
    weight[:classes] = 1
    scale, cuts = X.std(axis=0) + 0.1, np.sort(random.integers(0, n, 2))
    given = problem(X, y, weight, scale, cuts, dense=random.integers(p + 1))
    result = fit(given, 10**log_C, l1_ratio)
    assert kkt(X, y, 10**log_C, l1_ratio, result, weight, scale) < 1e-8


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("C", "l1_ratio"), [(0.3, 0), (0.1, 0.5), (0.1, 1), (math.inf, 0)])
def test_equal_settings_give_scikit_learns_coefficients(classes, C, l1_ratio):
    X, y = correlated(300, 8, classes)
    solver = "saga" if l1_ratio else "newton-cg"
    theirs = LogisticRegression(C=C, l1_ratio=l1_ratio, solver=solver, tol=1e-11, max_iter=10**5)
    theirs.fit(X, y)
    ours = fit(problem(X, y), C, l1_ratio)
    np.testing.assert_allclose(ours.coef, theirs.coef_, atol=1e-6)
    np.testing.assert_allclose(ours.intercept, theirs.intercept_, atol=1e-6)
    assert np.array_equal(ours.coef == 0, theirs.coef_ == 0)


@pytest.mark.parametrize("name", ["nearly separable", "rare event", "rare levels", "duplicated"])
def test_coefficients_are_right_even_where_the_objective_is_flat(name):
    X, y = HARD[name]()
    C = 1e6 if name in ("nearly separable", "rare event") else 10
    result = fit(problem(X, y), C, 0)
    # So near the optimum, an exact Newton step is the distance to it.
    X1, w = np.column_stack([X, np.ones(len(y))]), np.append(result.coef, result.intercept)
    ridge, sign = np.append(np.ones(X.shape[1]), 0), 1 - 2 * y
    wrong = expit(sign * (X1 @ w))
    hessian = C * (X1.T * wrong * (1 - wrong)) @ X1 + np.diag(ridge)
    assert np.abs(np.linalg.solve(hessian, C * X1.T @ (sign * wrong) + ridge * w)).max() < 1e-6


def test_it_recovers_from_steps_into_regions_without_curvature():
    X, y = correlated(4000, 4, classes=5, signal=30, lead=6, correlation=0.95, seed=45)
    random = np.random.default_rng(45)
    level = np.minimum(random.geometric(0.3, len(y)), 25)
    X, y[:5] = np.column_stack([X, level[:, None] == np.unique(level)]), range(5)
    weight = np.exp(1.5 * random.normal(size=len(y)))
    result = fit(problem(X, y, weight), 1e3, 1)
    assert kkt(X, y, 1e3, 1, result, weight) < 1e-8


def test_glmnets_lasso_example(shared_data):
    table = np.genfromtxt(shared_data / "BinomialExample.csv", delimiter=",", names=True)
    X = np.column_stack([table[name] for name in table.dtype.names if name != "y"])
    result = fit(problem(X, table["y"].astype(int), scale=X.std(axis=0)), 0.2, 1)
    assert np.count_nonzero(result.coef) == 13
    assert result.intercept[0] == pytest.approx(0.206764, abs=1e-6)
    expected = [0, 0.275427, -0.162176, -0.689304, -0.075700, -0.418330]
    np.testing.assert_allclose(result.coef[0, :6], expected, atol=1e-6)


@pytest.mark.parametrize("solver", ["auto", "saga", "gd"])
def test_a_fully_shrunk_model_predicts_the_base_rate(solver):
    X, y = load_breast_cancer(return_X_y=True)
    result = fit(problem(X, y, scale=X.std(axis=0)), 0.001, 1, solver=solver)
    assert not result.coef.any()
    assert family_of(2).probabilities(result.intercept)[1] == pytest.approx(y.mean(), abs=2e-6)


@pytest.mark.parametrize("classes", [2, 3])
def test_storage_and_blocks_do_not_change_the_model(classes):
    X, y = correlated(5000, 12, classes)
    X = (X * (np.abs(X) > 0.5)).astype(np.float32)
    expected = fit(problem(X.astype(float), y), 0.01, 0.5)
    for other in (
        problem(X, y),
        problem(np.asfortranarray(X), y),
        problem(X, y, dense=0),
        problem(X, y, dense=5, cuts=(0, 1, 3000, 3000)),
        problem(X[y.argsort()], np.sort(y), cuts=(1000, 4000)),
    ):
        assert_same(fit(other, 0.01, 0.5), expected)


def test_a_weight_of_three_is_the_row_three_times():
    X, y = correlated(200, 5, 3)
    times = np.arange(200) % 4
    repeated = problem(X.repeat(times, axis=0), y.repeat(times))
    assert_same(fit(problem(X, y, times.astype(float)), 0.2, 0.5), fit(repeated, 0.2, 0.5))


@pytest.mark.parametrize("classes", [2, 3])
def test_unpenalised_columns_are_spared(classes):
    X, y = correlated(400, 6, classes)
    result = fit(problem(X, y, scale=np.array([0, 0, 1, 1, 1, 1.0])), 1e-5, 1)
    alone = LogisticRegression(C=math.inf, solver="newton-cg", tol=1e-12).fit(X[:, :2], y)
    np.testing.assert_allclose(result.coef[:, :2], alone.coef_, atol=1e-6)
    assert not result.coef[:, 2:].any()


@pytest.mark.parametrize("n", [300, 20_000])
def test_a_huge_offset_changes_only_the_intercept(n):
    X, y = correlated(n, 4)
    X = np.round(X * 1024) / 1024
    shifted = fit(problem(X + 2.0**31, y), 1, 0)
    np.testing.assert_allclose(shifted.coef, fit(problem(X, y), 1, 0).coef, atol=1e-6)


@pytest.mark.parametrize("dense", [0, 5])
def test_constant_columns_get_exactly_zero(dense):
    X, y = correlated(300, 5)
    X[:, 1], X[:, 2], X[1:, 3] = 0, 0.1, 3.3
    weight = np.linspace(0, 1, 300)  # the one row that differs in column 3 has no weight
    result = fit(problem(X, y, weight, cuts=(77,), dense=dense), math.inf, 0)
    assert (result.coef[0] != 0).tolist() == [True, False, False, False, True]


def test_no_columns_at_all_give_the_base_rate():
    result = fit(problem(np.empty((4, 0)), np.array([0, 1, 1, 1])), 1, 0.5)
    assert result.intercept[0] == pytest.approx(math.log(3))


@pytest.mark.parametrize(("present", "classes"), [([0], 2), ([1], 2), ([0, 2], 3), ([1], 3)])
def test_an_absent_class_gets_a_tiny_probability(present, classes):
    X, y = correlated(200, 3)
    y = np.array(present)[y % len(present)]
    result = fit(problem(X, y, classes=classes), 1, 0.5)
    p = family_of(classes).probabilities(X @ result.coef.T + result.intercept)
    absent = np.delete(p, present, axis=1)
    assert 0 < absent.min() <= absent.max() < 1e-6
    np.testing.assert_allclose(p.mean(axis=0), np.bincount(y, minlength=classes) / 200, atol=1e-6)


def test_separable_classes_without_a_penalty_end_promptly():
    X, _ = correlated(5000, 10)
    result = fit(problem(X, (X[:, 0] > 0).astype(int)), math.inf, 0)
    assert result.iterations < 80
    assert 100 < result.coef[0, 0] < math.inf


def test_a_warm_start_saves_passes_and_a_bad_one_does_no_harm():
    X, y = correlated(2000, 8, 3)
    cold = fit(problem(X, y), 1, 0.5)
    warm = fit(problem(X, y), 1, 0.5, start=fit(problem(X[:1600], y[:1600]), 1, 0.5))
    assert warm.passes < cold.passes
    assert_same(warm, cold)
    for bad in (fit(problem(X / 1e4, y), 1e9, 0), fit(problem(X[:, :3], y), 1, 0)):
        assert_same(fit(problem(X, y), 1, 0.5, start=bad), cold)


@pytest.mark.parametrize(
    ("levels", "rows", "classes", "passes"), [(40_000, 6, 2, 250), (200, 10, 30, 300)]
)
def test_many_levels_take_few_passes(levels, rows, classes, passes):
    random, n = np.random.default_rng(0), levels * rows
    indicators = sparse.csr_array((np.full(n, levels**0.5), (np.arange(n), np.arange(n) % levels)))
    X = sparse.hstack([random.normal(size=(n, 1)), indicators], format="csr")
    assert fit(problem(X, random.integers(classes, size=n)), 1, 0).passes <= passes


def test_a_tall_fit_takes_few_passes():
    assert fit(problem(*correlated(60_000, 20)), 1, 0.5).passes <= 16


@pytest.mark.parametrize("shape", ["tall", "tall float32", "wide", "sparse"])
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_working_memory_stays_under_twice_the_datas(shape, l1_ratio):
    if shape == "sparse":
        X, y = scattered(20_000, 3000, density=0.02)
        size = X.data.nbytes + X.indices.nbytes
    else:
        X, y = correlated(200, 10_000) if shape == "wide" else correlated(60_000, 60)
        X = X.astype(np.float32) if "32" in shape else X
        size = X.nbytes
    tracemalloc.start()
    fit(problem_from_arrays(X, y, None, ()), 0.1, l1_ratio)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * size


SCRIPT = """
import hashlib, os, sys
if sys.argv[1] == "1" and hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
import numpy as np
import logitpath.training.tuning
from logitpath.solver.arrays import problem_from_arrays
from logitpath.solver.fit import fit
random = np.random.default_rng(0)
X = random.normal(size=(30_000, 40))
result = fit(problem_from_arrays(X, X[:, 0] > random.logistic(size=len(X)), None, ()), 1, 0.5)
print(hashlib.sha256(result.coef).hexdigest(), {"scipy", "sklearn", "tqdm"} & set(sys.modules))
"""


def test_a_fit_needs_only_numpy_and_ignores_the_number_of_cores():
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", SCRIPT, threads],
            env=os.environ | {"OPENBLAS_NUM_THREADS": threads},
            text=True,
        )
        for threads in "12"
    }
    assert len(outputs) == 1
    assert outputs.pop().endswith("set()\n")


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("solver", "C", "l1_ratio"),
    [("lbfgs", 1, 0), ("lbfgs", math.inf, 0.5), ("saga", 0.1, 0.5), ("gd", 0.1, 0.5), ("gd", 1, 0)],
)
def test_every_solver_reaches_the_same_model_and_reports_its_residual(classes, solver, C, l1_ratio):
    X, y = correlated(200, 4, classes)
    X = X * [1, 50, 0.1, 1] + [3, 100, 0, 0]
    weight, scale = 1.0 + np.arange(200) % 2, X.std(axis=0)
    given = problem(X, y, weight, scale, cuts=(50,), dense=3)
    result = fit(given, C, l1_ratio, solver=solver)
    assert_same(result, fit(given, C, l1_ratio), atol=1e-3)
    assert result.kkt == pytest.approx(kkt(X, y, C, l1_ratio, result, weight, scale), abs=1e-12)


def test_gradient_descent_is_the_textbook_update():
    X, y = correlated(100, 3)
    X, C, ratio, rate = X + 1, 0.5, 0.4, 0.3
    result = fit(problem(X, y), C, ratio, solver="gd", learning_rate=rate)
    w, b = np.zeros(3), 0.0
    for loss in result.losses[:20]:
        p = 1 / (1 + np.exp(-X @ w - b))
        penalty = (ratio * np.abs(w).sum() + (1 - ratio) / 2 * w @ w) / (100 * C)
        assert loss == pytest.approx(penalty - np.log(np.where(y, p, 1 - p)).mean(), rel=1e-12)
        w = w - rate * (X.T @ (p - y) / 100 + (1 - ratio) * w / (100 * C))
        w = np.sign(w) * np.maximum(np.abs(w) - rate * ratio / (100 * C), 0)
        b -= rate * (p - y).mean()
    assert len(result.losses) == result.iterations + 1 > 20


@pytest.mark.parametrize("classes", [2, 5])
def test_the_default_learning_rate_never_goes_uphill(classes):
    X, y = correlated(150, 40, classes, correlation=0.9)
    result = fit(problem(3 * X + 2, y), 0.001, 0, solver="gd", tol=1e-3)
    assert np.all(np.diff(result.losses) < 0)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"solver": "gd", "learning_rate": 50}, NotConverged, "diverged.*Lower learning_rate"),
        ({"solver": "gd", "learning_rate": 1e300}, NotConverged, "diverged"),
        ({"solver": "gd", "max_iter": 3}, NotConverged, "Raise max_iter"),
        ({"solver": "saga", "max_iter": 1}, NotConverged, "stopped short"),
        ({"max_iter": 1}, NotConverged, "did not converge"),
        ({"solver": "lbfgs", "l1_ratio": 1}, UserError, "cannot fit an l1"),
        ({"solver": "sage"}, UserError, 'Did you mean "saga"'),
        ({"C": 0}, UserError, "C must be above 0"),
        ({"C": math.nan}, UserError, "C must be above 0"),
        ({"l1_ratio": 2}, UserError, "between 0 and 1"),
        ({"tol": -1}, UserError, "tol must be above 0"),
    ],
)
def test_failures_name_their_cure(settings, error, message):
    with pytest.raises(error, match=message):
        fit(problem(*correlated(200, 4)), **{"C": 1, "l1_ratio": 0} | settings)


def test_saga_refuses_unpenalised_columns():
    with pytest.raises(UserError, match="unpenalized"):
        fit(problem(*correlated(50, 2), scale=np.array([0, 1.0])), 1, 0, solver="saga")
