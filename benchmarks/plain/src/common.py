import os
from pathlib import Path

import mlflow
import yaml

PARAMS = yaml.safe_load(Path("params.yaml").read_text())


def start_run(stage):
    root = Path(os.environ["DVC_ROOT"])
    mlflow.set_tracking_uri(f"sqlite:///{root}/mlflow.db")
    if mlflow.get_experiment_by_name("plain") is None:
        mlflow.create_experiment("plain", (root / "mlruns").as_uri())
    mlflow.set_experiment("plain")
    return mlflow.start_run(run_name=stage)
