from pathlib import Path

import pytest
import yaml

from logitpath.errors import UserError
from logitpath.params import document
from logitpath.params.load import load_params
from logitpath.params.settings import KEYS
from logitpath.params.values import Costs

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def load(tmp_path):
    def load(text="", prepare=""):
        content = f"prepare:\n  data: t.csv\n  target: y\n  {prepare}\n{text}"
        (tmp_path / "params.yaml").write_text(content, encoding="utf-8")
        return load_params(tmp_path / "params.yaml")

    return load


@pytest.mark.parametrize(
    ("typed", "key", "value"),
    [
        ("C: 1e-5", "C", 1e-5),
        ("C: 1e-05", "C", 1e-5),
        ("C: Auto", "C", "auto"),
        ("C: .inf", "penalty", "none"),
        ("C: inf", "penalty", "none"),
        ("penalty: L2", "penalty", "l2"),
        ("penalty: None", "penalty", "none"),
        ("penalty: null", "penalty", "none"),
        ("penalty: Elastic-Net", "penalty", "elasticnet"),
        ("class_weight: None", "class_weight", None),
        ("unpenalized: age", "unpenalized", ("age",)),
        ("max_iter: 1e4", "max_iter", 10_000),
    ],
)
def test_values_as_people_type_them(load, typed, key, value):
    assert getattr(load(f"train:\n  {typed}").train, key) == value


@pytest.mark.parametrize("label", ["no", "01", "1", "是", "1.50", "true"])
def test_labels_stay_as_typed(load, label):
    assert load(prepare=f"positive: {label}").prepare.positive == label


@pytest.mark.parametrize("typed", ["{色泽: 青绿, a: 1}", "{色泽:青绿, a:1}", "'色泽：青绿,a:1'"])
def test_reference_levels(load, typed):
    assert load(prepare=f"reference: {typed}").prepare.reference == {"色泽": "青绿", "a": "1"}


def test_a_quoted_none_is_a_label_and_a_ratio_is_costs(load):
    assert load(prepare='positive: "None"').prepare.positive == "None"
    assert load("evaluate:\n  threshold: 5:1").evaluate.threshold == Costs(5, 1)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("train:\n  C: 0", "train.C must be a number above 0"),
        ("train:\n  C: nan", "train.C must be a number above 0"),
        ("train:\n  C: [1, 2]", "train.C must be"),
        ("train:\n  l1_ratio: 2", "train.l1_ratio must be a number from 0 to 1"),
        ("train:\n  penality: l1", 'Unknown key train.penality. Did you mean "penalty"?'),
        ("train:\n  c: 1", 'Did you mean "C"?'),
        ("train:\n  seed: 1", 'Did you mean "prepare.seed"?'),
        ("C: 1", 'Did you mean "train.C"?'),
        ("trian:\n  C: 1", 'Did you mean "train"?'),
        ("train:\n  C: 1\n  C: 2", "C is set again on line 7"),
        ("train:\n\tC: 1", "line 6, is not valid YAML"),
        ("train: 1", "train must be a section"),
        ("evaluate:\n  threshold: 0:1", "evaluate.threshold must be"),
    ],
)
def test_mistakes_get_one_line(load, text, said):
    with pytest.raises(UserError) as error:
        load(text)
    assert said in str(error.value) and "\n" not in str(error.value)


def test_only_settings_that_take_effect_tell_experiments_apart(load):
    def effective(text):
        return load(f"train: {{{text}}}").effective()

    assert effective("l1_ratio: 0.1") == effective("l1_ratio: 0.9, select: 1se, C: 1")
    assert effective("penalty: none, C: 5") == effective("C: inf")
    assert effective("penalty: elasticnet, l1_ratio: 0.1") != effective("penalty: elasticnet")


def test_what_is_read_ahead_serves_only_the_same_text(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    line = 'weight: null\n  group: "null"\n  drop: [01, 性别]'
    parsed = load(prepare=line)
    document.read_ahead()
    assert load(prepare="weight: w").prepare.weight == "w"
    monkeypatch.delattr(document, "compose")
    assert load(prepare=line) == parsed
    assert (parsed.prepare.weight, parsed.prepare.group) == (None, "null")


def test_the_shipped_file_and_the_manual_list_every_key():
    content = yaml.safe_load((ROOT / "params.yaml").read_bytes())
    assert [f"{name}.{key}" for name, keys in content.items() for key in keys] == [*KEYS]
    manual = (ROOT / "docs/parameters.md").read_text("utf-8")
    assert [name for name in KEYS if f"`{name.split('.')[1]}`" not in manual] == []
