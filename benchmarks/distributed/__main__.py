"""python -m benchmarks.distributed: time to within 1e-6 of the best objective. Spark needs Java."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.distributed.contender import L1_RATIO
from benchmarks.harness import QUICK, markdown, publish
from benchmarks.solver.jobs import Job, correlated
from benchmarks.solver.race import ACCURACY, Result, command, race

ROWS, COLUMNS, FILES = 200_000 if QUICK else 10_000_000, 50, 100
SCRIPT = Path(__file__).with_name("contender.py")
PEERS = {"Spark MLlib": ["pyspark"], "dask-ml": ["dask-ml proximal_grad", "dask-ml admm"]}
CAP_SECONDS = 5 if QUICK else 120
CAP_OVER_OURS = 5  # for all but Spark's single fits, since none has been seen to finish


def cell(ours: Result, variants: list[Result]) -> str:
    best = min(variants, key=lambda result: (result.objectives is None, result.seconds))
    over = "> " if best.objectives is None else ""
    return f"{over}{best.seconds:.0f} s ({over}{best.seconds / ours.seconds:.1f}×)"


def main() -> None:
    job = Job("", "path", L1_RATIO, partial(correlated, ROWS, COLUMNS), span=1e3)
    X, y = job.make(np.random.default_rng(2027), 1)
    grid = job.grid(X, y)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.json").write_text(json.dumps({"n": ROWS, "p": COLUMNS}))
        (folder / "table").mkdir()
        for number, rows in enumerate(np.split(np.arange(ROWS), FILES)):
            part = pl.DataFrame(X[rows]).with_columns(y=y[rows])
            part.write_parquet(folder / "table" / f"{number:03}.parquet")

        def run(name: str, Cs: np.ndarray, best: np.ndarray | None, cap: float) -> Result:
            def objectives() -> np.ndarray:
                models = np.fromfile(folder / "fitted").reshape(len(Cs), 1, -1)
                return np.array([job.objective(X, y, *fit) for fit in zip(Cs, models, strict=True)])

            Cs.tofile(folder / "Cs")
            result = race(command(name, SCRIPT), folder, objectives, best, cap)
            gap = 0 if best is None else result.gap(best)
            print(f"{name}, {len(Cs)} Cs: {result.seconds:.1f} s, gap {gap:.0e}", file=sys.stderr)
            assert gap > -ACCURACY, "A peer found a better objective than ours."
            return result if gap <= ACCURACY else Result(result.seconds)

        table = []
        for title, Cs, peers in (
            ("one fit, C = 1", np.ones(1), PEERS),
            # dask-ml's proximal step for the elastic net leaves the coefficients as they are.
            (f"one fit, C = {grid[30]:.1g}", grid[[30]], ["Spark MLlib"]),
            ("our 50 Cs, their 5", grid, PEERS),
        ):
            ours = run("logitpath", Cs, None, 600)
            cost = json.loads((folder / "cost.json").read_text())
            # For 5 Cs, peers keep their default tolerances, however far off that leaves them.
            theirs = (Cs, ours.objectives) if len(Cs) == 1 else (Cs[5::10], None)
            caps = dict.fromkeys(PEERS, min(CAP_SECONDS, CAP_OVER_OURS * ours.seconds))
            if len(Cs) == 1:
                caps["Spark MLlib"] = CAP_SECONDS
            cells = {p: cell(ours, [run(n, *theirs, caps[p]) for n in PEERS[p]]) for p in peers}
            own = [title, f"{ours.seconds:.1f} s", cost["passes"], f"{cost['bytes'] / 1e6:.1f} MB"]
            table.append([*own, *(cells.get(peer, "cannot") for peer in PEERS)])
    title = f"elastic net, {ROWS:,} × {COLUMNS}"
    publish("distributed", markdown([title, "logitpath", "passes", "sent", *PEERS], table))


if __name__ == "__main__":
    main()
