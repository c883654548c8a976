"""Gather a project's runs into rankings, one for each split of the data."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from logitpath.errors import UserError
from logitpath.evaluation.leaderboard import TIE_PLACES, rank
from logitpath.files import Table, table_from_csv
from logitpath.params.settings import SECTIONS, Params
from logitpath.preparing.preparation import data_hash
from logitpath.project.paired import paired_tests
from logitpath.reading.unpack import table_files
from logitpath.record import Record
from logitpath.tracking.location import Location
from logitpath.tracking.names import departures, differences, param_text, real_names
from logitpath.tracking.outbox import deliver_waiting
from logitpath.tracking.runs import (
    Run,
    named,
    read_artifact,
    read_runs,
    read_series,
    short_key,
    usable,
)
from logitpath.wording import coded, language_of

ROC_CURVES = 8
PATHS = EFFECT_CURVES = 4
COEFFICIENT = "coef/"
SHAPING = ("scale.shape", "scale.terms", "scale.pairs")
PENALTY_SETTINGS = ("train.penalty", "train.l1_ratio")
SPLIT_SETTINGS = [
    *(f"prepare.{key}" for key in ("target", "weight", "trials", "group", "time")),
    *(f"prepare.{key}" for key in ("test_from", "test_size", "folds", "seed")),
]
STANDINGS = ("comparison.current", "comparison.other_split", "comparison.other_data")


@dataclass(frozen=True)
class Comparison:
    groups: list[dict[str, Any]]  # of runs that can be ranked together: see `comparison_page`
    failed: Table
    deleted: list[str]
    language: str  # of the page
    translated: dict[str, str]  # the warnings in it, by their English


def compare(location: Location, params: Params, wanted: Sequence[str] = ()) -> Comparison:
    """Of the wanted runs, or of all. The current data and split lead; then come the newest."""
    deliver_waiting(location)
    every = read_runs(location, params.track.experiment)
    if not every:
        raise UserError(f'"{params.track.experiment}" has no runs yet. Run `dvc repro` first.')
    runs = [usable(named(every, name)) for name in wanted] or [r for r in every if not r.deleted]

    by_rows: dict[tuple[str, str], dict[str, Run]] = defaultdict(dict)
    for run in runs:
        if not run.error:
            # A user's own stage makes another table of the same rows for each of its settings.
            is_derived = any(name.partition(".")[0] not in SECTIONS for name in run.params)
            # After an upgrade, the same settings give a new run with the same result.
            loss = round(run.metrics["cv_log_loss"], TIE_PLACES)
            result = repr([departures(run.params), run.params["prepare.positive"], loss])
            rows = run.split, "" if is_derived else run.data_hash
            by_rows[rows].setdefault(run.id if wanted else result, run)

    current = None
    with suppress(UserError, OSError):  # A fresh clone has no table yet.
        current = data_hash(table_files(Path(params.prepare.data).expanduser()))
    placed = [(_standing([*g.values()], params, current), [*g.values()]) for g in by_rows.values()]
    groups: list[dict[str, Any]] = []
    for standing, members in sorted(placed, key=lambda pair: pair[0]):
        # Only one is current: an earlier release may have split by the same settings otherwise.
        said = [coded(STANDINGS[max(standing, bool(groups))])] if current else []
        data, split = members[0].data_hash[:6], members[0].split[:6]
        said.append(coded("comparison.hashes", data=data, split=split))
        groups.append(_group(members, every, location) | {"standing": said})
    failed, language = [run for run in runs if run.error], _language(params)
    return Comparison(
        groups,
        {"name": [run.name for run in failed], "message": [run.error for run in failed]},
        [run.name for run in every if run.deleted and not run.error and not wanted],
        language,
        {k: v for run in runs for k, v in run.translated.get(language, {}).items()},
    )


def _language(params: Params) -> str:
    """As the report's."""
    names = [params.prepare.target]
    with suppress(UserError, OSError):  # A fresh clone has no record yet.
        names = (Record.load("prepare").table("columns") or {}).get("column", names)
    return language_of(names) if params.plot.language == "auto" else params.plot.language


def _standing(runs: list[Run], params: Params, current: str | None) -> int:
    """A place in STANDINGS."""
    if current and all(run.data_hash != current for run in runs):
        return 2
    now = params.effective()
    split = {name: param_text(now.get(name)) for name in SPLIT_SETTINGS}
    return int(all(split != {n: run.params.get(n, "null") for n in split} for run in runs))


def _group(runs: list[Run], every: list[Run], location: Location) -> dict[str, Any]:
    runs = sorted(runs, key=lambda run: run.started)
    table = rank([run.metrics for run in runs], [run.leak for run in runs])
    runs = [runs[position] for position in table.pop("position")]
    words = differences([run.params for run in runs])
    shared = [text for text in runs[0].warnings if all(text in run.warnings for run in runs)]
    names = list(map(_label, runs, words))
    table |= {
        "name": names,
        "series": list(map(_series, runs, words)),
        "tuned": [run.tuned for run in runs],
        "warnings": ["\n".join(w for w in run.warnings if w not in shared) for run in runs],
    }
    group = {
        "title": _title(runs[0]),
        "runs": table,
        "warnings": shared,
        "roc": _roc(runs[:ROC_CURVES], names, location),
        "effects": _effects(runs, table, location),
        "paths": _paths(runs, table["series"], location),
        "paired": paired_tests(location.project, runs, table["mark"]),
    }
    for run, name, marks in zip(runs, names, table["mark"], strict=True):
        for mark in filter(None, marks.split(", ")):
            group[mark] = {"name": name, "command": f"logitpath use {short_key(run, every)}"}
    return group


def _title(run: Run) -> dict[str, Any]:
    values = {key: run.params[f"prepare.{key}"] for key in ("target", "folds", "seed")}
    return coded(
        "comparison.group",
        data=Path(run.params["prepare.data"]).name,
        rows=run.metrics["train_rows"],
        test_size=float(run.params["prepare.test_size"]),
        **values,
    )


def _label(run: Run, words: dict[str, str]) -> str:
    """Its name, and how it differs where the name does not say: a user may have chosen that."""
    return " ".join([run.name, *(w for w in words.values() if f" {w} " not in f" {run.name} ")])


def _series(run: Run, words: dict[str, str]) -> str:
    """Runs that differ only in C lie on one line."""
    penalty = {n: w for n, w in departures(run.params).items() if n in PENALTY_SETTINGS}
    chosen = ["C=auto"] if run.params.get("train.C") == "auto" else []
    return ", ".join([*(w for n, w in (penalty | words).items() if n != "train.C"), *chosen])


def _roc(runs: list[Run], names: list[str], location: Location) -> Table:
    curves = read_series(location, [run.id for run in runs], "roc_tpr")
    return {
        "name": [name for name, curve in zip(names, curves, strict=False) for _ in curve],
        "fpr": [step / (len(curve) - 1) for curve in curves for step in range(len(curve))],
        "tpr": [value for curve in curves for value in curve],
    }


def _effects(runs: list[Run], table: Table, location: Location) -> dict[str, Table]:
    """Of the best run under each way of shaping the columns, if there are several ways."""
    best: dict[str, tuple[str, Run]] = {}
    for run, name in zip(runs, table["name"], strict=True):
        way = sorted((k, v) for k, v in departures(run.params).items() if k.startswith(SHAPING))
        best.setdefault(repr(way), (name, run))
    shown = list(best.values())[:EFFECT_CURVES] if len(best) > 1 else []
    texts = {name: read_artifact(location, run, "evaluate/effects.csv") for name, run in shown}
    return {name: table_from_csv(text) for name, text in texts.items() if text}


def _paths(runs: list[Run], series: list[str], location: Location) -> Table:
    """The coefficients of the leading series that were run at more than one C."""
    lines: dict[str, list[Run]] = defaultdict(list)
    for run, label in zip(runs, series, strict=True):
        lines[label] += [run] if "C" in run.metrics else []
    drawn = [label for label, line in lines.items() if len({r.metrics["C"] for r in line}) > 1]
    rows = []
    for label in drawn[:PATHS]:
        names = _term_names(lines[label], location)
        logged = [{names[k]: v for k, v in r.metrics.items() if k in names} for r in lines[label]]
        zeros, most = dict.fromkeys(names.values(), 0.0), max(map(len, logged))
        for run, values in zip(lines[label], logged, strict=True):
            # A run that logged fewer than another was not cut short, so its other terms are zero.
            whole = zeros | values if len(values) < most else values
            rows += [(label, run.metrics["C"], term, value) for term, value in whole.items()]
    columns = ("series", "C", "term", "standardized")
    return {name: [row[index] for row in rows] for index, name in enumerate(columns)}


def _term_names(runs: list[Run], location: Location) -> dict[str, str]:
    """By metric. MLflow takes few characters in a metric's name; the runs' tables have them all."""
    keys = sorted({key for run in runs for key in run.metrics if key.startswith(COEFFICIENT)})
    fullest = max(runs, key=lambda run: run.metrics["nonzero"])
    text = read_artifact(location, fullest, "train/coefficients.csv")
    table = table_from_csv(text) if text else {"term": []}
    parts = zip(*(table[name] for name in ("class", "term") if name in table), strict=True)
    names = real_names(keys, [COEFFICIENT + "/".join(part) for part in parts])
    return {key: name.removeprefix(COEFFICIENT) for key, name in names.items()}
