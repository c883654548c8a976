import os
import shutil
import signal
import time
import urllib.request
from contextlib import contextmanager

import pytest

from tests.pipeline.driver import ROOT, Project

pytestmark = pytest.mark.services


@contextmanager
def running(project, command):
    process = project.start(command)
    try:
        yield process
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def wait_for(url, process):
    for _ in range(600):
        assert process.poll() is None, process.stdout.read()
        try:
            return urllib.request.urlopen(url, timeout=5).close()
        except OSError:
            time.sleep(0.2)
    pytest.fail(f"{url} never answered")


def test_a_team_server_on_postgresql_with_proxied_artifacts(tmp_path, postgres_uri, free_port):
    port = free_port()
    server = Project(tmp_path, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    command = (
        f"mlflow server --host 127.0.0.1 --port {port} --workers 1 --artifacts-destination store "
        f"--backend-store-uri {postgres_uri.replace('postgresql:', 'postgresql+psycopg2:')}"
    )
    with running(server, command) as process:
        wait_for(f"http://127.0.0.1:{port}/health", process)
        uri = f"http://me:s3cret-word@127.0.0.1:{port}"
        project = Project.new(tmp_path / "team", MLFLOW_TRACKING_URI=uri)
        said = project.run("logitpath sweep -S train.C=0.1,10") + project.run("logitpath ui")
        said += project.run("dvc exp run -S train.C=0.1")
        runs = project.complete_runs()
        assert len(runs) == 3 and runs[0].info.artifact_uri.startswith("mlflow-artifacts:")
        model = f"runs:/{runs[0].info.run_id}/model"
        scored = project.run(f"logitpath predict data/raw/breast_cancer.csv --model {model}")
        assert "probability" in scored.splitlines()[0]

    assert not (project.path / "mlflow.db").exists()
    assert "s3cret" not in said + str([run.to_dictionary() for run in runs])
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and b"s3cret" in p.read_bytes()]


def test_the_link_from_logitpath_ui_shows_the_runs_in_a_browser(project):
    from playwright.sync_api import sync_playwright

    project.run("logitpath sweep -S train.C=0.5")
    with running(project, "logitpath ui") as process, sync_playwright() as playwright:
        link = process.stdout.readline().split()[-1]
        assert link.startswith("http://127.0.0.1:")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
        page.goto(link)
        for run in project.runs():
            page.get_by_text(run.info.run_name).first.wait_for(timeout=60_000)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(tmp_path, source):
    outside = Project(tmp_path)
    if source == "wheel":
        outside.run(f"uv build --quiet --wheel --out-dir . {ROOT}")
    package = next(tmp_path.glob("*.whl"), f"git+file://{ROOT}")
    outside.run("uv venv --quiet env")
    outside.run(f"uv pip install --quiet --python env -c {ROOT}/requirements.lock {package}")
    project = Project.new(tmp_path / "mine", PATH=f"{tmp_path}/env/bin{os.pathsep}{os.defpath}")
    assert str(tmp_path) in project.run("python -c 'import logitpath; print(logitpath.__file__)'")
    project.run("dvc exp run --queue -S train.C=0.1,10")
    project.run("dvc exp run --run-all -j 2")
    assert len(project.complete_runs()) == 3
