import os
import re
import signal
from contextlib import chdir

import pandas as pd

from logitpath.params.load import load_params
from logitpath.project.compare import compare
from logitpath.tracking.location import Location
from tests.pipeline.driver import EXAMPLE, Project, stages_run, tagged


def test_points_are_the_experiments_and_runs_that_dvc_would_make(project):
    before = project.outputs(), project.run("git status --porcelain --branch")
    output = project.call(
        "logitpath sweep -S train.C=0.01,0.1 -S train.penalty=l2,elasticnet -S train.l1_ratio=0.2,1"
    )
    assert (project.outputs(), project.run("git status --porcelain --branch")) == before
    assert not (project.path / ".logitpath/sweep").exists()
    assert len(project.experiments()) == 6  # l1_ratio does nothing under l2.
    assert len(project.complete_runs()) == 7
    assert "<- best" in output and (project.path / "reports/compare.html").exists()

    name = next(n for n in project.experiments() if n.startswith("elasticnet-C_0.1-l1_ratio_0.2"))
    assert name in project.run("dvc exp show --csv")
    project.run(f"dvc exp apply {name}")
    swept = project.outputs()
    assert swept != before[0]
    assert len(stages_run(project.run("dvc exp run --force --name by-dvc"))) == 5
    assert project.outputs() == swept
    runs = project.complete_runs()
    assert len(runs) == 7
    assert {name, "by-dvc"} in [tagged(run, "dvc_experiment.") for run in runs]


def test_edited_stages_run_and_failed_points_are_named_without_stopping_the_rest(project):
    mine = """as (params, record):
        record.log_metrics({"mine": 7})
        if params.train.C == 3:
            __import__("os").kill(__import__("os").getpid(), 9)"""
    project.edit("stages/train.py", "as (params, record):", mine)
    output = project.call("logitpath sweep -S train.C=0,3,2,inf,5", fails=True)
    failures = output.partition("3 of the points failed")[2]
    assert "train.C=0: train.C must be" in failures
    assert "train.C=3: Its process was killed" in failures
    assert "train.C=inf: The classes are separated" in failures
    runs = project.runs()
    assert sorted(run.data.metrics["C"] for run in runs if "mine" in run.data.metrics) == [2, 5]
    assert [run.info.status for run in runs].count("FAILED") == 1
    assert "Failed runs (1)" in output and len(project.experiments()) == 2


def test_a_sweep_resumes_after_ctrl_c_and_after_a_kill(project):
    command = "logitpath sweep -S 'train.C=logrange(0.002,0.2,8)'"
    for stop in (signal.SIGINT, signal.SIGKILL):
        process = project.start(command)
        next(line for line in process.stdout if "saved as" in line)
        os.killpg(process.pid, stop)
        assert "Traceback" not in process.communicate()[0] and process.returncode
    assert project.call(command).count("already done") >= 2
    assert len(project.complete_runs()) == 9 and len(project.experiments()) == 8
    assert not (project.path / ".logitpath/sweep").exists()


def test_compare_keeps_splits_apart_and_its_command_gives_the_best_run(project):
    output = project.call("logitpath sweep -S train.C=0.0001,0.3 -S prepare.seed=0,1")
    assert "2 different data sets or splits" in output and output.count("<- best") == 2
    current, _, other = output.partition("seed 1\n")
    assert "current data and split" in current and "another target or split" in other
    project.call(re.search("logitpath use .*", other)[0])
    assert '"C": 0.3' in (project.path / "reports/metrics.json").read_text()
    assert len(project.complete_runs()) == 5


def test_paths_across_runs_start_from_zero_when_terms_are_many(tmp_path):
    table = pd.read_csv(EXAMPLE)
    table = table.join(table.drop(columns="diagnosis").pow(2).add_suffix("_squared"))
    table.to_csv(tmp_path / "wide.csv", index=False)
    project = Project.new(tmp_path / "p", "train.penalty=l1", data=tmp_path / "wide.csv", warm=True)
    project.call("logitpath sweep -S train.C=0.0001")
    with chdir(project.path):
        paths = pd.DataFrame(compare(Location.here(), load_params()).groups[0]["paths"])
    by_C = paths.pivot(index="term", columns="C", values="standardized")
    assert (by_C[0.0001] == 0).all() and len(by_C) > 5 and by_C[1].all()
