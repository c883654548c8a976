import shutil
import socket
import subprocess
import time

import pytest

from logitpath.tracking import store
from tests.pipeline.driver import Project, stages_run, tagged

TRACK = "python -m stages.track"


def test_four_workers_meet_a_store_that_does_not_exist_yet(project):
    (project.path / "mlflow.db").unlink()
    workers = [project.start(TRACK, DVC_EXP_NAME=f"worker-{i}") for i in range(4)]
    outputs = [worker.communicate()[0] for worker in workers]
    assert [worker.returncode for worker in workers] == [0] * 4, outputs
    (run,) = project.complete_runs()
    assert len(tagged(run, "dvc_experiment.")) == 4


@pytest.mark.parametrize("moment", ["mlflow.db.new", "mlruns/runs"])
def test_a_kill_while_creating_the_store_or_filling_the_run(project, moment):
    (project.path / "mlflow.db").unlink()
    shutil.rmtree(project.path / "mlruns")
    process = project.start(TRACK)
    while not (project.path / moment).exists():
        assert process.poll() is None
        time.sleep(0.001)
    process.kill()
    process.communicate()
    project.call(TRACK)
    assert len(project.complete_runs()) == 1


def test_a_failing_stage_is_one_failed_run_with_its_message(project):
    project.set(train={"penalty": "none"})
    for _ in range(2):
        assert "separated" in project.call("python -m stages.train", fails=True)
    (failed,) = [run for run in project.runs() if run.info.status == "FAILED"]
    assert "separated" in failed.data.tags["logitpath.error"]
    assert failed.data.params["train.penalty"] == "none"


def test_writes_that_fail_give_a_short_error_and_lose_nothing(project):
    project.run("dvc exp run -S train.C=2 plot")
    # A limit on file size fails writes part-way, as a full disk does. The larger lets the run's
    # files through, and stops only the store.
    for kilobytes in (20, 500):
        output = project.run(f"bash -c 'ulimit -f {kilobytes}; {TRACK}'", fails=True)
        assert len(output.splitlines()) == 1
    project.call(TRACK)
    assert len(project.complete_runs()) == 2


def test_a_moved_project_keeps_its_artifacts(project, tmp_path):
    project.call(TRACK)
    moved = Project(project.path.rename(tmp_path / "搬家 100%"))
    moved.run("dvc exp run --temp -S train.C=2", fails=True)  # DVC cannot, until `check` has run.
    moved.run("dvc repro")
    moved.run("dvc exp run --temp -S train.C=2")
    moved.environment["MLFLOW_TRACKING_URI"] = f"sqlite:///{tmp_path}/搬家 100%25/mlflow.db"
    runs = moved.complete_runs()
    assert len(runs) == 2 and all("/project/" not in run.info.artifact_uri for run in runs)


def test_awkward_term_names_and_undefined_scores_reach_mlflow(tmp_path):
    names = ["a(%)", "a[%]", "体重（kg）", "../x", "x" * 300]
    rows = [
        [(i * j + i // 3) % 7 for j in (2, 3, 4, 5, 6)] + [i, int(i % 3 == 0 and i < 45)]
        for i in range(60)
    ]
    lines = [[*names, "day", "y"], *rows]
    (tmp_path / "t.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    split = "prepare.time=day", "prepare.test_size=0.2"
    project = Project.new(tmp_path / "p", *split, data=tmp_path / "t.csv", target="y", warm=True)
    (run,) = project.runs()
    assert run.info.status == "FINISHED"
    assert len([name for name in run.data.metrics if name.startswith("coef")]) == 5
    assert "test_roc_auc" not in run.data.metrics  # The late rows hold one class.
    assert "<- best" in project.call("logitpath compare")


def test_a_server_that_is_down_is_a_clear_error_and_loses_nothing(project, monkeypatch):
    monkeypatch.setattr(store, "PATIENCE_SECONDS", 0.5)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        uri = f"http://me:s3cret@127.0.0.1:{server.getsockname()[1]}"
        closed = project.run("dvc exp run --temp -S train.C=2", fails=True, MLFLOW_TRACKING_URI=uri)
        server.listen()
        silent = Project(project.path, MLFLOW_TRACKING_URI=uri).call(TRACK, fails=True)
    for output in (closed, silent):
        assert "does not answer" in output and "s3cret" not in output
    assert stages_run(project.run("dvc repro")) == []
    assert sorted(run.data.metrics["C"] for run in project.complete_runs()) == [1, 2]


@pytest.mark.services
def test_a_sweep_on_a_full_disk_stops_and_then_goes_on(project, tmp_path):
    disk, command = tmp_path / "disk", "logitpath sweep -S train.C=2,3"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk]).returncode:
        pytest.skip("A small disk cannot be mounted here.")
    try:
        project = project.copy(disk / "project")
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 1_500_000))
        assert "The disk is full" in project.run(command, fails=True)
        (disk / "filler").unlink()
        project.run(command)
        assert len(project.complete_runs()) == 3
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
