"""Logarithms, splines and pairs, against R and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.special import expit

import logitpath
from logitpath.errors import UserError
from logitpath.terms.curve import Values
from logitpath.terms.kinds.spline import _placed

PLAIN = {"train.penalty": "none", "prepare.test_size": 0, "prepare.folds": 2}


@pytest.fixture(scope="module")
def rows():
    random, n = np.random.default_rng(0), 900
    rows = pd.DataFrame({"x": random.lognormal(size=n), "z": random.normal(size=n)})
    rows["a"], rows["b"] = random.choice(["p", "q", "r"], n), random.choice(["s", "t"], n)
    return rows.assign(y=1 * (random.random(n) < expit(np.log(rows.x) + rows.z * (rows.a == "q"))))


def test_logarithms_and_pairs_equal_statsmodels(rows, tmp_path):
    shapes = {"scale.terms.X.shape": "log", "scale.pairs": [["z", "a"], ["a", "b"], ["x", "z"]]}
    result = logitpath.fit(rows, "y", PLAIN | shapes)
    expected = smf.logit("y ~ np.log(x) * z + z * a + a * b", rows).fit(disp=0)
    result.save_model(tmp_path / "model.json")
    model, table = logitpath.load(tmp_path / "model.json"), result.coefficients.set_index("term")
    assert_allclose(model.predict_proba(rows)[:, 1], expected.predict(rows), atol=1e-7)
    ours, theirs = ["log(x)", "z:a=q", "a=r:b=t"], ["np.log(x)", "z:a[T.q]", "a[T.r]:b[T.t]"]
    assert_allclose(table.std_error[ours], expected.bse[theirs], rtol=1e-5)
    assert result.table("term_tests").set_index("term").df[["a", "z:a"]].tolist() == [6, 2]

    odd = rows[:3].assign(x=[0, -5, None], a=["p", "new", None])
    with pytest.warns(UserWarning, match="unseen"):
        moves, scores = model.explain(odd), model.decision_function(odd)
    assert_allclose(moves.sum(axis=1), scores)
    assert_allclose(moves.loc[1, ["a", "z:a", "a:b"]], 0, atol=1e-12)


def test_a_spline_spans_the_natural_cubic_splines_of_its_knots(rows):
    knots = [0.3, 1, 2, 5]
    result = logitpath.fit(rows[["x", "y"]], "y", PLAIN | {"scale.terms.x.knots": knots})
    formula = "y ~ 0 + cr(x, knots=[1, 2], lower_bound=0.3, upper_bound=5)"
    inside = rows[rows.x.between(0.3, 5)]
    within = logitpath.fit(inside[["x", "y"]], "y", PLAIN | {"scale.terms.x.knots": knots})
    expected = smf.logit(formula, inside).fit(disp=0).predict(inside)
    assert_allclose(within.model.predict_proba(inside)[:, 1], expected, atol=1e-6)
    curved = smf.logit(formula.replace("0 + ", "x + ") + ".values[:, 1:3]", inside).fit(disp=0)
    found = within.table("term_tests").set_index("term").nonlinear_chi2["x"]
    assert found == pytest.approx(curved.wald_test(np.eye(4)[2:], scalar=True).statistic, rel=1e-4)
    assert np.diff(result.model.decision_function({"x": [6, 8, 10]}), 2) == pytest.approx(
        0, abs=1e-9
    )


@pytest.mark.parametrize(
    ("values", "count", "knots"),
    [  # from Hmisc's rcspline.eval
        (np.arange(200) ** 2, 3, [396.1, 9900.5, 32076.9]),
        (np.arange(60) ** 2, 4, [16, 426.65, 1470.95, 3025]),
        (np.r_[np.zeros(100), np.arange(1, 201)], 4, [1, 11.9, 101, 190.1]),
        (np.arange(300) % 6, 5, [1, 2, 3, 4]),
    ],
)
def test_knots_are_those_of_rms(values, count, knots):
    distinct, cases = np.unique(values * 1.0, return_counts=True)
    assert_allclose(np.unique(_placed(Values(distinct, cases, False), count)), knots)


def test_a_spline_and_a_pair_equal_rms(shared_data):
    pima = pd.read_csv(shared_data / "pima_test.csv")[["age", "glu", "bmi", "type"]]
    result = logitpath.fit(pima, "type", PLAIN | {"scale.terms.age.shape": "spline"})
    found = result.model.predict_proba({"age": [25, 40, 60], "glu": [120] * 3, "bmi": [32] * 3})
    assert_allclose(found[:, 1], [0.190636, 0.466804, 0.331824], atol=1e-6)
    age = result.table("term_tests").set_index("term").loc["age"]
    assert_allclose(
        age[["wald_chi2", "df", "nonlinear_chi2", "nonlinear_df"]], [25.34, 3, 15.87, 2], 1e-3
    )

    births = pd.read_csv(shared_data / "birthwt.csv")[["smoke", "race", "low"]]
    paired = {"scale.pairs": ["smoke", "race"], "prepare.categorical": ["race"]}
    tests = logitpath.fit(births, "low", PLAIN | paired).table("term_tests").set_index("term")
    assert tests.likelihood_ratio_p_value["smoke:race"] == pytest.approx(0.206291, abs=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scale.terms.z.shape": "log"}, "0 or less"),
        ({"scale.terms.a.shape": "spline"}, "is a category"),
        ({"scale.pairs": [["x", "zz"]]}, 'not among the features. Did you mean "z"'),
        ({"scale.pairs": [["x", "x"]]}, "pairs of columns"),
        ({"scale.pairs": [["z", "x"]]}, "also a column's name"),
    ],
)
def test_an_impossible_term_is_named(rows, settings, message):
    with pytest.raises(UserError, match=message):
        logitpath.fit(rows.assign(**{"z:x": rows.z * rows.x}), "y", settings)
