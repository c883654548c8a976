from pathlib import Path

import pytest

from logitpath.files import write_text
from logitpath.project.template import template
from logitpath.stage import stage

TABLE = "data/breast_cancer.csv"


@pytest.fixture(autouse=True)
def laid_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (template() | {TABLE: "a,y\n", "stages/_helper.py": ""}).items():
        write_text(Path(name), text)


def append(name, text):
    with Path(name).open("a") as file:
        file.write(text)


@pytest.mark.parametrize("name", [TABLE, "stages/prepare.py", "stages/_helper.py"])
@pytest.mark.parametrize("breaks", [False, True])
def test_a_changed_input_fails_the_stage_and_is_no_run(name, breaks):
    with pytest.raises(SystemExit, match=f"{name} changed while prepare ran"), stage("prepare"):
        append(name, "\n")
        if breaks:
            raise EOFError
    assert not Path("mlflow.db").exists() and not Path(".logitpath/outbox").exists()


def test_edits_for_later_stages_do_no_harm():
    with stage("prepare"):
        append("stages/plot.py", "# mine\n")
        params = Path("params.yaml")
        params.write_text(params.read_text().replace("C: 1.0", "C: 2") + "# a comment\n")
    assert Path("reports/prepare/record.json").exists()
