"""The tidy tables of a sample's scores. docs/statistics.md lists their columns."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from logitpath.evaluation import curves
from logitpath.evaluation.calibration import calibration_curve, calibration_line
from logitpath.evaluation.estimates import Estimates
from logitpath.evaluation.sample import Sample
from logitpath.files import Table, table_of
from logitpath.record import Record

FIRST = ("roc_auc", "average_precision", "log_loss", "brier", "accuracy")
SMALLEST_SUBGROUP = 10  # rows: the scores of fewer would tell of single people


def log_scores(
    record: Record,
    estimates: Estimates,
    classes: list[str],
    shares: np.ndarray,
    threshold: float | None,
    prefix: str = "",
) -> np.ndarray:
    """Log the scores and their curves, and return the classes' mean ROC curve on a fixed grid.

    `shares` are the classes' as the base-rate model predicts them. Metrics get the `prefix`.
    """
    sample = estimates.sample
    scores = _score_tables(estimates, classes, shares, threshold)
    drawn, mean_roc = curve_tables(sample, classes)
    for name, table in (scores | drawn).items():
        record.log_table(name, table)
    log_intervals(record, scores["scores"], prefix)
    totals = sample.class_totals
    record.facts["base_rate"] = totals[1] / totals.sum() if len(totals) == 2 else None
    if absent := [name for name, total in zip(classes, totals, strict=True) if not total]:
        code = "one_class_evaluated" if np.count_nonzero(totals) < 2 else "class_not_evaluated"
        record.warn(code, classes=absent)
    return mean_roc


def log_intervals(record: Record, table: Table, prefix: str = "") -> None:
    for column, suffix in (("value", ""), ("ci_low", "_low"), ("ci_high", "_high")):
        named = zip(table["score"], table[column], strict=True)
        record.log_metrics({f"{prefix}{name}{suffix}": value for name, value in named})


def _score_tables(
    estimates: Estimates, classes: list[str], shares: np.ndarray, threshold: float | None
) -> dict[str, Table]:
    sample, scores = estimates.sample, estimates.overall()
    scores = {name: scores[name] for name in FIRST} | scores
    lines = {label: calibration_line(sample, r) for label, r in sample.rankings.items()}
    tables = {"confusion": confusion(sample, estimates.predicted, classes)}
    if len(classes) == 2:
        scores |= lines[1]
    else:
        tables["class_scores"] = table_of(
            {"class": classes[label], "score": name, **_ends(*interval)}
            for label, line in lines.items()
            for name, interval in (estimates.of_class(label) | line).items()
        )
    baseline = base_rate_scores(sample, shares, threshold)
    tables["scores"] = table_of(
        {"score": name, **_ends(*interval), "baseline": baseline.get(name, np.nan)}
        for name, interval in scores.items()
    )
    return tables


def base_rate_scores(
    sample: Sample, shares: np.ndarray, threshold: float | None
) -> dict[str, float]:
    """Of the model that gives every row the same probabilities, at the real model's threshold."""
    logs = np.log(np.maximum(shares, 1e-15))
    scores = np.tile(np.diff(logs) if len(logs) == 2 else logs, (len(logs), 1))
    one_of_each = Sample(np.arange(len(logs)), scores, sample.class_totals)
    predicted = np.full(len(logs), shares.argmax() if threshold is None else shares[1] >= threshold)
    return {n: i.value for n, i in Estimates(one_of_each, predicted, drawn=()).overall().items()}


def confusion(sample: Sample, predicted: np.ndarray, classes: list[str]) -> Table:
    k = len(classes)
    return {
        "actual": np.repeat(classes, k),
        "predicted": classes * k,
        "count": np.bincount(sample.label * k + predicted, sample.weight, k * k),
    }


def curve_tables(sample: Sample, classes: list[str]) -> tuple[dict[str, Table], np.ndarray]:
    """The curves that the rows define, and the classes' mean ROC curve on a fixed grid."""
    parts: dict[str, list[Table]] = defaultdict(list)
    on_grid = []
    for label, ranking in sample.rankings.items():
        tally, log_odds, name = ranking.tally(sample.weight), ranking.log_odds, classes[label]
        rest = classes[0] if len(classes) == 2 else "rest" if name != "rest" else "others"
        own = {
            "calibration": calibration_curve(sample, ranking, tally),
            "score_histogram": curves.score_histogram(tally, log_odds, rest, name),
        }
        if tally.positives and tally.negatives:
            own["roc"] = curves.roc(tally)
            own["precision_recall"] = curves.precision_recall(tally)
            own["decision_curve"] = curves.decision_curve(tally, log_odds)
            own["gains"] = curves.gains(tally)
            on_grid.append(curves.tpr_by_percent(tally))
        for kind, table in own.items():
            rows = len(next(iter(table.values())))
            parts[kind].append(table if len(classes) == 2 else {"class": [name] * rows} | table)
    tables = {
        kind: {column: np.concatenate([table[column] for table in own]) for column in own[0]}
        for kind, own in parts.items()
    }
    return tables, np.mean(on_grid, axis=0) if on_grid else np.empty(0)


def subgroup_table(
    sample: Sample, predicted: np.ndarray, columns: Mapping[str, tuple[list[str], np.ndarray]]
) -> tuple[Table, int]:
    """`columns` gives each one's levels, and every row's position among them.

    Also counts the subgroups that were too small to show.
    """
    rows, hidden = [], 0
    for column, (levels, codes) in columns.items():
        for code in np.unique(codes):
            own = np.flatnonzero(codes == code)
            part = sample.rows(own)
            if part.cases < SMALLEST_SUBGROUP:
                hidden += 1
                continue
            scores = Estimates(part, predicted[own], drawn=["roc_auc"]).overall()
            auc = scores.pop("roc_auc")
            row = {"column": column, "level": levels[code], "rows": part.weight.sum()}
            row["positives"] = part.weight @ (part.label == 1) if part.n_classes == 2 else np.nan
            row |= {"roc_auc": auc.value, "ci_low": auc.low, "ci_high": auc.high}
            rows.append(row | {name: interval.value for name, interval in scores.items()})
    return table_of(rows), hidden


def _ends(value: float, low: float, high: float, method: str) -> dict[str, Any]:
    return {"value": value, "ci_low": low, "ci_high": high, "method": method}
