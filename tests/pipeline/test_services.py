import json
import os
import re
import signal
import sys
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


def test_the_link_from_logitpath_ui_shows_the_runs_in_a_browser(project, free_port, browser):
    from playwright.sync_api import expect

    project.run("logitpath sweep -S train.C=0.5")
    command = f"logitpath ui --port {free_port()}"
    with running(project, command) as process:
        link = process.stdout.readline().split()[-1]
        assert link.startswith("http://127.0.0.1:")
        page = browser.new_page()
        page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
        page.set_viewport_size({"width": 1280, "height": 720})
        page.goto(link)
        heights = []
        for run in sorted(project.runs(), key=lambda run: run.data.metrics["cv_log_loss"]):
            name = page.get_by_text(run.info.run_name).first
            name.wait_for(timeout=60_000)
            heights.append(name.bounding_box()["y"])
        assert heights == sorted(heights)
        for column in ("train.penalty", "C", "cv_log_loss", "cv_roc_auc"):
            heading = page.get_by_role("columnheader").get_by_text(column, exact=True)
            expect(heading).to_be_in_viewport(ratio=0.9)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(tmp_path, source):
    outside = Project(tmp_path)
    if source == "wheel":
        outside.run(f"uv build --quiet --wheel --out-dir . {ROOT}")
    package = next(tmp_path.glob("*.whl"), f"git+file://{ROOT}")
    # The wheel gets what a user would today: the newest Python, and the newest libraries.
    python, pins = sys.executable, f"-c {ROOT}/requirements.lock"
    if source == "wheel":
        python, pins = os.environ.get("NEWEST_PYTHON", python), ""
    outside.run(f"uv venv --quiet --python {python} env")
    outside.run(f"uv pip install --quiet --python env {pins} {package}")
    project = Project.new(tmp_path / "mine", PATH=f"{tmp_path}/env/bin{os.pathsep}{os.defpath}")
    assert str(tmp_path) in project.run("python -c 'import logitpath; print(logitpath.__file__)'")
    project.run("dvc exp run --queue -S train.C=0.1")
    project.run("dvc exp run --run-all")
    project.run("logitpath sweep -S train.C=10")
    said = project.run("dvc exp run -S train.solver=lbfgs") + project.run("logitpath upgrade")
    assert not re.search(r"\wWarning", said), said
    assert len(project.complete_runs()) == 4


def test_make_repro_leaves_a_clone_clean_and_ready_for_experiments(tmp_path):
    Project(tmp_path).run(f"git clone {ROOT} clone")
    clone = Project(tmp_path / "clone")
    clone.run("make --assume-old setup repro")  # with this environment in place of a new one
    assert clone.run("git status --porcelain") == ""
    assert (clone.path / "reports/report.html").exists()
    clone.run("dvc exp run -S train.C=0.125")
    loss = json.loads((clone.path / "reports/metrics.json").read_text())["cv_log_loss"]
    clone.run("dvc exp run -S train.C=2")
    assert str(loss) in clone.run("dvc exp show --csv")
