"""Each answer is the one that release 0.1.0 gave."""

import json
import math
import sqlite3
from datetime import timedelta

import duckdb
import polars as pl
import pytest

import logitpath
from logitpath.columns.series import codes_of, parse_numbers
from logitpath.errors import UserError
from logitpath.export.sql.query import to_sql
from logitpath.reading.frames import plain_column

pytestmark = pytest.mark.filterwarnings("ignore:Levels unseen")
GAP, UNSEEN = -77, -1


def model_of(folder, **column):
    """Its log-odds are the cell's number, or the position of its level."""
    size = len(column.get("levels", ()))
    feature = {"column": {"name": "x", "kind": "category" if size else "number"} | column}
    if size:
        feature |= {"effects": [[at] for at in range(size)], "shares": [1 / size] * size}
    else:
        feature |= {"coef": [1], "missing": [GAP], "mean": 0, "std": 1}
        feature |= {"edges": [], "shares": [1, 0]}
    content = {"format": "logitpath-model", "format_version": 1, "classes": ["a", "b"]}
    content |= {"target": {"name": "y", "kind": "category"}, "weight": None, "threshold": 0.5}
    content |= {"intercept": [0], "features": [feature | {"average": [UNSEEN]}]}
    (folder / "model.json").write_text(json.dumps(content))
    return logitpath.load(folder / "model.json")


def in_python(model, cell):
    try:
        return model.decision_function({"x": cell})[0]
    except UserError:
        return None


def in_a_file(model, cells):
    (column,), cells = model.basis.columns, plain_column(pl.Series(cells))
    if column.levels:
        return codes_of(cells, column).tolist()
    numbers = parse_numbers(cells, column)
    return [None if math.isinf(n) else GAP if math.isnan(n) else n for n in numbers]


def in_sql(model, cells, dialect):
    database = (sqlite3 if dialect == "sqlite" else duckdb).connect(":memory:")
    database.execute("CREATE TABLE data (at_row INTEGER, x TEXT)")
    database.executemany("INSERT INTO data VALUES (?, ?)", list(enumerate(cells)))
    query = f"SELECT log_odds FROM ({to_sql(model, dialect=dialect)}) ORDER BY at_row"
    return [score for (score,) in database.execute(query).fetchall()]


NO_NUMBERS = ["1-", "1-€", "- 1", "( 1)", "$$1", "1% %", "$-1€", "123,45,678", "1,23 456", ".a"]
NUMBERED = {"levels": ["-1", "1", "(missing)"], "spelling": "number"}
CASELESS = {"levels": ["Été", "Maß", "(missing)"], "spelling": "caseless"}


@pytest.mark.parametrize(
    ("column", "answers"),
    [
        ({}, {"23%": 23, "$ -1": -1, "(1 €)": -1, "1,23,456": 123456} | dict.fromkeys(NO_NUMBERS)),
        ({"decimal": ",", "missing": ["99,9"]}, {"1.23.456,5": 123456.5, "99,9": GAP}),
        (NUMBERED, {"(1)": 0, "1%": 1, "NA": 2} | dict.fromkeys([*NO_NUMBERS, "(Missing)"], -1)),
        (CASELESS, {"ÉTÉ": 0, "MASS": -1, "(Missing)": 2, "E\u0301te\u0301": -1}),
        (
            {"levels": ["Mgr", "a's b"], "aliases": {"a’s b": "a's b"}},
            {"Mgr": 0, "MGR": -1, "a’s b": 1, "a's\u00a0b": -1},
        ),
    ],
)
def test_every_route_reads_a_cell_as_it_did(tmp_path, column, answers):
    model, cells, right = model_of(tmp_path, **column), [*answers], [*answers.values()]
    assert [in_python(model, cell) for cell in cells] == right
    assert in_a_file(model, cells) == right
    assert in_sql(model, cells, "sqlite") == in_sql(model, cells, "duckdb") == right


def test_any_mix_of_cases_but_in_sqlite(tmp_path):
    model = model_of(tmp_path, **CASELESS)
    assert [in_python(model, "éTÉ")] == in_sql(model, ["éTÉ"], "duckdb") == [0]


@pytest.mark.parametrize(
    ("column", "answers"),
    [
        ({"date_format": "%D"}, {"19700102": 1, "1970-01-02T12": 1.5, "0001-01-01": -719_162}),
        (CASELESS, {"Maß\0": -1}),
        ({"levels": ["b'a'", "b'\\xe7\\x94\\xb7'"]}, {b"a": 0, "男".encode(): 1}),
        ({"levels": ["1 day, 0:00:00", "6:00:00"]}, {timedelta(1): 0, timedelta(0.25): 1}),
    ],
)
def test_cells_that_sql_never_read(tmp_path, column, answers):
    model, cells = model_of(tmp_path, **column), [*answers]
    assert [in_python(model, c) for c in cells] == in_a_file(model, cells) == [*answers.values()]
