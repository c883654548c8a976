import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
import zipfile
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException

from logitpath.cli import main
from logitpath.model.file import save
from logitpath.tracking.pyfunc import write_pyfunc
from tests.model.examples import category, loan_model, model_of, number, three_class_model

pytestmark = pytest.mark.filterwarnings("ignore:Levels unseen")
ROWS = {"home": ["own", "租房", "boat"], "income": [4, None, 5]}
PROBABILITIES = 1 / (1 + np.exp([-1, 2, -0.5]))
PROGRAMS = Path(sys.executable).parent


def written(model, folder):
    save(model, folder / "source.json")
    write_pyfunc(folder / "source.json", folder / "model")
    return folder / "model"


def loaded(model, folder):
    return mlflow.pyfunc.load_model(str(written(model, folder)), suppress_warnings=True)


def test_it_returns_the_columns_that_predict_adds(tmp_path):
    rows = pd.DataFrame(ROWS, index=[7, 8, 9])
    expected = {"probability": PROBABILITIES, "prediction": ["yes", "no", "no"]}
    found = loaded(loan_model(), tmp_path / "two").predict(rows)
    pd.testing.assert_frame_equal(found, pd.DataFrame(expected, index=[7, 8, 9]))
    served = loaded(three_class_model(), tmp_path / "three")
    names = ["probability_a", "probability_b", "probability_c", "prediction"]
    assert list(served.predict(rows)) == served.metadata.get_output_schema().input_names() == names


def test_the_signature_takes_whatever_pandas_makes_of_the_training_file(tmp_path):
    model = model_of(
        number("whole", 1),
        number("gappy", 0, gap=10),
        number("marked", 0, gap=100),
        category("flag", {"false": 0, "true": 1000}, spelling="boolean"),
        category("gappy flag", {"true": 0, "(missing)": 2}, spelling="boolean"),
        category("code", {"1": 0, "2": 4}, spelling="number"),
        category("empty", {"a": 9, "(missing)": -1110}),
    )
    text = "whole,gappy,marked,flag,gappy flag,code,empty,y\n1,,?,True,,1,,0\n6,,?,True,True,1,,1\n"
    found = loaded(model, tmp_path).predict(pd.read_csv(io.StringIO(text)))
    np.testing.assert_allclose(found["probability"], 1 / (1 + np.exp([-3, -6])))


def test_a_model_that_kept_no_column_gives_the_base_rate(tmp_path):
    assert loaded(model_of(), tmp_path).predict(pd.DataFrame(ROWS))["probability"].sum() == 1.5


def test_the_folder_holds_source_and_text_alone_and_hides_no_installed_logitpath(tmp_path):
    folder = written(loan_model(), tmp_path)
    names = "MLmodel code.zip conda.yaml model.json python_env.yaml requirements.txt"
    assert sorted(path.name for path in folder.iterdir()) == names.split()
    with zipfile.ZipFile(folder / "code.zip") as code:
        assert all(n.startswith("logitpath_") and n.endswith(".py") for n in code.namelist())
        assert not any(b"\nfrom logitpath." in code.read(name) for name in code.namelist())
    requirements = (folder / "requirements.txt").read_text().split()
    assert [line.partition("==")[0] for line in requirements] == ["mlflow", "numpy", "pandas"]


def test_it_can_be_registered_and_used_by_its_uris(tmp_path, monkeypatch, capsysbinary):
    uri = f"sqlite:///{tmp_path}/store.db"
    client = mlflow.MlflowClient(uri, uri)
    run = client.create_run(client.create_experiment("loans", str(tmp_path / "runs"))).info.run_id
    client.log_artifacts(run, str(written(loan_model(), tmp_path)), "model")
    pd.DataFrame(ROWS).to_csv(tmp_path / "new.csv")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    script = f"import mlflow; mlflow.register_model('runs:/{run}/model', 'loans')"
    subprocess.run([sys.executable, "-c", script], check=True)
    for source in (f"runs:/{run}/model", f"runs:/{run}", "models:/loans/1"):
        main(["predict", "new.csv", "--model", source])
        rows = pd.read_csv(io.BytesIO(capsysbinary.readouterr().out))
        np.testing.assert_allclose(rows["probability"], PROBABILITIES)
    for source in ("runs:/0123/model", "models:/loans/2"):
        with pytest.raises(SystemExit, match=r"^Error: "):
            main(["predict", "new.csv", "--model", source])


def test_mlflow_serves_it_over_http(tmp_path, free_port):
    port, folder = free_port(), written(loan_model(), tmp_path)
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", folder]
    command += ["--env-manager", "local", "--host", "127.0.0.1", "--port", str(port)]
    environment = os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(body, kind="application/json"):
        address = f"http://127.0.0.1:{port}/invocations"
        request = urllib.request.Request(address, body.encode(), {"Content-Type": kind})
        with direct.open(request, timeout=30) as answer:
            return pd.DataFrame(json.load(answer)["predictions"])

    server = subprocess.Popen(command, cwd=tmp_path, env=environment, start_new_session=True)
    try:
        for _ in range(600):
            assert server.poll() is None
            try:
                direct.open(f"http://127.0.0.1:{port}/ping", timeout=30).close()
                break
            except urllib.error.URLError:
                time.sleep(0.2)
        records = [dict(zip(ROWS, row, strict=True)) for row in zip(*ROWS.values(), strict=True)]
        for answer in (
            post(json.dumps({"dataframe_records": records})),
            post(json.dumps({"inputs": ROWS})),
            post(pd.DataFrame(ROWS).to_csv(index=False), "text/csv"),
        ):
            np.testing.assert_allclose(answer["probability"], PROBABILITIES, atol=1e-12)
            assert answer["prediction"].tolist() == ["yes", "no", "no"]
        with pytest.raises(urllib.error.HTTPError, match="400") as refused:
            post(json.dumps({"dataframe_records": [{"home": "own", "income": "lots"}]}))
        assert "not a number" in json.load(refused.value)["message"]
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


@pytest.mark.services
def test_it_loads_in_an_environment_built_from_its_own_requirements(tmp_path):
    folder, uv = written(loan_model(), tmp_path), shutil.which("uv", path=PROGRAMS)
    python = tmp_path / "fresh" / "bin" / "python"
    subprocess.run([uv, "venv", "--python", sys.executable, "fresh"], cwd=tmp_path, check=True)
    install = [uv, "pip", "install", "--python", python, "-r", folder / "requirements.txt"]
    subprocess.run(install, cwd=tmp_path, check=True)
    script = (
        "import importlib.util, mlflow, pandas\n"
        f"answer = mlflow.pyfunc.load_model('model').predict(pandas.DataFrame({ROWS!r}))\n"
        "assert importlib.util.find_spec('logitpath') is None\n"
        "print(answer['probability'].tolist())"
    )
    output = subprocess.check_output([python, "-I", "-c", script], cwd=tmp_path)
    np.testing.assert_allclose(json.loads(output), PROBABILITIES)


@pytest.mark.parametrize("labels", [["good", "bad"], [0, 1], ["0", "1"], [False, True]])
def test_mlflow_evaluates_its_probabilities_and_its_positive_class(tmp_path, monkeypatch, labels):
    from mlflow.models.evaluation.evaluators.classifier import ClassifierEvaluator

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path.parent}/evaluations.db")
    monkeypatch.chdir(tmp_path)
    for figures in ("_log_binary_classifier_artifacts", "_log_confusion_matrix"):  # They are slow.
        monkeypatch.setattr(ClassifierEvaluator, figures, lambda _: None)
    model = loaded(replace(loan_model(), classes=[str(x).lower() for x in labels]), tmp_path)
    rows = pd.DataFrame(ROWS).assign(y=[labels[1], labels[0], labels[1]])
    found = mlflow.models.evaluate(
        model, rows, targets="y", model_type="classifier", evaluators="classifier"
    ).metrics
    loss = -np.log([PROBABILITIES[0], 1 - PROBABILITIES[1], PROBABILITIES[2]]).mean()
    expected = {"roc_auc": 1, "recall_score": 0.5, "log_loss": loss}
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_it_scores_under_an_mlflow_that_has_renamed_what_it_wraps(tmp_path, monkeypatch):
    folder = written(loan_model(), tmp_path)
    for name in [name for name in sys.modules if name.startswith("logitpath_")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "mlflow.utils.import_hooks", None)
    monkeypatch.setitem(sys.modules, "mlflow.pyfunc.scoring_server", ModuleType("renamed"))
    monkeypatch.delattr(mlflow.pyfunc.PyFuncModel, "get_raw_model")
    model = mlflow.pyfunc.load_model(str(folder), suppress_warnings=True)
    np.testing.assert_allclose(model.predict(pd.DataFrame(ROWS))["probability"], PROBABILITIES)
    with pytest.raises(MlflowException):  # It takes this for one row, which is then refused.
        model.predict({"home": ["own", "own"], "income": ["4", "5"]})
