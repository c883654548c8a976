"""python -m benchmarks.solver: time, extra memory and worst gap to the best objective found."""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import ROOT, markdown, publish
from benchmarks.solver.jobs import Job, jobs
from benchmarks.solver.picture import Bar, draw
from benchmarks.solver.race import ACCURACY, Result, command, peers, race
from logitpath.training.estimators import LogisticRegression

LIBRARIES = ("logitpath", "glmnet", "adelie", "glum", "skglm", "scikit-learn")
FIRST_CAP, LEAST_CAP, CAP_OVER_FASTEST = 60.0, 1.5, 1.5
TURNS = 2


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run, with scikit-learn alone")
    parser.add_argument("--jobs", nargs="+", help="only these jobs; publishes nothing")
    parser.add_argument("--only", nargs="*", help="only these peers; publishes nothing")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--rows", type=float, default=1.0, help="multiplies the number of rows")
    parser.add_argument(
        "--tables",
        type=Path,
        default=ROOT.parent / "shared" / "data",
        help="a folder with UCI's adult.data, whose job is skipped without it",
    )
    options = parser.parse_args()
    if options.quick:
        options.rows, options.only = 0.02, options.only or ["scikit-learn"]
        options.jobs = options.jobs or ["small", "cancer"]
    return options


def run(job: Job, X: Any, y: np.ndarray, options: argparse.Namespace) -> dict[str, Any]:
    """Each library's best result, and its gap to the best objectives that any of them found."""
    Cs = job.grid(X, y)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job.save(folder, X, y, Cs)

        def objectives() -> np.ndarray:
            fitted_Cs = np.fromfile(folder / "fitted_Cs")
            models = np.fromfile(folder / "fitted").reshape(len(fitted_Cs), -1, X.shape[1] + 1)
            values = np.full(len(Cs), np.nan)
            for C, model in zip(fitted_Cs, models, strict=True):
                values[np.abs(Cs - C).argmin()] = job.objective(X, y, C, model)
            return values

        ours = race(command("logitpath"), folder, objectives, None, 600)
        assert ours.objectives is not None
        results, best, cap = {"logitpath": ours}, ours.objectives, FIRST_CAP
        best = np.fmin(best, certified(job, X, y, Cs))
        for peer in peers(job, y.max() + 1):
            if options.only is None or peer.split()[0] in options.only:
                result = race(command(peer), folder, objectives, best, cap)
                results[peer] = result
                if result.objectives is not None:
                    best = np.fmin(best, result.objectives)
                if result.gap(best) <= ACCURACY:
                    cap = min(cap, max(LEAST_CAP, CAP_OVER_FASTEST * result.seconds))
        # A shared machine has slow spells, so the two that make the ratio take further turns.
        accurate = [n for n in results if n != "logitpath" and results[n].gap(best) <= ACCURACY]
        for name in ["logitpath", *sorted(accurate, key=lambda n: results[n].seconds)[:1]] * TURNS:
            again = race(command(name), folder, objectives, best, 600, results[name].tighten)
            results[name] = replace(
                results[name], seconds=min(again.seconds, results[name].seconds)
            )
    by_library: dict[str, tuple[Result, float]] = {}
    for name in sorted(
        results, key=lambda n: (results[n].gap(best) > ACCURACY, results[n].seconds)
    ):
        by_library.setdefault(name.split()[0], (results[name], results[name].gap(best)))
        print(job.key, name, cell(results[name], results[name].gap(best)), file=sys.stderr)
    return by_library


def certified(job: Job, X: Any, y: np.ndarray, Cs: np.ndarray) -> np.ndarray:
    """True optima at some Cs, so that our path is held to more than its peers' accuracy."""
    values = np.full(len(Cs), np.nan)
    for i in range(len(Cs) - 1, -1, -8):
        model = LogisticRegression(Cs[i], "elasticnet", job.l1_ratio).fit(X, y)
        values[i] = job.objective(X, y, Cs[i], np.column_stack([model.coef_, model.intercept_]))
    return values


def cell(result: Result, gap: float) -> str:
    if result.objectives is None:
        return f"> {result.seconds:.2g} s"
    return f"{result.seconds:.3g} s, {result.extra_mb:.0f} MB, {gap:.0e}"


def main() -> None:
    options = arguments()
    rows, bars = [], []
    for job in jobs(options.tables):
        if options.jobs and job.key not in options.jobs:
            continue
        X, y = job.make(np.random.default_rng(options.seed), options.rows)
        results = run(job, X, y, options)
        ours = results["logitpath"][0].seconds
        accurate = [n for n, (_, gap) in results.items() if n != "logitpath" and gap <= ACCURACY]
        ratio = ""
        if accurate:
            bars.append(Bar(job.title(X), ours, accurate[0], results[accurate[0]][0].seconds))
            ratio = f"**{bars[-1].theirs / ours:.1f}×**"
        cells = [cell(*results[name]) if name in results else "" for name in LIBRARIES]
        rows.append([job.title(X), ratio, job.target, *cells])
    table = markdown(["job", "lead over the fastest", "least / aim", *LIBRARIES], rows) + (
        "\n\nEach cell: time, peak memory beyond the data's (of the main process), and the worst "
        'relative gap to the best objective found. "> N s" was stopped there; an empty cell cannot '
        "do the job or is not in its comparison. Cs span 10,000-fold, but 100-fold for the wide "
        "and sparse jobs and 1,000-fold for digits; l2 grids begin 100 times lower still."
    )
    if options.jobs or options.only is not None:
        print(table)
    else:
        publish("solver", table)
        draw(bars, ROOT / "docs" / "images" / "solver-speed.svg")


if __name__ == "__main__":
    main()
