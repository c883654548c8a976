"""Turn parcels into MLflow runs. Every step can be repeated, so a killed delivery is finished."""

import shutil
from contextlib import suppress
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput, Metric, Param, Run, RunTag, ViewType

from logitpath.files import write_json
from logitpath.layout import MODEL
from logitpath.tracking.faults import explain, will_pass
from logitpath.tracking.location import Location
from logitpath.tracking.names import LONGEST_VALUE, SHORT_KEY, clean_key, param_text
from logitpath.tracking.origin import COMMIT_TAG, EXPERIMENT_TAG
from logitpath.tracking.outbox import Arrival
from logitpath.tracking.parcel import ARTIFACTS, KEY_TAG, MANIFEST, VALIDATED_TAG, Parcel
from logitpath.tracking.pyfunc import write_pyfunc
from logitpath.tracking.store import connect, deleted_note, open_experiment, refuse_deleted

KEPT = " The results are kept: once that is put right, the next `dvc repro` delivers them."
SETTINGS = "settings.json"  # MLflow's params are text, and are cut short.
# The logged model has these too. They are logged first, as the Compare page opens on the first.
HEADLINE = ("cv_log_loss", "cv_roc_auc", "test_log_loss", "test_roc_auc", "C", "nonzero")


def deliver(location: Location, folders: list[Path]) -> dict[Path, Arrival]:
    """Call this under the project's lock."""
    with connect(location, reassurance=KEPT) as client:
        return {folder: _deliver_or_set_aside(client, location, folder) for folder in folders}


def _deliver_or_set_aside(client: MlflowClient, location: Location, folder: Path) -> Arrival:
    try:
        parcel = Parcel.unpack(folder)
    except (OSError, ValueError, TypeError, KeyError):
        return Arrival(
            refusal=f"A waiting run's {MANIFEST} is damaged, so it was set aside in "
            f"{_set_aside(location, folder)}. Delete that, and run its settings again."
        )
    try:
        arrival = _deliver(client, location, parcel, folder)
    except Exception as error:
        if will_pass(error):
            raise
        return Arrival(
            refusal=f"MLflow did not take {parcel.name}: {explain(error, location)} The run was "
            f"set aside in {_set_aside(location, folder)}; `logitpath restore` tries it again."
        )
    # Renamed first, so that a kill never leaves half a parcel to be sent.
    sent = folder.with_name(".sent")
    shutil.rmtree(sent, ignore_errors=True)
    shutil.rmtree(folder.rename(sent))
    return arrival


def _set_aside(location: Location, folder: Path) -> Path:
    location.refused.mkdir(exist_ok=True)
    for earlier in location.refused.glob(f"*-{folder.name.partition('-')[2]}"):
        if earlier != folder:  # the same run
            shutil.rmtree(earlier)
    return folder.rename(location.refused / folder.name).relative_to(location.project)


def _deliver(client: MlflowClient, location: Location, parcel: Parcel, folder: Path) -> Arrival:
    experiment = open_experiment(client, location, parcel.experiment)
    tags = {clean_key(name): value[:LONGEST_VALUE] for name, value in parcel.tags.items()}
    run = _find(client, experiment.experiment_id, parcel.key)
    is_new = run is None
    if run is None:
        refuse_deleted(experiment)
        tags[KEY_TAG] = parcel.key
        run = client.create_run(experiment.experiment_id, parcel.milliseconds, tags, parcel.name)
    run_id, name = run.info.run_id, run.info.run_name
    if run.info.lifecycle_stage != "active":
        note = (
            f"The run {name} was deleted in MLflow, and stays so. "
            f"`logitpath restore {parcel.key[:SHORT_KEY]}` brings it back."
        )
        return Arrival(name, deleted_note(experiment) or note)

    # A user may have edited the other tags.
    origins = (tag for tag in tags if tag.startswith((COMMIT_TAG, EXPERIMENT_TAG)))
    if added := [RunTag(tag, tags[tag]) for tag in origins if tag not in run.data.tags]:
        client.log_batch(run_id, tags=added)
    if run.info.status == parcel.status:
        if parcel.status == "FAILED" or client.list_artifacts(run_id):
            return Arrival(name)
        client.update_run(run_id, "RUNNING")  # Its files are gone.
    try:
        _fill(client, run, is_new, parcel, folder)
    except Exception as error:
        if not will_pass(error):
            with suppress(Exception):  # or it would be RUNNING for ever
                client.set_terminated(run_id, "KILLED")
        raise
    client.set_terminated(run_id, parcel.status)
    return Arrival(name)


def _find(client: MlflowClient, experiment_id: str, key: str) -> Run | None:
    runs = client.search_runs([experiment_id], f"tags.`{KEY_TAG}` = '{key}'", ViewType.ALL)
    return min(runs, key=lambda run: run.info.lifecycle_stage != "active", default=None)


def _fill(client: MlflowClient, run: Run, is_new: bool, parcel: Parcel, folder: Path) -> None:
    run_id, artifacts = run.info.run_id, folder / ARTIFACTS
    params = {clean_key(name): param_text(v)[:LONGEST_VALUE] for name, v in parcel.params.items()}
    model_id = None
    if parcel.status == "FINISHED":
        if VALIDATED_TAG not in parcel.tags:
            model_id = _log_model(client, run, is_new, params, folder)
            write_json(artifacts / SETTINGS, parcel.params)
            for figure in artifacts.glob("plot/roc.svg"):  # The Compare page looks in no folder.
                shutil.copyfile(figure, artifacts / figure.name)
        client.log_artifacts(run_id, str(artifacts))
    # MLflow ignores a metric that it already has with the same time, step and value.
    metrics = _metrics(parcel, run.info.start_time, model_id)
    client.log_batch(run_id, metrics, [Param(*param) for param in params.items()])


def _log_model(
    client: MlflowClient, run: Run, is_new: bool, params: dict[str, str], folder: Path
) -> str | None:
    """The logged model's id. `runs:/ID/model` finds it by its name, so that is always "model"."""
    run_id, experiment_id = run.info.run_id, run.info.experiment_id
    condition = f"source_run_id = '{run_id}' AND name = 'model'"
    models = [] if is_new else client.search_logged_models([experiment_id], condition)
    is_linked = bool(run.outputs and run.outputs.model_outputs)
    if is_linked and not models:  # A user deleted it.
        return None
    if not models:
        shown = {name: text for name, text in params.items() if name.startswith("train.")}
        models = [client.create_logged_model(experiment_id, "model", run_id, params=shown)]
    model_id = models[0].model_id
    write_pyfunc(folder / MODEL.name, folder / "model", run_id=run_id, model_id=model_id)
    client.log_model_artifacts(model_id, str(folder / "model"))
    client.finalize_logged_model(model_id, "READY")
    if not is_linked:
        client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
    return model_id


def _metrics(parcel: Parcel, time: int, model_id: str | None) -> list[Metric]:
    values = parcel.metrics
    metrics = [Metric(n, values[n], time, 0, model_id) for n in HEADLINE if n in values]
    metrics += [Metric(clean_key(n), v, time, 0) for n, v in values.items() if n not in HEADLINE]
    for name, series in parcel.series.items():
        steps = enumerate(series["values"])
        metrics += [Metric(clean_key(name), v, time, i * series["stride"]) for i, v in steps]
    return metrics
