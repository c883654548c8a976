"""Hand runs to MLflow, importing it only when there is something to hand over."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from logitpath.files import read_json, write_json
from logitpath.layout import REPORT, STAGES
from logitpath.params.load import load_params
from logitpath.params.settings import Params
from logitpath.record import Record
from logitpath.terminal import quick_imports, short_errors
from logitpath.tracking.location import Location
from logitpath.tracking.lock import lock
from logitpath.tracking.parcel import Parcel


def track_stages() -> None:
    """The track stage's work."""
    with short_errors():
        name = track(load_params().track.experiment, [Record.load(stage) for stage in STAGES])
        print(f"The run is {name}. Read {REPORT}, or compare runs with `logitpath ui`.")


def track(experiment: str, records: Sequence[Record]) -> str:
    """Make sure that these records are one complete run. Returns the run's name."""
    location, parcel = Location.here(), Parcel.finished(experiment, records)
    if _waiting(location) or not _has_receipt(location, parcel):
        _send(location, parcel, records)
    return parcel.name


def track_failure(params: Params, stage: str, message: str) -> None:
    # The stage's own error is the one to show. If this fails, the parcel waits.
    with suppress(Exception):
        _send(Location.here(), Parcel.failed(params, stage, message), ())


def deliver_waiting(location: Location, receipt_for: Parcel | None = None) -> None:
    if not _waiting(location):
        return
    # Before the lock, so that workers do not queue up for this slow part.
    deliver = _delivery()
    with lock(location):
        deliver(location, _waiting(location))
        if receipt_for and (state := _state(location)):
            write_json(location.private / "receipt.json", _claim(receipt_for) | {"store": state})


def _send(location: Location, parcel: Parcel, records: Sequence[Record]) -> None:
    with lock(location):
        parcel.pack(location.private / "outbox", records)
    deliver_waiting(location, receipt_for=parcel)


@cache
def _delivery() -> Callable[[Location, list[Path]], None]:
    with quick_imports():
        from logitpath.tracking.delivery import deliver
    return deliver


def _waiting(location: Location) -> list[Path]:
    return sorted(location.private.glob("outbox/[!.]*"))


def _has_receipt(location: Location, parcel: Parcel) -> bool:
    """Whether the last delivery was this run with these tags, to a store untouched since."""
    try:
        receipt = read_json(location.private / "receipt.json")
    except (FileNotFoundError, ValueError):
        return False
    claim = _claim(parcel)
    same_run = receipt["run"] == claim["run"] and set(claim["tags"]) <= set(receipt["tags"])
    return same_run and receipt["store"] == _state(location)


def _claim(parcel: Parcel) -> dict[str, list[str]]:
    return {"run": [parcel.experiment, parcel.key], "tags": list(parcel.tags)}


def _state(location: Location) -> list[Any] | None:
    """Changes whenever a local store does. A server has to be asked."""
    if not (location.database and location.database.exists() and location.artifacts.exists()):
        return None
    stats = [path.stat() for path in (location.database, *sorted(location.artifacts.iterdir()))]
    return [location.uri, *([stat.st_ino, stat.st_size, stat.st_mtime_ns] for stat in stats)]
