"""Read a project's runs back."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow import MlflowClient, entities
from mlflow.exceptions import MlflowException

from logitpath.errors import UserError, listed
from logitpath.params.settings import SECTIONS
from logitpath.params.syntax import alternatives, split
from logitpath.params.values import NAMES, Bare, Costs
from logitpath.tracking import parcel
from logitpath.tracking.delivery import SETTINGS
from logitpath.tracking.location import Location
from logitpath.tracking.names import LONGEST_VALUE, SHORT_KEY, clean_key
from logitpath.tracking.origin import EXPERIMENT_TAG
from logitpath.tracking.store import connect, deleted_note, find_experiment, refuse_deleted

PAGE = 1000
# The first release kept a run's warnings only in its description.
DESCRIBED_WARNING = re.compile(r"^Warning: `(.*)`$", re.MULTILINE)
DESCRIBED_LEAK = re.compile("gives? the answer away")


@dataclass(frozen=True)
class Run:
    id: str
    name: str
    key: str
    started: int
    deleted: bool
    params: dict[str, str]
    metrics: dict[str, float]
    data_hash: str
    split: str  # equal for runs whose rows have the same labels, weights, sides and folds
    code: dict[str, str]  # a hash for each stage; the first release kept none
    cached: dict[str, str]  # see `CACHED_TAG`
    tuned: bool
    warnings: list[str]
    translated: dict[str, dict[str, str]]  # for each language, the warnings by their English
    leak: bool  # whether one is suspected
    experiments: list[str]  # DVC's names
    error: str

    @classmethod
    def of(cls, run: entities.Run) -> "Run":
        tags = run.data.tags

        def all_of(prefix: str) -> list[str]:
            return [tags[tag] for tag in sorted(tags) if tag.startswith(prefix)]

        worded = {language: all_of(tag) for language, tag in parcel.WARNING_TAGS.items()}
        warnings = worded["en"]
        if parcel.CODE_TAG not in tags:
            warnings = DESCRIBED_WARNING.findall(tags.get(parcel.DESCRIPTION_TAG, ""))
        return cls(
            run.info.run_id,
            run.info.run_name,
            tags[parcel.KEY_TAG],
            run.info.start_time,
            run.info.lifecycle_stage != "active",
            run.data.params,
            run.data.metrics,
            tags.get(parcel.DATA_TAG, ""),
            tags.get(parcel.SPLIT_TAG, ""),
            json.loads(tags.get(parcel.CODE_TAG, "{}")),
            json.loads(tags.get(parcel.CACHED_TAG, "{}")),
            tags.get(parcel.TUNED_TAG) == "True",
            warnings,
            {code: dict(zip(warnings, own, strict=False)) for code, own in worded.items()},
            parcel.LEAK_TAG in tags or any(map(DESCRIBED_LEAK.search, warnings)),
            all_of(EXPERIMENT_TAG),
            tags.get(parcel.ERROR_TAG, ""),
        )


def read_runs(location: Location, experiment: str) -> list[Run]:
    """The finished and the failed runs, deleted or not, newest first."""
    with connect(location) as client:
        if found := find_experiment(client, experiment):
            refuse_deleted(found)
        return list(_search(client, found))


def find_run(location: Location, experiment: str, wanted: str) -> Run:
    """The finished run that a user means."""
    return usable(named(read_runs(location, experiment), wanted))


def named(runs: Sequence[Run], wanted: str) -> Run:
    """By its id, its name, its DVC experiment, its name without the key, or a key's start."""
    start = wanted.strip("()").lower()
    for matches in (
        [run for run in runs if wanted in (run.id, run.name)],
        [run for run in runs if len(start) >= 4 and run.key.startswith(start)],
        [run for run in runs if wanted in (*run.experiments, run.name.rpartition(" (")[0])],
        [run for run in runs if len(start) >= 4 and run.id.startswith(start)],
    ):
        matches = [run for run in matches if not run.deleted and not run.error] or matches
        if len({run.key for run in matches}) > 1:
            keys = [short_key(run, runs) for run in matches]
            raise UserError(
                f'"{wanted}" could be any of the runs {listed(keys)}. Give one of those.'
            )
        if matches:
            return matches[0]
    raise UserError(f'There is no run "{wanted}". `logitpath compare` lists the runs.')


def usable(run: Run) -> Run:
    if run.error:
        raise UserError(f"The run {run.name} failed. Choose another.")
    if run.deleted:
        raise UserError(
            f"The run {run.name} was deleted. `logitpath restore {run.key[:SHORT_KEY]}` brings it "
            "back."
        )
    return run


def short_key(run: Run, runs: Sequence[Run]) -> str:
    """Names the run among these, and needs no quotes in any shell."""
    size = SHORT_KEY
    while any(other.key != run.key and other.key.startswith(run.key[:size]) for other in runs):
        size += 1
    return run.key[:size]


def restore(location: Location, experiment: str, wanted: str | None) -> str:
    """Undo the deleting of the experiment or, if one is named, of a run. Says what was done."""
    with connect(location) as client:
        found = find_experiment(client, experiment)
        if found and deleted_note(found):
            client.restore_experiment(found.experiment_id)
            return f'The experiment "{found.name}" is back, with all its runs.'
        if wanted is None:
            return ""
        runs = list(_search(client, found))
        run = named(runs, wanted)
        if not run.deleted:
            return f"The run {run.name} is not deleted."
        client.restore_run(run.id)
        return f"The run {run.name} is back."


def has_run_of(location: Location, experiment: str, dvc_experiment: str) -> bool:
    """A deleted run counts: it is not wanted again."""
    condition = f"tags.`{clean_key(EXPERIMENT_TAG + dvc_experiment)}` = '{dvc_experiment}'"
    with connect(location) as client:
        runs = _search(client, find_experiment(client, experiment), condition)
        return any(not run.error for run in runs)


def read_series(location: Location, run_ids: list[str], name: str) -> list[list[float]]:
    with connect(location) as client:
        histories = [client.get_metric_history(run_id, name) for run_id in run_ids]
    return [[m.value for m in sorted(history, key=lambda m: m.step)] for history in histories]


def read_artifact(location: Location, run: Run, path: str) -> str | None:
    absent = suppress(MlflowException, FileNotFoundError)
    with connect(location) as client, TemporaryDirectory() as folder, absent:
        file = Path(client.download_artifacts(run.id, path, folder))
        return file.read_bytes().decode("utf-8-sig")
    return None


def read_settings(location: Location, run: Run) -> dict[str, Any]:
    """Those that took effect, as `Params.effective` gives them, and the user's own."""
    if text := read_artifact(location, run, SETTINGS):
        return json.loads(text)
    return {name: _typed(name, text) for name, text in run.params.items()}


def _typed(name: str, text: str) -> Any:
    """A setting from its text, which is all that the first release kept."""
    if len(text) >= LONGEST_VALUE:
        raise UserError(f"MLflow holds only the start of this run's {name}. Set it by hand.")
    section, _, setting = name.partition(".")
    keys = fields(SECTIONS[section]) if section in SECTIONS else ()
    parser = next((key.metadata["parser"] for key in keys if key.name == setting), None)
    if parser is None:
        with suppress(ValueError):
            return json.loads(text.lower() if text in ("True", "False") else text)
        return text
    try:
        if text[:1] + text[-1:] == "[]" and parser.allowed.startswith(NAMES.allowed):
            return [item for item in split(text[1:-1], ",") if item]
        if text[:1] + text[-1:] in ("[]", "{}"):
            with suppress(ValueError):  # Or it is a name in brackets.
                return json.loads(json.dumps(parser.parse(alternatives(text)[0])))
        value = parser.parse(Bare(text) if text == "null" else text)
    except ValueError:
        raise UserError(f"This run's {name}, {text}, cannot be read. Set it by hand.") from None
    return text if isinstance(value, Costs) else value


def _search(
    client: MlflowClient, experiment: entities.Experiment | None, condition: str = ""
) -> Iterator[Run]:
    token = None
    while experiment:
        ids, kinds = [experiment.experiment_id], entities.ViewType.ALL
        page = client.search_runs(ids, condition, kinds, PAGE, page_token=token)
        for run in page:
            is_fit = parcel.KEY_TAG in run.data.tags and parcel.VALIDATED_TAG not in run.data.tags
            if is_fit and run.info.status in ("FINISHED", "FAILED"):
                yield Run.of(run)
        if not (token := page.token):
            return
