"""Every route gives the probability that training gave. LOGITPATH_TABLES=500 tries more tables."""

import io
import json
import os
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import polars as pl
import pytest
from mlflow.pyfunc import scoring_server

from logitpath.cli import main
from logitpath.export.sql.query import to_sql
from logitpath.tracking.pyfunc import write_pyfunc
from tests.model.examples import ENGINES, run_sql
from tests.model.saved_tables import ROWS, saved_table, trained_on

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SLICES = [slice(None), *(slice(at, at + 1) for at in range(0, ROWS, 41))]


@pytest.fixture(scope="module", params=range(int(os.environ.get("LOGITPATH_TABLES", 8))))
def fitted(request, tmp_path_factory):
    table, folder = saved_table(request.param), tmp_path_factory.mktemp("routes")
    path = table.write(folder / "table.csv", table.rows + table.footer)
    model, shares = trained_on(path, table.settings)
    assert len(shares) == ROWS and len(model.columns) >= 3

    def check(answer, rows=slice(None)):
        names = model.probability_names
        found, expected = answer[names].to_numpy(float), shares[rows, -len(names) :]
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)
        assert list(answer["prediction"]) == [model.classes[i] for i in shares[rows].argmax(1)]

    return SimpleNamespace(table=table, folder=folder, model=model, shares=shares, check=check)


def forms_of(table, rows):
    """As records, and as columns."""
    records = [dict(zip(table.names, row, strict=True)) for row in table.rows[rows]]
    return records, {name: [record[name] for record in records] for name in table.names}


def predicted(path, *options):
    out = path.with_name("out.csv")
    main(["predict", str(path), "--model", str(path.parent), "--out", str(out), *options])
    return pd.read_csv(out)


def test_python(fitted):
    for rows in SLICES:
        records, columns = forms_of(fitted.table, rows)
        for given in (records, columns, pd.DataFrame(columns), pl.DataFrame(columns)):
            found = fitted.model.predict_proba(given)
            np.testing.assert_allclose(found, fitted.shares[rows], rtol=0, atol=1e-9)


def test_the_command_line(fitted):
    table, folder = fitted.table, fitted.folder
    fitted.check(predicted(folder / "table.csv"))
    for rows in SLICES[1:]:
        fitted.check(predicted(table.write(folder / "row.csv", table.rows[rows])), rows)


def test_mlflow(fitted):
    table = fitted.table
    write_pyfunc(fitted.folder / "model.json", fitted.folder / "pyfunc")
    served = mlflow.pyfunc.load_model(str(fitted.folder / "pyfunc"), suppress_warnings=True)

    def posted(body, kind="application/json"):
        schema = served.metadata.get_input_schema()
        answer = scoring_server.invocations(body.encode(), kind, served, schema)
        return pd.DataFrame(json.loads(answer.response)["predictions"])

    for rows in SLICES:
        records, columns = forms_of(table, rows)
        for given in (records, columns, pd.DataFrame(columns)):
            fitted.check(served.predict(given), rows)
        fitted.check(posted(table.text(table.rows[rows]), "text/csv"), rows)
        for form, content in [
            ("dataframe_split", {"columns": table.names, "data": table.rows[rows]}),
            *((form, records) for form in ("dataframe_records", "instances", "inputs")),
            ("inputs", columns if len(records) > 1 else records[0]),
        ]:
            fitted.check(posted(json.dumps({form: content})), rows)


@pytest.mark.parametrize("engine", ENGINES)
def test_sql(request, fitted, engine):
    columns = {name.strip(): cells for name, cells in forms_of(fitted.table, SLICES[0])[1].items()}
    query = to_sql(fitted.model, dialect=engine, keep=[])
    fitted.check(run_sql(request, engine, query, columns))


def test_one_row_is_read_in_the_encoding_of_training(tmp_path):
    rows = [f"{'男女'[i % 2]},{i % 7},{i % 4 % 3 % 2}" for i in range(60)]
    (tmp_path / "all.csv").write_text("\n".join(["sex,x,y", *rows]), "gbk")
    (tmp_path / "one.csv").write_text(f"sex,x,y\n{rows[1]}", "gbk")
    _, shares = trained_on(tmp_path / "all.csv", {"prepare.target": "y", "prepare.test_size": 0})
    answer = predicted(tmp_path / "one.csv")
    assert answer["sex"][0] == "女" and answer["probability"][0] == pytest.approx(shares[1, 1])


def test_a_workbooks_numbers_are_not_read_with_the_training_files_decimal_comma(tmp_path):
    text = "x;y\n" + "".join(f"{i % 9},{i + 101};{i % 3 % 2}\n" for i in range(60))
    (tmp_path / "all.csv").write_text(text)
    settings = {"prepare.target": "y", "prepare.test_size": 0, "prepare.decimal": ","}
    _, shares = trained_on(tmp_path / "all.csv", settings)
    rows = pd.read_csv(io.StringIO(text), sep=";", decimal=",")
    rows.to_excel(tmp_path / "new.xlsx", index=False)
    np.testing.assert_allclose(predicted(tmp_path / "new.xlsx")["probability"], shares[:, 1])
    rows.to_csv(tmp_path / "new.csv", index=False)
    found = predicted(tmp_path / "new.csv", "--decimal", ".")
    np.testing.assert_allclose(found["probability"], shares[:, 1])
