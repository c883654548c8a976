"""A grid by `logitpath sweep`, beside the plain pipeline and our own on DVC's queue."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import projects
from benchmarks.harness import QUICK, markdown, publish, timed


def on_queue(project: Path, grid: list[str]) -> float:
    queued = timed(["dvc", "exp", "run", "--queue", *grid], project)
    return queued.seconds + timed(["dvc", "exp", "run", "--run-all", "-j", "2"], project).seconds


def swept(project: Path, grid: list[str]) -> float:
    return timed(["logitpath", "sweep", "-j", "2", *grid], project).seconds


def seconds(make: Callable[..., Path], run: Callable[..., float], points: int) -> float:
    """In a new project, so that nothing is cached. DVC's queue exits 0 even if points fail."""
    Cs = ",".join(f"{C:.4g}" for C in np.geomspace(0.002, 30, points // 2))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        project = make(Path(folder))
        before = projects.finished_runs(project)
        taken = run(project, ["-S", f"train.C={Cs}", "-S", "train.penalty=l1,l2"])
        if projects.finished_runs(project) - before < points:
            raise SystemExit(f"{make.__name__} did not finish all {points} points.")
    return taken


def main() -> None:
    rows = []
    for points in [2] if QUICK else [8, 32]:
        plain = seconds(projects.plain, on_queue, points)
        ways = {"`logitpath sweep`": swept} | ({"DVC's queue": on_queue} if points <= 8 else {})
        for name, way in ways.items():
            ours = seconds(projects.ours, way, points)
            rows.append([points, name, f"{ours:.1f} s", f"{plain:.1f} s", f"{plain / ours:.1f}×"])
    header = ["points", "logitpath by", "time", "plain pipeline on DVC's queue", "ratio"]
    publish("sweep", markdown(header, rows))


if __name__ == "__main__":
    main()
