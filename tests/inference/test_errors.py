import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.special import expit, softmax

from logitpath.inference import sandwich as pulls
from tests.evaluation.project import evaluated, frame, statistics

N = 300


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"dose": random.normal(size=N), "year": random.integers(1990, 2020, N)})
    rows["kind"] = random.choice(["a", "b", "c"], N)
    rows["y"] = 1 * (random.random(N) < expit(rows.dose + (rows.kind == "b") - 1.5))
    return rows


def design(rows):
    terms = pd.get_dummies(rows[["dose", "year", "kind"]], drop_first=True, dtype=float)
    return sm.add_constant(terms).to_numpy()


def fitted(folder, rows, train=None, **prepare):
    record = evaluated(folder, rows, {"penalty": "none"} | (train or {}), test_size=0, **prepare)
    return record, frame(record, "coefficients")


def sandwich(X, y, weight, group):
    """Its standard errors, written out for dense rows."""
    p = sm.GLM(y, X, sm.families.Binomial(), var_weights=weight).fit(tol=1e-12).fittedvalues
    bread = np.linalg.inv(X.T * np.asarray(weight * p * (1 - p)) @ X)
    scores = pd.DataFrame(X * np.asarray(weight * (y - p))[:, None]).groupby(group).sum().to_numpy()
    return np.sqrt(np.diag(bread @ scores.T @ scores @ bread))


def test_classical_inference_equals_statsmodels_on_the_repeated_rows(tmp_path, rows):
    rows["n"] = 1 + np.arange(N) % 3
    record, table = fitted(tmp_path, rows, weight="n", weight_kind="counts")
    repeated = rows.loc[rows.index.repeat(rows.n)]
    fit = sm.Logit(repeated.y.to_numpy(), design(repeated)).fit(disp=0, tol=1e-12)
    expected = np.c_[fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int()]
    columns = ["coefficient", "std_error", "z", "p_value", "ci_low", "ci_high"]
    assert_allclose(table[columns], expected, rtol=1e-5)
    assert_allclose(table[["odds_ratio_low", "odds_ratio_high"]], np.exp(fit.conf_int()), rtol=1e-4)
    names = ["aic", "bic", "mcfadden_r2", "likelihood_ratio_chi2", "likelihood_ratio_p_value"]
    expected = [fit.aic, fit.bic, fit.prsquared, fit.llr, fit.llr_pvalue]
    assert_allclose(statistics(record)[names], expected, rtol=1e-6)
    nagelkerke = (1 - np.exp(-fit.llr / fit.nobs)) / (1 - np.exp(2 * fit.llnull / fit.nobs))
    assert statistics(record)["nagelkerke_r2"] == pytest.approx(nagelkerke)
    assert record.facts["standard_errors"] == "classical"


def test_groups_get_cluster_robust_errors(tmp_path, rows, monkeypatch):
    rows["patient"] = np.arange(N) // 2
    record, table = fitted(tmp_path, rows, group="patient")
    cluster = {"groups": rows.patient, "use_correction": False}
    fit = sm.Logit(rows.y, design(rows)).fit(disp=0, cov_type="cluster", cov_kwds=cluster)
    assert_allclose(table.std_error, fit.bse * np.sqrt(150 / 149), rtol=1e-5)
    wald = fit.wald_test(np.eye(5)[1:], scalar=True).statistic * 149 / 150
    assert statistics(record)["wald_chi2"] == pytest.approx(wald, rel=1e-5)
    assert record.facts["standard_errors"] == "cluster-robust"
    assert "aic" not in statistics(record)

    monkeypatch.setattr(pulls, "MANY_GROUPS", 100)
    monkeypatch.setattr(pulls, "MANY_SUMS", 0)
    assert_allclose(fitted(tmp_path, rows, group="patient")[1].std_error, table.std_error, rtol=0.2)


def test_a_few_groups_never_shrink_an_error(tmp_path, rows):
    record, table = fitted(tmp_path, rows.assign(site=rows.kind), group="site")
    ungrouped = sandwich(design(rows), rows.y, np.ones(N), rows.index)
    grouped = sandwich(design(rows), rows.y, np.ones(N), rows.kind) * np.sqrt(3 / 2)
    assert_allclose(table.std_error, np.maximum(ungrouped, grouped), rtol=1e-5)
    assert {"level": "warning", "code": "few_groups", "values": {"groups": 3}} in record.findings
    tests = frame(record, "term_tests", "term").wald_p_value
    assert_allclose(tests[["dose", "year"]], table.p_value[1:3])


def test_sampling_weights_get_robust_errors(tmp_path, rows):
    rows["w"] = np.random.default_rng(1).uniform(50, 300, N).round(2)
    record, table = fitted(tmp_path, rows, weight="w")
    expected = sandwich(design(rows), rows.y, rows.w, rows.index) * np.sqrt(N / (N - 1))
    assert_allclose(table.std_error, expected, rtol=1e-5)
    assert record.facts["standard_errors"] == "robust"


def test_class_weights_get_robust_errors_in_which_counts_still_count(tmp_path, rows):
    rows["n"] = 1 + np.arange(N) % 3
    record, table = fitted(
        tmp_path, rows, {"class_weight": "balanced"}, weight="n", weight_kind="counts"
    )
    rows = rows.loc[rows.index.repeat(rows.n)].reset_index()
    weight = 1 / rows.groupby("y").y.transform("size")
    assert_allclose(table.std_error, sandwich(design(rows), rows.y, weight, rows.index), rtol=1e-5)
    p = expit(design(rows) @ table.coefficient.to_numpy())
    assert p.mean() == pytest.approx(rows.y.mean(), abs=0.02)
    deviance = -2 * np.log(np.where(rows.y, p, 1 - p)).sum()
    assert statistics(record)["deviance"] == pytest.approx(deviance)


@pytest.mark.parametrize("grouped", [False, True])
def test_three_classes_with_sparse_terms_get_robust_errors(tmp_path, grouped):
    random, n = np.random.default_rng(0), 2400
    rows = pd.DataFrame({"x": random.normal(size=n), "y": random.integers(3, size=n)})
    rows["town"], rows["w"] = [f"t{i % 55:02}" for i in range(n)], 0.5
    group = np.arange(n) // (3 if grouped else 1)
    prepare = {"group": "g"} if grouped else {}
    rows = rows.assign(g=group) if grouped else rows
    _, table = fitted(tmp_path, rows, weight="w", folds=2, **prepare)

    X = np.c_[np.ones(n), rows.x, pd.get_dummies(rows.town, drop_first=True)]
    model, beta = sm.MNLogit(rows.y.to_numpy(), X), table.coefficient.to_numpy()
    assert np.abs(model.score(beta)).max() < 1e-5
    residuals = np.eye(3)[rows.y] - softmax(np.c_[np.zeros(n), X @ beta.reshape(2, -1).T], axis=1)
    scores = pd.DataFrame(np.hstack([X * residuals[:, [own]] for own in (1, 2)])).groupby(group)
    influence = scores.sum().to_numpy() @ np.linalg.inv(model.hessian(beta))
    correction = 800 / 799 if grouped else n / (n - 1)
    assert_allclose(table.std_error, np.sqrt(correction * (influence**2).sum(axis=0)), rtol=1e-6)


def test_an_aliased_term_is_named_and_changes_nothing(tmp_path, rows):
    _, plain = fitted(tmp_path, rows)
    record, table = fitted(tmp_path, rows.assign(total=rows.dose + rows.year))
    assert record.facts["aliased"] == ["total"] and statistics(record)["df"] == 4
    numbers = ["coefficient", "std_error", "p_value"]
    assert table[numbers].iloc[-1].isna().all()
    assert_allclose(table[numbers][:-1], plain[numbers], rtol=1e-6)


def test_firths_likelihood_ratio_is_the_penalised_one(tmp_path, rows):
    record, table = fitted(tmp_path, rows, {"penalty": "firth"})
    model = sm.Logit(rows.y, design(rows))

    def deviance(beta):
        return -2 * model.loglike(beta) - np.linalg.slogdet(-model.hessian(beta))[1]

    null = minimize_scalar(lambda intercept: deviance(np.eye(5)[0] * intercept), (-2, 0)).fun
    expected = null - deviance(table.coefficient.to_numpy())
    assert statistics(record)["likelihood_ratio_chi2"] == pytest.approx(expected)
