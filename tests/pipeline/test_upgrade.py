"""Projects made by the first release, which is taken out of git's history."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from tests.pipeline.driver import ROOT, Project

pytestmark = pytest.mark.services

RELEASE = "b4edacd"
REGISTER = (
    "import mlflow; mlflow.set_tracking_uri('sqlite:///mlflow.db'); "
    "mlflow.register_model('runs:/{}/model', 'risk')"
)
OWN_STAGE = """from logitpath.stage import stage
from logitpath.table.prepared import Prepared

with stage("audit") as (params, record):
    record.log_metrics({"columns": len(Prepared.load().schema.columns)})
    record.note("Audited.")
"""
OWN_ENTRY = """  audit:
    cmd: python -m stages.audit
    params: [audit]
    deps: [data/prepared]
    outs: [reports/audit]
  scale:
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Each column of its table meets a default that has changed."""
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["git", "archive", "-o", folder / "old.tar", RELEASE], cwd=ROOT, check=True)
    shutil.unpack_archive(folder / "old.tar", folder / "code")
    random, n = np.random.default_rng(0), 400
    table = pd.DataFrame(
        {
            "age": random.normal(50, 10, n).round(1),
            "pain": random.choice(["None", "Mild", "Severe"], n),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, n), "D"),
            "income": random.normal(5, 1, n).round(2),
            "w": random.uniform(1, 4, n).round(2),
            "01": random.normal(size=n),
        }
    )
    table["y"] = np.where(table.age / 10 + random.logistic(size=n) > 5.5, "case", "control")
    table.loc[:30, "age"], table.loc[50:58, "income"] = np.nan, -999
    table.to_csv(folder / "t.csv", index=False)
    settings, old = ("prepare.weight=w", "train.penalty=none"), str(folder / "code")
    project = Project.new(
        folder / "p", *settings, data=folder / "t.csv", target="y", PYTHONPATH=old
    )
    project.run("logitpath sweep -S train.penalty=l2 -S train.C=0.01")
    return project


def coefficients(path):
    return pd.read_csv(path, index_col="term")["coefficient"].to_dict()


def copied(released, folder):
    return Project(released.copy(folder).path)


def test_an_unedited_project_keeps_its_model_runs_and_experiments(released, tmp_path):
    project = copied(released, tmp_path / "p")
    table = project.path / "reports/coefficients.csv"
    before, (experiment,) = coefficients(table), project.experiments()
    swept, first = project.runs()
    project.run(f'python -c "{REGISTER.format(first.info.run_id)}"')
    predict = "logitpath predict data/raw/t.csv --model models:/risk/1 --out ../scored.csv"
    released.run("logitpath predict data/raw/t.csv --out ../old.csv")

    for command in ("dvc repro", "logitpath sweep -S train.C=2"):
        assert "Run `logitpath upgrade`" in project.run(command, fails=True)
    assert "prepare.positive=control" in project.run("logitpath upgrade")
    assert "up to date" in project.run("logitpath upgrade")
    assert "features: null" in (project.path / "params.yaml").read_text()  # open to new columns
    project.run("dvc repro")
    assert coefficients(table) == pytest.approx(before, rel=1e-6)

    project.run(predict)
    old, new = (pd.read_csv(f) for f in (released.path / "../old.csv", tmp_path / "scored.csv"))
    assert new["probability"].to_list() == pytest.approx(old["probability"].to_list(), abs=1e-12)
    assert swept.info.run_name[-7:-1] in project.run("logitpath compare")

    project.set(prepare={"positive": "case", "reference": {}})
    assert "an older logitpath" in project.run(f"logitpath use {swept.info.run_name[-7:-1]}")
    used = coefficients(table)
    project.commit()
    project.run(f"dvc exp apply {experiment}")
    assert used == pytest.approx(coefficients(table), rel=1e-6)
    project.run("logitpath upgrade")
    project.run("dvc repro")
    assert used == pytest.approx(coefficients(table), rel=1e-6)


def test_an_edited_project_keeps_its_edits_and_is_shown_a_conflict(released, tmp_path):
    project = copied(released, tmp_path / "p")
    for folder in ("reports", "data/prepared"):  # as in a clone that has only the table
        shutil.rmtree(project.path / folder)
    save = "        outcome.trained.save()\n"
    project.edit("stages/train.py", save, save + '        record.log_metrics({"mine": 7})\n')
    project.edit("stages/plot.py", "report_page(results, figures)", "report_page(results, {})")
    (project.path / "stages/audit.py").write_text(OWN_STAGE)
    project.edit("dvc.yaml", "  scale:\n", OWN_ENTRY)
    project.edit("params.yaml", "missing: []", "missing: [NULL]")
    project.edit("params.yaml", "track:", "audit:\n  strict: true  # mine\ntrack:")

    assert "stages/plot.py: your edits conflict" in project.run("logitpath upgrade", fails=True)
    assert "report_page(results, {})" in (project.path / "stages/plot.py").read_text()
    assert "stages/plot.py has a conflict" in project.run("dvc repro", fails=True)
    shutil.copyfile(ROOT / "stages/plot.py", project.path / "stages/plot.py")
    assert "Note: Audited." in project.run("dvc repro")
    assert "strict: true  # mine" in (project.path / "params.yaml").read_text()
    assert project.runs()[0].data.metrics["mine"] == 7
    before, after = (coefficients(p.path / "reports/coefficients.csv") for p in (released, project))
    assert after == pytest.approx(before, rel=1e-6)
