"""python -m benchmarks.solver: time, extra memory and worst gap to the best objective found."""

import argparse
import secrets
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
SLOW_PEERS = ("glum", "skglm", "scikit-learn saga")  # the fastest at none of these jobs
# A peer is stopped after so many times our seconds, or the fastest accurate peer's, within limits.
CAP_OVER_OURS, CAP_OVER_FASTEST, LEAST_CAP, MOST_CAP = 15, 1.2, 1.0, 20.0
TURNS, WORTH_A_TURN = 1, 4.0  # seconds


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run, with scikit-learn alone")
    parser.add_argument("--jobs", nargs="+", help="only these jobs; publishes nothing")
    parser.add_argument("--only", nargs="*", help="only these peers; publishes nothing")
    parser.add_argument("--slow-peers", action="store_true", help=f"also {', '.join(SLOW_PEERS)}")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: new")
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
        results, cap = (
            {"logitpath": ours},
            min(MOST_CAP, max(LEAST_CAP, CAP_OVER_OURS * ours.seconds)),
        )
        best = np.fmin(ours.objectives, certified(job, X, y, Cs))
        for peer in peers(job, y.max() + 1):
            by_default = options.slow_peers or peer not in SLOW_PEERS
            if by_default if options.only is None else peer.split()[0] in options.only:
                result = race(command(peer), folder, objectives, best, cap)
                results[peer] = result
                if result.objectives is not None:
                    best = np.fmin(best, result.objectives)
                if result.gap(best) <= ACCURACY:
                    cap = min(cap, max(LEAST_CAP, CAP_OVER_FASTEST * result.seconds))
        # A shared machine has slow spells, so the two that make the ratio take further turns.
        accurate = [n for n in results if n != "logitpath" and results[n].gap(best) <= ACCURACY]
        for name in ["logitpath", *sorted(accurate, key=lambda n: results[n].seconds)[:1]] * TURNS:
            if results[name].seconds > WORTH_A_TURN:
                continue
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
    for i in range(len(Cs) - 1, -1, -16):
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
    known = [job.key for job in jobs(options.tables)]
    if unknown := set(options.jobs or ()) - set(known):
        raise SystemExit(f"No job {', '.join(sorted(unknown))}. There are: {', '.join(known)}.")
    every = options.slow_peers or options.only
    libraries = [name for name in LIBRARIES if every or name not in SLOW_PEERS]
    for job in jobs(options.tables):
        if options.jobs and job.key not in options.jobs:
            continue
        X, y = job.make(np.random.default_rng([options.seed, *job.key.encode()]), options.rows)
        by_library = run(job, X, y, options)
        results = dict(by_library)
        ours, lead, fresh = results.pop("logitpath")[0], "", ""
        # Where a peer was stopped sooner than any finished, the lead is known only to be more.
        timed = [
            (r.seconds, n)
            for n, (r, gap) in results.items()
            if gap <= ACCURACY or r.objectives is None
        ]
        if timed:
            seconds, peer = min(timed)
            stopped = results[peer][0].objectives is None
            bars.append(Bar(job.title(X), ours.seconds, peer + " >" * stopped, seconds))
            lead = f"{'> ' * stopped}**{seconds / ours.seconds:.2g}×**"
            fresh = f"{ours.fresh:.2g} s" + f"; {peer} {results[peer][0].fresh:.2g} s" * (
                not stopped
            )
        cells = [cell(*by_library[name]) if name in by_library else "" for name in libraries]
        rows.append([job.title(X), lead, fresh, *cells])
    header = ["job", "lead over the fastest", "in a fresh process", *libraries]
    worst = sorted(bars, key=lambda bar: bar.theirs / bar.ours)[:1]
    verdict = "".join(f"The worst ratio is {b.theirs / b.ours:.2g}× ({b.job}). " for b in worst)
    table = markdown(header, rows) + (
        f"\n\nSeed {options.seed}. {verdict}"
        "Each cell: time, peak memory beyond the data's (of the main process), and the worst "
        'relative gap to the best objective found. "> N s" was stopped there; an empty cell cannot '
        "do the job or is not in its comparison. Cs span 10,000-fold, but 100-fold for the wide, "
        "word and sparse jobs and 1,000-fold for digits; l2 grids begin 100 times lower still."
    )
    if options.jobs or options.only is not None:
        print(table)
    else:
        publish("solver", table)
        draw(bars, ROOT / "docs" / "images" / "solver-speed.svg")


if __name__ == "__main__":
    main()
