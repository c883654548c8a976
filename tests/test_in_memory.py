import numpy as np
import pandas as pd
import polars as pl
import pytest

import logitpath
from logitpath.errors import UserError
from logitpath.files import read_json
from tests.evaluation.project import evaluated


@pytest.fixture(scope="module")
def rows():
    random, n = np.random.default_rng(0), 300
    rows = pd.DataFrame(
        {
            "年龄": random.integers(20, 80, n),
            "rate": [f"{value:.1f}%" for value in random.uniform(0, 30, n)],
            "home": random.choice(["own", "rent", "<b>other"], n),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, n), "D"),
        }
    ).mask(random.random((n, 4)) < 0.05)
    return rows.assign(y=np.where(random.random(n) < rows["年龄"].fillna(50) / 100, "是", "否"))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_it_equals_the_pipeline_and_writes_nothing(rows, library, tmp_path, monkeypatch):
    features = list(rows)[:-1]
    evaluated(tmp_path / "project", rows, {"C": 0.1}, features=features)
    monkeypatch.chdir(tmp_path)
    frame = rows if library == "pandas" else pl.from_pandas(rows)
    settings = {"train.C": 0.1, "prepare.features": features, "prepare.test_size": 0.2}
    result = logitpath.fit(frame, "y", settings)
    assert [path.name for path in tmp_path.iterdir()] == ["project"]

    reports = tmp_path / "project" / "reports"
    assert result.metrics == pytest.approx(read_json(reports / "metrics.json"), abs=1e-9)
    expected = pd.read_csv(reports / "coefficients.csv").fillna({"column": ""})
    pd.testing.assert_frame_equal(result.coefficients, expected)
    stored = logitpath.load(reports / "model.json")
    np.testing.assert_allclose(result.model.predict_proba(frame), stored.predict_proba(rows))


def test_it_shows_as_the_report_and_saves_its_parts(rows, tmp_path):
    result = logitpath.fit(rows, "y", {"prepare.columns.rate.step": 0.05})
    result.save_report(tmp_path / "report.html")
    result.save_model(tmp_path / "model.json")
    assert "<svg" in (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;svg" in result._repr_html_() and "<b>" not in result._repr_html_()
    assert logitpath.load(tmp_path / "model.json").columns == ["年龄", "rate", "home"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"C": 1}, 'Did you mean "train.C"'), ({"train.C": -1}, "train.C must be a number above 0")],
)
def test_a_wrong_setting_is_named(rows, settings, message):
    with pytest.raises(UserError, match=message):
        logitpath.fit(rows, "y", settings)


@pytest.mark.parametrize(
    ("n", "penalty", "test_size"), [(398, "l2", 0), (400, "l2", 0.2), (400, "none", 0)]
)
def test_rows_are_held_out_only_where_new_would(n, penalty, test_size):
    rows = pd.DataFrame({"x": np.random.default_rng(0).normal(size=n), "y": np.arange(n) % 2})
    result = logitpath.fit(rows, "y", {"train.penalty": penalty})
    assert result.params.prepare.test_size == test_size


@pytest.mark.parametrize("given", [{"prepare.test_size": 0.5}, {"prepare": {"test_size": 0.5}}])
def test_a_test_size_is_kept_however_it_is_given(rows, given):
    result = logitpath.fit(rows, "y", given | {"train.C": 1})
    assert result.records["evaluate"].facts["rows"] == 150
