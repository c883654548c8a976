import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

import logitpath
from logitpath.files import read_json
from logitpath.rows.prepared import Prepared
from logitpath.training.trained import Trained
from logitpath.wording import in_words
from tests.evaluation.project import evaluated, frame

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def table(n=400, classes=("no", "yes"), columns="abc"):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({name: random.normal(10, 3, n).round(3) for name in columns})
    effects = np.random.default_rng(1).normal(size=(len(columns), len(classes)))
    pull = (rows - 10).to_numpy() / 3 @ effects + random.gumbel(size=(n, len(classes)))
    return rows.assign(y=np.array(classes)[pull.argmax(axis=1)])


def positions(blocks):
    return np.concatenate(blocks.collect(lambda rows: rows.position))


def rows_tested(folder, rows):
    return rows.iloc[positions(Prepared.load(folder / "data/prepared").test())]


def findings(record):
    return " ".join(in_words(finding) for finding in record.findings)


def test_the_scores_are_those_of_the_saved_model(tmp_path, capsys):
    rows = table().assign(sex=["f", "m"] * 200)
    settings = {"threshold": "youden", "subgroups": ["sex"]}
    record = evaluated(tmp_path, rows, None, settings, drop=["sex"], positive="no")
    model, test = logitpath.load(tmp_path / "reports/model.json"), rows_tested(tmp_path, rows)
    y, p = test.y == "no", model.predict_proba(test)[:, 1]
    flat = read_json(tmp_path / "reports/metrics.json")

    assert flat["threshold"] == model.threshold != 0.5
    assert flat["test_roc_auc"] == pytest.approx(metrics.roc_auc_score(y, p))
    assert flat["test_log_loss"] == pytest.approx(metrics.log_loss(y, p))
    assert flat["test_f1"] == pytest.approx(metrics.f1_score(y, model.predict(test) == "no"))
    assert {"C", "cv_roc_auc", "cv_log_loss"} < flat.keys()
    confusion = frame(record, "confusion", "actual", "predicted")["count"]
    assert confusion["no", "yes"] == (y & (p < model.threshold)).sum()
    for sex, row in frame(record, "subgroups", "level").iterrows():
        own = test.sex == sex
        assert (row.rows, row.positives) == (own.sum(), y[own].sum())
        assert row.roc_auc == pytest.approx(metrics.roc_auc_score(y[own], p[own]))
    assert 'positive class "no": AUC' in capsys.readouterr().out.splitlines()[-1]


def test_the_test_rows_have_no_part_in_the_threshold(tmp_path):
    rows, settings = table(), {"threshold": "f1"}
    before = evaluated(tmp_path, rows.assign(t=np.arange(400)), None, settings, time="t")
    rows.loc[rows_tested(tmp_path, rows).index, list("abc")] *= -1
    after = evaluated(tmp_path, rows.assign(t=np.arange(400)), None, settings, time="t")
    assert after.metrics["threshold"] == before.metrics["threshold"]
    assert after.metrics["test_f1"] != before.metrics["test_f1"]


def test_out_of_fold_subgroups_line_up_with_their_rows(tmp_path):
    rows = table().assign(w=np.arange(400) % 3, high=lambda rows: rows.a > 10)
    settings = {"threshold": "youden", "subgroups": ["high"]}
    record = evaluated(
        tmp_path, rows, None, settings, test_size=0, weight="w", weight_kind="counts"
    )
    expected = (rows.w * (rows.y == "yes")).groupby(rows.high).sum()
    assert list(frame(record, "subgroups").positives) == list(expected)
    assert record.facts["evaluated_on"] == "out_of_fold"
    assert record.facts["cross_fitted"]


def test_a_penalised_fit_shows_stability_and_no_p_values(tmp_path):
    rows = table(columns="abcdefgh")
    record = evaluated(tmp_path, rows, {"penalty": "l1", "C": 0.03}, test_size=0)
    terms, std = frame(record, "coefficients")[1:], rows.drop(columns="y").std(ddof=0).to_numpy()
    by_fold = Trained.load(tmp_path / "data/fitted").fold_coef[:, 0] * std
    assert "p_value" not in terms and terms.kept_in_folds.nunique() > 1
    assert_allclose(terms.standardized, terms.coefficient * std)
    assert_allclose(terms.kept_in_folds, (by_fold != 0).mean(axis=0))
    assert_allclose(terms.fold_std, by_fold.std(axis=0, ddof=1))


@pytest.mark.parametrize("columns", ["ab", "abcd"])
@pytest.mark.parametrize("classes", ["ny", "pqr"])
def test_the_boundary_sorts_the_cells_as_the_model_sorts_the_rows(tmp_path, classes, columns):
    record = evaluated(tmp_path, table(2000, list(classes), columns))
    cells, planes = frame(record, "boundary_cells"), frame(record, "boundary_planes")
    view = record.facts["boundary"]
    assert view["exact"] == (columns == "ab")
    assert cells["count"].sum() + view["rows_outside"] == record.facts["rows"]
    assert max(cells.x.nunique(), cells.y.nunique()) <= 30
    z = cells[["x", "y"]].to_numpy() @ planes[["x", "y"]].T.to_numpy() + planes.intercept.to_numpy()
    z = np.c_[0 * z, z] if len(classes) == 2 else z
    z -= np.log(np.exp(z).sum(axis=1, keepdims=True))
    losses = -z[np.arange(len(z)), cells.actual.map(classes.index)]
    log_loss = np.average(losses, weights=cells["count"])
    assert log_loss == pytest.approx(record.metrics["test_log_loss"], abs=0.01)


def test_a_model_that_kept_no_term_scores_as_the_base_rate(tmp_path):
    record = evaluated(tmp_path, table(), {"penalty": "l1", "C": 1e-6})
    scores = frame(record, "scores").dropna(subset="baseline")
    assert_allclose(scores.value, scores.baseline, atol=1e-9)
    assert "boundary" not in record.facts


@pytest.mark.parametrize("classes", ["ny", "pqr"])
def test_a_class_that_the_test_rows_lack_is_named(tmp_path, classes):
    rows = table(classes=list(classes)).assign(t=np.arange(400))
    rows.loc[(rows.t > 300) & (rows.y == classes[-1]), "y"] = classes[0]
    record = evaluated(tmp_path, rows, time="t")
    assert f'No evaluated row is of class "{classes[-1]}"' in findings(record)
    assert ("test_roc_auc" in record.metrics) == (len(classes) > 2)


def test_rare_events_are_flagged_by_default_and_not_headlined_by_accuracy(tmp_path):
    rows = table(3000)
    rows["y"] = np.random.default_rng(2).logistic(size=3000) < (rows.a - 10) / 3 - 4.5
    record = evaluated(tmp_path, rows, test_size=0)
    scores = frame(record, "scores", "score")
    assert 0.9 * rows.y.mean() < record.metrics["threshold"] < rows.y.mean() < 0.03
    assert scores.value["recall"] > 0.5 and scores.baseline["recall"] == 1
    assert "recall" in record.headline and "accuracy" not in record.headline


def test_a_subgroup_of_under_ten_rows_is_counted_and_never_named(tmp_path):
    rows = table().assign(ward=["nine"] * 9 + ["ten"] * 10 + ["many"] * 381)
    record = evaluated(tmp_path, rows, None, {"subgroups": ["ward"]}, test_size=0, drop=["ward"])
    assert set(frame(record, "subgroups").level) == {"ten", "many"}
    assert "under 10 rows: 1 subgroup." in findings(record)
    assert not any(b"nine" in path.read_bytes() for path in record.folder.iterdir())


def test_sampling_weights_that_are_whole_do_not_count_rows(tmp_path):
    def width(kind):
        record = evaluated(tmp_path / kind, table().assign(w=100), weight="w", weight_kind=kind)
        return record.metrics["test_roc_auc_high"] - record.metrics["test_roc_auc_low"]

    assert width("sampling") / width("counts") == pytest.approx(10, rel=0.35)


def test_equal_inputs_give_equal_bytes(tmp_path):
    rows, outputs = table(classes=list("pqr")).assign(g=np.arange(400) // 4), []
    for name in ("first", "second"):
        record = evaluated(tmp_path / name, rows, group="g")
        outputs.append({path.name: path.read_bytes() for path in record.folder.iterdir()})
    assert outputs[0] == outputs[1]
