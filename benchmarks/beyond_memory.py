"""`dvc repro` on a table far larger than its workers' memory, with and without killing one."""

import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import projects, tables
from benchmarks.harness import ENVIRONMENT, QUICK, markdown, publish, timed
from logitpath.project.overrides import set_values
from tests.cluster.real_cluster import kill, real_cluster

ROWS, COLUMNS, FILES = 200_000 if QUICK else 12_000_000, 50, 120
WORKER_BYTES = 750_000_000


def kill_during_fit(project: Path, worker: subprocess.Popen) -> None:
    record = project / "reports/train/record.json"  # absent while the train stage runs
    while record.exists():
        time.sleep(0.1)
    time.sleep(1 if QUICK else 15)
    assert not record.exists(), "The fit was already over."
    kill(worker)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        data, project = Path(name, "table"), projects.ours(Path(name))
        data.mkdir()
        table = tables.numbers(np.random.default_rng(0), ROWS, COLUMNS).sort("y")
        for number, part in enumerate(table.iter_slices(ROWS // FILES)):
            part.write_parquet(data / f"{number:03}.parquet")
        del table
        settings = {"prepare.data": str(data), "prepare.target": "y", "prepare.positive": None}
        set_values(
            project / "params.yaml", settings | {"train.penalty": "elasticnet", "train.C": 0.001}
        )

        rows, found = [], []

        def run(title: str, engine: str, *options: str) -> None:
            set_values(project / "params.yaml", {"prepare.engine": engine})
            seconds, peak, _ = timed(["dvc", "repro", *options], project)
            found.append(pd.read_csv(project / "reports/coefficients.csv")["coefficient"])
            difference = (found[-1] - found[0]).abs().max()
            rows.append([title, f"{seconds:.0f} s", f"{peak:,.0f} MB", f"{difference:.0e}"])

        run("in memory", "memory")
        with real_cluster(memory=str(WORKER_BYTES)) as cluster:
            ENVIRONMENT["DASK_SCHEDULER_ADDRESS"] = cluster.address
            run("on two workers", "dask")
            killer = threading.Thread(
                target=kill_during_fit, args=(project, cluster.workers[0]), daemon=True
            )
            killer.start()
            run("`train` onwards, one worker killed", "dask", "--force", "--downstream", "train")
            killer.join()
            assert cluster.workers[0].returncode == -9
    size = ROWS * COLUMNS * 8
    title = f"{ROWS:,} × {COLUMNS}: {size / 1e9:.1f} GB, {size / 2 / WORKER_BYTES:.1f}× the limits"
    header = [title, "`dvc repro`", "a stage's own peak", "largest change in a coefficient"]
    publish("beyond_memory", markdown(header, rows))


if __name__ == "__main__":
    main()
