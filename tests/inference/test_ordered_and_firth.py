import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.miscmodels.ordinal_model import OrderedModel

import logitpath
from logitpath.errors import UserError

PLAIN = {"train.penalty": "none", "prepare.test_size": 0}
ORDERED = PLAIN | {"train.ordered": True}


@pytest.fixture(scope="module")
def rows():
    random, n = np.random.default_rng(0), 500
    rows = pd.DataFrame({"x": random.normal(size=n), "b": random.integers(2, size=n)})
    grade = np.searchsorted([-0.5, 1.2], rows.x + rows.b + random.logistic(size=n))
    return rows.assign(y=pd.Categorical.from_codes(grade, ["低", "中", "高"], ordered=True))


def test_ordered_classes_equal_statsmodels(rows, tmp_path):
    result = logitpath.fit(rows.astype({"y": str}), "y", ORDERED)
    expected = OrderedModel(rows.y, rows[["x", "b"]], distr="logit").fit(method="newton", disp=0)
    table = result.coefficients.set_index("term")
    assert list(table.index) == ["低|中", "中|高", "x", "b"]
    assert_allclose(table.std_error[["x", "b", "低|中"]], expected.bse[:3], rtol=1e-3)
    result.save_model(tmp_path / "model.json")
    model = logitpath.load(tmp_path / "model.json")
    assert_allclose(model.predict_proba(rows), expected.predict(), atol=1e-5)
    assert_allclose(model.explain(rows)["中|高"].sum(axis=1), model.decision_function(rows)[:, 1])
    assert result.metrics["test_log_loss"] == pytest.approx(-expected.llf / 500, abs=0.02)
    assert not [text for text in result.findings if text.startswith("Warning")]

    grouped = logitpath.fit(
        rows.assign(g=np.arange(500) // 2), "y", ORDERED | {"prepare.group": "g"}
    )
    assert_allclose(grouped.coefficients.std_error, table.std_error, rtol=0.15)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_ordered_classes_take_a_chosen_penalty(rows, penalty):
    result = logitpath.fit(rows, "y", ORDERED | {"train.penalty": penalty, "train.C": "auto"})
    assert_allclose(result.coefficients.coefficient[2:], [1, 1], atol=0.3)
    assert result.metrics["lambda_min"] == pytest.approx(1 / (500 * result.metrics["C"]))
    assert result.metrics["lambda_1se"] > result.metrics["lambda_min"]


def test_an_order_is_suggested_tested_and_never_made_up(rows):
    assert any("train.ordered" in text for text in logitpath.fit(rows, "y").findings)
    named = rows.assign(y=rows.y.map({"低": "pear", "中": "apple", "高": "fig"}).astype(str))
    with pytest.raises(UserError, match="needs the order"):
        logitpath.fit(named, "y", ORDERED)
    wrong = ORDERED | {"prepare.columns.y.levels": ["apple", "pear", "fig"]}
    assert any("not proportional" in text for text in logitpath.fit(named, "y", wrong).findings)


def test_ordered_classes_equal_polr(shared_data):
    counts = {"prepare.weight": "Freq", "prepare.weight_kind": "counts"}
    settings = ORDERED | counts | {"prepare.reference": {"Type": "Tower"}}
    result = logitpath.fit(pd.read_csv(shared_data / "housing.csv"), "Sat", settings)
    table = result.coefficients.set_index("term")
    found = table.coefficient[["Infl=High", "Type=Terrace", "Low|Medium", "Medium|High"]]
    assert_allclose(found, [1.288819, -1.091015, 0.496135, -0.690708], atol=2e-6)
    assert_allclose(table.std_error[["Infl=High", "Type=Terrace"]], [0.127156, 0.151486], atol=1e-6)


def test_firth_equals_logistf(shared_data):
    rows = pd.read_csv(shared_data / "endometrial.csv")
    result = logitpath.fit(rows, "HG", PLAIN | {"train.penalty": "firth"})
    found = result.coefficients.set_index("term").loc["NV", ["ci_low", "ci_high", "p_value"]]
    assert_allclose(found.astype(float), [0.609724, 7.854632, 0.009124], atol=2e-5)
    tests = result.table("term_tests").set_index("term")
    assert tests.likelihood_ratio_p_value["NV"] == pytest.approx(0.009124, abs=1e-6)


def test_sampling_weights_equal_svyglm(shared_data):
    settings = PLAIN | {"prepare.weight": "WTMEC2YR", "prepare.weight_kind": "sampling"}
    settings |= {
        "prepare.features": ["race", "agecat", "RIAGENDR"],
        "prepare.categorical": ["race"],
    }
    result = logitpath.fit(pd.read_csv(shared_data / "nhanes.csv"), "HI_CHOL", settings)
    found = result.coefficients.set_index("term").loc["race=4", ["coefficient", "std_error"]]
    assert_allclose(found.astype(float), [-0.146214, 0.210202], atol=2e-6)
