"""The bootstrap against rms, and multiple imputation against mice, on 5,000 rows of 20 columns.

    python -m benchmarks.resampling [--quick]

Needs Rscript on PATH, with rms and mice. Both sides are timed from a table in memory. logitpath's
time is the whole of `logitpath.fit`, so it includes cross-validation and every table.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import logitpath
from benchmarks.harness import QUICK, markdown, publish

ROWS, COLUMNS, GAPPY_COLUMNS, GAP_SHARE = 5000, 20, 10, 0.1
DRAWS, IMPUTATIONS = (20, 2) if QUICK else (200, 20)
UNPENALIZED = {"train.penalty": "none", "prepare.test_size": 0}


def table(gaps: bool) -> pl.DataFrame:
    random = np.random.default_rng(0)
    X = random.normal(size=(ROWS, COLUMNS)) + 0.5 * random.normal(size=(ROWS, 1))
    y = random.logistic(size=ROWS) < X @ random.normal(0, 0.3, COLUMNS) - 1
    X[:, :GAPPY_COLUMNS][gaps & (random.random((ROWS, GAPPY_COLUMNS)) < GAP_SHARE)] = np.nan
    names = [f"x{at + 1}" for at in range(COLUMNS)]
    return pl.DataFrame(X, names).fill_nan(None).with_columns(y=y * 1)


def ours(frame: pl.DataFrame, settings: dict) -> tuple[float, float, object]:
    logitpath.fit(
        frame.drop_nulls().head(200), "y", UNPENALIZED
    )  # Imports are not timed, here or in R.
    wall, cpu = time.perf_counter(), time.process_time()
    result = logitpath.fit(frame, "y", UNPENALIZED | settings)
    return time.perf_counter() - wall, time.process_time() - cpu, result


def theirs(frame: pl.DataFrame, job: str, times: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(path := Path(folder, "table.csv"))
        command = ["Rscript", Path(__file__).with_suffix(".R"), job, path, str(times)]
        return [*map(float, subprocess.check_output(command, text=True).split())]


def line(job: str, own: list[float], peer: str, other: list[float]) -> list[str]:
    """Each side gives its seconds, its CPU seconds and its answer."""
    seconds = (f"{wall:.2f} ({cpu:.2f})" for wall, cpu, _ in (own, other))
    return [job, peer, *seconds, f"{other[0] / own[0]:.1f}×", f"{own[2]:.4f}", f"{other[2]:.4f}"]


def main() -> None:
    *seconds, result = ours(frame := table(False), {"evaluate.bootstrap": DRAWS})
    own = [*seconds, result.metrics["corrected_roc_auc"]]
    job = f"{DRAWS} draws: corrected AUC"
    lines = [
        line(job, own, peer, theirs(frame, name, DRAWS))
        for name, peer in (("validate", "rms validate"), ("both", "rms validate and calibrate"))
    ]
    imputing = {"train.gaps": "impute", "train.imputations": IMPUTATIONS}
    *seconds, result = ours(frame := table(True), imputing)
    own = [*seconds, result.coefficients.set_index("term").loc["x1", "coefficient"]]
    job = f"{IMPUTATIONS} imputations: a coefficient"
    lines.append(line(job, own, "mice, glm and pool", theirs(frame, "mice", IMPUTATIONS)))
    header = [
        "Job",
        "Peer",
        "Seconds (main process's CPU)",
        "Peer's",
        "Faster by",
        "Answer",
        "Peer's",
    ]
    publish("resampling", markdown(header, lines))


if __name__ == "__main__":
    main()
