"""Turn parcels into MLflow runs. Every step can be repeated, so a killed delivery is finished."""

import shutil
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag, ViewType

from logitpath.layout import MODEL
from logitpath.tracking.location import Location
from logitpath.tracking.names import LONGEST_VALUE, clean_key, param_text
from logitpath.tracking.parcel import ARTIFACTS, KEY_TAG, Parcel
from logitpath.tracking.pyfunc import write_pyfunc
from logitpath.tracking.store import connect, open_experiment

KEPT = " The results are kept, and the next `dvc repro` delivers them."


def deliver(location: Location, folders: list[Path]) -> None:
    """Call this under the project's lock."""
    with connect(location, reassurance=KEPT) as client:
        for folder in folders:
            parcel = Parcel.unpack(folder)
            _deliver(client, open_experiment(client, location, parcel.experiment), parcel, folder)
            # Renamed first, so that a kill never leaves half a parcel to be sent.
            sent = folder.with_name(".sent")
            shutil.rmtree(sent, ignore_errors=True)
            shutil.rmtree(folder.rename(sent))


def _deliver(client: MlflowClient, experiment_id: str, parcel: Parcel, folder: Path) -> None:
    tags = {clean_key(name): value[:LONGEST_VALUE] for name, value in parcel.tags.items()}
    run = _find(client, experiment_id, parcel.key)
    if run is None:
        tags[KEY_TAG] = parcel.key
        run = client.create_run(experiment_id, parcel.milliseconds, tags, parcel.name)
    elif added := [RunTag(*tag) for tag in tags.items() if tag[0] not in run.data.tags]:
        client.log_batch(run.info.run_id, tags=added)

    run_id, has_files = run.info.run_id, (folder / ARTIFACTS).exists()
    if run.info.status == parcel.status and (not has_files or client.list_artifacts(run_id)):
        return
    if run.info.status == parcel.status:  # Its files were deleted.
        client.update_run(run_id, "RUNNING")
    params = [Param(name, param_text(v)[:LONGEST_VALUE]) for name, v in parcel.params.items()]
    # MLflow ignores a metric that it already has with the same time, step and value.
    client.log_batch(run_id, _metrics(parcel, run.info.start_time), params)
    if has_files:
        write_pyfunc(folder / MODEL.name, folder / ARTIFACTS / "model")
        client.log_artifacts(run_id, str(folder / ARTIFACTS))
    client.set_terminated(run_id, parcel.status)


def _find(client: MlflowClient, experiment_id: str, key: str) -> Run | None:
    """The run with this key. One that was deleted is wanted again, and so is restored."""
    runs = client.search_runs([experiment_id], f"tags.`{KEY_TAG}` = '{key}'", ViewType.ALL)
    run = min(runs, key=lambda run: run.info.lifecycle_stage != "active", default=None)
    if run and run.info.lifecycle_stage != "active":
        client.restore_run(run.info.run_id)
    return run


def _metrics(parcel: Parcel, time: int) -> list[Metric]:
    metrics = [Metric(clean_key(name), value, time, 0) for name, value in parcel.metrics.items()]
    for name, series in parcel.series.items():
        steps = enumerate(series["values"])
        metrics += [Metric(clean_key(name), v, time, i * series["stride"]) for i, v in steps]
    return metrics
