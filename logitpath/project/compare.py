"""Gather a project's runs into rankings, one for each split of the data."""

import shlex
from collections import defaultdict
from pathlib import Path
from typing import Any

from logitpath.errors import UserError
from logitpath.evaluation.ranking import rank
from logitpath.files import Table
from logitpath.params.settings import Params
from logitpath.project.git import git
from logitpath.project.overrides import spelt_out
from logitpath.tracking.location import Location
from logitpath.tracking.names import param_text, readable_key
from logitpath.tracking.outbox import deliver_waiting
from logitpath.tracking.runs import Run, read_runs, read_series

ROC_CURVES = 8
COEFFICIENT = "coef/"


def compare(location: Location, params: Params) -> tuple[list[dict[str, Any]], Table]:
    """The groups of runs that can be ranked together, newest first, and the failed runs."""
    deliver_waiting(location)
    runs = read_runs(location, params.track.experiment)
    if not runs:
        raise UserError(f'"{params.track.experiment}" has no runs yet. Run `dvc repro` first.')
    by_split: dict[str, dict[str, Run]] = defaultdict(dict)
    for run in runs:
        if not run.error:
            # After an upgrade, the same settings give a new run with the same result.
            result = repr([sorted(run.params.items()), f"{run.metrics['cv_log_loss']:.9f}"])
            by_split[run.split].setdefault(result, run)
    experiments = _experiments(location.project)
    groups = [_group([*runs.values()], location, params, experiments) for runs in by_split.values()]
    failed = [run for run in runs if run.error]
    return groups, {"name": [run.name for run in failed], "message": [run.error for run in failed]}


def _group(
    runs: list[Run], location: Location, params: Params, experiments: dict[str, str]
) -> dict[str, Any]:
    table = rank([run.metrics for run in runs])
    runs = [runs[position] for position in table.pop("position")]
    local = [
        next((experiments[e] for e in run.experiments if e in experiments), "") for run in runs
    ]
    table |= {
        "name": [run.name for run in runs],
        "experiment": local,
        "series": _series(runs),
        "tuned": [run.tuned for run in runs],
    }
    group = {"title": _title(runs[0]), "runs": table}
    group |= {"roc": _roc(runs[:ROC_CURVES], location), "paths": _paths(runs, table["series"])}
    for mark in ("best", "simplest"):
        row = next(row for row, marks in enumerate(table["mark"]) if mark in marks)
        command = ["apply", local[row]] if local[row] else ["run", *_changes(runs[row], params)]
        group[mark] = {"name": runs[row].name, "command": shlex.join(["dvc", "exp", *command])}
    return group


def _title(run: Run) -> str:
    data, target, folds, seed, test_size = (
        run.params[f"prepare.{key}"] for key in ("data", "target", "folds", "seed", "test_size")
    )
    return (
        f"{target} in {Path(data).name}: {run.metrics['train_rows']:,.0f} training rows, "
        f"{folds} folds, test size {float(test_size):g}, seed {seed} (data {run.split[:6]})"
    )


def _series(runs: list[Run]) -> list[str]:
    """Runs that differ only in C lie on one line."""
    values = defaultdict(set)
    for run in runs:
        for name, value in run.params.items():
            values[name].add(value)
    varied = [name for name in sorted(values) if len(values[name]) > 1 or name == "train.l1_ratio"]
    labels = []
    for run in runs:
        names = (n for n in varied if n in run.params and n not in ("train.C", "train.penalty"))
        words = [f"{name.partition('.')[2]}={run.params[name]}" for name in names]
        chosen = ["C=auto"] if run.params.get("train.C") == "auto" else []
        labels.append(", ".join([run.params["train.penalty"], *words, *chosen]))
    return labels


def _roc(runs: list[Run], location: Location) -> Table:
    curves = read_series(location, [run.id for run in runs], "roc_tpr")
    return {
        "name": [run.name for run, curve in zip(runs, curves, strict=True) for _ in curve],
        "fpr": [step / (len(curve) - 1) for curve in curves for step in range(len(curve))],
        "tpr": [value for curve in curves for value in curve],
    }


def _paths(runs: list[Run], series: list[str]) -> Table:
    logged = [{k: v for k, v in run.metrics.items() if k.startswith(COEFFICIENT)} for run in runs]
    zeros: dict[str, dict[str, float]] = defaultdict(dict)
    for label, values in zip(series, logged, strict=True):
        zeros[label] |= dict.fromkeys(values, 0.0)
    most = max(map(len, logged))
    rows = [
        (label, run.metrics["C"], readable_key(name.removeprefix(COEFFICIENT)), value)
        for run, label, values in zip(runs, series, logged, strict=True)
        # A run that logged fewer than another was not cut short, so the rest of its terms are zero.
        for name, value in (zeros[label] | values if len(values) < most else values).items()
        if "C" in run.metrics
    ]
    names = ("series", "C", "term", "standardized")
    return {name: [row[index] for row in rows] for index, name in enumerate(names)}


def _changes(run: Run, params: Params) -> list[str]:
    """The -S options that turn params.yaml into this run's."""
    now = {
        f"{name}.{key}": param_text(list(value) if isinstance(value, tuple) else value)
        for name, section in vars(params).items()
        for key, value in (vars(section) | section.effective()).items()
    }
    changed = (f"{name}={value}" for name, value in run.params.items() if now.get(name) != value)
    return [word for setting in changed for word in ("-S", spelt_out(setting))]


def _experiments(project: Path) -> dict[str, str]:
    """What `dvc exp apply` takes for each experiment here: its name or, if shared, its commit."""
    try:
        listing = git(
            project, "for-each-ref", "--format=%(objectname:short) %(refname)", "refs/exps"
        )
    except UserError:
        return {}
    found: dict[str, str] = {}
    for commit, ref in (line.split(" ", 1) for line in listing.splitlines()):
        name = ref.rpartition("/")[2]
        found[name] = commit if name in found else name
    return found
