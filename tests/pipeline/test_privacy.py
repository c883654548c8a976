"""Marked values are planted in a table, and sought in all that may be handed on."""

import io
import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from logitpath.cli import main
from logitpath.export.sql.engines import DIALECTS
from tests.pipeline.driver import Project

MARKS = {
    "name": "qzname",
    "email": "qzmail",
    "record number": r"(?<![\w.])88120\d{5}",
    "rare level": "qzrare",
    "one person's only value": r"(?<![\w.])8[,.]?675,?3",
    "one person's extreme": r"(?<![\w.])7[,.]?391,?4",
    "stray cell": "qzstray",
}
COMMON = "Commonton"  # A level that has to be named: it shows that the search can read a file.
EXPORTS = {
    **{f"{dialect}.sql": ["sql", "--dialect", dialect] for dialect in DIALECTS},
    "points.csv": ["scorecard"],
    "pack.xlsx": ["scorecard"],
    "model.pmml": ["pmml"],
    "calculator.html": ["calculator"],
    "paper.docx": ["tables"],
    "paper.xlsx": ["tables"],
}


def loans():
    """Three for each customer."""
    random, who = np.random.default_rng(0), np.arange(600) // 3
    table = pd.DataFrame(
        {
            "customer_name": [f"Ann Qzname{n}" for n in who],
            "contact": [f"qzmail{n}@example.org" for n in who],
            "住院号": 8812000000 + 7 * who,
            "town": [f"Qzrare{n}" if n < 25 else f"{COMMON}{n % 3}" for n in who],
            "award": np.where(who == 40, 8675309, np.nan),
            "claim": np.where(who == 60, 8675309, 0),
            "income": np.where(who == 50, 7391462, random.normal(50_000, 9000, 600).round()),
            "age": random.integers(20, 70, 600),
        }
    )
    return table.assign(bad=(table["age"] / 10 + random.logistic(size=600) > 5).astype(int))


def text_of(content):
    if not content.startswith(b"PK\3\4"):
        return content.decode(errors="replace")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return "\n".join(text_of(archive.read(name)) for name in archive.namelist())


def marks_in(text):
    found = {kind: re.search(mark, text, re.IGNORECASE) for kind, mark in MARKS.items()}
    return {kind: text[max(m.start() - 60, 0) : m.end() + 20] for kind, m in found.items() if m}


@pytest.mark.filterwarnings("ignore:Levels unseen")
def test_no_marked_value_reaches_git_mlflow_a_report_or_an_export(tmp_path, monkeypatch):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    settings = ("train.penalty=firth", "train.gaps=indicator", "evaluate.subgroups=[town]")
    project = Project.new(
        tmp_path / "p", *settings, data=tmp_path / "loans.csv", target="bad", warm=True
    )
    monkeypatch.chdir(project.path)
    main(["predict", "data/raw/loans.csv", "--out", "scored.out"])
    main(["validate", "data/raw/loans.csv"])
    for name, form in EXPORTS.items():
        main(["export", *form, "--out", f"reports/{name}"])

    stray = loans().astype({"age": object})
    stray.loc[7, "age"] = "Qzstray"
    stray.to_csv("data/raw/stray.csv", index=False)
    assert marks_in(text_of(Path("data/raw/stray.csv").read_bytes())).keys() == MARKS.keys()
    tables = "prepare.data=data/raw/loans.csv,data/raw/stray.csv"
    sweep = f"logitpath sweep -j1 -S {tables} -S train.penalty=l2 -S scale.shape=smooth"
    assert "Qzstray" in project.call(sweep, fails=True)  # The terminal may quote it.
    assert {run.info.status for run in project.runs()} == {"FINISHED", "FAILED"}
    project.commit()

    files = [Path("mlflow.db"), *Path("mlruns").rglob("*"), *Path("reports").rglob("*")]
    texts = {file.as_posix(): text_of(file.read_bytes()) for file in files if file.is_file()}
    objects = subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"])
    texts["git"] = text_of(objects)
    for place in ("mlflow.db", *(f"reports/{name}" for name in ("report.html", *EXPORTS))):
        assert COMMON.lower() in texts[place].lower(), place
    assert "target: bad" in texts["git"]
    assert {place: found for place, text in texts.items() if (found := marks_in(text))} == {}
