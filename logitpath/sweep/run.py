"""A sweep from start to end."""

import errno
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from logitpath.blocks import cores
from logitpath.cluster.engine import COPIES_IN_MEMORY
from logitpath.errors import UserError
from logitpath.files import remove
from logitpath.layout import PRIVATE
from logitpath.params.load import load_params
from logitpath.params.quoting import check_quoting
from logitpath.pipeline.steps import files_of, steps
from logitpath.project import overrides, tables, warm
from logitpath.project.ascii_cache import ensure_ascii_cache
from logitpath.project.template import require_current
from logitpath.sweep.points import Point
from logitpath.sweep.pool import Pool
from logitpath.sweep.snapshot import Snapshot
from logitpath.sweep.worker import Result, Worker
from logitpath.tracking.location import Location
from logitpath.tracking.outbox import check_ready, deliver_waiting

DIED = "Its process was killed, perhaps for want of memory. Try --jobs 1."
LEAST_FREE_BYTES = 2**20


def sweep(project: Path, settings: Sequence[str], jobs: int | None) -> list[Result]:
    """Run every point, printing a line for each. Returns those that failed."""
    require_current(project)
    params = load_params()
    check_quoting()
    grid = overrides.grid(settings)
    ensure_ascii_cache(project)
    tables.keep([params.prepare.data, *overrides.values_of("prepare.data", grid)], steps())
    with warm.opened(project) as repo:
        cache = repo.cache.local_cache_dir
    location = Location.of(project)
    check_ready(location, params.track.experiment)

    failed = []
    with _scratch(project) as scratch:
        worker = Worker(Snapshot.take(project, scratch), cache, scratch)
        size = jobs or _affordable_jobs(Path(params.prepare.data))
        try:
            with closing(Pool(worker, size, partial(_check_space, scratch))) as pool:
                points = _distinct(grid, pool)
                for done, (point, result) in enumerate(pool.map("run", points), start=1):
                    result = result or Result(point, error=DIED)
                    failed += [result] if result.error else []
                    print(f"[{done}/{len(points)}] {point}: {_outcome(result)}", file=sys.stderr)
        except KeyboardInterrupt:
            deliver_waiting(location)
            print("Stopped. The same command goes on from here.", file=sys.stderr)
            raise
    deliver_waiting(location)
    return failed


def _distinct(grid: list[list[str]], pool: Pool) -> list[Point]:
    planned = {tuple(settings): point for settings, point in pool.map("plan", grid)}
    if None in planned.values():
        raise UserError("A worker could not start. Is the disk or the memory full?")
    points: dict[str, Point] = {}
    for settings in grid:
        points.setdefault(planned[tuple(settings)].identity, planned[tuple(settings)])
    if all(point.error for point in points.values()):
        raise UserError(next(iter(points.values())).error)
    if repeats := len(grid) - len(points):
        print(f"{repeats} of {len(grid)} points repeat another's model.", file=sys.stderr)
    return list(points.values())


def _outcome(result: Result) -> str:
    if result.error:
        return f"FAILED. {result.error}"
    return f"{'already done as' if result.resumed else 'saved as'} {result.experiment}"


def _check_space(folder: Path) -> None:
    """On a full disk, DVC retries writing its state for ever."""
    if shutil.disk_usage(folder).free < LEAST_FREE_BYTES:
        raise OSError(errno.ENOSPC, "")


def _affordable_jobs(data: Path) -> int:
    needed = COPIES_IN_MEMORY * sum(file.stat().st_size for file in files_of(data))
    return max(1, min(cores(), psutil.virtual_memory().available // max(needed, 1)))


@contextmanager
def _scratch(project: Path) -> Iterator[Path]:
    """A folder for the copies. Whatever a killed sweep left in it goes too."""
    folder, lock = project / PRIVATE / "sweep", FileLock(project / PRIVATE / "sweep.lock")
    try:
        lock.acquire(timeout=2)
    except Timeout:
        raise UserError("Another sweep is running in this project. Wait for it to end.") from None
    try:
        remove(folder)
        folder.mkdir()
        yield folder
    finally:
        remove(folder)
        lock.release()
