"""python -m benchmarks.scaling [--routes ...] [--only KEY ...] [--sizes ...] [--cpu]

A route's table in docs/performance.md is rewritten only by a run of all its rows and sizes.
"""

import argparse
import json
import secrets
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import projects, tables
from benchmarks.harness import QUICK, Timing, markdown, publish, timed
from benchmarks.scaling.cases import BANDED, CALLS, COMMANDS, FITS, MIXED, SIZES, Shape
from logitpath.blocks import cores
from logitpath.layout import PARAMS, STAGES
from logitpath.project import overrides
from logitpath.record import Record
from logitpath.tracking.location import Location
from logitpath.tracking.outbox import deliver_waiting
from logitpath.tracking.parcel import Parcel

RUNS = (2, 10, 100)
Timed = Iterator[tuple[str, Timing]]  # a row's title, and its cell


class Bench:
    """The cases that were asked for, at one size."""

    def __init__(self, folder: Path, size: str, options: argparse.Namespace) -> None:
        self.folder, self.size, self.options = folder, size, options
        self.table = cache(self._table)

    def python(self) -> Timed:
        for key in self._wanted(FITS):
            yield FITS[key].title, self._call("fit", FITS[key].shape, FITS[key].settings)
        for key in self._wanted(CALLS):
            yield CALLS[key], self._call(key, MIXED, BANDED)

    def commands(self) -> Timed:
        if self._wanted(["new"]):
            yield "`new`", self._project[1]
        for key in self._wanted(COMMANDS):
            project = self._project[0]
            words = COMMANDS[key].format(new=self.table(MIXED), run=self._run).split()
            shown = COMMANDS[key].replace(" --out ../scored.csv", "").replace("../", "")
            title = shown.format(new="FILE", run="RUN")
            yield f"`{title}`", timed(["logitpath", *words], project)
        if self._wanted(["runs"]):
            project = _with_runs(self.folder, RUNS[SIZES.index(self.size)])
            yield "`compare` of 2; 10; 100 runs", timed(["logitpath", "compare"], project)

    def dvc(self) -> Timed:
        """All the stages run each time, since the table has a new name."""
        options = self.options
        keys = [
            k
            for k in self._wanted(FITS)
            if options.only or options.all or self.size in FITS[k].by_dvc
        ]
        if not keys:
            return
        project = projects.ours(self.folder)
        original = (project / PARAMS).read_bytes()
        for key in keys:
            table = self.table(FITS[key].shape)
            data = shutil.copyfile(table, table.with_stem(key))
            given = {"data": str(data), "target": "y", "positive": None, "test_size": 0.2}
            (project / PARAMS).write_bytes(original)
            settings = {f"prepare.{name}": value for name, value in given.items()}
            overrides.set_values(project / PARAMS, settings | FITS[key].settings)
            yield FITS[key].title, timed(["dvc", "exp", "run"], project)

    def _wanted(self, keys: Any) -> list[str]:
        return [key for key in keys if key in (self.options.only or keys)]

    def _table(self, shape: Shape) -> Path:
        count = shape.sizes[SIZES.index(self.size)]
        table = shape.make(np.random.default_rng([self.options.seed, count]), count)
        return tables.save(table, Path(tempfile.mkdtemp(dir=self.folder), "table"))

    def _call(self, key: str, shape: Shape, settings: dict[str, Any]) -> Timing:
        out = self.folder / "seconds.json"
        words = ["-m", "benchmarks.scaling.call", key, self.table(shape), json.dumps(settings), out]
        peak_mb = timed([sys.executable, *words]).peak_mb
        seconds, cpu_seconds = json.loads(out.read_text())
        return Timing(seconds, peak_mb, cpu_seconds)

    @cached_property
    def _project(self) -> tuple[Path, Timing]:
        project, data = self.folder / "project", self.table(MIXED)
        settings = [f"-S{name}={value}" for name, value in BANDED.items()]
        command = ["logitpath", "new", project, "--data", data, "--target", "y", *settings]
        return project, timed(command)

    @property
    def _run(self) -> str:
        return projects.first_run(self._project[0])


def _with_runs(folder: Path, count: int) -> Path:
    """The example's project, with its run delivered again under other Cs."""
    project = projects.ours(folder)
    with chdir(project):
        records, location = [Record.load(stage) for stage in STAGES], Location.here()
        run = Parcel.finished("ours", records)
        for number in range(1, count):
            C = 1 + number / 100
            changes = {"params": run.params | {"train.C": C}, "metrics": run.metrics | {"C": C}}
            parcel = replace(run, key=f"{number:012}", name=f"l2 C={C}", **changes)
            parcel.pack(location.outbox, records)
        deliver_waiting(location)
    return project


def measure(route: str, options: argparse.Namespace) -> str:
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            for title, timing in getattr(Bench(Path(folder), size, options), route)():
                seconds = timing.cpu_seconds if options.cpu else timing.seconds
                cells[title][size] = f"{seconds:.{1 + (seconds < 1)}f} s, {timing.peak_mb:,.0f} MB"
                print(route, size, title, cells[title][size], file=sys.stderr)
    rows = [[title, *(row.get(s, "") for s in options.sizes)] for title, row in cells.items()]
    return f"{markdown(['', *options.sizes], rows)}\n\nSeed {options.seed}. Cores: {cores()}."


def main() -> None:
    parser, routes = argparse.ArgumentParser(description=__doc__), ("python", "commands", "dvc")
    add, keys = parser.add_argument, [*FITS, *CALLS, "new", *COMMANDS, "runs"]
    add("--routes", nargs="+", choices=routes, default=routes)
    add("--only", nargs="+", choices=keys, metavar="KEY", help=" ".join(keys))
    add("--sizes", nargs="+", choices=SIZES, default=SIZES[:1] if QUICK else SIZES)
    add("--all", action="store_true", help="take every fit through DVC, not just a few")
    add("--cpu", action="store_true", help="show CPU seconds, for a busy machine")
    add("--seed", type=int, default=secrets.randbelow(10**6))
    add("--quick", action="store_true", help="the tiny tables alone")
    options = parser.parse_args()
    for route in options.routes:
        table = measure(route, options)
        if options.only or options.cpu or tuple(options.sizes) != SIZES:
            print(table)
        else:
            publish(f"scaling {route}", table)


if __name__ == "__main__":
    main()
