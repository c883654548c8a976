"""Months of use: edits in mid-run, new tables, a stage of one's own, and going back to a run."""

import json
import signal

import pytest

from tests.pipeline.driver import EXAMPLE, Project, stages_run

SAVE_PARAMS = """import atexit, os, pathlib

def save(C):
    params = pathlib.Path("params.yaml")
    params.write_text(params.read_text().replace(f"C: {C - 1}", f"C: {C}"))

def main() -> None:
    if "AFTER" in os.environ:
        atexit.register(save, 4)
    with stage("train") as (params, record):
        if "DURING" in os.environ:
            save(3)
"""
CLEAN = """import polars as pl
from dvc.api import params_show

table = pl.read_csv("../../outside.csv")
table.drop(table.columns[: params_show()["clean"]["skip"]]).write_csv("data/clean.csv")
"""
CLEAN_STAGE = """stages:
  clean:
    cmd: python -m stages.clean
    params: [clean]
    deps: [stages/clean.py, ../../outside.csv]
    outs: [data/clean.csv]
"""


def scores(project):
    return json.loads((project.path / "reports/metrics.json").read_text())


def test_params_saved_during_a_stage_or_just_after_it_leave_nothing_false(project):
    opening = 'def main() -> None:\n    with stage("train") as (params, record):\n'
    project.edit("stages/train.py", opening, SAVE_PARAMS)
    project.edit("params.yaml", "C: 1.0", "C: 2")
    for moment in ("DURING", "AFTER"):
        said = project.run("dvc repro", fails=True, **{moment: "1"})
        assert "params.yaml changed while train ran" in said
    assert stages_run(project.run("dvc repro"))[0] == "train"
    assert scores(project)["C"] == 4
    assert sorted(run.data.metrics["C"] for run in project.complete_runs()) == [1, 4]


@pytest.mark.services
def test_no_rows_reach_git_and_any_run_can_be_had_back(project, tmp_path):
    header, *rows = EXAMPLE.read_text().splitlines(keepends=True)
    (project.path / "feb.unusual").write_text("".join([header, *rows[:400]]))
    project.run("dvc exp run -S prepare.data=feb.unusual -S train.C=0.1 --name feb")
    february = scores(project)
    project.run("logitpath predict feb.unusual --out scored.csv")
    (project.path / "data/raw/copied").write_text("".join([header, *rows[:300]]))
    project.run("logitpath sweep -S prepare.data=data/raw/copied")
    march = tmp_path / "march.csv"
    march.write_text("".join([header, *rows[:500]]))
    project.run(f"logitpath add {march}")
    project.commit()
    in_git = project.run("git log --all --patch --text")
    assert rows[0].strip() not in in_git and "scored.csv" not in in_git
    assert "feb.unusual.dvc" in project.run("git log --glob=refs/exps/*/feb --name-only -1")

    table = project.path / "data/raw/march.csv"
    table.write_text(newest := march.read_text() + rows[500])
    (project.path / "feb.unusual").unlink()
    (project.path / "feb.unusual.dvc").unlink()
    project.set(train={"C": 7, "penalty": "l1"})
    (run,) = [run for run in project.runs() if "feb" in run.data.params["prepare.data"]]
    said = project.run(f"logitpath use {run.info.run_id}")
    assert "train.C is now 0.1; it was 7" in said and "The data differ" in said
    assert table.read_text() == newest and scores(project)["C"] == 0.1
    said = project.run(said.partition("To rebuild that one: ")[2].splitlines()[0])
    assert f"so this is {run.info.run_name}" in said
    assert table.read_text() == newest and scores(project) == february


@pytest.mark.services
def test_a_project_inside_a_repository_with_a_stage_before_prepare(tmp_path):
    (tmp_path / "outside.csv").write_bytes(EXAMPLE.read_bytes())
    outer = Project(tmp_path / "outer")
    outer.path.mkdir()
    (outer.path / "staged.md").write_text("not ready")
    outer.run("git init")
    outer.run("git add staged.md")
    project = Project.new(outer.path / "model")
    assert not (project.path / ".git").exists()
    assert outer.run("git status --porcelain") == "A  staged.md\n"

    assert "saved as" in project.run("logitpath sweep -S prepare.data=../../outside.csv")
    (project.path / "stages/clean.py").write_text(CLEAN)
    project.edit("dvc.yaml", "stages:\n", CLEAN_STAGE)
    project.edit("params.yaml", "prepare:", "clean:\n  skip: 1\nprepare:")
    project.set(prepare={"data": "data/clean.csv"})
    project.run("logitpath sweep -S clean.skip=2,3")
    project.run("dvc repro")
    skipped = [run.data.params.get("clean.skip", "") for run in project.complete_runs()]
    assert sorted(skipped) == ["", "", "1", "2", "3"]
    assert '-- The inputs are the output of the stage "clean"' in project.run(
        "logitpath export sql"
    )


@pytest.mark.services
def test_a_killed_new_is_repeated_while_a_second_at_once_is_refused(tmp_path):
    outside, command = Project(tmp_path), f"logitpath new p --data {EXAMPLE} --target diagnosis"
    first = outside.start(command)
    first.stdout.readline()
    first.send_signal(signal.SIGSTOP)
    assert "Another `logitpath new`" in outside.run(command, fails=True)
    assert (tmp_path / "p/dvc.yaml").exists()
    first.kill()
    first.communicate()

    (tmp_path / "p/notes.md").write_text("mine")
    assert "not an empty folder" in outside.run(command, fails=True)
    (tmp_path / "p/notes.md").unlink()
    outside.run(command)
    assert len(Project(tmp_path / "p").complete_runs()) == 1
    assert "not an empty folder" in outside.run(command, fails=True)
