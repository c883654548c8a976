import sys
from pathlib import Path

from logitpath.cli import main
from logitpath.model.file import save
from logitpath.project.git import git
from tests.model.examples import loan_model


def test_no_scored_file_is_offered_to_git_whatever_its_name(tmp_path, monkeypatch):
    git(tmp_path, "init")
    project = tmp_path / "inner [1]"
    (project / "batch").mkdir(parents=True)
    monkeypatch.chdir(project)
    save(loan_model(), Path("model.json"))
    for name in ("dvc.yaml", "notes.md", "NEW.CSV", "batch/a.csv"):
        Path(name).write_text("home,income\nown,4\nown,lots\n")
    predict = ["predict", "--model", "model.json", "--rejects", "退回 *"]
    main([*predict, "NEW.CSV", "--out", "scored.out"])
    with Path("results").open("w") as redirected:
        monkeypatch.setattr(sys, "stdout", redirected)
        main([*predict, "batch"])
    assert all("own" in Path(name).read_text("utf-8") for name in ("results", "退回 *"))
    git(tmp_path, "add", "--all")
    assert git(project, "ls-files").split() == ["dvc.yaml", "model.json", "notes.md"]
