"""Small models written out by hand, and the three SQL engines behind one function."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

from logitpath.columns.column import Column
from logitpath.model.features import CategoryFeature, NumberFeature
from logitpath.model.model import Model

ENGINES = ["sqlite", "duckdb", pytest.param("postgresql", marks=pytest.mark.services)]


def number(name, coef, gap=0.0, **rules):
    coef = np.atleast_1d(np.array(coef, float))
    column, shares = Column(name, "number", **rules), np.array([0.5, 0.5, 0.0])
    return NumberFeature(column, coef, gap + 0 * coef, 0 * coef, 0.0, 1.0, np.zeros(1), shares)


def category(name, effects, **rules):
    table = np.array(list(effects.values()), float).reshape(len(effects), -1)
    column = Column(name, "category", list(effects), **rules)
    return CategoryFeature(column, table, table.mean(axis=0), np.full(len(table), 1 / len(table)))


def model_of(*features, intercept=0.0, classes=("no", "yes"), threshold=0.5):
    binary = len(classes) == 2
    target = Column("outcome", "category", list(classes), spelling="caseless")
    intercept = np.zeros(1 if binary else len(classes)) + intercept
    return Model(target, list(classes), None, threshold if binary else None, intercept, [*features])


def loan_model():
    """log-odds = −1 + 0.5·income (3 if missing) + 0, 1 or −4 by home (−1 if unseen)."""
    home = category("home", {"own": 0, "rent": 1, "租房": -4})
    return model_of(number("income", 0.5, gap=3), home, intercept=-1, threshold=0.7)


def three_class_model():
    home = category("home", {"own": [0, 0, 0], "rent": [2, 0, -1]})
    return model_of(
        number("income", [1, 0, -1]), home, intercept=[0, 1, 0], classes=("a", "b", "c")
    )


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def run_sql(request, engine, query, columns, types=None, table="data"):
    """The query's result on a table of these columns, which are text unless `types` says more."""
    if engine == "postgresql":
        import psycopg2

        connection = psycopg2.connect(request.getfixturevalue("postgres_uri"))
    else:
        connection = sqlite3.connect(":memory:") if engine == "sqlite" else duckdb.connect()
    with closing(connection):
        cursor = connection.cursor()
        declared = ", ".join(f"{quoted(c)} {(types or {}).get(c, 'TEXT')}" for c in columns)
        cursor.execute(f"CREATE TEMPORARY TABLE {quoted(table)} ({declared})")
        if engine == "duckdb":
            cursor.register("cells", pd.DataFrame(dict(enumerate(columns.values())), dtype=object))
            cursor.execute(f"INSERT INTO {quoted(table)} SELECT * FROM cells")
        else:
            marks = ", ".join(["?" if engine == "sqlite" else "%s"] * len(columns))
            rows = list(zip(*columns.values(), strict=True))
            cursor.executemany(f"INSERT INTO {quoted(table)} VALUES ({marks})", rows)
        cursor.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])
