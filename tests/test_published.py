"""Every published result of the public tables, to the digits that are given."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from logitpath.evaluation.intervals import auc_interval, compare_aucs
from tests.evaluation.project import evaluated, frame, statistics

NONE = {"penalty": "none"}
SIX_PLACES = {"rtol": 0, "atol": 1e-6}


def assert_terms(table, expected):
    assert sorted(table.index) == sorted(expected)
    found = table.loc[list(expected), ["coefficient", "std_error"]]
    assert_allclose(found, list(expected.values()), **SIX_PLACES)


def test_saheart(tmp_path, shared_data):
    features = ["sbp", "tobacco", "ldl", "famhist", "obesity", "alcohol", "age"]
    data = shared_data / "SAheart.data"
    record = evaluated(tmp_path, data, NONE, target="chd", features=features, test_size=0)
    table = frame(record, "coefficients", "term")
    expected = {
        "(intercept)": (-4.129600, 0.964187),
        "sbp": (0.005761, 0.005633),
        "tobacco": (0.079526, 0.026215),
        "ldl": (0.184779, 0.057412),
        "famhist=Present": (0.939185, 0.224874),
        "obesity": (-0.034543, 0.029106),
        "alcohol": (0.000607, 0.004455),
        "age": (0.042541, 0.010175),
    }
    assert_terms(table, expected)
    z = [-4.283, 1.023, 3.034, 3.218, 4.177, -1.187, 0.136, 4.181]
    assert_allclose(table.loc[list(expected), "z"], z, rtol=0, atol=1e-3)


def test_admissions(tmp_path, shared_data):
    data = shared_data / "admissions.csv"
    record = evaluated(tmp_path, data, NONE, target="admit", categorical=["rank"], test_size=0)
    expected = {
        "(intercept)": (-3.989979, 1.139951),
        "gre": (0.002264, 0.001094),
        "gpa": (0.804038, 0.331819),
        "rank=2": (-0.675443, 0.316490),
        "rank=3": (-1.340204, 0.345306),
        "rank=4": (-1.551464, 0.417832),
    }
    assert_terms(frame(record, "coefficients", "term"), expected)
    fit = statistics(record)[["null_deviance", "deviance", "aic"]]
    assert_allclose(fit, [499.9765, 458.5175, 470.5175], rtol=0, atol=1e-4)


def test_hsbdemo(tmp_path, shared_data):
    model = {"target": "prog", "features": ["ses", "write"], "reference": {"ses": "low"}}
    record = evaluated(tmp_path, shared_data / "hsbdemo.csv", NONE, test_size=0, **model)
    expected = {
        ("general", "(intercept)"): (2.852186, 1.166439),
        ("general", "ses=middle"): (-0.533291, 0.443732),
        ("general", "ses=high"): (-1.162832, 0.514220),
        ("general", "write"): (-0.057928, 0.021411),
        ("vocation", "(intercept)"): (5.218200, 1.163549),
        ("vocation", "ses=middle"): (0.291393, 0.476374),
        ("vocation", "ses=high"): (-0.982670, 0.595567),
        ("vocation", "write"): (-0.113603, 0.022220),
    }
    assert_terms(frame(record, "coefficients", "class", "term"), expected)
    assert record.facts["reference_class"] == "academic"
    fit = statistics(record)[["deviance", "aic"]]
    assert_allclose(fit, [359.9635, 375.9635], rtol=0, atol=1e-4)


def test_asah(shared_data):
    rows = pd.read_csv(shared_data / "aSAH.csv")
    poor = rows["outcome"] == "Poor"
    expected = [0.731369, 0.630118, 0.832619]
    assert_allclose(auc_interval(poor, rows["s100b"]), expected, **SIX_PLACES)
    assert_allclose(auc_interval(poor, rows["wfns"]).value, 0.823679, **SIX_PLACES)
    test = compare_aucs(poor, rows["s100b"], rows["wfns"])
    assert_allclose([test.z, test.p_value], [-2.208984, 0.027176], **SIX_PLACES)


def test_endometrial(tmp_path, shared_data, capsys):
    data = shared_data / "endometrial.csv"
    with pytest.raises(SystemExit) as stop:
        evaluated(tmp_path, data, NONE, target="HG", test_size=0)
    assert 'separated by "NV", so' in f"{stop.value}{capsys.readouterr().err}"

    record = evaluated(tmp_path, data, {"penalty": "firth"}, target="HG", test_size=0)
    expected = {
        "(intercept)": (3.774560, 1.488692),
        "NV": (2.929273, 1.550764),
        "PI": (-0.034752, 0.039578),
        "EH": (-2.604164, 0.776018),
    }
    assert_terms(frame(record, "coefficients", "term"), expected)


LASSO = [
    (0.2, 0.206764, 13, 2, [0.275427, -0.162176, -0.689304, -0.075700, -0.418330]),
    (1.0, 0.208072, 24, 1, [0.155482, 0.817836, -0.654716, -1.301489, -0.252608]),
]


@pytest.mark.parametrize(("C", "intercept", "nonzero", "first", "values"), LASSO)
def test_glmnets_lasso(tmp_path, shared_data, C, intercept, nonzero, first, values):
    data = shared_data / "BinomialExample.csv"
    record = evaluated(tmp_path, data, {"penalty": "l1", "C": C}, target="y", test_size=0)
    kept = frame(record, "coefficients", "term")["coefficient"].loc[lambda c: c != 0]
    assert len(kept) == 1 + nonzero
    assert list(kept.index[1:6]) == [f"V{first + i}" for i in range(5)]
    assert_allclose(kept[:6], np.r_[intercept, values], rtol=0, atol=2e-6)
