"""Open the MLflow store: create it safely, follow a moved project, and give up on a dead server."""

import hashlib
import sqlite3
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import mlflow.artifacts
from mlflow import MlflowClient
from mlflow.entities import Experiment, ViewType
from mlflow.exceptions import MlflowException
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from requests import RequestException
from sqlalchemy.exc import SQLAlchemyError

from logitpath.errors import UserError
from logitpath.tracking.faults import explain
from logitpath.tracking.location import Location, sqlite_uri

PATIENCE_SECONDS = 8

# An experiment's tag for the folder that held mlruns/ when its paths were last written.
HOME_TAG = "logitpath.artifacts"
# Stands for `track.experiment`, so that an experiment renamed in the UI is still found.
NAME_TAG = "logitpath.experiment"
# MLflow stores these paths as absolute ones, and has no call that changes them.
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
    ("experiment_tags", "value"),
)


@contextmanager
def connect(location: Location, reassurance: str = "") -> Iterator[MlflowClient]:
    """A client whose every failure becomes a short error with no password in it."""
    try:
        if location.database:
            with location.lock():
                _create(location.database, location.artifacts)
                _follow_move(location.database, location.artifacts.as_uri())
            yield MlflowClient(location.uri, location.uri)
        else:
            yield _reach(location)
    except (MlflowException, SQLAlchemyError, sqlite3.Error, RequestException) as error:
        cause = explain(error, location)
        raise UserError(f"MLflow at {location} failed: {cause}{reassurance}") from None


def find_experiment(client: MlflowClient, name: str) -> Experiment | None:
    """Also one that was renamed or deleted in the UI."""
    if experiment := client.get_experiment_by_name(name):
        return experiment
    condition = f"tags.`{NAME_TAG}` = '{_digest(name)}'"
    return next(iter(client.search_experiments(ViewType.ALL, filter_string=condition)), None)


def open_experiment(client: MlflowClient, location: Location, name: str) -> Experiment:
    """Made if there is none. A deleted one stays deleted."""
    experiment = find_experiment(client, name)
    if experiment is None:
        # This kind opens the UI on its table of runs.
        tags = {"mlflow.experimentKind": "custom_model_development", NAME_TAG: _digest(name)}
        home = location.artifacts.as_uri()
        place, homes = (None, {}) if location.is_server else (f"{home}/runs", {HOME_TAG: home})
        return client.get_experiment(client.create_experiment(name, place, tags | homes))
    if experiment.tags.get(NAME_TAG) != _digest(name) and not deleted_note(experiment):
        with suppress(MlflowException):  # One may log runs to an experiment, yet not edit it.
            client.set_experiment_tag(experiment.experiment_id, NAME_TAG, _digest(name))
    return experiment


def deleted_note(experiment: Experiment) -> str:
    if experiment.lifecycle_stage == "active":
        return ""
    return (
        f'The experiment "{experiment.name}" was deleted in MLflow, and stays so. `logitpath '
        "restore` brings it back with its runs; another name in track.experiment starts afresh."
    )


def refuse_deleted(experiment: Experiment) -> None:
    if note := deleted_note(experiment):
        raise UserError(note)


def download(uri: str, folder: Path) -> Path:
    """Fetch what a `runs:/` or `models:/` URI names."""
    location = Location.here()
    if location.database and not location.database.exists():
        raise UserError(
            f"There is no {location.database.name} here to find {uri} in. Run this in the "
            "project's folder, or set MLFLOW_TRACKING_URI."
        )
    with connect(location) as client:
        return Path(
            mlflow.artifacts.download_artifacts(
                _logged_model(client, uri) or uri,
                dst_path=str(folder),
                tracking_uri=location.uri,
                registry_uri=location.uri,
            )
        )


def _logged_model(client: MlflowClient, uri: str) -> str | None:
    """Where its files are. MLflow would look for it in its default store, not in this one."""
    match uri.rstrip("/").split("/"):
        case ["models:", model_id] if "@" not in model_id:
            return client.get_logged_model(model_id).artifact_location
        case ["runs:", run_id, "model"]:
            if (outputs := client.get_run(run_id).outputs) and outputs.model_outputs:
                return client.get_logged_model(outputs.model_outputs[0].model_id).artifact_location
    return None


def _digest(name: str) -> str:
    """Unlike a name, it needs no quoting in a search."""
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def _create(database: Path, artifacts: Path) -> None:
    """Built under another name, since a half-made store never opens again."""
    if database.exists() and database.stat().st_size:
        return
    draft = database.with_name(f"{database.name}.new")
    for stale in (draft, Path(f"{draft}-journal"), Path(f"{database}-journal")):
        stale.unlink(missing_ok=True)
    SqlAlchemyStore(sqlite_uri(draft), artifacts.as_uri()).engine.dispose()
    draft.replace(database)


def _follow_move(database: Path, home: str) -> None:
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        query = "SELECT DISTINCT value FROM experiment_tags WHERE key = ? AND value != ?"
        for (old,) in connection.execute(query, (HOME_TAG, home)).fetchall():
            for table, column in PATH_COLUMNS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :home || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                    {"home": home, "old": old},
                )


def _reach(location: Location) -> MlflowClient:
    """A client that has had an answer. MLflow's own retries and timeouts run to minutes."""
    answer: Future[MlflowClient] = Future()

    def ask() -> None:
        try:
            client = MlflowClient(location.uri, location.uri)
            client.search_experiments(max_results=1)
            answer.set_result(client)
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        return answer.result(PATIENCE_SECONDS)
    except Exception as error:
        if isinstance(error, TimeoutError) or "Max retries exceeded" in str(error):
            cause = "it does not answer. Start the server, or correct MLFLOW_TRACKING_URI"
            raise MlflowException(cause) from None
        raise MlflowException(str(error)) from None
