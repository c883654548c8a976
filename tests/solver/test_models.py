"""Bounds, offsets and ordered classes. The figures are those of glmnet 5.0, MASS and logistf."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import kstest

from logitpath import LogisticRegression, LogisticRegressionCV, fit_path
from logitpath.errors import UserError
from logitpath.solver.arrays import problem_from_arrays
from logitpath.solver.design import Problem, in_blocks
from logitpath.solver.families import family_of
from logitpath.solver.firth import fit_firth, profile_firth
from logitpath.solver.fit import fit
from logitpath.solver.information import Units
from logitpath.solver.path import solve_path
from logitpath.solver.proportional import proportional_odds_test
from logitpath.solver.separation import separating_columns
from tests.solver.problems import correlated, scattered

ROW = np.arange(1, 121)
X = np.column_stack([np.sin(ROW * j * 1.7 + j) + 0.5 * np.cos(ROW * 0.3) for j in (1, 2, 3, 4)])
OFFSET = np.cos(ROW * 2.3)
HIDDEN = X @ [2, -2, 1, 0.5] + OFFSET - logit(ROW * 0.6180339887 % 1)
YES, GRADE = HIDDEN > 0, np.digitize(HIDDEN, [-1, 0.5, 2])


def ordinal(X, y, weight=None, offset=None):
    problem = problem_from_arrays(X, y, weight, (), None, offset, ordered=True)
    return problem, fit(problem, math.inf, 0)


def standard_errors(problem, result):
    units = Units(problem)
    covariance = np.linalg.inv(
        units.derivatives(units.from_model(result.coef, result.intercept))[2]
    )
    return np.sqrt(units.to_model(units.to_model(covariance).T).diagonal())


def test_bounds_and_an_offset_give_glmnets_model():
    bounds = [None, -0.7, 0, None], [0.9, None, None, 0]
    model = LogisticRegression(0.5, "elasticnet", bounds=bounds).fit(X, YES, offset=OFFSET)
    path = fit_path(X, YES, [0.1, 0.5], 0.5, bounds=bounds, offset=OFFSET)
    for coef, intercept, near in (
        (model.coef_[0], model.intercept_, 1e-7),
        (path.coef[1, 0], path.intercept[1], 1e-3),
    ):
        assert coef[[0, 1, 3]].tolist() == [0.9, -0.7, 0]
        assert [coef[2], intercept[0]] == pytest.approx([0.5353617781, 0.0315482241], abs=near)
    assert model.kkt_ < 1e-9
    assert model.lambda_ == path.lambdas[1] == pytest.approx(1 / 60)
    assert model.predict_proba(X, OFFSET)[:, 1].mean() == pytest.approx(YES.mean())
    with pytest.raises(UserError, match="fitted with an offset"):
        model.predict(X)


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("make", [lambda: correlated(60, 700), lambda: scattered(1500, 500)])
def test_wide_fits_keep_their_bounds(make, l1_ratio):
    X, y = make()
    model = LogisticRegression(3, "elasticnet", l1_ratio, bounds=(0, 0.05)).fit(X, y)
    w = model.coef_[0]
    slope = 3 * X.T @ (model.predict_proba(X)[:, 1] - y) + l1_ratio + (1 - l1_ratio) * w
    assert (w.min(), w.max()) == (0, 0.05)
    np.testing.assert_allclose(np.clip(w - slope, 0, 0.05), w, atol=1e-6)


def test_the_grid_starts_where_a_column_enters_beside_the_offset():
    coef = fit_path(X, YES, 20, offset=3 * X[:, 0] + 50).coef
    assert not coef[0].any()
    assert coef[1].any()


def test_ordered_classes_give_polrs_model():
    problem, result = ordinal(X, GRADE, offset=OFFSET)
    assert result.coef[0] == pytest.approx([2.160358, -2.185165, 1.242586, 0.378402], abs=1e-5)
    assert -result.intercept == pytest.approx([-0.965615, 0.576645, 2.035557], abs=1e-5)
    expected = [0.323666, 0.350737, 0.305153, 0.278138, 0.253952, 0.250195, 0.318980]
    assert standard_errors(problem, result) == pytest.approx(expected, abs=1e-5)


def test_the_housing_table(shared_data):
    table = pd.read_csv(shared_data / "housing.csv")
    columns = pd.get_dummies(table[["Infl", "Type", "Cont"]], dtype=float)
    columns = columns.drop(columns=["Infl_Low", "Type_Tower", "Cont_Low"])
    y = pd.Categorical(table["Sat"], ["Low", "Medium", "High"], ordered=True)
    problem, result = ordinal(columns, y, table["Freq"])
    high = list(columns).index("Infl_High")
    assert result.coef[0, high] == pytest.approx(1.288819, abs=2e-6)
    assert standard_errors(problem, result)[high] == pytest.approx(0.127156, abs=2e-6)
    assert -result.intercept == pytest.approx([-0.496135, 0.690708], abs=2e-6)


def test_the_test_of_proportional_odds_has_its_size_and_some_power():
    random = np.random.default_rng(0)

    def p_value(spread):
        X = random.normal(size=(300, 2)) + 5
        hidden = X[:, 0] - 5 + random.logistic(size=300) * np.exp(spread * (X[:, 1] - 5))
        test = proportional_odds_test(*ordinal(X, np.digitize(hidden, [-1, 0, 1.5])))
        assert test.df == 4
        return test.p_value

    assert kstest([p_value(0) for _ in range(100)], "uniform").pvalue > 0.01
    assert p_value(1) < 1e-3


@pytest.mark.parametrize("penalty", ["l2", "l1"])
def test_c_is_chosen_for_ordered_classes_in_their_stated_order(penalty):
    names = ["poor", "fair", "good", "best"]
    y = pd.Series(pd.Categorical.from_codes(GRADE, names, ordered=True))
    model = LogisticRegressionCV(12, penalty, ordered=True).fit(X, y, offset=OFFSET)
    assert model.classes_.tolist() == names
    assert model.coef_[0, :2] == pytest.approx([2.16, -2.19], abs=0.4)
    assert model.lambda_1se_ > model.lambda_min_ == model.lambda_
    with pytest.raises(UserError, match="ordered pandas Categorical"):
        model.fit(X, y.astype(str))


@pytest.mark.parametrize("present", [[0, 1, 3, 4], [1, 2, 3, 4], [0, 4], [2]])
def test_absent_ordered_classes_get_tiny_probabilities(present):
    y = np.array(present)[GRADE * len(present) // 4]
    problem = Problem(in_blocks(X, y, np.ones(120)), 5, np.ones(4), ordered=True)
    result = fit(problem, 1e-9, 0.5)
    p = family_of(5, True).probabilities(X @ result.coef.T + result.intercept)
    assert p.min() > 0
    np.testing.assert_allclose(p.mean(axis=0), np.bincount(y, minlength=5) / 120, atol=1e-6)
    assert solve_path(problem, 3, 1).intercept.shape == (3, 4)


def test_separation_of_ordered_classes_and_within_bounds():
    assert not separating_columns(*ordinal(X, GRADE))
    assert not separating_columns(*ordinal(np.c_[X, GRADE == 1], GRADE))
    assert separating_columns(*ordinal(np.c_[X, (GRADE == 3) & (ROW < 30)], GRADE)) == [4]
    for upper, expected in ((None, [4]), (0, [])):
        problem = problem_from_arrays(np.c_[X, YES & (ROW < 30)], YES, None, (), (None, upper))
        assert separating_columns(problem, fit(problem, math.inf, 0)) == expected


def test_firths_profiles_are_logistfs():
    problem = problem_from_arrays(np.c_[X[:, :2], YES & (ROW % 9 == 0)], YES, None, ())
    profile = profile_firth(problem, fit_firth(problem))
    assert profile.low == pytest.approx([1.100289, -2.072434, 0.546504, -0.603577], abs=1e-5)
    assert profile.high == pytest.approx([2.555629, -0.693982, 7.678303, 0.305686], abs=1e-5)
    assert profile.p_value == pytest.approx([5.44728e-9, 1.40648e-5, 0.0101683, 0.526393], rel=1e-4)


def test_the_endometrial_table(shared_data):
    table = np.loadtxt(shared_data / "endometrial.csv", delimiter=",", skiprows=1)
    problem = problem_from_arrays(table[:, :3], table[:, 3], None, ())
    profile = profile_firth(problem, fit_firth(problem))
    assert profile.low[[0, 2]] == pytest.approx([0.609724, -4.365183], abs=1e-5)
    assert profile.high[[0, 2]] == pytest.approx([7.854632, -1.232721], abs=1e-5)
    assert profile.p_value[0] == pytest.approx(0.009124, abs=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bounds": (1, 0)}, "leaves column 0 no value"),
        ({"bounds": (math.nan, 0)}, "no value"),
        ({"bounds": ([0, 0], 1)}, "each of X's 4 columns"),
        ({"bounds": 0}, r"\(lower, upper\)"),
        ({"offset": OFFSET[1:]}, "for each row"),
        ({"offset": OFFSET * math.inf}, "finite"),
        ({"offset": OFFSET, "y": GRADE}, r"row and class, in the shape \(120, 4\)"),
    ],
)
def test_bad_bounds_and_offsets_are_named(change, message):
    with pytest.raises(UserError, match=message):
        fit_path(**{"X": X, "y": YES} | change)
