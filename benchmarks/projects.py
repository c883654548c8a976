"""Two projects on the example table, each run once and committed: ours and the plain one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from benchmarks.harness import ROOT, timed

EXAMPLE = ROOT / "data" / "breast_cancer.csv"


def ours(folder: Path) -> Path:
    timed(["logitpath", "new", folder / "ours", "--data", EXAMPLE, "--target", "diagnosis"])
    return folder / "ours"


def plain(folder: Path) -> Path:
    """Five scripts on scikit-learn, each calling MLflow."""
    project = Path(shutil.copytree(ROOT / "benchmarks" / "plain", folder / "plain"))
    (project / "data").mkdir()
    shutil.copy(EXAMPLE, project / "data")
    (project / ".gitignore").write_text("mlflow.db\nmlruns\n__pycache__\n")
    for command in (
        "git init",
        "git config user.name benchmark",
        "git config user.email benchmark@localhost",
        "dvc init",
        "dvc config core.analytics false",
        "dvc config core.check_update false",
        "dvc repro",
        "git add --all",
        "git commit -m start",
    ):
        timed(command.split(), project)
    return project


def finished_runs(project: Path) -> int:
    with closing(sqlite3.connect(project / "mlflow.db")) as store:
        return store.execute("SELECT count(*) FROM runs WHERE status = 'FINISHED'").fetchone()[0]


def first_run(project: Path) -> str:
    with closing(sqlite3.connect(project / "mlflow.db")) as store:
        return store.execute("SELECT run_uuid FROM runs ORDER BY start_time").fetchone()[0]
