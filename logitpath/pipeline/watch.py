"""Fail a stage whose inputs change while it runs.

DVC hashes a stage's inputs after it has run, and so would file the result of the old inputs under
the new ones. A change can also fall between the stage's end and that hashing; so each stage leaves
word of what it saw, and the next one looks again.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from logitpath.errors import UserError
from logitpath.files import read_json, remove, write_json
from logitpath.layout import LOCK, PARAMS, PRIVATE
from logitpath.pipeline.steps import files_of, maker_of, steps

LAST_SEEN = PRIVATE / "last-stage.json"


class InputsChanged(UserError):
    def __init__(self, stage: str, what: str) -> None:
        super().__init__(f"{what} changed while {stage} ran, so nothing was kept. Run it again.")


def start_run() -> None:
    LAST_SEEN.unlink(missing_ok=True)


@contextmanager
def watching(stage: str) -> Iterator[Callable[[], None]]:
    """Yields the test that ends the block, for use before that."""
    confirm_last_stage(unless=stage)
    seen = _inputs(stage)

    def confirm() -> None:
        if what := _changed(stage, seen):
            raise InputsChanged(stage, what)

    yield confirm
    confirm()
    if "DVC_STAGE" in os.environ:
        write_json(LAST_SEEN, [stage, seen])


def confirm_last_stage(unless: str = "") -> None:
    if not LAST_SEEN.exists():
        return
    (stage, seen), ended = read_json(LAST_SEEN), LAST_SEEN.stat().st_mtime_ns
    what = stage != unless and _changed(stage, seen)
    if what:
        _forget(stage, ended)
    LAST_SEEN.unlink()
    if what:
        raise InputsChanged(stage, what)


def _forget(stage: str, ended: int) -> None:
    """Take back what DVC has recorded of the stage, in its lock file and its run cache."""
    from dvc.repo import Repo
    from dvc.utils.serialize import modify_yaml

    with Repo() as repo:
        for entry in list(Path(repo.stage_cache.cache_dir).glob("*/*")):
            if entry.stat().st_mtime_ns >= ended:
                remove(entry)
    if LOCK.exists():
        with modify_yaml(LOCK) as lock:
            lock["stages"].pop(stage, None)


def _changed(stage: str, seen: dict[str, Any]) -> str | None:
    now = _inputs(stage)
    return next((name for name in seen | now if seen.get(name) != now.get(name)), None)


def _inputs(stage: str) -> dict[str, Any]:
    """The stage's settings, and the size and time of each of its files that no stage writes."""
    pipeline = steps()
    if stage not in pipeline:
        return {}
    step = pipeline[stage]
    sources = [path for path in step.reads if not maker_of(path, pipeline)]
    helpers = [path for path in Path("stages").glob("*.py") if path.stem not in pipeline]
    stats = {str(f): f.stat() for path in (*sources, *helpers) for f in files_of(path)}
    files = {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}
    return {str(PARAMS): step.settings} | files
