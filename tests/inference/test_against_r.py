"""Every expected number here is R's, on the table that `rows` makes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import logitpath
from logitpath.blocks import Blocks, joined
from logitpath.rows.block import Rows
from logitpath.training import imputation
from logitpath.training.gaps import gap_cells

ADJUSTED = ["odds_ratio", "low", "high", "p_value"]
CRUDE = [f"crude_{name}" for name in ADJUSTED]


@pytest.fixture(scope="module")
def rows():
    random, n = np.random.default_rng(0), 300
    rows = pd.DataFrame({"age": random.integers(20, 81, n), "smoke": random.integers(2, size=n)})
    rows["dose"] = np.exp(random.uniform(0, 4, n) + rows.age / 80).round(1)
    rows["ward"] = random.choice(["east", "north", "west"], n)
    score = ((rows.age - 45) / 25) ** 2 + np.log(rows.dose) / 2 + random.logistic(size=n)
    score += rows.smoke * (0.5 + (rows.ward == "west"))
    rows["y"], rows["grade"] = 1 * (score > 2.5), np.searchsorted([1.5, 3], score)
    rows["rare"] = 1 * ((rows.y == 1) & (rows.y.cumsum() <= 7))
    return rows.assign(w=random.uniform(1, 5, n).round(2))


def fitted(rows, formula, settings=None):
    target, *features = formula.replace("~", "+").split(" + ")
    usual = {"train.penalty": "none", "prepare.folds": 2, "prepare.features": features}
    return logitpath.fit(rows, target, usual | (settings or {}))


def assert_ratios(result, names, query, expected):
    assert_allclose(result.table("odds_ratios").query(query)[names], [expected], rtol=1e-5)


@pytest.fixture(scope="module")
def as_lrm(rows):
    """lrm(y ~ rcs(age, 4) + log(dose) + smoke * ward)"""
    terms = {"age": {"shape": "spline"}, "dose": {"shape": "log"}}
    settings = {"scale.terms": terms, "scale.pairs": [["smoke", "ward"]]}
    return fitted(rows, "y ~ age + dose + smoke + ward", settings)


def test_odds_ratios_of_curves_and_pairs_equal_the_contrasts_of_rms(as_lrm):
    age, at_76 = "level == '76' and reference == '53'", [2.654546, 1.254305, 5.617943, 0.01070052]
    assert_ratios(as_lrm, ADJUSTED, age, at_76)
    assert_ratios(as_lrm, CRUDE, age, [3.063976, 1.520056, 6.176055, 0.001743197])
    assert_ratios(as_lrm, ADJUSTED, "term == 'dose'", [1.269978, 1.079252, 1.49441, 0.003994999])
    west = "given == 'ward = west' and level == '1'"
    assert_ratios(as_lrm, ADJUSTED, west, [5.060861, 2.19107, 11.68941, 0.0001468052])
    drawn = as_lrm.table("effects").query("term == 'age' and x == 76")
    assert_allclose(np.exp(drawn[["log_odds", "low", "high"]]), [at_76[:3]], rtol=1e-5)
    assert as_lrm.coefficients.query("column == 'age'").odds_ratio.isna().all()


def test_whole_terms_are_tested_as_by_anova_and_inflated_as_by_car(as_lrm):
    tests = as_lrm.table("term_tests").set_index("term").loc[["age", "smoke", "smoke:ward"]]
    assert_allclose(tests.wald_chi2, [12.314192, 14.593646, 9.292931], rtol=1e-6)
    assert_allclose(tests.likelihood_ratio_chi2, [12.811386, 15.744749, 9.557954], rtol=1e-6)
    assert tests.nonlinear_chi2["age"] == pytest.approx(6.605481)
    assert_allclose(tests.vif, [1.128478, 1.12517, 1.12517], rtol=1e-6)
    statistics = as_lrm.table("fit_statistics").set_index("statistic").value
    assert statistics["hosmer_lemeshow_chi2"] == pytest.approx(5.349232)


def test_the_nomogram_equals_that_of_rms(as_lrm):
    """nomogram(fit, age = 20:80, dose = c(1, 10, 200), fun = plogis)"""
    table = as_lrm.table("nomogram")
    for query, points in {
        "column == 'age' and value in (20, 40, 60, 80)": [46.52558, 0.30007, 38.71869, 78.55558],
        "column == 'dose' and value in (1, 10, 200)": [0, 43.4588, 100],
        "by_level == '0'": [29.50112, 1.73647, 0],
        "by_level == '1'": [23.0424, 8.79643, 88.75984],
    }.items():
        assert_allclose(table.query(query).points, points, rtol=0, atol=1e-4)
    totals = table.query("kind == 'probability' and value in (0.3, 0.5, 0.9)").points
    assert_allclose(totals, [77.6538, 124.0333, 244.3052], rtol=0, atol=1e-3)


def in_turn(blocks, schema, times, seed):
    """Imputations that R can repeat: the kth fills a column's gaps with its values from 20k on."""
    rows = Rows(*joined(vars(block).values() for block in blocks.collect(lambda block: block)))
    rows = rows.take(np.argsort(rows.position))
    versions = []
    for k in range(times):
        filled = replace(rows, numbers=rows.numbers.copy(), codes=rows.codes.copy())
        columns = [*filled.numbers.T, *filled.codes.T]
        for column, gaps in zip(columns, gap_cells(rows, schema).T, strict=True):
            column[gaps] = np.resize(np.roll(column[~gaps], -20 * k), gaps.sum())
        versions.append(Blocks([filled]))
    return versions


def test_imputations_are_pooled_as_by_mice(rows, monkeypatch):
    """pool, pool.scalar for the curve's contrast, and D1, on the same completed tables."""
    monkeypatch.setattr(imputation, "imputed", in_turn)
    at = rows.index
    rows = rows.assign(age=rows.age.mask(at % 4 == 1), ward=rows.ward.mask(at % 7 == 3))
    settings = {"train.gaps": "impute", "train.imputations": 5}
    settings["scale.terms"] = {"age": {"shape": "spline", "knots": [25, 40, 60, 75]}}
    result = fitted(rows, "y ~ age + ward + smoke", settings)
    age, west = "level == '76' and reference == '52'", "level == 'west'"
    assert_ratios(result, ADJUSTED, age, [3.309861, 1.441954, 7.597452, 0.005425453])
    assert_ratios(result, CRUDE, age, [3.285451, 1.497152, 7.209815, 0.003397379])
    assert_ratios(result, ADJUSTED, west, [1.244775, 0.6252354, 2.478211, 0.526177])
    assert_ratios(result, CRUDE, west, [1.16958, 0.6401067, 2.137015, 0.608229])
    smoke = result.coefficients.set_index("term").loc["smoke", ["std_error", "p_value"]]
    assert_allclose(smoke.astype(float), [0.2454629, 0.03577971], rtol=1e-5)
    tests = result.table("term_tests").set_index("term").loc[["age", "ward"]]
    assert_allclose(tests.wald_chi2 / tests.df, [3.907708, 1.39332], rtol=1e-5)
    assert_allclose(tests.wald_p_value, [0.01060898, 0.2541156], rtol=1e-5)


def test_firths_intervals_equal_logistfs(rows):
    result = fitted(rows, "y ~ rare + age", {"train.penalty": "firth"})
    assert_ratios(result, ADJUSTED, "level == '1'", [24.52181, 2.851189, 3217.988, 0.001174304])
    assert_ratios(result, CRUDE, "level == '1'", [19.58824, 2.350609, 2550.953, 0.002498985])
    tests = result.table("term_tests").set_index("term")
    assert tests.likelihood_ratio_p_value["rare"] == pytest.approx(0.001174304, rel=1e-5)
    assert_allclose(result.table("baseline").query("column == 'rare'").p_value, 0.003245776, 1e-6)


def test_ordered_classes_equal_polr(rows):
    result = fitted(rows, "grade ~ smoke + age", {"train.ordered": True})
    assert_ratios(result, ADJUSTED, "level == '1'", [1.638226, 1.071685, 2.504265, 0.02262509])
    assert_ratios(result, CRUDE, "level == '1'", [1.713534, 1.125345, 2.609152, 0.0120585])


def test_several_classes_equal_multinom(rows):
    result, query = fitted(rows, "grade ~ smoke + age"), "level == '1' and `class` == '2'"
    assert_ratios(result, ADJUSTED, query, [1.969789, 1.098565, 3.531943, 0.02287623])
    assert_ratios(result, CRUDE, query, [2.019512, 1.141551, 3.57271, 0.01574346])


def test_sampling_weights_equal_survey(rows):
    weights = {"prepare.weight": "w", "prepare.weight_kind": "sampling"}
    result = fitted(rows, "y ~ smoke + age", weights)
    assert_ratios(result, ADJUSTED, "level == '1'", [1.550452, 0.9368981, 2.56581, 0.08794278])
    assert_ratios(result, CRUDE, "level == '1'", [1.549316, 0.9432334, 2.544843, 0.08378247])
    cases = fitted(rows, "y ~ ward", weights).table("baseline").query("`class` == '1'")
    assert_allclose(cases.share, [0.2795297, 0.2867284, 0.4337418], rtol=1e-6)
    assert_allclose(cases.statistic, 3.393338, rtol=1e-5)
    assert cases.rows.sum() == rows.y.sum()


def test_the_smooth_calibration_curve_is_lowess(rows):
    """lowess(fitted, y, iter = 0), as in rms's `calibrate`."""
    result = fitted(rows, "y ~ age + smoke", {"evaluate.bootstrap": 1})
    curve = result.table("corrected_calibration").iloc[[0, 12, 24, 37, 49]]
    assert_allclose(curve.predicted, [0.2397389, 0.3393086, 0.4388782, 0.5467453, 0.6463149], 1e-5)
    assert_allclose(curve.apparent, [0.19759, 0.33738, 0.45146, 0.54045, 0.61251], atol=1e-3)
