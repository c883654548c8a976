from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitpath.batch.added_columns import AddedColumns
from logitpath.columns.column import Column
from logitpath.errors import UserError
from logitpath.export.scorecard import how_to_read, scorecard
from logitpath.export.sql.query import to_sql
from logitpath.model.model import Part
from logitpath.model.points import PointScale
from logitpath.reading.pieces import Batch
from logitpath.terms import expression
from logitpath.terms.kinds.linear import Linear
from logitpath.terms.term import Entry, Term
from tests.model.examples import (
    category,
    every_operation,
    loan_model,
    model_of,
    number,
    run_sql,
    three_class_model,
)

pytestmark = pytest.mark.filterwarnings("ignore:Levels unseen")
incomes, homes = st.none() | st.floats(-100, 100), st.sampled_from(["own", "rent", "boat"])


def total(card, income, home):
    points = card.set_index(["column", "level"])["points"]
    earned = points["income", "(missing)"] if income is None else points["income"].iloc[0] * income
    return points["(base)", ""] + earned + points["home"].get(home, points["home", "(any other)"])


def test_the_base_odds_give_the_base_score_and_twice_the_risk_costs_the_pdo():
    model = model_of(category("x", {"a": 0, "b": np.log(2)}), intercept=-np.log(50))
    assert scorecard(model, PointScale()) == {
        "column": ["(base)", "x", "x", "x"],
        "level": ["", "a", "b", "(any other)"],
        "points": [600, 0, -20, -10],
    }
    good = replace(model, classes=["bad", "Good"])
    assert scorecard(good, PointScale())["points"][1:] == [0, 20, 10]


def test_a_number_that_matters_only_by_being_blank_has_whole_points():
    blank = Linear(["late"], [0.5], [0.5], slope=False, indicator=True)
    part = Part(blank, np.log([[2.0]]), np.log([2.0]) / 2)
    model = model_of((Column("late", "number"), part, None))
    card = scorecard(model, PointScale())
    assert (card["level"][1:], card["points"][1:]) == (["(any value)", "(missing)"], [0, -20])


class Banded(Term):
    learn = names = None

    def entries(self):
        band = expression.bin_of(expression.number("debt", 0), [20, 35.5])
        return [
            Entry(expression.gap("debt") * -1 + 1, [0, 1, 2], band),
            Entry(expression.gap("debt"), [3]),
        ]


def test_the_bands_whole_points_add_up_to_the_score_by_every_route(request):
    home, part, _ = category("home", {"own": 0, "rent": 0.31})
    banded = Part(
        Banded(["debt"], [0] * 4, [1] * 4), np.array([[-0.4, 0.1, 2.22, 1.3]]), np.zeros(1)
    )
    model = model_of(number("debt", 0), category("home", {"own": 0}), intercept=-1).with_parts(
        [Column("debt", "number"), home], [banded, part]
    )
    card = pd.DataFrame(scorecard(model, PointScale()))
    assert card["level"][1:5].tolist() == ["<20", "20 to <35.5", "≥35.5", "(missing)"]
    assert card["points"].tolist() == [516, 12, -3, -64, -38, 0, -9, -4]
    rows = {"debt": ["19.9", "20", "35.5", ""], "home": ["own", "rent", "boat", "own"]}
    expected = [516 + 12, 516 - 3 - 9, 516 - 64 - 4, 516 - 38]
    for engine in ("sqlite", "duckdb"):
        query = to_sql(model, dialect=engine, points=PointScale())
        assert run_sql(request, engine, query, rows)["points"].tolist() == expected
    batch = Batch(pl.DataFrame(rows), np.arange(4))
    [(scored, _)] = AddedColumns(model, "rows", 1, PointScale()).to(batch)
    assert scored["points"].to_list() == expected
    assert scored["reason_1"].to_list() == ["debt<20", None, "debt≥35.5", "debt=(missing)"]


def test_a_column_that_never_earns_a_point_is_named():
    model = model_of(category("faint", {"a": 0, "b": 0.01}), category("plain", {"a": 0, "b": 0.1}))
    assert 'Every line of "faint" is 0' in how_to_read(model, PointScale())
    assert "Every line" not in how_to_read(model, PointScale(decimals=1))


def test_a_curve_has_no_card():
    with pytest.raises(UserError, match="shape bins"):
        scorecard(every_operation(), PointScale())


@given(incomes, homes, st.sampled_from(["no", "yes"]), st.integers(0, 6))
def test_points_give_back_the_odds_within_rounding(income, home, odds_of, decimals):
    model, scale = loan_model(), PointScale(500, 20, 40, odds_of, decimals)
    log_odds = model.decision_function({"income": income, "home": home})[0]
    exact = 500 + 40 * ((log_odds if odds_of == "yes" else -log_odds) - np.log(20)) / np.log(2)
    found = total(pd.DataFrame(scorecard(model, scale)), income, home)
    assert abs(found - exact) <= 3 * 0.5 * 10**-decimals


@given(incomes, homes)
def test_each_of_three_classes_has_its_points(income, home):
    model = three_class_model()
    cards = pd.DataFrame(scorecard(model, PointScale(decimals=6))).groupby("class")
    odds = np.array([2 ** (total(card, income, home) / 20) for _, card in cards])
    expected = model.predict_proba({"income": income, "home": home})[0]
    np.testing.assert_allclose(odds / odds.sum(), expected, atol=1e-7)


@pytest.mark.parametrize(
    "options", [{"pdo": 0}, {"base_odds": -1}, {"base_score": np.nan}, {"odds_of": "maybe"}]
)
def test_an_impossible_scale_is_refused(options):
    with pytest.raises(UserError):
        scorecard(loan_model(), PointScale(**options))
