import sqlite3
from contextlib import closing

import numpy as np
import pytest

from logitpath.cli import main
from logitpath.files import table_from_csv
from logitpath.model.file import save
from tests.model.examples import loan_model


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(loan_model(), tmp_path / "reports" / "model.json")
    return tmp_path


def test_sql_is_for_sqlite_and_a_table_named_data_by_default(capsysbinary):
    main(["export", "sql"])
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE data AS SELECT '租房' AS home, 10 AS income")
        rows = database.execute(capsysbinary.readouterr().out.decode()).fetchall()
    assert rows == [(0.5, "no", 0.0, "租房", 10)]


def test_sql_options_reach_the_query(project):
    options = ["--dialect", "Postgres", "--table", "risk.loans", "--keep", "id", "--typed"]
    main(["export", "sql", *options, "--out", "score.sql"])
    query = (project / "score.sql").read_text("utf-8")
    assert '"risk"."loans"' in query and 'raw."id"' in query and "pg_typeof" in query
    assert "raw.*" not in query and "translate" not in query


def test_a_scorecard_says_how_to_read_it(project, capsys):
    scale = ["--base-score", "500", "--base-odds", "1", "--pdo", "10", "--odds-of", "no"]
    main(["export", "scorecard", *scale, "--decimals", "0", "--out", "card.csv"])
    card = table_from_csv((project / "card.csv").read_text("utf-8-sig"))
    assert card["level"][3:] == ["own", "rent", "租房", "(any other)"]
    assert card["points"][0] == round(500 + 10 / np.log(2))
    assert card["points"][3:] == [0, -14, 58, 14]
    assert 'The odds of "no" are 1 × 2^((total − 500) / 10)' in capsys.readouterr().err


def test_the_model_is_never_overwritten():
    with pytest.raises(SystemExit, match="overwrite the model"):
        main(["export", "sql", "--model", "reports", "--out", "reports/model.json"])


def test_nothing_is_written_into_a_folder_that_is_the_table(project):
    (project / "params.yaml").write_text("prepare: {data: months, target: y}")
    with pytest.raises(SystemExit, match="become part of the data"):
        main(["export", "scorecard", "--out", "months/card.csv"])
