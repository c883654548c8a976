import re
import shutil
from pathlib import Path

import pytest
from dvc.utils.serialize import load_yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from logitpath.errors import UserError
from logitpath.params.load import load_params
from logitpath.params.quoting import check_quoting
from logitpath.params.syntax import alternatives, spelt
from logitpath.project import overrides


@pytest.fixture
def params(tmp_path):
    return Path(shutil.copy(Path(__file__).resolve().parents[2] / "params.yaml", tmp_path))


def test_a_log_range_crosses_with_a_list():
    grid = overrides.grid(["train.C=logrange(0.01,1,3)", "train.penalty=l1,l2"])
    assert grid == [
        [f"train.C={C}", f"train.penalty={p}"] for C in (0.01, 0.1, 1.0) for p in ("l1", "l2")
    ]


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("positive=是", "是"),
        ("positive='是'", "是"),
        ("positive=>50K", ">50K"),
        ("positive=no", "no"),
        ("positive=+1", "+1"),
        ('positive="None"', "None"),
        ("positive=null", None),
        ("test_size=1e-1", 0.1),
        ("missing=[?,??,???]", ("?", "??", "???")),
        ("missing=[NULL,-999,1900-01-01,~]", ("NULL", "-999", "1900-01-01", "~")),
        ("reference.Sepal.Length=01", {"Sepal.Length": "01"}),
        ('reference."a=b"=a:b', {"a=b": "a:b"}),
        ("drop=[编号, fixed acidity,3]", ("编号", "fixed acidity", "3")),
        ("reference={ses:low}", {"ses": "low"}),
        ("reference={色泽:青绿,a b:1}", {"色泽": "青绿", "a b": "1"}),
        ("separator=;", ";"),
        ("decimal=,", ","),
        ("date_format=%d/%m/%Y", "%d/%m/%Y"),
    ],
)
def test_values_need_no_inner_quotes(params, setting, value):
    (point,) = overrides.grid([f"prepare.{setting}"])
    overrides.apply(params, point)
    check_quoting(params)
    assert getattr(load_params(params).prepare, re.split("[.=]", setting)[0]) == value
    assert "WEAKER" in params.read_text("utf-8")


NAMES = ["${x}", "^a.*$", "a=b", "a:b", "01", "1.10", "1.0", "2024.10", r"C:\用户\new.csv", "true"]
NAMES += ["Smoke?", "dose [mg]", "weight (kg)", "range(km)", "it's", "#", "1e3", "2024-01-01", "="]


def test_names_are_only_names_to_the_stage_and_to_dvc(params):
    for name in NAMES:
        (point,) = overrides.grid([f"prepare.target={name}", f"prepare.drop=[{name},z]"])
        overrides.apply(params, point)
        check_quoting(params)
        ours, theirs = load_params(params).prepare, load_yaml(params)["prepare"]
        assert (ours.target, ours.drop) == (name, (name, "z"))
        assert (theirs["target"], theirs["drop"]) == (name, [name, "z"])


@given(st.text(" ,:：.'\"\\()[]{}$=a1是", min_size=1, max_size=6))
@settings(max_examples=300)
def test_any_name_can_be_spelt(name):
    for value in (name, [name, name], {name: {"levels": [name]}}):
        assert alternatives(spelt(value)) == [value]


def test_nested_settings_are_added_beside_those_there(params):
    for setting in (
        "prepare.columns.年龄.type=number",
        "prepare.columns.Sepal.Length.missing=[-999]",
        "prepare.columns.Sepal.Length.label=a b",
        "scale.terms.gone={shape:log}",
        "scale.terms.gone=null",
        "scale.terms.x.1={shape:spline,knots:4}",
    ):
        overrides.apply(params, *overrides.grid([setting]))
    assert load_params(params).scale.terms == {"x.1": {"shape": "spline", "knots": 4}}
    assert load_yaml(params)["prepare"]["columns"] == {
        "年龄": {"type": "number"},
        "Sepal.Length": {"missing": [-999], "label": "a b"},
    }


def test_numbers_stay_numbers_and_hydras_ranges_work(params):
    grid = overrides.grid(["train.C=1e-5", "prepare.seed=range(1,3)"])
    overrides.apply(params, grid[-1])
    content = load_yaml(params)
    assert (len(grid), content["train"]["C"], content["prepare"]["seed"]) == (2, 1e-5, 2)


def test_mistakes_name_their_cure(params):
    with pytest.raises(UserError, match=r'Did you mean "train\.C"'):
        overrides.apply(params, ["train.c=1"])
    for setting in ("train.C", "train.C=logrange(0,1,3)", "train.C=[1"):
        with pytest.raises(UserError, match="Cannot read -S"):
            overrides.grid([setting])
