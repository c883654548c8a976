import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitpath.errors import UserError
from logitpath.export.scorecard import Scale, scorecard
from tests.model.examples import category, loan_model, model_of, three_class_model

pytestmark = pytest.mark.filterwarnings("ignore:Levels unseen")
incomes, homes = st.none() | st.floats(-100, 100), st.sampled_from(["own", "rent", "boat"])


def total(card, income, home):
    points = card.set_index(["column", "level"])["points"]
    earned = points["income", "(missing)"] if income is None else points["income"].iloc[0] * income
    return points["(base)", ""] + earned + points["home"].get(home, points["home", "(any other)"])


def test_the_base_odds_give_the_base_score_and_doubling_them_adds_the_pdo():
    model = model_of(category("x", {"a": 0, "b": np.log(2)}), intercept=np.log(50))
    assert scorecard(model, Scale()) == {
        "column": ["(base)", "x", "x", "x"],
        "level": ["", "a", "b", "(any other)"],
        "points": [600, 0, 20, 10],
    }


@given(incomes, homes, st.sampled_from(["no", "yes"]), st.integers(0, 6))
def test_points_give_back_the_odds_within_rounding(income, home, odds_of, decimals):
    model, scale = loan_model(), Scale(500, 20, 40, odds_of, decimals)
    log_odds = model.decision_function({"income": income, "home": home})[0]
    exact = 500 + 40 * ((log_odds if odds_of == "yes" else -log_odds) - np.log(20)) / np.log(2)
    found = total(pd.DataFrame(scorecard(model, scale)), income, home)
    assert abs(found - exact) <= 3 * 0.5 * 10**-decimals


@given(incomes, homes)
def test_each_of_three_classes_has_its_points(income, home):
    model = three_class_model()
    cards = pd.DataFrame(scorecard(model, Scale(decimals=6))).groupby("class")
    odds = np.array([2 ** (total(card, income, home) / 20) for _, card in cards])
    expected = model.predict_proba({"income": income, "home": home})[0]
    np.testing.assert_allclose(odds / odds.sum(), expected, atol=1e-7)


@pytest.mark.parametrize(
    "options", [{"pdo": 0}, {"base_odds": -1}, {"base_score": np.nan}, {"odds_of": "maybe"}]
)
def test_an_impossible_scale_is_refused(options):
    with pytest.raises(UserError):
        scorecard(loan_model(), Scale(**options))
