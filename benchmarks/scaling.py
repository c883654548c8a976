"""Every feature on tiny, usual and ten-times-usual tables; and `compare` on as many runs."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import projects, tables
from benchmarks.harness import QUICK, markdown, publish, timed
from logitpath.layout import STAGES
from logitpath.record import Record
from logitpath.tracking.location import Location
from logitpath.tracking.outbox import deliver_waiting
from logitpath.tracking.parcel import Parcel

# What grows, how the table is made, and three sizes.
SHAPES = {
    "{:,} rows × 20": (tables.mixed, (500, 100_000, 1_000_000)),
    "300 rows × {:,}": (lambda r, p: tables.numbers(r, 300, p), (20, 2_000, 20_000)),
    "{:,} sparse rows × 5,000": (
        lambda r, n: tables.scattered(r, n, 5_000),
        (500, 20_000, 200_000),
    ),
    "{:,} levels, 100,000 rows": (lambda r, k: tables.mixed(r, 100_000, k), (10, 500, 5_000)),
    "{:,} classes, 20,000 × 30": (lambda r, k: tables.numbers(r, 20_000, 30, k), (3, 5, 50)),
}
IN_PYTHON = "import logitpath, pandas; logitpath.load('reports/model.json').predict_proba({})"
AUTO = ["-S", "train.C=auto", "-S", "train.penalty=elasticnet"]


def on_table(data: Path) -> Iterator[str]:
    project = data.with_name("project")
    made = timed(["logitpath", "new", project, "--data", data, "--target", "y"])
    yield f"{made.seconds:.1f} s, {made.peak_mb:,.0f} MB"
    frame = IN_PYTHON.format(f"pandas.read_csv({str(data)!r})")
    for command in (
        ["logitpath", "predict", data, "--out", data.with_name("scored.csv")],
        [sys.executable, "-c", frame] if data.suffix == ".csv" else None,
        ["logitpath", "export", "sql"],
        ["dvc", "exp", "run", "-S", "train.C=0.1"],
        ["logitpath", "sweep", "-S", "train.C=0.003,0.01,0.03,0.3"],
        ["dvc", "exp", "run", *AUTO],
    ):
        yield f"{timed(command, project).seconds:.1f} s" if command else ""


def many_runs(folder: Path, counts: list[int]) -> Iterator[list[str]]:
    """The example's run, delivered again under other Cs."""
    project = projects.ours(folder)
    with chdir(project):
        records, location = [Record.load(stage) for stage in STAGES], Location.here()
        run = Parcel.finished("ours", records)
        for number in range(1, max(counts)):
            C = 1 + number / 100
            changes = {"params": run.params | {"train.C": C}, "metrics": run.metrics | {"C": C}}
            parcel = replace(run, key=f"{number:012}", name=f"l2 C={C}", **changes)
            parcel.pack(location.private / "outbox", records)
            deliver_waiting(location)
            if number + 1 in counts:
                another = ["dvc", "exp", "run", "-S", f"train.C={1 / C}"]
                commands = ["logitpath", "compare"], another
                yield [f"{number + 1:,}", *(f"{timed(c, project).seconds:.1f} s" for c in commands)]


def main() -> None:
    rows = []
    for title, (make, sizes) in SHAPES.items():
        for size in sizes[:1] if QUICK else sizes:
            with tempfile.TemporaryDirectory() as folder:
                data = tables.save(make(np.random.default_rng(size), size), Path(folder))
                rows.append([title.format(size), *on_table(data)])
                print(rows[-1], file=sys.stderr)
    header = ["table", "`new`", "`predict`", "Python", "`export sql`", "one C", "sweep of 4"]
    publish("scaling", markdown([*header, "`C: auto`"], rows))
    with tempfile.TemporaryDirectory() as folder:
        rows = list(many_runs(Path(folder), [10] if QUICK else [10, 100, 1000]))
    publish("runs", markdown(["runs in the store", "`logitpath compare`", "one C"], rows))


if __name__ == "__main__":
    main()
