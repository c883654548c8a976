"""From a stream of rows to a record of each model, and from those to files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from logitpath.batch.outcomes import column_in
from logitpath.batch.parsing import with_progress
from logitpath.columns.inputs import find_columns
from logitpath.errors import UserError, listed
from logitpath.evaluation.sample import Sample
from logitpath.evaluation.tables import SMALLEST_SUBGROUP, log_intervals
from logitpath.files import table_to_csv, write_csv, write_json, write_text
from logitpath.model.model import Model
from logitpath.reading.pieces import Batch
from logitpath.record import Record
from logitpath.report.tables import rows_of
from logitpath.validation import scoring
from logitpath.validation.drifting import log_drift, log_periods
from logitpath.validation.page import Validation, draw_figures, validation_page
from logitpath.validation.paired import gains
from logitpath.validation.periods import Periods
from logitpath.validation.survey import Survey

# What may lie in the folder of tables and figures. Any other file there is the user's.
TABLES = (
    *("scores", "class_scores", "confusion", "comparison", "subgroups", "periods", "drift"),
    *("roc", "precision_recall", "calibration", "decision_curve", "gains", "score_histogram"),
    *("score_drift", "period_drift"),
)
FIGURES = (
    *("roc", "precision_recall", "calibration", "decision_curve"),
    *("auc_by_period", "risk_by_period", "drift_by_period", "score_drift"),
)


@dataclass(frozen=True)
class Request:
    """The time and the group default to those of training, where the file has them."""

    models: dict[str, Model]  # by a short name; the others are compared with the first
    source: str
    time: str | None = None
    period: str | None = None
    date_format: str | None = None
    group: str | None = None
    subgroups: Sequence[str] = ()
    usual_subgroups: Sequence[str] = ()  # the project's, which the file need not have
    cuts: Sequence[float] = ()
    needs_labels: bool = False


def surveyed(request: Request, batches: Iterator[Batch]) -> tuple[Survey, Record]:
    """The record holds what is to be said of the file itself."""
    models, batch, record = list(request.models.values()), next(batches), Record(Path())
    first = models[0]
    for name, model in request.models.items():
        if model.classes != first.classes:
            raise UserError(
                f"Models can be compared only if their classes are the same and in one order, but "
                f"{name} has {listed(model.classes)} and the first has {listed(first.classes)}."
            )

    def if_present(name: str | None) -> str | None:
        if name and column_in(batch.frame, name) is None:
            record.note("validation.absent", column=name)
            return None
        return name

    time, group = request.time or if_present(first.time), request.group or if_present(first.group)
    if (request.period or request.date_format) and not time:
        raise UserError("--period and --date-format need --time COLUMN.")
    subgroups = request.subgroups or filter(None, map(if_present, request.usual_subgroups))
    periods = Periods(time, request.period, request.date_format) if time else None
    survey = Survey(models, request.source, periods, group, {name: [] for name in subgroups})
    if request.needs_labels:
        find_columns([first.target.name], batch.frame.columns, request.source)
    weight = if_present(first.trials or first.weight)
    record.facts = {"time": time, "group": group, "weight": weight}
    for each in with_progress(chain([batch], batches), "Reading"):
        survey.add(each)
    survey.finish()
    if not (survey.rows and survey.is_enough(survey.total(0))):
        raise UserError(
            f"{request.source} has under {SMALLEST_SUBGROUP} rows, too few to validate on."
        )
    return survey, record


def judged(request: Request, survey: Survey, about: Record) -> list[Record]:
    """One record for each model."""
    first, records = survey.models[0], []
    reference = _labelled(survey, about)
    cuts = list(request.cuts or [first.threshold or 0.5])
    for at, (name, model) in enumerate(request.models.items()):
        record = Record(Path(), facts=about.facts | {"name": name}, findings=[*about.findings])
        by_period = {}
        if reference:
            sample = replace(reference, scores=survey.labelled(at)) if at else reference
            scoring.log_scores(record, model, sample)
            scoring.log_subgroups(record, survey, sample)
            by_period = scoring.scores_by_period(survey, sample)
            if at and len(np.unique(sample.label)) > 1:
                _log_gains(record, reference, sample, cuts)
        log_drift(record, survey, at)
        if survey.periods:
            log_periods(record, survey, at, by_period)
        records.append(record)
    return records


def _labelled(survey: Survey, about: Record) -> Sample | None:
    sample, target = scoring.sample_of(survey, 0), survey.models[0].target.name
    about.facts |= {"counts": sample.weights_are_counts, "plain": sample.is_plain}
    if not len(sample.label):
        about.note("validation.no_labels", column=target)
    elif sample.cases < SMALLEST_SUBGROUP:
        about.warn("validation.few_labels", column=target, least=SMALLEST_SUBGROUP)
    else:
        if survey.unlabelled:
            about.note("validation.unlabelled", rows=survey.unlabelled, column=target)
        return sample
    return None


def _log_gains(record: Record, old: Sample, new: Sample, cuts: list[float]) -> None:
    record.log_table("comparison", table := gains(old, new, cuts))
    log_intervals(record, table)
    record.log_metrics({f"{row['score']}_p_value": row["p_value"] for row in rows_of(table)})
    if old.is_plain and old.n_classes == 2:
        record.log_metrics({"delong_z": table["z"][0], "delong_p_value": table["p_value"][0]})
    record.facts["cuts"] = cuts


def outputs(page: Path) -> tuple[Path, Path, Path]:
    """The page, the scores, and the folder of tables and figures."""
    return page, page.with_suffix(".json"), page.with_name(f"{page.stem}_files")


def write(validation: Validation, page: Path) -> list[Path]:
    """The files written, the page first."""
    _, scores, folder = outputs(page)
    records, figures = validation.records, draw_figures(validation)
    content = validation_page(validation, figures)
    for stale in (*(f"{n}.csv" for n in TABLES), *(f"{n}.svg" for n in FIGURES)):
        (folder / stale).unlink(missing_ok=True)
    files = []
    for name in dict.fromkeys(name for record in records for name in record.tables):
        rows = validation.rows(name)
        table = {key: [row.get(key) for row in rows] for key in max(rows, key=len)}
        files.append(folder / f"{name}.csv")
        write_csv(files[-1], table_to_csv(table))
    for picture in chain(*figures.values()):
        files.append(folder / f"{picture.name}.svg")
        write_text(files[-1], picture.svg)
    names = dict.fromkeys(name for record in records for name in record.metrics)
    flat = [
        {"model": record.params["validate.model"]} | {n: record.metrics.get(n) for n in names}
        for record in records
    ]
    write_json(scores, flat)
    write_text(page, content)
    return [page, scores, *sorted(files)]
