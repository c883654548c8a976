"""Small models written out by hand, and the three SQL engines behind one function."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

from logitpath.columns.column import Column
from logitpath.model.model import Model, Part, Spread
from logitpath.solver.families import family_of
from logitpath.terms import expression
from logitpath.terms.basis import Basis
from logitpath.terms.kinds.levels import Levels
from logitpath.terms.kinds.linear import Linear
from logitpath.terms.term import Entry, Term

ENGINES = ["sqlite", "duckdb", pytest.param("postgresql", marks=pytest.mark.services)]


def number(name, coef, gap=0.0, **rules):
    coef = np.atleast_1d(np.array(coef, float))
    term = Linear([name], [0.0, 0.0], [1.0, 0.0], slope=True, indicator=True)
    part = Part(term, np.c_[coef, gap + 0 * coef], 0 * coef)
    return Column(name, "number", **rules), part, Spread([0.0], [0.5, 0.5, 0.0], [])


def category(name, effects, **rules):
    table = np.array(list(effects.values()), float).reshape(len(effects), -1)
    shares = [1 / len(table)] * len(table)
    part = Part(Levels([name], shares, shares, None, list(effects)), table.T, table.mean(axis=0))
    return Column(name, "category", list(effects), **rules), part, Spread([], [0.0, *shares], [])


def model_of(*features, intercept=0.0, classes=("no", "yes"), threshold=0.5):
    family = family_of(len(classes))
    return Model(
        Column("outcome", "category", list(classes), spelling="caseless"),
        list(classes),
        family,
        Basis([], []),
        np.empty((family.k, 0)),
        np.zeros(family.n_scores) + intercept,
        np.empty((0, family.k)),
        threshold if len(classes) == 2 else None,
        spreads={column.name: spread for column, _, spread in features},
    ).with_parts([each[0] for each in features], [each[1] for each in features])


def loan_model():
    """log-odds = −1 + 0.5·income (3 if missing) + 0, 1 or −4 by home (−1 if unseen)."""
    home = category("home", {"own": 0, "rent": 1, "租房": -4})
    return model_of(number("income", 0.5, gap=3), home, intercept=-1, threshold=0.7)


def three_class_model():
    home = category("home", {"own": [0, 0, 0], "rent": [2, 0, -1]})
    return model_of(
        number("income", [1, 0, -1]), home, intercept=[0, 1, 0], classes=("a", "b", "c")
    )


class EveryOperation(Term):
    learn = None

    def names(self):
        return list("abcdefgh")

    def entries(self):
        x, home = (
            expression.number("cell1", 2.5),
            expression.level("home", {"own": 0, "租房": 1}, 2),
        )
        return [
            Entry(expression.log(expression.positive(x + -1) + 0.5) * x, [0]),
            Entry(expression.gap("cell1") * -1 + 1, [1, 2, 3], expression.bin_of(x, [0.3, 2.5])),
            Entry(x * x, [4, 5, 6], home),
            Entry(expression.coded("cell1", -7.0), [7]),
        ]


def every_operation():
    """The number is named as the queries name their own values."""
    term = EveryOperation(["cell1", "home"], [0.0] * 8, [1.0] * 8)
    columns = [
        Column("cell1", "number", missing=["-8", "-7"]),
        Column("home", "category", ["租房", "rent", "own"]),
    ]
    coef = np.array([[0.3, -1, 0.5, 2, 0.01, -0.2, 0.07, 0.9]])
    return model_of().with_parts(columns, [Part(term, coef, np.zeros(1))])


EVERY_OPERATIONS_ROWS = {
    "cell1": [-3.0, 0.3, 1.0, 2.5, 4.0, None, -7.0, -8.0],
    "home": ["own", "租房", "rent", "boat", None, "own", "own", "own"],
}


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
