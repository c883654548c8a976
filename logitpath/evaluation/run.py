"""Evaluate a trained model, and log every table, score and caveat to the stage's record."""

from collections.abc import Mapping

import numpy as np

from logitpath.errors import listed
from logitpath.evaluation import tables
from logitpath.evaluation.bootstrap import DRAWS
from logitpath.evaluation.boundary import boundary
from logitpath.evaluation.coefficients import coefficient_tables
from logitpath.evaluation.estimates import FEWEST_TO_DRAW, Estimates
from logitpath.evaluation.gather import Gathered, gather
from logitpath.evaluation.intervals import newcombe
from logitpath.evaluation.sample import Sample
from logitpath.evaluation.threshold import (
    Rule,
    choose_threshold,
    cross_fitted_thresholds,
    describe_rule,
    predicted_classes,
)
from logitpath.files import write_csv, write_json
from logitpath.layout import COEFFICIENTS, METRICS, MODEL
from logitpath.model.file import save
from logitpath.model.model import Model
from logitpath.model.shipping import shipped
from logitpath.params.settings import Evaluate, Params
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

    found = tables.score_tables(Estimates(sample, predicted), classes, gathered.class_shares)
    curves, roc_tpr = tables.curve_tables(sample, classes)
    found |= curves | coefficient_tables(prepared, trained, record, sample.weights_are_counts)
    if gathered.subgroups:
        found["subgroups"] = tables.subgroup_table(sample, predicted, gathered.subgroups)
    rows = prepared.test() if schema.has_test else prepared.training()
    if view := boundary(rows, trained.model):
        found |= {"boundary_cells": view.cells, "boundary_planes": view.planes}
        record.facts["boundary"] = view.facts

    for name, table in found.items():
        record.log_table(name, table)
    for column, suffix in (("value", ""), ("ci_low", "_low"), ("ci_high", "_high")):
        named = zip(found["scores"]["score"], found["scores"][column], strict=True)
        record.log_metrics({f"test_{name}{suffix}": value for name, value in named})
    record.log_series("roc_tpr", roc_tpr)
    _describe(record, sample, schema)
    _caution_near_perfect(record, sample)
    record.headline = headline(record, classes)
    return shipped(trained.model, schema, prepared.training(), record.facts["threshold"])


def save_results(model: Model, record: Record) -> None:
    save(model, MODEL)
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
    return (
        f"{where} ({facts['rows']:,}), {of}: {'' if len(classes) == 2 else 'macro '}AUC {auc}, "
        f"log loss {metrics['test_log_loss']:.4f}, accuracy {metrics['test_accuracy']:.4f}."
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
        record.facts |= {"threshold": None, "threshold_rule": "the likeliest class is predicted"}
        if rule != Evaluate().threshold:
            record.warn("evaluate.threshold is for two classes; here the likeliest is predicted.")
        return predicted_classes(sample.scores, None)
    if isinstance(rule, str) and not 0 < gathered.held_out.label.sum() < len(gathered.fold):
        record.warn(f"The folds hold one class only, so the threshold is 0.5 and not {rule}.")
        rule = 0.5
    threshold = choose_threshold(rule, gathered.held_out)
    record.facts |= {"threshold": threshold, "threshold_rule": describe_rule(rule)}
    record.log_metrics({"threshold": threshold})
    if isinstance(rule, str) and sample is gathered.held_out:
        record.note(
            "Each fold's rows were classified at a threshold chosen on the other folds, so that "
            "choosing it does not flatter accuracy, precision, recall, specificity or F1."
        )
        return predicted_classes(
            sample.scores, cross_fitted_thresholds(rule, sample, gathered.fold)
        )
    return predicted_classes(sample.scores, threshold)


def _describe(record: Record, sample: Sample, schema: Schema) -> None:
    """What was evaluated, how, and what a reader should bear in mind."""
    totals = np.bincount(sample.label, sample.weight, sample.n_classes)
    unit = "rows" if sample.group is None else "whole groups"
    drawn = f"a seeded percentile bootstrap of {unit} ({DRAWS:,} draws)"
    if sample.units < FEWEST_TO_DRAW:
        drawn = f"score intervals (Wilson's, Newcombe's), as there are too few {unit} to resample"
    by_delong = sample.is_plain and sample.n_classes == 2
    record.facts |= {
        "evaluated_on": "test" if schema.has_test else "out_of_fold",
        "rows": len(sample.label),
        "base_rate": totals[1] / totals.sum() if len(totals) == 2 else None,
        "interval_method": f"DeLong's method for AUC and {drawn} for the other scores"
        if by_delong
        else drawn,
    }
    if not schema.has_test:
        record.note("There are no test rows, so the test_ scores are of out-of-fold predictions.")
    if schema.weight and sample.weights_are_counts:
        record.note(
            f'The weights in "{schema.weight}" are whole, so intervals take them to count rows. '
            "If they are survey weights, divide them by their mean, or intervals are too narrow."
        )
    elif schema.weight:
        record.note(
            f'Not all weights in "{schema.weight}" are whole, so intervals take them as sampling '
            "weights: a row is one observation, whatever its weight."
        )
    if absent := [name for name, total in zip(schema.classes, totals, strict=True) if not total]:
        effect = "Means over classes leave that out"
        if np.count_nonzero(totals) < 2:
            effect = "Scores that compare classes, such as AUC, are undefined"
        record.warn(f"No evaluated row is of class {listed(absent)}. {effect}.")
    if sample.units < FEW_OBSERVATIONS:
        record.warn(
            f"The scores rest on few independent {'rows' if sample.group is None else 'groups'} "
            f"({sample.units:,}), so they and their intervals are rough."
            + (" prepare.test_size: 0 would evaluate on all of them." if schema.has_test else "")
        )


def _caution_near_perfect(record: Record, sample: Sample) -> None:
    """An interval drawn from the rows' own mistakes is too narrow when they make almost none."""
    auc = record.metrics.get("test_roc_auc", 1)
    if sample.n_classes > 2 or auc == 1:
        return
    sizes = sample.size(sample.label == 1), sample.size(sample.label == 0)
    low = newcombe(auc, *sizes)[0]
    if (1 - auc) * min(sizes) < 1 and low < record.metrics["test_roc_auc_low"]:
        record.note(
            "So few rows are ranked wrongly that the AUC's interval is likely too narrow. A "
            f"cautious lower end, by Newcombe's method, is {low:.3f}."
        )
