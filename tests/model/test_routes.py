"""Python, the command line, MLflow and SQL agree on real tables, with gaps and unseen levels."""

import json
from contextlib import chdir
from importlib import import_module
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import pytest

import logitpath
from logitpath.cli import main
from logitpath.export.sql.query import to_sql
from logitpath.rows.prepared import Prepared
from logitpath.tracking.pyfunc import write_pyfunc
from logitpath.training.trained import Trained
from tests.model.examples import ENGINES, run_sql

pytestmark = pytest.mark.filterwarnings("ignore:Levels unseen")
AGREE = {"rtol": 0, "atol": 1e-9}
SAMPLE = 60

# Each table's `prepare` settings, and what pandas must be told to read it.
TABLES = {
    "SAheart.data": ({"target": "chd"}, {}),
    "admissions.csv": ({"target": "admit", "categorical": ["rank"]}, {}),
    "hsbdemo.csv": ({"target": "prog"}, {}),
    "endometrial.csv": ({"target": "HG"}, {}),
    "aSAH.csv": ({"target": "outcome", "drop": ["gos6"]}, {}),
    "BinomialExample.csv": ({"target": "y"}, {}),
    "adult.data": ({"target": "15"}, {"header": None}),
    "bank-additional.csv": ({"target": "y"}, {"sep": ";"}),
    "german.data": ({"target": "21"}, {"sep": " ", "header": None}),
    "winequality-red.csv": ({"target": "quality"}, {"sep": ";"}),
    "penguins.csv": ({"target": "species"}, {}),
    "titanic3.xls": ({"target": "survived", "drop": ["boat", "body"]}, {}),
    "colon.csv": ({"target": "2001"}, {"header": None}),
    "heart_scale": ({"target": "label"}, {}),
    "watermelon_gbk.csv": ({"target": "好瓜"}, {"encoding": "gbk"}),
    "messy.csv": ({"target": "结果", "categorical": ["branch"]}, {"sep": ";", "dtype": str}),
    "typed.csv": ({"target": "结果", "categorical": ["branch"]}, {"parse_dates": ["opened"]}),
}


def write_loans(path, n=300):
    """What the public tables lack: dates, booleans, codes, and numbers as people write them."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "income": random.normal(2000, 1500, n).round(2),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, n), "D"),
            "branch": random.choice(["007", "012", "300"], n),
            "insured": random.random(n) < 0.5,
            'it\'s "home"': random.choice(["Owner", "OWNER ", "租房", "parent's"], n),
            "结果": random.choice(
                ["好", "坏", "中"] if path.name == "typed.csv" else ["好", "坏"], n
            ),
        }
    )
    if path.name == "messy.csv":
        commas = str.maketrans(",.", ".,")
        rows["income"] = [f"{income:,.2f} €".translate(commas) for income in rows["income"]]
        rows["opened"] = rows["opened"].dt.strftime("%d/%m/%Y")
    rows["income"] = rows["income"].mask(random.random(n) < 0.1)
    rows.to_csv(path, sep=TABLES[path.name][1].get("sep", ","), index=False)
    return path


def as_pandas_reads(path):
    if path.name == "heart_scale":
        from sklearn.datasets import load_svmlight_file

        frame = pd.DataFrame(load_svmlight_file(str(path))[0].toarray())
    elif path.suffix == ".xls":
        frame = pd.read_excel(path, engine="calamine")
    else:
        frame = pd.read_csv(path, **TABLES[path.name][1])
    return frame.rename(columns=lambda name: str(name + 1) if isinstance(name, int) else name)


@pytest.fixture(scope="module", params=TABLES)
def fitted(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("routes")
    if request.param in ("messy.csv", "typed.csv"):
        path = write_loans(folder / request.param)
    else:
        path = request.getfixturevalue("shared_data") / request.param
    params = {"prepare": {"data": str(path), "folds": 2} | TABLES[path.name][0]}
    if path.name == "colon.csv":  # PostgreSQL could not hold all its columns.
        params["train"] = {"penalty": "elasticnet"}
    (folder / "params.yaml").write_text(json.dumps(params))
    with chdir(folder):
        for stage in ("prepare", "scale", "train", "evaluate"):
            import_module(f"stages.{stage}").main()
    model = logitpath.load(folder / "reports" / "model.json")
    rows = as_pandas_reads(path)
    new = rows[model.columns].sample(SAMPLE, replace=True, random_state=0).reset_index(drop=True)
    random = np.random.default_rng(0)
    for feature in model.categories:
        cells = new[feature.name]
        cells = cells.astype(object) if cells.dtype == bool else cells
        unseen = 12345 if cells.dtype.kind in "if" else "从未见过"
        new[cells.name] = cells.mask(random.random(SAMPLE) < 0.1, unseen)
    new = new.mask(random.random(new.shape) < 0.1).iloc[:, ::-1].assign(row=range(SAMPLE))
    expected = model.predict_proba(new)[:, -len(model.probability_names) :]
    return SimpleNamespace(
        folder=folder, path=path, model=model, rows=rows, new=new, expected=expected
    )


def assert_agrees(fitted, answer):
    found = answer[fitted.model.probability_names].to_numpy(float)
    np.testing.assert_allclose(found, fitted.expected, **AGREE)
    assert answer["prediction"].tolist() == fitted.model.predict(fitted.new).tolist()


def predicted(fitted, path):
    out = fitted.folder / "out.csv"
    main(["predict", str(path), "--model", str(fitted.folder / "reports"), "--out", str(out)])
    return pd.read_csv(out, dtype={"prediction": str})


def test_python_scores_the_test_rows_as_the_pipeline_did(fitted):
    with chdir(fitted.folder):
        trained = Trained.load()
        blocks = Prepared.load().test().collect(lambda rows: rows)
    scores = fitted.model.decision_function(fitted.rows).reshape(len(fitted.rows), -1)
    assert sum(map(len, blocks)) > 0
    for rows in blocks:
        expected = trained.model.scores(rows)
        np.testing.assert_allclose(scores[rows.position], expected, **AGREE)


def test_the_command_line_agrees(fitted):
    fitted.new.to_csv(fitted.folder / "new.csv", index=False)
    assert_agrees(fitted, predicted(fitted, fitted.folder / "new.csv"))
    names = fitted.model.probability_names
    original = predicted(fitted, fitted.path)[names][: len(fitted.rows)]
    expected = fitted.model.predict_proba(fitted.rows)[: len(original), -len(names) :]
    np.testing.assert_allclose(original, expected, **AGREE)


def test_mlflow_agrees_and_takes_the_training_table(fitted):
    write_pyfunc(fitted.folder / "reports" / "model.json", fitted.folder / "pyfunc")
    served = mlflow.pyfunc.load_model(str(fitted.folder / "pyfunc"), suppress_warnings=True)
    assert_agrees(fitted, served.predict(fitted.new))
    labels = served.predict(fitted.rows)["prediction"]
    assert labels.tolist() == fitted.model.predict(fitted.rows).tolist()


@pytest.mark.parametrize("stored", ["typed", "text"])
@pytest.mark.parametrize("engine", ENGINES)
def test_sql_agrees(request, fitted, engine, stored):
    new, types = fitted.new, {"row": "INTEGER"}
    if stored == "typed":
        types |= {name: "DOUBLE PRECISION" for name in new if new[name].dtype.kind == "f"}
        types |= {name: "TIMESTAMP" for name in new if new[name].dtype.kind == "M"}
        new = new.map(lambda cell: str(cell) if isinstance(cell, pd.Timestamp | bool) else cell)
        cells = new.astype(object).where(new.notna(), None)
    else:
        cells = new.map(lambda cell: "?" if pd.isna(cell) else f" {cell}")
    query = to_sql(fitted.model, dialect=engine, typed=len(types) > 1)
    assert_agrees(fitted, run_sql(request, engine, query, cells.to_dict("list"), types))
