"""The prepare, scale and train stages against scikit-learn on the same rows."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from logitpath.errors import UserError
from logitpath.params.load import params_of
from logitpath.preparing.preparation import prepare
from logitpath.reading.sources import frame_sources
from logitpath.record import Record
from logitpath.rows.block import TEST
from logitpath.terms.learning import scale
from logitpath.training.run import train
from logitpath.wording import in_words

EXAMPLE = Path(__file__).resolve().parents[2] / "data/breast_cancer.csv"


def table(classes=2, rows=240):
    rng = np.random.default_rng(classes)
    X = rng.normal(size=(rows, 4)) + rng.normal(size=(rows, 1))
    scores = X @ rng.normal(size=(4, classes)) * 0.6 + np.arange(classes)[::-1]
    frame = pd.DataFrame(X * [1, 30, 0.01, 5] + [0, 100, 1, -3], columns=list("abcd"))
    return frame.assign(y=(scores + rng.gumbel(size=scores.shape)).argmax(axis=1))


def run(frame, prepared=None, **settings):
    """The fit, its record, and each row's fold."""
    given = {"prepare": {"data": "frame", "target": "y", **(prepared or {})}, "train": settings}
    params, record = params_of(given), Record(Path("train"))
    rows = prepare(params.prepare, frame_sources(frame), Record(Path("prepare")))
    trained = train(rows, scale(rows, params, Record(Path("scale"))), params, record)
    fold = np.empty(len(frame), int)
    for position, folds in rows.rows.collect(lambda block: (block.position, block.fold)):
        fold[position] = folds
    return trained, record, fold


def reference(frame, C, l1_ratio, weight=None, **options):
    solver = "saga" if l1_ratio else "newton-cholesky"
    model = LogisticRegression(C=C, l1_ratio=l1_ratio, solver=solver, tol=1e-12, **options)
    pipeline = make_pipeline(StandardScaler(), model.set_params(max_iter=200_000, random_state=0))
    weights = {f"{name}__sample_weight": weight for name in pipeline.named_steps}
    return pipeline.fit(frame.drop(columns="y"), frame["y"], **weights)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("penalty", "C", "l1_ratio"),
    [("l2", 0.5, 0), ("l1", 0.1, 1), ("elasticnet", 0.1, 0.5), ("none", np.inf, 0)],
)
def test_every_penalty_equals_scikit_learn(classes, penalty, C, l1_ratio):
    frame = table(classes)
    trained, record, fold = run(frame, penalty=penalty, C=min(C, 7))
    scaler, model = reference(frame[fold != TEST], C, l1_ratio)
    assert trained.model.coef * scaler.scale_ == pytest.approx(model.coef_, abs=1e-6)
    at_mean = trained.model.intercept + trained.model.coef @ scaler.mean_
    centred = at_mean - (classes > 2) * (at_mean - model.intercept_).mean()
    assert centred == pytest.approx(model.intercept_, abs=1e-6)
    assert record.metrics["kkt_residual"] < 1e-8


@pytest.mark.parametrize("solver", ["auto", "lbfgs", "saga"])
def test_the_example_equals_scikit_learn(solver):
    frame = pd.read_csv(EXAMPLE).rename(columns={"diagnosis": "y"})
    trained, _, fold = run(frame, solver=solver)
    scaler, model = reference(frame[fold != TEST], 1, 0)
    assert trained.model.coef * scaler.scale_ == pytest.approx(model.coef_, abs=1e-5)


def test_each_fold_learns_its_own_scaling_and_weights_reach_everything():
    frame, weight = table(), (np.arange(240) % 3 + 1) / 2
    _, record, fold = run(
        frame.assign(w=weight), {"weight": "w", "weight_kind": "sampling"}, C=0.02
    )
    losses, aucs, totals = [], [], []
    for k in range(5):
        inside, held = (fold != k) & (fold != TEST), fold == k
        fitted = reference(frame[inside], 0.02, 0, weight[inside])
        p = fitted.predict_proba(frame[held].drop(columns="y"))[:, 1]
        losses.append(log_loss(frame.y[held], p, sample_weight=weight[held]))
        aucs.append(roc_auc_score(frame.y[held], p, sample_weight=weight[held]))
        totals.append(weight[held].sum())
    assert record.metrics["cv_log_loss"] == pytest.approx(np.average(losses, weights=totals))
    assert record.metrics["cv_roc_auc"] == pytest.approx(np.average(aucs, weights=totals))


@pytest.mark.parametrize("classes", [2, 3])
def test_balanced_classes_change_the_fit_but_leave_probabilities_real(classes):
    frame = table(classes, rows=2000)
    trained, _, fold = run(frame, class_weight="balanced")
    scaler, model = reference(frame[fold != TEST], 1, 0, class_weight="balanced")
    assert trained.model.coef * scaler.scale_ == pytest.approx(model.coef_, abs=1e-6)
    odds = np.exp(trained.held_out.scores)
    first = 1 / (1 + odds[:, 0]) if classes == 2 else odds[:, 0] / odds.sum(axis=1)
    assert first.mean() == pytest.approx((frame.y == 0).mean(), abs=0.02)
    assert abs(first.mean() - 1 / classes) > 0.08
    training = frame[fold != TEST]
    shares = trained.model.predict_proba(training)
    assert shares.mean(axis=0) == pytest.approx(np.bincount(training.y) / len(training), abs=1e-9)


@pytest.mark.parametrize("times", [1, 1000])
def test_a_table_of_counts_is_scored_as_its_cases_are(times):
    # Berkeley's admissions of 1973 (Bickel, Hammel and O'Connell), as R's UCBAdmissions.
    counts = [512, 313, 89, 19, 353, 207, 17, 8, 120, 205, 202, 391]
    counts += [138, 279, 131, 244, 53, 138, 94, 299, 22, 351, 24, 317]
    cells = pd.DataFrame(product("ABCDEF", "MF", (1, 0)), columns=["dept", "sex", "y"])
    cases, record, _ = run(cells.loc[cells.index.repeat(counts)], {"test_size": 0}, penalty="none")
    expected = record.metrics["cv_roc_auc"]
    cells = cells.assign(n=np.multiply(counts, times)).rename_axis("row").reset_index()
    trained, record, _ = run(
        cells, {"test_size": 0, "weight": "n", "weight_kind": "counts"}, penalty="none"
    )
    assert trained.model.coef == pytest.approx(cases.model.coef, abs=1e-6)
    assert trained.held_out.weight.sum() == 4526 * times
    assert record.metrics["cv_roc_auc"] == pytest.approx(expected, abs=1e-9 if times == 1 else 0.01)


def test_separation_by_a_gap_names_the_gap():
    frame = table()
    frame.loc[0, "a"] = np.nan
    with pytest.raises(UserError, match=r'by "a=\(missing\)", so.*gaps to complete'):
        run(frame, {"test_size": 0}, penalty="none", gaps="indicator")


def test_auto_chooses_on_the_training_rows_alone_and_says_so():
    frame = table()
    _, best, fold = run(frame, C="auto", penalty="elasticnet", l1_ratio="auto")
    assert best.metrics["cv_log_loss"] == pytest.approx(
        min(best.table("cv_curve")["log_loss"]), 1e-3
    )
    assert "optimistic" in in_words(best.findings[0]) and set(best.table("path")["term"]) == set(
        "abcd"
    )
    frame.loc[fold == TEST, ["a", "b"]] *= -50
    _, again, _ = run(frame, C="auto", penalty="elasticnet", l1_ratio="auto")
    assert again.metrics == best.metrics
    _, simpler, _ = run(frame, C="auto", penalty="elasticnet", l1_ratio="auto", select="1se")
    assert simpler.metrics["C"] < best.metrics["C"]


def test_an_unpenalized_column_survives_any_penalty():
    trained, _, _ = run(table(), penalty="l1", C=1e-6, unpenalized=["b"])
    assert list(trained.model.coef[0] != 0) == [False, True, False, False]
    with pytest.raises(UserError, match="not a column or term"):
        run(table(), unpenalized=["e"])


def test_gradient_descent_logs_a_falling_loss_and_stopping_short_is_an_error():
    exact, _, _ = run(table())
    descended, record, _ = run(table(), solver="gd", tol=1e-9)
    assert descended.model.coef == pytest.approx(exact.model.coef, rel=1e-4)
    assert np.all(np.diff(record.series["gd_loss"]["values"]) <= 1e-15)
    with pytest.raises(UserError, match="max_iter"):
        run(table(), solver="lbfgs", max_iter=2)


def test_separation_in_one_fold_is_flagged_and_in_all_rows_is_an_error():
    frame = table()
    frame["marker"] = 0
    frame.loc[[*frame.index[frame.y == 1][:10], frame.index[frame.y == 0][0]], "marker"] = 1
    _, record, _ = run(frame, {"test_size": 0}, penalty="none")
    assert ['"marker"' in in_words(finding) for finding in record.findings] == [True]
    with pytest.raises(UserError, match=r'separated by "marker".*firth or l2'):
        run(frame.assign(marker=frame.marker * frame.y), {"test_size": 0}, penalty="none")
