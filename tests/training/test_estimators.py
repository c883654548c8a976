import re
from pathlib import Path

import numpy as np
import pytest
from sklearn import linear_model
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from logitpath import LogisticRegression, LogisticRegressionCV
from logitpath.errors import UserError
from tests.solver.problems import correlated


@parametrize_with_checks(
    [LogisticRegression(), LogisticRegression(penalty="l1"), LogisticRegressionCV(Cs=3, cv=2)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
@pytest.mark.parametrize("class_weight", [None, "balanced", {"a": 3}])
def test_values_and_shapes_are_scikit_learns(load, class_weight):
    X, y = load(return_X_y=True)
    X, y, weight = scale(X), np.array(list("cab"))[y], 1 + np.arange(len(y)) % 3
    ours = LogisticRegression(class_weight=class_weight).fit(X, y, weight)
    theirs = linear_model.LogisticRegression(
        class_weight=class_weight, solver="newton-cg", tol=1e-12
    ).fit(X, y, weight)
    assert ours.kkt_ < 1e-8
    for name in ("coef_", "intercept_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 0, 1e-6, strict=True)
    for name in ("decision_function", "predict_proba", "predict_log_proba"):
        expected = getattr(theirs, name)(X / 4)
        np.testing.assert_allclose(getattr(ours, name)(X / 4), expected, 0, 1e-5, strict=True)
    assert np.array_equal(ours.predict(X), theirs.predict(X))


def test_in_a_pipeline_and_a_grid_search():
    X, y = load_breast_cancer(return_X_y=True)
    grid = {"logisticregression__C": [1e-4, 1], "logisticregression__penalty": ["l1", "l2"]}
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss").fit(X, y)
    assert search.best_params_["logisticregression__C"] == 1
    assert search.best_score_ > -0.1


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_cv_scores_as_a_grid_search_does_and_refits_exactly(class_weight):
    X, y = correlated(300, 20, lead=1)
    Cs, groups = [0.01, 0.1, 1, 10], np.arange(300) // 10
    settings = {"penalty": "l1", "class_weight": class_weight}
    model = LogisticRegressionCV(Cs, cv=GroupKFold(3), **settings).fit(X, y, groups=groups)
    refit = LogisticRegression(model.C_, **settings).fit(X, y)
    np.testing.assert_allclose(model.coef_, refit.coef_, atol=1e-6)
    if class_weight is None:
        search = GridSearchCV(refit, {"C": Cs}, scoring="neg_log_loss", cv=GroupKFold(3))
        expected = -search.fit(X, y, groups=groups).cv_results_["mean_test_score"]
        np.testing.assert_allclose(model.cv_curve_["log_loss"], expected, atol=1e-4)


def test_unpenalized_takes_column_names():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    model = LogisticRegression(1e-8, "l1", unpenalized=["mean texture"]).fit(X, y)
    assert list(X.columns[model.coef_[0] != 0]) == ["mean texture"]
    with pytest.raises(UserError, match='Did you mean "mean texture"'):
        LogisticRegression(unpenalized=["mean textur"]).fit(X, y)


def test_an_l1_ratio_that_would_be_ignored_is_not_passed_in_silence():
    with pytest.warns(UserWarning, match="elasticnet"):
        LogisticRegression(l1_ratio=0.5).fit(*correlated(50, 2))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LogisticRegression(penalty="lasso"), "penalty must be one of"),
        (LogisticRegression(C="auto"), "LogisticRegressionCV"),
        (LogisticRegression(class_weight={0: -1}), "negative"),
        (LogisticRegressionCV(penalty=None), "no C to choose"),
        (LogisticRegressionCV(select="best"), "1se"),
        (LogisticRegressionCV(Cs=0), "at least one"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(UserError, match=message):
        model.fit(*correlated(50, 2))


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert (tmp_path / "path.png").stat().st_size > 10_000
