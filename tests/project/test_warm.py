import importlib
import os
import subprocess
import sys


def test_mlflows_telemetry_stays_off_after_a_stage_has_run_in_this_process(tmp_path):
    (tmp_path / "first.py").write_text("import logitpath.tracking\n")
    script = (
        "import os, pathlib\n"
        "from logitpath.project.warm import run_module\n"
        "run_module('first', pathlib.Path.cwd(), {})\n"
        "print(os.environ.get('MLFLOW_DISABLE_TELEMETRY'))"
    )
    plain = {name: value for name, value in os.environ.items() if "MLFLOW" not in name}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=plain)
    assert output.strip() == b"true"


def test_all_that_a_sweep_preloads_exists():
    """The server that forks the workers would pass over a failure in silence."""
    assert importlib.import_module("logitpath.sweep.preloaded").logitpath.training.run
