"""Start the MLflow UI on loopback, and link to the project's runs."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from http.client import HTTPConnection

import psutil
from mlflow.exceptions import MlflowException

from logitpath.errors import UserError
from logitpath.tracking.location import Location
from logitpath.tracking.outbox import deliver_waiting
from logitpath.tracking.parcel import LEAK_TAG
from logitpath.tracking.store import connect, deleted_note, open_experiment

HOST = "127.0.0.1"
USUAL_PORT = 5050  # MLflow's own, 5000, is AirPlay's on a Mac.

# The table of runs as the UI's own "Share" button would store it.
VIEW = "logitpath"
# In pixels, so that the scores are in view at 1280 even beside the assistant's panel.
WIDTHS = {
    "attributes.`Run Name`": 200,
    "runDateAndNestInfo": 44,
    "params.`train.penalty`": 98,
    "metrics.`C`": 62,
    "metrics.`cv_log_loss`": 112,
    "metrics.`cv_roc_auc`": 98,
    "metrics.`nonzero`": 90,
    f"tags.`{LEAK_TAG}`": 130,
}
VIEW_STATE = {
    "orderByKey": "metrics.`cv_log_loss`",
    "orderByAsc": True,
    "selectedColumns": [*WIDTHS][2:],
    "columnOrder": [*WIDTHS, "duration"],
    "columnWidths": WIDTHS,
}


def serve(location: Location, experiment: str, port: int | None) -> None:
    deliver_waiting(location)
    page = _page(location, experiment)
    if location.is_server:
        print(f"The runs are at {str(location).rstrip('/')}{page}")
        return

    port = _free(port) if port is not None else _usual_or_any()
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": location.uri,  # Not an argument: others can read those.
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        server = psutil.Popen(
            [*command, "--workers", "1"], env=environment, stdout=log, stderr=subprocess.STDOUT
        )
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.2)
            if server.poll() is None:
                print(
                    f"The runs are at http://{HOST}:{port}{page}\nCtrl-C stops the UI.", flush=True
                )
            server.wait()
        except KeyboardInterrupt:
            with suppress(psutil.NoSuchProcess):
                for process in (*server.children(recursive=True), server):
                    process.terminate()
            return
        log.seek(0)
        last_words = location.without_secrets(log.read().strip().rpartition("\n")[2])
        raise UserError(f"The MLflow UI stopped: {last_words}")


def _page(location: Location, name: str) -> str:
    with connect(location) as client:
        experiment = open_experiment(client, location, name)
        if note := deleted_note(experiment):
            print(f"Note: {note}", file=sys.stderr)
            return "/#/experiments"
        # Without the last part, the UI opens in its GenAI view.
        page = f"/#/experiments/{experiment.experiment_id}/runs?workflowType=machine_learning"
        tag, state = f"mlflow.sharedViewState.{VIEW}", json.dumps(VIEW_STATE)
        with suppress(MlflowException):  # A reader without the right to write gets the plain page.
            if experiment.tags.get(tag) != state:
                client.set_experiment_tag(experiment.experiment_id, tag, state)
            page += f"&viewStateShareKey={VIEW}"
        return page


def _usual_or_any() -> int:
    try:
        return _free(USUAL_PORT)
    except UserError:
        return _free(0)


def _free(port: int) -> int:
    try:
        with socket.create_server((HOST, port)) as listener:
            return int(listener.getsockname()[1])
    except (OSError, OverflowError):
        raise UserError(f"Port {port} cannot be used. Choose another with --port.") from None


def _answers(port: int) -> bool:
    try:
        connection = HTTPConnection(HOST, port, timeout=2)
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
