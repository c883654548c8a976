"""Evaluate a trained model, and log every table, score and caveat to the stage's record."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from logitpath.evaluation import tables
from logitpath.evaluation.boundary import log_boundary
from logitpath.evaluation.estimates import Estimates
from logitpath.evaluation.gather import Gathered, gather
from logitpath.evaluation.intervals.bootstrap import DRAWS
from logitpath.evaluation.sample import Sample
from logitpath.evaluation.threshold import (
    Rule,
    choose_threshold,
    cross_fitted_thresholds,
    is_rare,
    predicted_classes,
    usual_threshold,
)
from logitpath.files import write_csv, write_json
from logitpath.inference.run import coefficient_tables
from logitpath.layout import COEFFICIENTS, METRICS, MODEL
from logitpath.model.file import save
from logitpath.model.model import Model
from logitpath.model.shipping import shipped
from logitpath.params.settings import Params
from logitpath.params.values import Costs
from logitpath.record import Record
from logitpath.rows.prepared import Prepared
from logitpath.rows.schema import Schema
from logitpath.training.trained import Trained

FEW_OBSERVATIONS = 30


def evaluate(prepared: Prepared, trained: Trained, params: Params, record: Record) -> Model:
    """The model to hand on, with its threshold."""
    schema, classes, settings = prepared.schema, prepared.schema.classes, params.evaluate
    gathered = gather(prepared, trained, settings.subgroups)
    sample = gathered.evaluated
    predicted = _decide(record, gathered, settings.threshold)

    threshold, shares = record.facts["threshold"], gathered.class_shares
    estimates = Estimates(sample, predicted)
    mean_roc = tables.log_scores(record, estimates, classes, shares, threshold, prefix="test_")
    record.log_series("roc_tpr", mean_roc)
    for name, table in coefficient_tables(prepared, trained, params, record).items():
        record.log_table(name, table)
    shown, hidden = tables.subgroup_table(sample, predicted, gathered.subgroups)
    if shown:
        record.log_table("subgroups", shown)
    if hidden:
        record.note("small_subgroups", subgroups=hidden, least=tables.SMALLEST_SUBGROUP)
    log_boundary(record, prepared.test() if schema.has_test else prepared.training(), trained.model)
    _describe(record, sample, schema)
    record.facts["outcomes_hash"] = prepared.outcomes_hash()
    if settings.bootstrap:
        from logitpath.evaluation.optimism import log_optimism

        log_optimism(prepared, trained.model, params, record)
    record.headline = headline(record, classes)
    return shipped(trained.model, schema, prepared.training(), threshold)


def save_results(model: Model, record: Record) -> None:
    save(replace(model, made_by=Record.load("prepare").facts.get("made_by")), MODEL)
    write_csv(COEFFICIENTS, record.tables["coefficients"])
    write_json(METRICS, flat_metrics(record.metrics, Record.load("train").metrics))


def headline(record: Record, classes: list[str]) -> str:
    """One line for the terminal."""
    metrics, facts = record.metrics, record.facts
    where = "Test rows" if facts["evaluated_on"] == "test" else "Out of fold"
    of = f'positive class "{classes[1]}"' if len(classes) == 2 else f"{len(classes)} classes"
    auc = "undefined"
    if "test_roc_auc" in metrics:
        value, low, high = (metrics[f"test_roc_auc{end}"] for end in ("", "_low", "_high"))
        auc = f"{value:.4f} (95% CI {low:.4f} to {high:.4f})"
    decided = f"accuracy {metrics['test_accuracy']:.4f}"
    if len(classes) == 2 and is_rare(facts["base_rate"]):
        shares = (f"{name} {metrics[f'test_{name}']:.4f}" for name in ("recall", "specificity"))
        decided = f"{' and '.join(shares)} at a threshold of {facts['threshold']:.3g}"
    corrected = ""
    if "corrected_roc_auc" in metrics:
        corrected = f" Corrected by the bootstrap: AUC {metrics['corrected_roc_auc']:.4f}."
    return (
        f"{where} ({facts['rows']:,}), {of}: {'' if len(classes) == 2 else 'macro '}AUC {auc}, "
        f"log loss {metrics['test_log_loss']:.4f}, {decided}.{corrected}"
    )


def flat_metrics(*stages: Mapping[str, float]) -> dict[str, float]:
    """For metrics.json, which `dvc exp show` prints whole: no interval, term or single fold."""
    return {
        name: value
        for metrics in stages
        for name, value in metrics.items()
        if "/" not in name and not name.endswith(("_low", "_high"))
    }


def _decide(record: Record, gathered: Gathered, rule: Rule) -> np.ndarray:
    """Choose the threshold, and predict each evaluated row's class."""
    sample = gathered.evaluated
    if sample.n_classes > 2:
        record.facts |= {"threshold": None, "threshold_rule": "likeliest"}
        if rule not in ("auto", 0.5):
            record.warn("threshold_of_two_classes")
        return predicted_classes(sample.scores, None)
    if rule in ("youden", "f1") and not 0 < gathered.held_out.label.sum() < len(gathered.fold):
        record.warn("threshold_not_chosen", rule=rule)
        rule = "auto"
    kind = rule if isinstance(rule, str) else "costs" if isinstance(rule, Costs) else "fixed"
    if rule == "auto":
        rule = usual_threshold(float(gathered.class_shares[1]))
        kind = "fixed" if rule == 0.5 else "share"
        if kind == "share":
            record.note("threshold_at_share", threshold=rule)
    threshold = choose_threshold(rule, gathered.held_out)
    cross_fitted = isinstance(rule, str) and sample is gathered.held_out
    record.facts |= {"threshold": threshold, "threshold_rule": kind, "cross_fitted": cross_fitted}
    record.log_metrics({"threshold": threshold})
    by_row = cross_fitted_thresholds(rule, sample, gathered.fold) if cross_fitted else threshold
    return predicted_classes(sample.scores, by_row)


def _describe(record: Record, sample: Sample, schema: Schema) -> None:
    """What was evaluated, how, and what a reader should bear in mind."""
    record.facts |= {
        "evaluated_on": "test" if schema.has_test else "out_of_fold",
        "rows": round(sample.cases),
        "weight_kind": schema.weight_kind,
        "draws": DRAWS,
    }
    if sample.units < FEW_OBSERVATIONS and sample.group is not None:
        record.warn("few_groups_evaluated", groups=sample.units)
    elif sample.units < FEW_OBSERVATIONS and schema.has_test:
        record.warn("few_test_rows", rows=sample.units)
