import shutil
from pathlib import Path

import pytest

from logitpath.errors import UserError
from logitpath.params.load import load_params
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
        ("positive=+1", "1"),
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
    assert getattr(load_params(params).prepare, setting.partition("=")[0]) == value
    assert "WEAKER" in params.read_text("utf-8")


def test_mistakes_name_their_cure(params):
    with pytest.raises(UserError, match=r'Did you mean "train\.C"'):
        overrides.apply(params, ["train.c=1"])
    for setting in ("train.C", "train.C=logrange(0,1,3)", "train.C=[1"):
        with pytest.raises(UserError, match="Cannot read -S"):
            overrides.grid([setting])
