import pickle
import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitpath.errors import UserError
from logitpath.model.file import save
from logitpath.model.oddities import UnseenLevelWarning
from tests.model.examples import category, loan_model, model_of, number, three_class_model

ROWS = {"home": ["own", "rent", " 租房"], "extra": [1, 2, 3], "income": [4, 1.5, None]}
LOG_ODDS = np.array([1, 0.75, -2])


@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype({"home": "category", "income": "float32"}),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype(str),
        lambda frame: frame.rename(columns=" {} ".format),
        lambda frame: frame.rename(columns=str.upper),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_dict("records"),
        lambda frame: {name: cells.to_numpy() for name, cells in frame.items()},
    ],
)
def test_every_form_of_rows_gives_the_same_scores(form, copies):
    rows = form(pd.concat([pd.DataFrame(ROWS)] * copies))
    assert loan_model().decision_function(rows).tolist() == [*LOG_ODDS] * copies


def test_probabilities_and_the_stored_threshold():
    positive = 1 / (1 + np.exp(-LOG_ODDS))
    np.testing.assert_allclose(loan_model().predict_proba(ROWS), np.c_[1 - positive, positive])
    assert loan_model().predict(ROWS).tolist() == ["yes", "no", "no"]


@pytest.mark.filterwarnings("ignore:overflow")
def test_the_largest_numbers_give_certainty_not_nan():
    shares = model_of(number("x", 5)).predict_proba({"x": [-1.7e308, 1.7e308]})
    assert shares.tolist() == [[1, 0], [0, 1]]


def test_one_row_and_no_rows():
    model = loan_model()
    assert model.decision_function({"income": "4", "home": "own"}).tolist() == [1]
    assert model.decision_function(pd.DataFrame(ROWS).iloc[1]).tolist() == [0.75]
    for nothing in ([], pd.DataFrame(ROWS)[:0]):
        assert model.predict_proba(nothing).shape == (0, 2)
        assert model.explain(nothing).shape == (0, 3)


def test_columns_may_change_order_between_calls():
    model = model_of(number("a", 1), number("b", 10))
    assert model.decision_function([{"a": 1, "b": 2}, {"b": 1, "a": 2}]).tolist() == [21, 12]


def test_an_unseen_level_scores_as_the_average_and_is_counted():
    with pytest.warns(UnseenLevelWarning, match='2 in "home"'):
        scores = loan_model().decision_function({"income": [0] * 3, "home": ["boat", None, "own"]})
    assert scores.tolist() == [-2, -2, -1]


@pytest.mark.parametrize("copies", [1, 40])
def test_typed_cells_follow_the_columns_rules(copies):
    model = model_of(
        number("day", 1, date_format="%d/%m/%Y"),
        number("dose", 10, gap=-500, missing=["-999"], decimal=","),
        category("rank", {"1": 0, "2": 100}, spelling="number"),
        category("owner", {"false": 0, "true": 1000}, spelling="boolean"),
    )
    days = pd.to_datetime([date(1970, 1, 3), None])
    cells = {"day": days, "dose": [1.5, -999], "rank": [2.0, 1.0], "owner": [True, False]}
    scores = model.decision_function(pd.concat([pd.DataFrame(cells)] * copies))
    assert scores.tolist() == [1117, -500] * copies


def test_a_frame_read_without_a_header_is_numbered_from_one():
    model = model_of(number("1", 1), number("2", 10))
    assert model.decision_function(pd.DataFrame([[1, 2, 3]])).tolist() == [21]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"home": "own", "incom": 1}, 'needs the column "income".*Did you mean "incom"'),
        ({"home": "own", "Income": 1, "INCOME": 2}, 'needs the column "income"'),
        ({"home": "own", "income": "lots"}, '"income" holds "lots"'),
        (pd.DataFrame({"home": "own", "income": [np.inf] * 50}), '"income" holds "inf"'),
        ({"home": ["own"], "income": [1, 2]}, "same length"),
        (pd.DataFrame([[1, 2, "own"]], columns=["income", "income", "home"]), "Several columns"),
        (np.ones((1, 2)), "by name"),
    ],
)
def test_bad_rows_are_named(rows, message):
    with pytest.raises(UserError, match=message):
        loan_model().predict_proba(rows)


def test_explain_gives_each_columns_move_from_the_average_row():
    found = loan_model().explain(pd.DataFrame(ROWS, index=list("xyz")))
    expected = {"(average)": -2.0, "income": [2, 0.75, 3], "home": [1.0, 2, -3]}
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected, index=list("xyz")))


@pytest.mark.filterwarnings("ignore:Levels unseen")
@given(st.none() | st.floats(-1e3, 1e3), st.sampled_from(["own", "rent", "boat", None]))
def test_explanations_add_up_to_every_classs_score(income, home):
    model, row = three_class_model(), {"income": income, "home": home}
    totals = [model.explain(row)[label].sum(axis=None) for label in model.classes]
    np.testing.assert_allclose(totals, model.decision_function(row)[0], atol=1e-12)
    assert model.predict(row)[0] == model.classes[model.predict_proba(row).argmax()]


def test_a_used_model_can_be_sent_to_another_process():
    model = loan_model()
    model.predict(ROWS)
    assert pickle.loads(pickle.dumps(model)).decision_function(ROWS).tolist() == [*LOG_ODDS]


def test_scoring_imports_nothing_heavy(tmp_path):
    save(loan_model(), tmp_path / "model.json")
    script = (
        "import sys, logitpath, logitpath.model.shipping\n"
        "print(logitpath.load(sys.argv[1]).predict({'income': 9, 'home': 'own'})[0])\n"
        "print({'mlflow', 'dvc', 'sklearn', 'pandas', 'polars', 'scipy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "model.json"])
    assert output.split() == [b"yes", b"set()"]
