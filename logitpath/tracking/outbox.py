"""Hand runs to MLflow, importing it only when there is something to hand over."""

import re
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from logitpath.errors import UserError
from logitpath.files import read_json, write_json
from logitpath.layout import REPORT, STAGES
from logitpath.params.load import load_params
from logitpath.params.settings import Params
from logitpath.pipeline.watch import confirm_last_stage
from logitpath.record import Record
from logitpath.terminal import quick_imports, short_errors
from logitpath.tracking.location import Location
from logitpath.tracking.origin import BASELINE_TAG
from logitpath.tracking.parcel import Parcel

PARCEL_FOLDER = re.compile(r"\d+-[0-9a-f]{12}")
# MLflow imports these wherever it finds them, which takes a quarter of the track stage's time.
# A delivery needs none, and mlflow-skinny is the same code installed without them.
OPTIONAL_TO_MLFLOW = {"pandas", "polars", "pyarrow", "scipy"}


class Arrival(NamedTuple):
    """What became of a parcel."""

    name: str = ""  # of its run, which a user may have changed
    deleted: str = ""  # that a user deleted its run, and how to have it back
    refusal: str = ""  # why it was set aside, and the cure


def track_stages() -> None:
    """The track stage's work."""
    with short_errors():
        confirm_last_stage()
        name = track(load_params().track.experiment, [Record.load(stage) for stage in STAGES])
        print(f"The run is {name}. Read {REPORT}, or compare runs with `logitpath ui`.")


def track(experiment: str, records: Sequence[Record]) -> str:
    """Make sure that these records are one complete run. Returns the run's name."""
    location, parcel = Location.here(), Parcel.finished(experiment, records)
    arrival = None if _parcels(location.outbox) else _receipt(location, parcel)
    arrival = arrival or _send(location, parcel, records)
    if arrival.deleted:
        print(f"Note: {arrival.deleted}", file=sys.stderr)
    return arrival.name


def track_validation(experiment: str, record: Record, files: Sequence[Path]) -> Arrival:
    """The first of the files is the page."""
    return _send(Location.here(), Parcel.validation(experiment, record, files[0]), (), files)


def track_failure(params: Params, stage: str, message: str) -> None:
    # The stage's own error is the one to show. If this fails, the parcel waits.
    with suppress(Exception):
        _send(Location.here(), Parcel.failed(params, stage, message), ())


def deliver_waiting(location: Location) -> None:
    if _parcels(location.outbox):
        deliver = _delivery()
        with location.lock():
            _warn(deliver(location, _parcels(location.outbox)))


def check_ready(location: Location, experiment: str) -> None:
    """Before long work: a server that is down, or a deleted experiment, is better known now."""
    from logitpath.tracking.store import connect, open_experiment, refuse_deleted

    deliver_waiting(location)
    with connect(location) as client:
        refuse_deleted(open_experiment(client, location, experiment))


def send_refused(location: Location, experiment: str) -> list[Arrival]:
    """Try again those that were set aside, in the experiment that the project has now."""
    with location.lock():
        folders = _parcels(location.refused)
        for folder in folders:
            with suppress(OSError, ValueError, TypeError):  # Delivery says that it is damaged.
                replace(Parcel.unpack(folder), experiment=experiment).save(folder)
        return [*_delivery()(location, folders).values()] if folders else []


def _send(
    location: Location, parcel: Parcel, records: Sequence[Record], files: Sequence[Path] = ()
) -> Arrival:
    with location.lock():
        folder = parcel.pack(location.outbox, records, files)
    # Between the locks, so that workers do not queue up for this slow part.
    deliver = _delivery()
    with location.lock():
        if not folder.exists():  # Another worker took it, and only that one heard the answer.
            folder = parcel.pack(location.outbox, records, files)
        arrivals = deliver(location, _parcels(location.outbox))
        arrival = arrivals.pop(folder)
        _warn(arrivals)
        if arrival.refusal:
            raise UserError(arrival.refusal)
        for earlier in location.refused.glob(f"*-{parcel.key[:12]}"):
            shutil.rmtree(earlier)
        if state := _state(location):
            receipt = _claim(parcel) | {"store": state, "arrival": arrival}
            write_json(location.private / "receipt.json", receipt)
    return arrival


def _warn(arrivals: dict[Path, Arrival]) -> None:
    for arrival in arrivals.values():
        if arrival.refusal:
            print(f"Warning: {arrival.refusal}", file=sys.stderr)


@cache
def _delivery() -> Callable[[Location, list[Path]], dict[Path, Arrival]]:
    # In a process that runs other stages too, or for a store that has plugins, MLflow stays whole.
    is_alone = sys.orig_argv[-2:] == ["-m", "stages.track"] and Location.here().database
    with quick_imports(), _hidden(OPTIONAL_TO_MLFLOW - sys.modules.keys() if is_alone else set()):
        from logitpath.tracking.delivery import deliver
    return deliver


@contextmanager
def _hidden(packages: set[str]) -> Iterator[None]:
    """Python refuses to import a name that `sys.modules` holds as None."""
    sys.modules.update(dict.fromkeys(packages))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in packages:
            del sys.modules[name]


def _parcels(folder: Path) -> list[Path]:
    """Oldest first. Systems and sync programs leave files of their own in any folder."""
    return sorted(path for path in folder.glob("*") if PARCEL_FOLDER.fullmatch(path.name))


def _receipt(location: Location, parcel: Parcel) -> Arrival | None:
    """The last delivery, if it was of this run with these tags, to a store untouched since."""
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        receipt, claim = read_json(location.private / "receipt.json"), _claim(parcel)
        same_run = receipt["run"] == claim["run"] and set(claim["tags"]) <= set(receipt["tags"])
        if same_run and receipt["store"] == _state(location):
            return Arrival(*receipt["arrival"])
    return None


def _claim(parcel: Parcel) -> dict[str, list[str]]:
    tags = [tag for tag in parcel.tags if tag != BASELINE_TAG]
    return {"run": [parcel.experiment, parcel.key], "tags": tags}


def _state(location: Location) -> list[Any] | None:
    """Changes whenever a local store does. A server has to be asked."""
    if not (location.database and location.database.exists() and location.artifacts.exists()):
        return None
    stats = [path.stat() for path in (location.database, *sorted(location.artifacts.iterdir()))]
    return [location.uri, *([stat.st_ino, stat.st_size, stat.st_mtime_ns] for stat in stats)]
