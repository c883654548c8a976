"""Gaps, offsets and the choice of columns, against statsmodels and R."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.special import expit

import logitpath
from logitpath.errors import UserError

PLAIN = {"train.penalty": "none", "prepare.test_size": 0, "prepare.positive": 1}


def fitted(rows, target="y", **train):
    settings = train.pop("more", {}) | {f"train.{key}": value for key, value in train.items()}
    result = logitpath.fit(rows, target, PLAIN | settings)
    return result, result.coefficients.set_index("term")


def codes(result):
    return {each["code"]: each["values"] for r in result.records.values() for each in r.findings}


def confounded(n=1500, seed=0):
    """`b` has no effect of its own, and `a` is blank more often where `b` is high."""
    random = np.random.default_rng(seed)
    a = random.normal(size=n)
    b = 0.8 * a + 0.6 * random.normal(size=n)
    kind = random.choice(["p", "q", "r"], n)
    y = 1 * (random.random(n) < expit(1.5 * a + (kind == "q") - 0.5))
    rows = pd.DataFrame({"a": a, "b": b, "kind": kind, "y": y})
    blank = random.random((2, n)) < [expit(b - 1), np.full(n, 0.1)]
    return rows, rows.assign(a=rows.a.mask(blank[0]), kind=rows.kind.mask(blank[1]))


def test_without_a_penalty_the_complete_rows_are_fitted_and_all_are_scored():
    _, rows = confounded()
    result, table = fitted(rows)
    expected = smf.logit("y ~ a + b + kind", rows).fit(disp=0)
    order = ["Intercept", "a", "b", "kind[T.q]", "kind[T.r]"]
    assert_allclose(table.coefficient, expected.params[order], atol=1e-6)
    assert_allclose(table.std_error, expected.bse[order], rtol=1e-5)
    assert codes(result)["many_incomplete_rows"]["rows"] == len(rows) - expected.nobs
    assert np.isfinite(result.model.predict_proba(rows.fillna({"kind": "p"}))).all()
    assert "a=(missing)" in fitted(rows, penalty="l2")[1].index


def test_imputing_finds_the_truth_where_an_indicator_invents_a_risk_factor():
    whole, rows = confounded()
    assert fitted(rows, gaps="indicator")[1].p_value["b"] < 0.001
    imputed, known, complete = fitted(rows, gaps="impute")[1], fitted(whole)[1], fitted(rows)[1]
    assert imputed.p_value["b"] > 0.05
    assert (abs(imputed.coefficient - known.coefficient) < 1.5 * imputed.std_error).all()
    assert (imputed.std_error > known.std_error).all()
    assert imputed.std_error["kind=q"] < complete.std_error["kind=q"]


def test_imputing_equals_mice(shared_data):
    rows = pd.read_csv(shared_data / "pima_gaps.csv")[["glu", "bmi", "bp", "skin", "type"]]
    more = {"prepare.positive": "Yes"}
    table = fitted(rows, "type", gaps="impute", imputations=200, more=more)[1]
    table = table.loc[["glu", "bmi", "skin"]]
    assert (abs(table.coefficient - [0.0384, 0.074, 0.007]) < 0.15 * table.std_error).all()
    assert_allclose(table.std_error, [0.0058, 0.035, 0.023], rtol=0.08)


def test_too_few_complete_rows_name_the_column_and_the_cure():
    rows = confounded(200)[0].assign(rare=[1.5, 2.5, 4, 7, 3, 9] + [None] * 194)
    with pytest.raises(UserError, match=r'Only 6 .* impute, or .* "rare"'):
        fitted(rows)
    with pytest.raises(UserError, match=r'60% of the training rows have a gap in "a"'):
        fitted(rows.assign(a=rows.a.mask(rows.index < 120), rare=rows.b**2))


def test_a_column_that_the_penalty_spares_must_not_separate():
    rows = confounded(300)[0]
    rows = rows.assign(y=rows.y * (rows.kind != "p"))
    with pytest.raises(UserError, match=r'separated by "kind=p", so .* train.unpenalized'):
        fitted(rows, penalty="l2", unpenalized=["kind"])
    assert fitted(rows, penalty="l2", unpenalized=["a"])[1].coefficient.abs().max() < 10


def test_a_reference_level_that_separates_is_named():
    rows = confounded(300)[0]
    with pytest.raises(UserError, match=r'separated by "kind=p", so'):
        fitted(rows.assign(y=rows.y * (rows.kind != "p")))


def test_an_offset_equals_statsmodels_and_is_read_when_scoring():
    rows = confounded(400)[0]
    result, table = fitted(rows[["a", "b", "y"]], more={"prepare.offset": "b"})
    expected = smf.logit("y ~ a", rows, offset=rows.b).fit(disp=0)
    assert_allclose(table[["coefficient", "std_error"]].T, [expected.params, expected.bse], 1e-5)
    found = result.model.predict_proba(rows)[:, 1]
    assert_allclose(found, expected.predict(rows, offset=rows.b), atol=1e-7)
    null = smf.logit("y ~ 1", rows, offset=rows.b).fit(disp=0)
    statistics = result.table("fit_statistics").set_index("statistic").value
    assert statistics["null_deviance"] == pytest.approx(-2 * null.llf)


def test_each_terms_test_equals_refitting_without_it():
    rows = confounded(400)[0]
    tests = fitted(rows)[0].table("term_tests").set_index("term")
    whole, without = (smf.logit(f, rows).fit(disp=0) for f in ("y ~ a + b + kind", "y ~ a + b"))
    wald = whole.wald_test("kind[T.q], kind[T.r]", scalar=True)
    found = tests.loc["kind", ["df", "likelihood_ratio_chi2", "wald_chi2", "wald_p_value"]]
    assert_allclose(found, [2, 2 * (whole.llf - without.llf), wald.statistic, wald.pvalue], 1e-5)
    covariance = whole.cov_params().iloc[1:, 1:]
    inflation = covariance.a["a"] * np.linalg.inv(covariance)[2, 2]
    assert tests.vif["a"] == pytest.approx(inflation, rel=1e-5)


def test_tests_and_a_backward_choice_equal_r(shared_data):
    rows, more = pd.read_csv(shared_data / "birthwt.csv"), {"prepare.categorical": ["race"]}
    race = fitted(rows, "low", more=more)[0].table("term_tests").set_index("term").loc["race"]
    assert_allclose(
        race[["likelihood_ratio_chi2", "wald_chi2", "vif"]], [7.468, 7.116, 1.5103], 2e-4
    )
    result, _ = fitted(rows, "low", choose="backward", more=more)
    assert set(result.model.columns) == {"lwt", "race", "smoke", "ptl", "ht", "ui"}


def test_a_backward_choice_equals_refitting_without_each_column_in_turn():
    rows = confounded(200)[0]
    rows[list("uvw")] = np.random.default_rng(1).normal(size=(200, 3)) + rows[["y"]].values / 9

    def aic(columns):
        return smf.logit("y ~ " + " + ".join(columns), rows).fit(disp=0).aic

    kept = {*rows} - {"y"}
    while (best := min([kept, *(kept - {name} for name in kept)], key=aic)) != kept:
        kept = best
    assert 1 < len(kept) < 6
    assert {*fitted(rows, choose="backward", more={"prepare.folds": 2})[0].model.columns} == kept


def test_rows_left_out_for_their_gaps_have_no_say_in_the_lassos_choice():
    rows = confounded(400)[0]
    rows[list("uvw")] = np.random.default_rng(1).normal(size=(400, 3))
    # In the rows with a gap, three idle columns give the class away.
    rows.loc[:150, list("uvw")] += 4 * rows.loc[:150, ["y"]].values - 2
    rows.loc[:150, "a"] = np.nan
    assert fitted(rows, choose="lasso", select="1se")[0].model.columns == ["a", "kind"]


@pytest.mark.parametrize("choose", ["lasso", "backward"])
def test_choosing_keeps_whole_columns_and_refits_them(choose):
    rows = confounded(800)[0].drop(columns="b")
    rows[list("uvw")] = np.random.default_rng(1).normal(size=(800, 3))
    result, table = fitted(rows, choose=choose, max_columns=2)
    assert result.model.columns == ["a", "kind"] and "tests_after_choosing" in codes(result)
    assert_allclose(table.coefficient, fitted(rows[["a", "kind", "y"]])[1].coefficient, atol=1e-7)


@pytest.mark.parametrize(
    "train",
    [{"choose": "lasso", "penalty": "l2"}, {"choose": "backward"}, {"penalty": "l1", "C": "auto"}],
)
def test_no_choice_flatters_pure_noise(train):
    random = np.random.default_rng(3)
    rows = pd.DataFrame(random.normal(size=(150, 15))).add_prefix("x")
    metrics = (
        fitted(rows.assign(y=random.integers(2, size=150)), **train)[0].records["evaluate"].metrics
    )
    assert metrics["test_roc_auc_low"] < 0.5 < metrics["test_roc_auc_high"]


@pytest.mark.parametrize(
    "more",
    [{"prepare.folds": 2}, {"prepare.time": "t"}, {"prepare.folds": 2, "prepare.group": "site"}],
)
def test_a_fold_with_no_folds_of_its_own_still_chooses_C(more):
    rows = confounded(400)[0].assign(t=np.arange(400) // 7, site=np.arange(400) % 3)
    result, _ = fitted(rows, penalty="l2", C="auto", more=more)
    assert result.metrics["cv_roc_auc"] > 0.7 and "chosen_penalty" in codes(result)


def test_cautions_are_true():
    rows = confounded(400)[0].assign(skewed=np.random.default_rng(0).lognormal(size=400))
    assert not {"few_rows_decide", "few_events"} & set(codes(fitted(rows)[0]))
    rows.loc[5, "b"] = 1234.5
    assert codes(fitted(rows, penalty="l2")[0])["few_rows_decide"] == {"columns": ["b"]}
    assert codes(fitted(rows[:60], penalty="l2")[0])["few_events"]["terms"] == 5
