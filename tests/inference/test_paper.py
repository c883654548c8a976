"""The numbers for the public table are R's; `test_against_r` has more."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit

import logitpath
from logitpath.inference.hosmer_lemeshow import hosmer_lemeshow
from logitpath.report.methods import methods_paragraph
from logitpath.report.page import FIGURES, report_page
from logitpath.report.results import Results

ADJUSTED = ["odds_ratio", "low", "high"]
CRUDE = [f"crude_{name}" for name in ADJUSTED]
N = 400


def paper(rows, target, **settings):
    given = {name.replace("_", ".", 1): value for name, value in settings.items()}
    usual = {"train.penalty": "none", "prepare.test_size": 0, "prepare.folds": 2}
    return logitpath.fit(rows, target, usual | given)


def ratios(result, names, query):
    (found,) = result.table("odds_ratios").query(query)[names].to_numpy()
    return found


def p_values(result):
    return result.table("baseline").groupby("column").p_value.first()


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"age": random.normal(50, 9, N).round(), "kind": random.choice([*"abc"], N)}
    )
    rows["cost"] = random.lognormal(size=N).round(1) + 0.1
    rows["smoker"] = 2 * (random.random(N) < 0.3)
    rows["y"] = 1 * (random.random(N) < expit((rows.age - 50) / 9 + (rows.kind == "b") - 1))
    return rows


def test_birthwt(shared_data):
    births = pd.read_csv(shared_data / "birthwt.csv")
    result = paper(births, "low")
    assert_allclose(ratios(result, CRUDE, "level == 'white'")[1:], [0.1732387, 1.065522], 1e-5)
    smoke = ratios(
        result,
        ["crude_odds_ratio", "odds_ratio", "cases", "rows"],
        "term == 'smoke' and level == '1'",
    )
    assert_allclose(smoke, [2.021944, 2.557028, 30, 74], 1e-6)
    expected = [0.07834003, 0.01278224, 0.0003498685, 0.05161187, 0.081888]
    assert_allclose(p_values(result)[["age", "lwt", "ptl", "ht", "race"]], expected, 1e-5)
    statistics = result.table("fit_statistics").set_index("statistic").value
    assert statistics["hosmer_lemeshow_chi2"] == pytest.approx(3.943415)

    features = ["smoke", "race"]
    paired = paper(births, "low", prepare_features=features, scale_pairs=[features])
    found = ratios(
        paired, ADJUSTED, "term == 'smoke:race' and given == 'race = white' and level == '1'"
    )
    assert_allclose(found, [5.7575752, 1.78264949, 18.5957318], 3e-4)  # glm stops a step early
    as_levels = paper(
        births, "low", prepare_features=["ftv"], prepare_categorical=["ftv"], train_penalty="firth"
    )
    assert p_values(as_levels)["ftv"] == pytest.approx(0.2866289, abs=0.005)


def test_hosmer_lemeshow_on_new_rows_has_a_degree_of_freedom_for_each_group(rows):
    risk = np.random.default_rng(1).uniform(0.1, 0.8, N)
    tenths = rows.assign(risk=risk, n=1).groupby(pd.qcut(risk, 10))[["y", "risk", "n"]].sum()
    seen, expected = (np.r_[tenths[own], tenths.n - tenths[own]] for own in ("y", "risk"))
    chi2, p_value = stats.chisquare(seen, expected, ddof=9)
    test = hosmer_lemeshow(risk, rows.y.to_numpy(), fitted=False)
    assert_allclose(test, [chi2, 10, p_value])


def test_odds_ratios_equal_statsmodels_for_the_stated_step_and_both_values_of_a_yes_no(rows):
    result = paper(rows, "y", prepare_columns={"age": {"step": 10}})
    for names, formula in ((ADJUSTED, "age + kind + cost + smoker"), (CRUDE, "{}")):
        for query, column, name, step in (
            ("term == 'age'", "age", "age", 10),
            ("level == 'b'", "kind", "kind[T.b]", 1),
            ("level == '2' and reference == '0'", "smoker", "smoker", 2),
        ):
            fit = smf.logit(f"y ~ {formula.format(column)}", rows).fit(disp=0)
            expected = np.exp(step * np.r_[fit.params[name], fit.conf_int().loc[name]])
            assert_allclose(ratios(result, names, query), expected, 1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_baseline_of_counted_rows_equals_scipy_on_the_rows_written_out(rows, classes):
    rows["n"] = 1 + np.arange(N) % 3
    rows["y"] += (classes - 2) * (np.arange(N) % 2)
    result = paper(rows, "y", prepare_weight="n", prepare_weight_kind="counts")
    repeated = rows.loc[rows.index.repeat(rows.n)]
    ages, costs = ([own for _, own in repeated.groupby("y")[name]] for name in ("age", "cost"))
    expected = [
        stats.f_oneway(*ages, equal_var=False).pvalue,
        (stats.mannwhitneyu if classes == 2 else stats.kruskal)(*costs).pvalue,
        stats.chi2_contingency(pd.crosstab(repeated.kind.values, repeated.y.values)).pvalue,
    ]
    assert_allclose(p_values(result)[["age", "cost", "kind"]], expected, 1e-6)
    found = result.table("baseline").query("column == 'cost' and `class` == '1'")
    summary = costs[1].describe()[["count", "mean", "std", "25%", "50%", "75%"]]
    assert_allclose(found[["rows", "mean", "sd", "q1", "median", "q3"]], [summary])


def test_no_table_names_a_rare_level_or_summarises_a_few_people(rows):
    rows["town"] = [f"rare{at}" if at < 30 else "ab"[at % 2] for at in range(N)]
    rows["marker"] = np.where(
        (rows.y == 0) | (rows.y.cumsum() <= 2), rows.cost * 3 + rows.age % 7, np.nan
    )
    result = paper(
        rows,
        "y",
        prepare_features=["age", "town", "marker"],
        train_gaps="indicator",
        train_penalty="firth",
    )
    assert not any("rare" in text for text in result.records["evaluate"].tables.values())
    table = result.table("baseline")
    assert table.query("level == '(other)'").rows.iloc[0] == 30
    summaries = table.query("column == 'marker' and level == ''").set_index("class")["median"]
    assert summaries.dropna().index.tolist() == ["0"]


def test_a_column_that_was_not_chosen_keeps_its_crude_odds_ratio_unless_it_separates(rows):
    rows["sign"] = 1 * ((rows.y == 1) & (rows.y.cumsum() <= 2))
    result = paper(rows, "y", train_choose="lasso", train_max_columns=1)
    table = result.table("odds_ratios").groupby("term")[["crude_odds_ratio", "odds_ratio"]].count()
    assert table.loc[["age", "cost", "sign"]].to_numpy().tolist() == [[1, 1], [1, 0], [0, 0]]
    assert any('no crude odds ratio for "sign"' in finding for finding in result.findings)


def test_the_words_count_the_rows_that_were_fitted(rows):
    rows["age"] = rows.age.where((rows.index % 4 == 0) | (rows.index % 4 > 1) & (rows.y == 0))
    whole = rows.dropna()
    result = paper(rows, "y")
    stages = [result.records[name] for name in ("prepare", "scale", "train", "evaluate")]
    methods = methods_paragraph(Results(*stages))
    assert f"the other {len(whole)}, of which {whole.y.sum()} were cases" in methods
    assert "considered were age, kind, cost and smoker" in methods
    assert any(f"term: {whole.y.sum()} of the rows fitted" in text for text in result.findings)
    page = report_page(Results(*stages), {section: [] for section in FIGURES})
    assert f"learnt from {len(whole)} rows" in page


def test_a_grade_is_counted_value_by_value_and_tested_by_ranks(rows):
    rows["grade"] = np.select([rows.age < 38, rows.age < 62], [2, 3], 4)
    table = paper(rows, "y").table("baseline").query("column == 'grade' and `class` == '1'")
    assert table.rows.tolist()[1:] == pd.crosstab(rows.grade, rows.y)[1].tolist()
    assert set(table.test) == {"mann_whitney"}


def test_a_column_in_a_pair_is_tested_and_inflated_with_it(rows):
    shapes = {"scale_terms": {"age": {"shape": "spline"}}, "scale_pairs": [["age", "smoker"]]}
    result = paper(rows, "y", **shapes)
    tests = result.table("term_tests").set_index("term")
    assert tests.nonlinear_df[["age", "smoker", "age:smoker"]].tolist() == [4, 0, 2]
    shifted = paper(rows.assign(age=rows.age - 50), "y", **shapes).table("term_tests")
    assert_allclose(tests.vif, shifted.vif, 1e-5)
    assert tests.vif.max() < 1.5


def test_ordered_classes_share_their_events(rows):
    rows["y"] = np.where(rows.index < 12, 0, rows.y + 1)
    assert not any("Few events" in text for text in paper(rows, "y", train_ordered=True).findings)
    assert any("Few events" in text for text in paper(rows, "y").findings)


def test_a_nomogram_that_would_not_fit_is_said_to_be_missing(rows):
    result = paper(rows.assign(kind=[f"k{at % 25}" for at in range(N)]), "y", train_penalty="firth")
    assert any("no nomogram" in text for text in result.findings)


def test_a_gap_code_with_an_effect_of_its_own_is_not_called_missing(rows):
    coded = rows.assign(age=rows.age.mask(rows.index % 8 == 0, -999))
    effects = paper(coded, "y", train_penalty="l2", scale_shape="smooth").table("effects")
    assert set(effects.query("term == 'age'").level) == {"", "-999"}


def test_a_band_from_folds_by_time_is_as_wide_as_the_standard_error():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(1 * (random.random((1200, 12)) < 0.5)).add_prefix("x")
    rows = rows.assign(t=np.arange(1200) // 10, y=1 * (random.random(1200) < 0.5))
    result = paper(rows, "y", train_penalty="l2", prepare_time="t", prepare_folds=5)
    moved = result.table("effects").query("level == '1'")
    error = 4 / np.sqrt(1200)  # of a log odds ratio with four equal cells
    assert ((moved.high - moved.low) / 4).mean() == pytest.approx(error, rel=0.3)
