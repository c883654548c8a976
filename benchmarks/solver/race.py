"""Who runs each job, where they are installed, and how one of them is timed."""

import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.harness import ENVIRONMENT, ROOT
from benchmarks.solver.jobs import Job

HERE = Path(__file__).parent
ACCURACY = 1e-6
# adelie needs NumPy 1, so it has an environment of its own.
PYTHON_PEERS = {
    "adelie": ["adelie", "numpy<2"],
    "python": ["glum", "skglm"],
    "spark": ["pyspark", "numpy"],
    "dask-ml": ["dask-ml", "pyarrow"],
}
ENVIRONMENTS = Path(os.environ.get("LOGITPATH_PEERS", Path.home() / ".cache" / "logitpath-peers"))
R_PEERS = ["r-glmnet", "r-doparallel", "r-jsonlite"]


@dataclass(frozen=True)
class Result:
    seconds: float  # the cap, if it was stopped
    extra_mb: float = math.nan
    objectives: np.ndarray | None = None  # at each C, NaN where it gave no model; None if stopped
    tighten: float = 1.0  # its default tolerance, divided by this, was accurate enough
    fresh: float = math.nan  # the seconds of a new process: imports, compilation and a first fit

    def gap(self, best: np.ndarray) -> float:
        return math.inf if self.objectives is None else np.nanmax(self.objectives / best - 1)


def peers(job: Job, classes: int) -> list[str]:
    """Those that can do the job, the likely fastest first. After a space comes a variant."""
    smooth = [f"scikit-learn {solver}" for solver in ("newton-cholesky", "lbfgs", "newton-cg")]
    if job.kind == "fit":
        return smooth
    if job.kind == "cv":
        return ["glmnet", "scikit-learn saga"] if job.l1_ratio else [*smooth[:2], "glmnet"]
    if classes > 2:
        # adelie penalises a column's classes as a group, which is another objective.
        return ["glmnet", "scikit-learn saga"]
    return ["adelie 2", "adelie 1", "glmnet", "glum", "skglm", "scikit-learn saga"]


def command(name: str, script: Path = HERE / "contender.py") -> list[str | Path]:
    """What starts a contender, whose environment is made if it is missing."""
    library = name.split()[0]
    if library == "glmnet":
        prefix = ENVIRONMENTS / "r"
        if not all(any(prefix.glob(f"conda-meta/{package}-*")) for package in R_PEERS):
            action = "install" if (prefix / "conda-meta").exists() else "create"
            _run("micromamba", action, "-qy", "-p", prefix, "-c", "conda-forge", *R_PEERS)
        return [prefix / "bin" / "Rscript", HERE / "glmnet.R"]
    python = Path(sys.executable)
    for folder, packages in PYTHON_PEERS.items():
        if library in packages:
            python = ENVIRONMENTS / folder / "bin" / "python"
            module = library.replace("-", "_")
            if not any((ENVIRONMENTS / folder).glob(f"lib/*/site-packages/{module}")):
                _run(
                    "uv", "venv", "-q", "--allow-existing", "-p", sys.executable, python.parents[1]
                )
                _run("uv", "pip", "install", "-q", "--compile-bytecode", "-p", python, *packages)
    return [python, script, name]


def race(
    start: list[str | Path],
    folder: Path,
    objectives: Callable[[], np.ndarray],
    best: np.ndarray | None,
    cap: float,
    tighten: float = 1.0,
) -> Result:
    """Tighten a contender until it is within ACCURACY of `best`; take a short run's best time."""
    with subprocess.Popen(
        [*start, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=ENVIRONMENT | {"PYTHONPATH": str(ROOT)},
        start_new_session=True,  # so that its own workers can be stopped with it
    ) as process:
        try:
            while True:
                timing = _time(process, tighten, cap)
                if timing is None:
                    return Result(cap)
                result = Result(timing[0], timing[1], objectives())
                gap = 0 if best is None else result.gap(best)
                if gap <= ACCURACY or tighten >= 1e7:
                    break
                # A gap falls at most with the square of a tolerance, so this never overshoots.
                tighten *= 10 ** math.ceil(math.log10(gap / ACCURACY) / 2)
            repeats = [_time(process, tighten, 60) for _ in range(min(20, int(1 / timing[0])))]
            seconds = min(run[0] for run in [timing, *repeats] if run)
            fresh = timing[0] + sum(timing[2:])
            return Result(seconds, result.extra_mb, result.objectives, tighten, fresh)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def _time(process: subprocess.Popen[str], tighten: float, cap: float) -> list[float] | None:
    assert process.stdin and process.stdout
    print(tighten, file=process.stdin, flush=True)
    if process.stdout.readline().strip() == "started":
        timer = threading.Timer(cap, os.killpg, (process.pid, signal.SIGKILL))
        timer.start()
        try:
            answer = process.stdout.readline()
        finally:
            timer.cancel()
        if answer:
            return [float(number) for number in answer.split()]
    if process.wait() != -signal.SIGKILL:
        raise SystemExit(f"{process.args!r} failed.")
    return None


def _run(*words: str | Path) -> None:
    subprocess.run(words, check=True, env=ENVIRONMENT, stdout=sys.stderr)
