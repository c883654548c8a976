import json
import shutil

from tests.pipeline.driver import EXAMPLE, ROOT, Project, stages_run, tagged


def test_a_new_project_is_committed_with_one_complete_run(first_run):
    assert first_run.run("git status --porcelain") == ""
    assert "breast_cancer.csv\n" not in first_run.run("git ls-files")
    (run,) = first_run.complete_runs()
    metrics = json.loads((first_run.path / "reports/metrics.json").read_text())
    assert metrics == {name: run.data.metrics[name] for name in metrics}
    assert {"C", "cv_roc_auc", "cv_log_loss", "test_roc_auc", "test_log_loss"} <= set(metrics)
    assert run.data.params["train.C"] == "1.0" and "train.l1_ratio" not in run.data.params
    assert run.data.tags["positive_class"] == "malignant"
    assert first_run.run("git rev-parse HEAD").strip() in tagged(run, "git_commit.")


def test_nothing_leaves_the_machine_and_no_row_reaches_mlflow(first_run):
    assert first_run.run("dvc config core.analytics").strip() == "false"
    assert first_run.run("dvc config core.check_update").strip() == "false"
    probe = (
        "import logitpath.tracking.store, mlflow.telemetry as t; print(t.get_telemetry_client())"
    )
    quiet = first_run.run(
        f"env -u MLFLOW_DISABLE_TELEMETRY -u CI -u PYTEST_CURRENT_TEST python -c '{probe}'"
    )
    assert quiet.strip() == "None"
    stored = [path.read_bytes() for path in first_run.path.glob("mlruns/**/*") if path.is_file()]
    for row in EXAMPLE.read_bytes().splitlines()[1:40]:
        assert not any(b",".join(row.split(b",")[:3]) in content for content in stored)
    assert not list(first_run.path.glob("mlruns/**/*.npy"))


def test_changing_c_and_back_runs_only_later_stages_and_leaves_two_runs(project):
    before = project.outputs()
    assert stages_run(project.run("dvc exp run -S train.C=10")) == ["train", "evaluate", "plot"]
    assert "test_log_loss" in project.run("dvc metrics diff")
    assert "train.C" in project.run("dvc params diff")
    assert "index.html" in project.run("dvc plots diff")
    assert "cv_log_loss" in project.run("dvc exp show --csv")
    project.run("dvc exp run -S train.C=1 -S train.l1_ratio=0.9")
    assert project.outputs() == before
    runs = project.complete_runs()
    assert sorted(run.data.metrics["C"] for run in runs) == [1, 10]
    assert {name for run in runs for name in tagged(run, "dvc_experiment.")} == set(
        project.experiments()
    )


def test_a_repro_with_nothing_to_do_imports_no_mlflow(project):
    project.call("python -m stages.track")  # A copy's store is not the one of its receipt.
    assert stages_run(project.run("dvc repro")) == []
    imports = project.run("python -X importtime -m stages.track")
    assert "logitpath.tracking.parcel" in imports and " mlflow" not in imports
    (project.path / ".logitpath/receipt.json").unlink()
    imports = project.run("python -X importtime -m stages.track")
    assert " mlflow.tracking" in imports and " pandas.core" not in imports


def test_a_deleted_store_is_refilled_and_a_forced_run_is_byte_identical(project):
    before = project.outputs()
    (project.path / "mlflow.db").unlink()
    shutil.rmtree(project.path / "mlruns")
    project.call("python -m stages.track")
    assert len(project.complete_runs()) == 1
    shutil.rmtree(project.path / "mlruns")
    assert len(stages_run(project.run("dvc repro --force"))) == 5
    assert project.outputs() == before
    assert len(project.complete_runs()) == 1


def test_changed_library_code_reruns_only_the_stages_that_import_it(project):
    shutil.copytree(ROOT / "logitpath", project.path / "logitpath")  # It is found first here.
    with (project.path / "logitpath/report/page.py").open("a") as file:
        file.write("# changed\n")
    assert stages_run(project.run("dvc repro plot")) == ["plot"]


def test_bad_params_stop_the_pipeline_before_any_work(project):
    project.set(prepare={"seed": 1}, train={"C": 0})
    output = project.run("dvc repro", fails=True)
    assert "train.C must be a number above 0" in output and stages_run(output) == []


def test_the_queue_leaves_one_run_for_each_experiment_under_a_chinese_path(tmp_path):
    project = Project.new(tmp_path / "我的 项目", warm=True)
    project.run("dvc exp run --queue -S train.C=0.1,1,10")
    project.run("dvc exp run --run-all -j 2")
    runs = project.complete_runs()
    assert len(runs) == 3
    names = [name for run in runs for name in tagged(run, "dvc_experiment.")]
    assert sorted(names) == sorted(project.experiments()) and len(names) == 3
    assert project.run("git status --porcelain") == ""


def test_new_refuses_a_used_folder_and_leaves_nothing_after_a_wrong_target(tmp_path):
    (tmp_path / "used").mkdir()
    (tmp_path / "used/notes.txt").write_text("mine")
    outside, command = Project(tmp_path), f"logitpath new {{}} --data {EXAMPLE} --target {{}}"
    assert "not an empty folder" in outside.call(command.format("used", "diagnosis"), fails=True)
    assert '"diagnosis"' in outside.call(command.format("fresh", "diagnoses"), fails=True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["notes.txt", "used"]


def test_a_second_clone_pulls_the_experiment_and_reruns_nothing(project, tmp_path):
    project.run(f"dvc remote add -d shared {tmp_path / 'remote'}")
    project.commit()
    project.run(f"git clone --bare . {tmp_path / 'origin.git'}")
    project.run(f"git remote add origin {tmp_path / 'origin.git'}")
    project.call("logitpath sweep -S train.C=0.3")
    (name,) = project.experiments()
    project.run("dvc push")
    project.run(f"dvc exp push origin {name}")

    project.run(f"git clone {tmp_path / 'origin.git'} {tmp_path / 'clone'}")
    clone = Project(tmp_path / "clone")
    clone.run("dvc pull")
    assert stages_run(clone.run("dvc repro plot")) == []
    assert clone.outputs() == project.outputs()
    clone.call("python -m stages.track")
    clone.run(f"dvc exp pull origin {name}")
    for each in (clone, project):
        each.run(f"dvc exp apply {name}")
    assert stages_run(clone.run("dvc repro")) == []
    assert clone.outputs() == project.outputs()
    assert len(clone.complete_runs()) == 2


def test_dvc_sees_one_pipeline_in_the_repository():
    stages = Project(ROOT).run("dvc stage list --all --name-only").split()
    assert stages == ["check", "prepare", "scale", "train", "evaluate", "plot", "track"]
