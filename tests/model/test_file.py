"""The files in version_*/ never change: every later logitpath must score with them the same."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import logitpath
from logitpath.errors import UserError
from logitpath.model.file import save

pytestmark = pytest.mark.filterwarnings("ignore:Levels unseen")
TWO, THREE = (Path(__file__).with_name("version_1") / f"{n}_classes.json" for n in ("two", "three"))
ROWS = {
    "income": ["1.250,00 €", "-999", 3000],
    "opened": ["01/02/2024", "2020-01-01", "n/a"],
    "home": ["OWN ", "", "boat"],
    "grade": ["1.0", 2, "3"],
    "insured": ["TRUE", False, None],
}


def test_version_1_with_two_classes():
    model = logitpath.load(TWO)
    log_odds = [
        -2 - 1.25 + 1.9754 + 0 - 0.4 - 0.2,
        -2 - 0.5 + 1.8262 + 2 + 0 + 0,
        -2 - 3 + 1.9 + 0.6 - 0.1 - 0.1,
    ]
    np.testing.assert_allclose(model.decision_function(ROWS), log_odds, atol=1e-12)
    np.testing.assert_allclose(model.predict_proba(ROWS)[:, 1], 1 / (1 + np.exp(-np.r_[log_odds])))
    assert model.predict(ROWS).tolist() == ["no", "yes", "no"]
    assert model.explain(ROWS | {"home": ["租 房"] * 3})["home"].tolist() == [1 - 0.6] * 3


def test_version_1_with_three_classes():
    model = logitpath.load(THREE)
    rows = {"hours": ["1", "30", "NA"], "region": ["NA", "EU", "Asia"]}
    odds = np.exp([[0.9, 0, -0.9], [-2.5, 1, 1.5], [-0.25, 0.5, -0.25]])
    np.testing.assert_allclose(model.predict_proba(rows), odds / odds.sum(axis=1)[:, None])
    assert model.predict(rows).tolist() == ["basic", "pro", "plus"]


@pytest.mark.parametrize("path", [TWO, THREE])
def test_a_converted_model_is_saved_whole(path, tmp_path):
    rows = ROWS | {"hours": ["1%", "30", "NA"], "region": ["NA", "EU", "Asia"]}
    save(logitpath.load(path), tmp_path / "a.json")
    again = logitpath.load(tmp_path / "a.json")
    save(again, tmp_path / "b.json")
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()
    assert again.predict_proba(rows).tolist() == logitpath.load(path).predict_proba(rows).tolist()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 3', "newer logitpath.*Upgrade"),
        ('"format_version": 1', '"format_version": "1"', 'damaged: "format_version"'),
        ('"logitpath-model"', '"other"', "is not a logitpath model"),
        ("[-2.0]", "[NaN]", 'damaged: "intercept"'),
        ("[-0.001]", "[-0.001, 1]", "damaged"),
        ("[-0.001]", '["-0.001"]', "damaged"),
        ("[[0.0], [1.0], [2.0]]", "[[0.0], [1.0]]", 'damaged: "coef"'),
        ('"threshold": 0.3', '"threshold": 3', 'damaged: "threshold"'),
        ('"threshold": 0.3,', "", "damaged: it lacks 'threshold'"),
        ('"name": "opened"', '"name": "income"', 'damaged: "name"'),
        ('"%d/%m/%Y"', '"%d/%d"', 'damaged: "date_format"'),
        ('"category", "levels": ["1", "2"]', '"date", "levels": ["1", "2"]', 'damaged: "kind"'),
        ('["1", "2"]', '["1", "1"]', 'damaged: "levels"'),
        ('"decimal": ","', '"usual": [1]', 'damaged: "usual"'),
        ('"decimal": ","', '"x": 1', 'damaged: "x"'),
        ("]\n}", "", "not complete JSON"),
    ],
)
def test_damage_is_named(tmp_path, old, new, message):
    (tmp_path / "model.json").write_text(TWO.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(UserError, match=message):
        logitpath.load(tmp_path / "model.json")


@pytest.mark.parametrize("content", [b"", b"[]", b"\x80\x04\x95pickle", b"a,b\n1,2\n"])
def test_other_files_are_not_models(tmp_path, content):
    (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(UserError, match="not a logitpath model"):
        logitpath.load(tmp_path / "model.json")


def places(node):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


@settings(max_examples=300)
@given(st.data(), st.sampled_from([None, True, -1, 10**400, float("inf"), "x", [], [[1]], {}]))
def test_any_one_wrong_field_is_refused_or_still_scores(tmp_path_factory, data, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    save(logitpath.load(TWO), path)
    content = json.loads(data.draw(st.sampled_from([TWO, path])).read_bytes())
    found = list(places(content))
    node, key = found[data.draw(st.integers(0, len(found) - 1))]
    node[key] = junk
    path.write_text(json.dumps(content))
    try:
        shares = logitpath.load(path).predict_proba(ROWS)
    except UserError:
        return
    np.testing.assert_allclose(shares.sum(axis=1), [1, 1, 1])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["shapes", "ordinal"])
def test_version_2_scores_as_it_did_when_it_was_written(name):
    folder = Path(__file__).with_name("version_2")
    answers = json.loads((folder / "answers.json").read_bytes())
    found = logitpath.load(folder / f"{name}.json").predict_proba(answers["rows"])
    np.testing.assert_allclose(found, answers[name], atol=1e-11)
