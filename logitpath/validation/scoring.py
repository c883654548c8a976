"""How well a model did on the labelled rows: on all of them, by subgroup and by period."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from logitpath.columns.values import parse_number
from logitpath.evaluation import tables
from logitpath.evaluation.calibration import calibration_line, calibration_slope
from logitpath.evaluation.estimates import Estimates
from logitpath.evaluation.intervals.formulas import Z, wilson
from logitpath.evaluation.sample import Sample
from logitpath.evaluation.threshold import predicted_classes
from logitpath.files import table_of
from logitpath.inference.hosmer_lemeshow import hosmer_lemeshow
from logitpath.model.model import Model
from logitpath.record import Record
from logitpath.training.metrics import ratio, row_losses, sigmoid
from logitpath.validation.periods import UNDATED
from logitpath.validation.survey import Survey

FEWEST_CASES = 100  # of each class, as is usually advised for a validation


def sample_of(survey: Survey, at: int) -> Sample:
    weight = survey.labelled("weight")
    # A model file of format 1 does not say what its weights are.
    counts = survey.models[0].weight_kind != "sampling" and not (weight % 1).any()
    counts = counts or bool((weight == 1).all())
    group = survey.labelled("group") if survey.group else None
    return Sample(
        survey.labelled("label").astype(np.intp), survey.labelled(at), weight, group, counts
    )


def log_scores(record: Record, model: Model, sample: Sample) -> None:
    totals = sample.class_totals
    threshold = (model.threshold or 0.5) if model.binary else None
    estimates = Estimates(sample, predicted_classes(sample.scores, threshold), by_delong=True)
    tables.log_scores(record, estimates, model.classes, totals / totals.sum(), threshold)
    cases = totals if sample.weights_are_counts else np.bincount(sample.label, None, len(totals))
    record.log_metrics({"labelled_rows": round(cases.sum())})
    record.facts["threshold"] = threshold
    record.facts["class_counts"] = dict(zip(model.classes, cases.tolist(), strict=True))
    if totals.all() and cases.min() < FEWEST_CASES:
        rarest = model.classes[cases.argmin()]
        record.note("validation.few_cases", rows=cases.min(), name=rarest, least=FEWEST_CASES)
    if model.binary:
        record.log_metrics({"cases": round(cases[1]), "threshold": record.facts["threshold"]})
        _log_calibration(record, sample)


def _log_calibration(record: Record, sample: Sample) -> None:
    risk, shares = sigmoid(sample.scores[:, 0]), sample.weight / sample.weight.sum()
    observed, predicted = shares @ sample.label, shares @ risk
    times = float(ratio(observed, predicted))
    reach = Z * ratio(sample.variance_of_mean(sample.label - times * risk) ** 0.5, observed)
    record.log_metrics({"observed_share": observed, "predicted_share": predicted})
    for suffix, side in (("", 0), ("_low", -reach), ("_high", reach)):
        record.log_metrics({f"observed_to_expected{suffix}": times * np.exp(side)})
    if sample.is_plain:
        test = hosmer_lemeshow(risk, sample.label, sample.weight, fitted=False)
        record.log_metrics({f"hosmer_lemeshow_{k}": value for k, value in test._asdict().items()})
    if (slope := record.metrics.get("calibration_slope")) is not None:
        # The intercept that goes with the fitted slope, and not with a slope of 1.
        sloped = replace(sample, scores=slope * sample.scores)
        intercept = calibration_line(sloped, sloped.rankings[1])["calibration_intercept"].value
        record.log_metrics({"recalibration_intercept": intercept, "recalibration_slope": slope})


def log_subgroups(record: Record, survey: Survey, sample: Sample) -> None:
    rows, hidden = [], 0
    for name, levels in survey.subgroups.items():
        found = dict(parts(sample, survey.labelled(("subgroup", name))))
        shown = {levels[code]: scores for code, scores in found.items() if scores}
        in_order = sorted(shown, key=lambda level: (parse_number(level, ".") or 0, level))
        rows += [{"column": name, "level": level} | shown[level] for level in in_order]
        hidden += len(found) - len(shown)
    if rows:
        record.log_table("subgroups", table_of(rows))
    if hidden:
        record.note("small_subgroups", subgroups=hidden, least=tables.SMALLEST_SUBGROUP)


def scores_by_period(survey: Survey, sample: Sample) -> dict[float, dict[str, float]]:
    if not survey.periods:
        return {}
    found = dict(parts(sample, survey.periods.starts(survey.labelled("time"))))
    return {start: scores for start, scores in found.items() if start != UNDATED}


def parts(sample: Sample, codes: np.ndarray) -> Iterator[tuple[Any, dict[str, float]]]:
    """Each code with its rows' scores; none if they are so few as to tell of single people."""
    for code in np.unique(codes).tolist():
        part = sample.rows(np.flatnonzero(codes == code))
        yield code, _brief_scores(part) if part.cases >= tables.SMALLEST_SUBGROUP else {}


def _brief_scores(part: Sample) -> dict[str, float]:
    shares, binary = part.weight / part.weight.sum(), part.n_classes == 2
    estimates = Estimates(part, part.scores.argmax(axis=1), ["roc_auc"], by_delong=True)
    auc = estimates.auc(1) if binary and part.is_plain else estimates.overall()["roc_auc"]
    found = {"labelled_rows": part.cases}
    found |= {"roc_auc": auc.value, "roc_auc_low": auc.low, "roc_auc_high": auc.high}
    found["brier"] = shares @ row_losses(part.label, part.scores)["brier"]
    if binary:
        found["observed"] = observed = min(shares @ part.label, 1)
        found["observed_low"], found["observed_high"] = map(float, wilson(observed, part.size()))
        found["predicted"] = shares @ sigmoid(part.scores[:, 0])
        found["calibration_slope"] = calibration_slope(part, part.rankings[1]).value
    return found
