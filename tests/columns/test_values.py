import math
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitpath.columns.column import MISSING, Column
from logitpath.columns.expressions import codes_of, parse_numbers
from logitpath.columns.values import level_reader, number_of
from logitpath.errors import UserError

STRAY = math.inf


def both_ways(cell, column):
    """By the rules for one cell, and by those for a column."""
    try:
        single = number_of(cell, column)
    except UserError:
        single = STRAY
    return single, abs(n) if math.isinf(n := parse_numbers(pl.Series([cell]), column)[0]) else n


@pytest.mark.parametrize(
    ("text", "decimal", "number"),
    [
        (" 1.5 ", ".", 1.5),
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1\u00a0234,5 €", ",", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("12,34,567", ".", 1234567),
        ("-$3", ".", -3),
        ("$-3", ".", -3),
        ("($1,200)", ".", -1200),
        ("−2.5e-3", ".", -0.0025),
        ("12.5%", ".", 12.5),
        ("３００元", ".", 300),
        ("?", ".", math.nan),
        ("N/A", ".", math.nan),
        ("1,5", ".", STRAY),
        ("1.5", ",", STRAY),
        ("5 7", ".", STRAY),
        ("inf", ".", STRAY),
        ("<0.1", ".", STRAY),
    ],
)
def test_numbers(text, decimal, number):
    np.testing.assert_equal(both_ways(text, Column("x", "number", decimal=decimal)), (number,) * 2)


@given(st.lists(st.text("0123456789.,-+e$%() ?'", max_size=7), max_size=8), st.sampled_from(".,"))
def test_one_cell_and_a_column_are_read_alike(texts, decimal):
    for text in texts:
        np.testing.assert_equal(*both_ways(text, Column("x", "number", decimal=decimal)))


@pytest.mark.parametrize(
    ("cell", "days"),
    [
        ("2/1/1970", 1),
        ("1970-01-02", 1),
        ("1970-01-02T12:00:00", 1.5),
        ("1970-01-02 13:00:00+01:00", 1.5),
        ("1970-01-02T12:00:00Z", 1.5),
        (date(1970, 1, 2), 1),
        (datetime(1970, 1, 2, 6), 1.25),
        ("1970/01/02", 1),
        ("2/1/70", STRAY),
        ("31/2/1970", STRAY),
    ],
)
def test_dates(cell, days):
    assert both_ways(cell, Column("x", "number", date_format="%d/%m/%Y")) == (days, days)


@pytest.mark.parametrize("cell", [-999, -999.0, "-999.00", "Unknown"])
def test_the_users_own_gaps(cell):
    assert np.isnan(both_ways(cell, Column("x", "number", missing=["-999", "unknown"]))).all()


@pytest.mark.parametrize(
    ("levels", "spelling", "cell", "level"),
    [
        (["007", "010"], "number", 7, "007"),
        (["1", "2"], "number", "2.0", "2"),
        (["false", "true"], "boolean", True, "true"),
        (["false", "true"], "boolean", "FALSE", "false"),
        (["No", "Yes"], "caseless", "YES ", "Yes"),
        (["AA", "Aa"], "exact", "aa", "aa"),
        (["EU", "NA", MISSING], "exact", "NA", "NA"),
        (["EU", "NA", MISSING], "exact", None, MISSING),
    ],
)
def test_levels(levels, spelling, cell, level):
    column = Column("x", "category", levels, spelling=spelling)
    assert level_reader(column)(cell) == level
    assert codes_of(pl.Series([cell]), column) == [levels.index(level) if level in levels else -1]
