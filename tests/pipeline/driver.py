"""Drive a real project as a user does: by commands, and by reading its MLflow store."""

import hashlib
import io
import os
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import yaml

from logitpath.cli import main
from logitpath.project.warm import opened, reproduce

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "data" / "breast_cancer.csv"
ARTIFACTS = (
    "prepare/columns.csv",
    "scale/scaling.csv",
    "train/coefficients.csv",
    "evaluate/roc.csv",
    "plot/roc.svg",
    "plot/report.html",
)
METRICS = {"rows", "terms", "nonzero", "cv_log_loss", "test_roc_auc", "roc_tpr"}


class Project:
    def __init__(self, path, **environment):
        self.path = Path(path)
        self.environment = {
            # Git knows no user, and nothing is written to the real home.
            "GIT_CONFIG_GLOBAL": os.devnull,
            "XDG_DATA_HOME": tempfile.gettempdir() + "/logitpath-tests",
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONDONTWRITEBYTECODE": "",
            **environment,
        }

    @classmethod
    def new(cls, path, *settings, data=EXAMPLE, target="diagnosis", warm=False, **environment):
        options = [word for setting in settings for word in ("-S", setting)]
        command = ["logitpath", "new", path, "--data", data, "--target", target, *options]
        outside = cls(Path(path).parent, **environment)
        (outside.call if warm else outside.run)(shlex.join(map(str, command)))
        return cls(path, **environment)

    def copy(self, path):
        return Project(shutil.copytree(self.path, path, symlinks=True), **self.environment)

    def start(self, command, **environment):
        return subprocess.Popen(
            shlex.split(command),
            cwd=self.path,
            env=os.environ | self.environment | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, command, fails=False, **environment):
        process = self.start(command, **environment)
        output, _ = process.communicate(timeout=600)
        assert bool(process.returncode) == fails, output
        assert "Traceback" not in output, output
        return output

    def call(self, command, fails=False):
        """As `run`, without start-up, for `logitpath`, `dvc repro` and `python -m stages.NAME`."""
        program, *words = shlex.split(command)
        output, code = io.StringIO(), None
        with (
            chdir(self.path),
            patch.dict(os.environ, self.environment),
            redirect_stdout(output),
            redirect_stderr(output),
            _own_stages(),
        ):
            try:
                if program == "logitpath":
                    main(words)
                elif command == "dvc repro":
                    with opened(self.path) as repo:
                        reproduce(repo, {})
                else:
                    runpy.run_path(words[1].replace(".", "/") + ".py", run_name="__main__")
            except SystemExit as ending:
                code = ending.code
        said = output.getvalue() + str(code or "")
        assert bool(code) == fails and "Traceback" not in said, said
        return said

    def commit(self):
        self.run("git add --all")
        self.run("git -c user.name=test -c user.email=test@localhost commit -m change")

    def set(self, **sections):
        params = yaml.safe_load((self.path / "params.yaml").read_bytes())
        for name, values in sections.items():
            params[name] |= values
        (self.path / "params.yaml").write_text(yaml.safe_dump(params))

    def edit(self, name, old, new):
        text = (self.path / name).read_text()
        assert old in text
        (self.path / name).write_text(text.replace(old, new))

    def outputs(self):
        files = (p for folder in ("data", "reports") for p in (self.path / folder).rglob("*"))
        return {
            str(path.relative_to(self.path)): hashlib.md5(path.read_bytes()).hexdigest()
            for path in files
            if path.is_file() and path.name != "compare.html"
        }

    def experiments(self):
        refs = self.run("git for-each-ref --format=%(refname) refs/exps").split()
        return [ref.rpartition("/")[2] for ref in refs if len(ref.split("/")[2]) == 2]

    def client(self):
        from mlflow import MlflowClient

        default = f"sqlite:///{self.path}/mlflow.db"
        client = MlflowClient(self.environment.get("MLFLOW_TRACKING_URI", default))
        if engine := getattr(client._tracking_client.store, "engine", None):
            engine.dispose()  # The file may have been replaced since it was last opened.
        return client

    def runs(self):
        client = self.client()
        return client.search_runs([e.experiment_id for e in client.search_experiments()])

    def complete_runs(self):
        """All the runs, each of which must be finished, whole and distinct."""
        runs, client = self.runs(), self.client()
        for run in runs:
            assert run.info.status == "FINISHED"
            assert set(run.data.metrics) >= METRICS
            assert len(client.get_metric_history(run.info.run_id, "cv_log_loss")) == 1
            for artifact in ARTIFACTS:
                listed = client.list_artifacts(run.info.run_id, artifact.partition("/")[0])
                assert artifact in [file.path for file in listed]
            (output,) = client.get_run(run.info.run_id).outputs.model_outputs
            assert client.get_logged_model(output.model_id).status == "READY"
        assert len({run.info.run_name for run in runs}) == len(runs)
        return runs


@contextmanager
def _own_stages():
    """Python must not take the `stages` of one project, or of this checkout, for another's."""

    def forget():
        names = [name for name in sys.modules if name.partition(".")[0] == "stages"]
        return {name: sys.modules.pop(name) for name in names}

    before = forget()
    try:
        yield
    finally:
        forget()
        sys.modules.update(before)


def stages_run(output):
    """The stages whose commands DVC ran, besides the two that always run."""
    lines = (line for line in output.splitlines() if line.startswith("> python -m stages."))
    return [name for line in lines if (name := line.split(".")[-1]) not in ("check", "track")]


def tagged(run, prefix):
    return {value for name, value in run.data.tags.items() if name.startswith(prefix)}
