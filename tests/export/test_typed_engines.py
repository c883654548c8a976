"""MySQL, Spark and a PMML evaluator, each started once, agree with Python on typed rows."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from xml.etree.ElementTree import fromstring

import numpy as np
import pandas as pd
import pytest

from logitpath.columns.values import parse_number
from logitpath.errors import UserError
from logitpath.export.pmml import to_pmml
from logitpath.export.sql.query import to_sql
from logitpath.model.points import PointScale
from tests.model import examples
from tests.model.examples import category, model_of, number
from tests.model.saved_tables import saved_table, trained_on

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PACKAGES = {"spark": "pyspark==4.3.0", "pmml": "jpmml-evaluator==0.16.0"}
TABLES = int(os.environ.get("LOGITPATH_TABLES", 4))


def typed(model, columns):
    """Each column's kind, and the rows as a database would hold them."""
    numbers, kinds = model.read(columns).numbers.T, dict.fromkeys(model.columns, "text")
    cells = {name.strip(): values for name, values in columns.items() if name.strip() in kinds}
    for column, values in zip(model.numbers, numbers, strict=True):
        kinds[column.name] = "date" if column.date_format else "number"
        if column.date_format:
            values = [str(np.datetime64(round(v * 86_400), "s")) if v == v else v for v in values]
        if any(isinstance(cell, str) for cell in cells[column.name]):
            cells[column.name] = [value if value == value else None for value in values]
    for column in (c for c in model.categories if c.spelling == "number"):
        kinds[column.name] = "number"
        cells[column.name] = [parse_number(cell.strip(), ".") for cell in cells[column.name]]
    return (
        model,
        kinds,
        [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)],
    )


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    odd = "it's \\ `${x}` <&>"
    awkward = model_of(
        number("x", 0.01, 2, missing=["-1"], usual=[-5, 500]),
        category(
            name := odd.replace("$", ""),
            {odd: 1, "Été": 2, "a": 3, "A": 4, "(missing)": -1},
            spelling="caseless",
        ),
        classes=("否", odd),
    )
    cells = {
        "x": [-1, 9999, 99, None, 1e6, -1e6, 0],
        name: [odd, "ÉTÉ", "ete", "a", " A\n", "", None],
    }
    found = [
        typed(awkward, cells),
        typed(examples.every_operation(), examples.EVERY_OPERATIONS_ROWS),
    ]
    for seed in range(TABLES):
        table = saved_table(seed)
        path = table.write(tmp_path_factory.mktemp("typed") / "table.csv", table.rows)
        columns = dict(zip(table.names, zip(*table.rows[:30], strict=True), strict=True))
        found.append(typed(trained_on(path, table.settings)[0], columns))
    return found


def assert_agree(cases, answers, points=False):
    for (model, _, rows), answer in zip(cases, map(pd.DataFrame, answers), strict=True):
        names = model.probability_names
        expected = model.predict_proba(rows)[:, -len(names) :]
        np.testing.assert_allclose(answer[names].to_numpy(float), expected, rtol=0, atol=1e-9)
        assert answer["prediction"].tolist() == model.predict(rows).tolist()
        if points:
            found = answer[PointScale().names(model)].to_numpy(float)
            assert (found == PointScale().points(model, model.read(rows))).all()


def query(model, dialect):
    return to_sql(model, dialect=dialect, keep=[], points=PointScale())


@pytest.mark.services
@pytest.mark.parametrize("engine", PACKAGES)
def test_on_java(cases, engine, tmp_path):
    jobs = [
        {"text": to_pmml(m) if engine == "pmml" else query(m, engine), "kinds": kinds, "rows": rows}
        for m, kinds, rows in cases
    ]
    (tmp_path / "jobs.json").write_text(json.dumps(jobs))
    command = [sys.executable, "-m", "uv", "run", "--no-project", "--isolated", "--with"]
    command += [PACKAGES[engine], "python", Path(__file__).with_name("on_java.py"), engine]
    env = os.environ | {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1",
    }
    subprocess.run(
        [*command, "jobs.json", "out.json"], cwd=tmp_path, env=env, check=True, timeout=300
    )
    assert_agree(cases, json.loads((tmp_path / "out.json").read_text()), points=engine == "spark")


@pytest.fixture
def mysql(tmp_path_factory):
    import pymysql

    folder = tmp_path_factory.mktemp("my")
    command = [os.environ.get("MYSQLD", "mysqld"), "--no-defaults", f"--datadir={folder}/db"]
    command += ["--user=root"] * (os.geteuid() == 0)
    subprocess.run([*command, "--initialize-insecure"], check=True)
    server = subprocess.Popen([*command, f"--socket={folder}/s", "--skip-networking", "--mysqlx=0"])
    try:
        while not (folder / "s").exists():
            assert server.poll() is None
            time.sleep(0.1)
        with closing(pymysql.connect(unix_socket=f"{folder}/s", user="root")) as connection:
            cursor = connection.cursor(pymysql.cursors.DictCursor)
            cursor.execute("CREATE DATABASE scoring")
            cursor.execute("USE scoring")
            yield cursor
    finally:
        server.kill()
        server.wait()


@pytest.mark.services
def test_mysql(cases, mysql):
    def answer(model, kinds, rows):
        types = {"number": "DOUBLE", "text": "TEXT", "date": "DATETIME"}
        declared = (f"`{name.replace('`', '``')}` {types[kind]}" for name, kind in kinds.items())
        mysql.execute("DROP TABLE IF EXISTS data")
        mysql.execute(f"CREATE TABLE data ({', '.join(declared)})")
        cells = [[row[name] for name in kinds] for row in rows]
        mysql.executemany(f"INSERT INTO data VALUES ({', '.join(['%s'] * len(kinds))})", cells)
        mysql.execute(query(model, "mysql"))
        return mysql.fetchall()

    assert_agree(cases, [answer(*case) for case in cases], points=True)
    [row] = answer(model_of(number("x", 1)), {"x": "text"}, [{"x": "many"}])
    assert row["probability"] is None


def test_pmml_keeps_names_as_text_and_refuses_what_it_cannot_hold():
    name = '<a b="c">&\r'
    root = fromstring(to_pmml(model_of(category(name, {"</key>": 1, "b": 2}))))
    assert name in [field.get("name") for field in root.iterfind(".//{*}DataField")]
    assert "</key>" in [key.text for key in root.iterfind(".//{*}key")]
    with pytest.raises(UserError, match="cannot hold"):
        to_pmml(model_of(category("x", {"a\x01": 1})))
    with pytest.raises(UserError, match='"prediction" as an input'):
        to_pmml(model_of(number("prediction", 1)))
