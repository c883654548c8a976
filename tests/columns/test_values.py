import math
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from logitpath.columns.column import MISSING, Column
from logitpath.columns.gaps import gap_places
from logitpath.columns.inputs import Reader
from logitpath.columns.series import codes_of, parse_numbers
from logitpath.columns.values import level_reader, number_reader
from logitpath.errors import UserError

STRAY = math.inf


def both_ways(cell, column):
    """By the rules for one cell, and by those for a column."""
    return number_reader(column)(cell), parse_numbers(pl.Series([cell]), column)[0]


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
        ("12.5%", ".", 0.125),
        ("(23％)", ".", -0.23),
        ("#NULL!", ".", math.nan),
        (".a", ".", math.nan),
        ("607.5-", ".", -607.5),
        ("1.200,5 €-", ",", -1200.5),
        ("-5-", ".", STRAY),
        ("--5", ".", STRAY),
        ("(5", ".", STRAY),
        ("-nan", ".", STRAY),
        ("1e999", ".", STRAY),
        ("192.168.10.100", ",", STRAY),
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
        ("1970/1/2 6:00", 1.25),
        ("1970-01-02 17:30:00+0530", 1.5),
        ("1970-02-30 00:00:00", STRAY),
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
        (["AA", "Aa", "Other"], "caseless", "aa", "aa"),
        (["AA", "Aa", "Other"], "caseless", "Aa", "Aa"),
        (["AA", "Aa", "Other"], "caseless", "OTHER", "Other"),
        (["São Paulo"], "caseless", "SA\u0303O\u00a0 PAULO", "São Paulo"),
        (["Москва"], "caseless", "МОСКВА", "Москва"),
        (["a b", "don't"], "caseless", "a\r\nb", "a b"),
        (["a b", "don't"], "caseless", "Don’t", "don't"),
        (["A型", "Ⅱ"], "caseless", "ａ型", "A型"),
        (["A型", "Ⅱ"], "caseless", "II", "Ⅱ"),
        (["ＡＡ", "Aa"], "caseless", "AA", "ＡＡ"),
        (["no", "yes"], "caseless", "yes\0", "yes"),
        (["EU", "NA", MISSING], "exact", "NA", "NA"),
        (["EU", "NA", MISSING], "exact", None, MISSING),
    ],
)
def test_levels(levels, spelling, cell, level):
    column = Column("x", "category", levels, spelling=spelling)
    assert level_reader(column)(cell) == level
    assert codes_of(pl.Series([cell]), column) == [levels.index(level) if level in levels else -1]


def test_plain_moments_are_read_as_any_other():
    column = Column("x", "number", date_format="%Y-%m-%d")
    for cell in ("2024-02-29T23:59:59.25", "2023-02-29 00:00:00", "2024-01-01 24:00:00", None):
        np.testing.assert_equal(*both_ways(cell, column))


@pytest.mark.parametrize("shape", [dict, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize("kind", [float, str])
def test_a_gap_remembers_its_code_in_any_frame(shape, copies, kind):
    column = Column("x", "number", missing=["-1", "unknown", "-999"], usual=[-88, 999])
    cells = [*map(kind, [5, -999, -1, 9999, 99, 1000]), None] * copies
    from_python = Reader([column], []).read(shape({"x": cells})).numbers[:, 0]
    for numbers in (from_python, parse_numbers(pl.Series(cells), column)):
        np.testing.assert_equal(numbers, [5, np.nan, np.nan, np.nan, 99, 1000, np.nan] * copies)
        assert gap_places(numbers.astype("f4")).tolist() == [-1, 1, 0, -1, -1, -1, -1] * copies


def test_a_dict_holds_one_row_or_whole_columns():
    reader = Reader([Column("x", "number")], [Column("c", "category", ["a", "b"])])
    assert reader.read({"x": "1", "c": "b"}).codes.tolist() == [[1]]
    assert reader.read({"x": ["1", "2"], "c": ["b", "z"]}).codes.tolist() == [[1], [-1]]
    with pytest.raises(UserError, match="same length"):
        reader.read({"x": 1, "c": ["a", "b"]})
    for rows in ({"x": "one", "c": "a"}, pl.DataFrame({"x": ["1", "one"], "c": ["a", "b"]})):
        with pytest.raises(UserError, match='"x" holds "one"'):
            reader.read(rows)
