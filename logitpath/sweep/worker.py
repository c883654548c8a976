"""One warm worker: it keeps a private copy of the project, and runs points in it."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dvc.repo import Repo

from logitpath.layout import PARAMS
from logitpath.params.load import load_params
from logitpath.pipeline.steps import files_of
from logitpath.project import warm
from logitpath.project.fingerprint import fingerprints
from logitpath.sweep.points import Point
from logitpath.sweep.snapshot import Copy, Snapshot
from logitpath.terminal import describe
from logitpath.tracking.location import Location
from logitpath.tracking.runs import has_run_of


@dataclass(frozen=True)
class Result:
    point: Point
    experiment: str = ""
    error: str = ""
    resumed: bool = False


class Worker:
    def __init__(self, snapshot: Snapshot, cache: str, scratch: Path) -> None:
        self._snapshot, self._cache, self._scratch = snapshot, cache, scratch

    @cached_property
    def _folder(self) -> Path:
        """Made on first use, which is in the worker's own process."""
        return Path(tempfile.mkdtemp(dir=self._scratch))

    @cached_property
    def _copy(self) -> Copy:
        return Copy(self._snapshot, self._folder)

    @cached_property
    def _code(self) -> str:
        return repr([self._snapshot.digest, fingerprints(self._copy.project)])

    def plan(self, settings: list[str]) -> Point:
        return Point.plan(settings, (self._snapshot.project / PARAMS).read_bytes(), self._folder)

    def run(self, point: Point) -> Result:
        try:
            return Result(point, error=point.error) if point.error else self._run(point)
        except Exception as error:
            return Result(point, error=describe(error))

    def _run(self, point: Point) -> Result:
        copy, snapshot = self._copy, self._snapshot
        (copy.project / PARAMS).write_bytes(point.params)
        config = {
            # The copy's commits are made by `Copy`; DVC is quicker without git.
            "core": {"no_scm": True, "site_cache_dir": str(self._folder / "state")},
            "cache": {"dir": self._cache},
        }
        with warm.opened(copy.project, config) as repo:
            name = point.name(repr([self._code, sorted(self._bring_inputs(repo))]))
            if copy.has_experiment(name):
                experiment = load_params().track.experiment
                if has_run_of(Location.of(snapshot.project), experiment, name):
                    return Result(point, name, resumed=True)
            environment = {
                "DVC_ROOT": str(snapshot.project),
                "DVC_EXP_NAME": name,
                "DVC_EXP_BASELINE_REV": snapshot.baseline,
            }
            uncached = [out.fs_path for out in repo.index.outs if not out.use_cache]
            warm.reproduce(repo, environment)
        copy.save_experiment(name, ["dvc.lock", *uncached], f"logitpath sweep: {point}")
        return Result(point, name)

    def _bring_inputs(self, repo: Repo) -> Iterator[tuple[str, int, int]]:
        """Copy in the data that git does not hold. Yields each such file's size and time."""
        made = [Path(out.fs_path) for out in repo.index.outs if not out.stage.is_data_source]
        added = [out for out in repo.index.outs if out.stage.is_data_source]
        for entry in (*added, *repo.index.deps):
            needed = Path(entry.fs_path)
            if any(needed.is_relative_to(output) for output in made):
                continue
            source = needed
            if needed.is_relative_to(self._folder):  # by a relative path, which may lead outside
                source = (self._snapshot.project / os.path.relpath(needed, repo.root_dir)).resolve()
            for file in files_of(source):
                copied = needed / file.relative_to(source)
                if self._copy.holds(copied):
                    continue
                if not copied.exists():
                    copied.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(file, copied)
                # Of the copy, which is what runs, though the user may since have saved the file.
                yield str(file), copied.stat().st_size, copied.stat().st_mtime_ns
