"""Read a project's runs back."""

from collections.abc import Iterator
from dataclasses import dataclass

from mlflow import MlflowClient

from logitpath.tracking.location import Location
from logitpath.tracking.names import clean_key
from logitpath.tracking.parcel import ERROR_TAG, EXPERIMENT_TAG, KEY_TAG, SPLIT_TAG, TUNED_TAG
from logitpath.tracking.store import connect

PAGE = 1000


@dataclass(frozen=True)
class Run:
    id: str
    name: str
    params: dict[str, str]
    metrics: dict[str, float]
    split: str  # equal for runs on the same data and the same split of it
    tuned: bool
    experiments: list[str]  # DVC's names
    error: str


def read_runs(location: Location, experiment: str) -> list[Run]:
    """The finished and the failed runs, newest first."""
    with connect(location) as client:
        return list(_search(client, experiment, ""))


def has_run_of(location: Location, experiment: str, dvc_experiment: str) -> bool:
    condition = f"tags.`{clean_key(EXPERIMENT_TAG + dvc_experiment)}` = '{dvc_experiment}'"
    with connect(location) as client:
        return any(not run.error for run in _search(client, experiment, condition))


def read_series(location: Location, run_ids: list[str], name: str) -> list[list[float]]:
    with connect(location) as client:
        histories = [client.get_metric_history(run_id, name) for run_id in run_ids]
    return [[m.value for m in sorted(history, key=lambda m: m.step)] for history in histories]


def _search(client: MlflowClient, name: str, condition: str) -> Iterator[Run]:
    experiment = client.get_experiment_by_name(name)
    token = None
    while experiment:
        ids = [experiment.experiment_id]
        page = client.search_runs(ids, condition, max_results=PAGE, page_token=token)
        for run in page:
            tags = run.data.tags
            if KEY_TAG in tags and run.info.status in ("FINISHED", "FAILED"):
                yield Run(
                    run.info.run_id,
                    run.info.run_name,
                    run.data.params,
                    run.data.metrics,
                    f"{tags.get('data_hash')} {tags.get(SPLIT_TAG)}",
                    tags.get(TUNED_TAG) == "True",
                    [value for tag, value in tags.items() if tag.startswith(EXPERIMENT_TAG)],
                    tags.get(ERROR_TAG, ""),
                )
        if not (token := page.token):
            return
