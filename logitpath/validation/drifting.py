"""How far the columns and the score have moved since training, in all and by period."""

from typing import Any

import numpy as np

from logitpath.batch.drift import FEW_ROWS, drift, moved
from logitpath.batch.seen import Seen
from logitpath.columns.column import MISSING
from logitpath.evaluation.tables import SMALLEST_SUBGROUP
from logitpath.files import table_of
from logitpath.model.model import SCORE, Model
from logitpath.record import Record
from logitpath.report.tables import rows_of
from logitpath.validation.periods import UNDATED
from logitpath.validation.survey import Sums, Survey

MOST_AS_METRICS = 100  # columns; the table has them all
UNFAMILIAR = 0.5  # of a column's rows, beyond those in training
NO_DRIFT_AT_ALL = 1e-9


def log_drift(record: Record, survey: Survey, at: int) -> None:
    model, total = survey.models[at], survey.total(at)
    record.log_metrics({"rows": total.rows})
    if model.binary:
        record.log_metrics({"mean_probability": total.predicted / total.weight})
    if SCORE in total.bins:
        spread, weights = model.spreads[SCORE], total.bins[SCORE]
        record.facts["score_drift"] = score = _of_score(survey, model, total)
        record.log_metrics({"score_psi": score["psi"]})
        shares = {"training": spread.shares[:-1], "now": weights[:-1] / total.weight}
        record.log_table("score_drift", {"from_score": [-np.inf, *spread.edges]} | shares)
    else:
        record.note("validation.no_score_spread")
    if not model.columns:
        return
    table, gaps = drift(model, total.bins, survey.size(total)), _gaps(model, total)
    unfamiliar = _unfamiliar(model, total, survey.seen[at])
    names = table["column"]
    table["gaps_in_training"], table["gaps"] = zip(*(gaps[name] for name in names), strict=True)
    record.log_table("drift", table | {"unfamiliar": [unfamiliar[name] for name in names]})
    record.log_metrics({"largest_psi": table["psi"][0]})
    named = zip(names[:MOST_AS_METRICS], table["psi"], strict=False)
    record.log_metrics({f"psi/{name}": index for name, index in named})
    if odd := [name for name in names if unfamiliar[name] > UNFAMILIAR]:
        record.warn("validation.unfamiliar", columns=odd)
    if total.rows < FEW_ROWS:
        record.note("validation.few_for_drift", least=FEW_ROWS)
    if table["psi"][0] < NO_DRIFT_AT_ALL and model.numbers and not model.trials:
        record.warn("validation.same_rows")


def log_periods(
    record: Record, survey: Survey, at: int, scores: dict[float, dict[str, float]]
) -> None:
    """`scores` are those of each period's labelled rows."""
    model, periods, by_period = survey.models[at], survey.periods, survey.sums[at].copy()
    assert periods
    if undated := by_period.pop(UNDATED, None):
        record.note("validation.undated", rows=undated.rows, column=periods.name)
    shown = {start: sums for start, sums in sorted(by_period.items()) if survey.is_enough(sums)}
    if hidden := len(by_period) - len(shown):
        record.note("validation.small_periods", periods=hidden, least=SMALLEST_SUBGROUP)
    unscored = {name: np.nan for found in scores.values() for name in found}
    rows, by_column = [], []
    for start, sums in shown.items():
        row: dict[str, Any] = {"period": periods.label(start), "rows": sums.rows}
        row["mean_probability"] = sums.predicted / sums.weight if model.binary else np.nan
        row |= {f"score_{key}": value for key, value in _of_score(survey, model, sums).items()}
        rows.append(row | (scores.get(start) or unscored))
        columns = rows_of(drift(model, sums.bins, survey.size(sums)))
        by_column += [{"period": row["period"]} | own for own in columns]
    for name, found in (("periods", rows), ("period_drift", by_column)):
        if found:
            record.log_table(name, table_of(found))


def _of_score(survey: Survey, model: Model, sums: Sums) -> dict[str, Any]:
    if SCORE not in sums.bins:
        return {"psi": np.nan, "shift": ""}
    return moved(model.spreads[SCORE].shares, sums.bins[SCORE], survey.size(sums))


def _gaps(model: Model, total: Sums) -> dict[str, tuple[float, float]]:
    """Their share in training, and now. Unknown for a category that has no level for them."""
    return {
        c.name: (model.spreads[c.name].shares[-1], total.bins[c.name][-1] / total.weight)
        if c.kind == "number" or MISSING in c.levels[-1:]
        else (np.nan, np.nan)
        for c in model.basis.columns
    }


def _unfamiliar(model: Model, total: Sums, seen: Seen) -> dict[str, float]:
    """The share outside the training range, or in unnamed levels beyond their share then."""
    found = {
        column.name: count / seen.rows if model.spreads[column.name].range else np.nan
        for column, count in zip(model.numbers, seen.outside, strict=True)
    }
    for name in (column.name for column in model.categories):
        found[name] = max(total.bins[name][0] / total.weight - model.spreads[name].shares[0], 0)
    return found
