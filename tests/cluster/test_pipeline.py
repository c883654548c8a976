import json

import pytest

from tests.pipeline.driver import Project, stages_run


def test_dvc_repro_on_a_cluster_of_its_own(frame, write_folder, tmp_path):
    folder = write_folder(frame, tmp_path / "files", "parquet", files=3)
    project = Project.new(tmp_path / "project", "prepare.folds=2", data=folder, target="y")
    in_memory = json.loads((project.path / "reports/metrics.json").read_text())
    project.set(prepare={"engine": "dask"})
    said = project.run("dvc repro")
    assert "engine: dask" in said and "distributed." not in said and len(stages_run(said)) == 5
    on_dask = json.loads((project.path / "reports/metrics.json").read_text())
    assert on_dask["test_log_loss"] == pytest.approx(in_memory["test_log_loss"], abs=1e-9)
    project.complete_runs()
