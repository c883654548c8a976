"""Fold the encoding and the fitted coefficients into one model of the user's own columns."""

from dataclasses import replace

import numpy as np

from logitpath.columns.column import Column
from logitpath.model.bins import training_bins
from logitpath.model.features import CategoryFeature, Feature, NumberFeature
from logitpath.model.model import Model
from logitpath.rows.prepared import Prepared
from logitpath.terms.encoding import CategoryRule, Encoding, NumberRule

SHARE_DIGITS = 8


def build_model(
    prepared: Prepared,
    encoding: Encoding,
    coef: np.ndarray,
    intercept: np.ndarray,
    threshold: float | None,
) -> Model:
    """`coef` (k, p) is in the user's units. Columns that got no weight are left out."""
    schema = prepared.schema
    weighted = {encoding.terms[term].column for term in np.flatnonzero(coef.any(axis=0))}
    rules = [rule for rule in encoding.rules if rule.column.name in weighted]
    numbers = [rule for rule in rules if isinstance(rule, NumberRule)]
    features: dict[str, Feature] = {}
    if numbers:
        position = {column.name: j for j, column in enumerate(schema.numbers)}
        std = np.array([0.0 if r.term is None else encoding.std[r.term] for r in numbers])
        bins = training_bins(
            prepared.training(),
            [position[rule.column.name] for rule in numbers],
            np.array([rule.fill for rule in numbers]),
            std,
        )
        for rule, spread, (edges, shares) in zip(numbers, std, bins, strict=True):
            features[rule.column.name] = _number(rule, coef, float(spread), edges, shares)
    features |= {r.column.name: _category(r, coef) for r in rules if isinstance(r, CategoryRule)}
    return Model(
        target=schema.labels or Column(schema.target, "category", list(schema.classes)),
        classes=list(schema.classes),
        weight=schema.weight,
        threshold=None if threshold is None else float(threshold),
        intercept=np.asarray(intercept, dtype=float),
        features=[features[c.name] for c in schema.columns if c.name in features],
    )


def _number(
    rule: NumberRule, coef: np.ndarray, std: float, edges: np.ndarray, shares: np.ndarray
) -> NumberFeature:
    slope, indicator = _effect(coef, rule.term), _effect(coef, rule.missing_term)
    return NumberFeature(
        column=rule.column,
        coef=slope,
        missing=slope * rule.fill + indicator,
        average=slope * rule.fill + indicator * shares[-1],
        mean=float(rule.fill),
        std=std,
        edges=edges,
        shares=shares.round(SHARE_DIGITS),
    )


def _category(rule: CategoryRule, coef: np.ndarray) -> CategoryFeature:
    effects = np.array([_effect(coef, term) for term in rule.terms.values()])
    shares = np.array([rule.shares[level] for level in rule.terms])
    return CategoryFeature(
        column=replace(rule.column, levels=list(rule.terms)),
        effects=effects,
        average=(shares[:, None] * effects).sum(axis=0),
        shares=shares.round(SHARE_DIGITS),
    )


def _effect(coef: np.ndarray, term: int | None) -> np.ndarray:
    return np.zeros(len(coef)) if term is None else coef[:, term]
