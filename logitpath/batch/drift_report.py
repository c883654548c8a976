"""What `predict --drift` reports: how far each column has moved and, given labels, the scores."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from logitpath.batch.drift import FEW_ROWS, bin_weights, drift
from logitpath.batch.outcomes import outcomes, row_weights
from logitpath.blocks import joined
from logitpath.columns.inputs import Inputs
from logitpath.model.model import Model
from logitpath.training.metrics import summary

Labelled = tuple[np.ndarray, np.ndarray, np.ndarray]  # each row's label, scores and weight
# Each column's weight by bin, and the labelled rows. Those of two batches add up.
Observed = tuple[dict[str, np.ndarray], list[Labelled]]


def observe(model: Model, frame: pl.DataFrame, inputs: Inputs, scores: np.ndarray) -> Observed:
    weight, labelled = row_weights(model, frame), []
    if found := outcomes(model, frame, weight):
        labelled.append((found.label, scores[found.row], found.weight))
    return bin_weights(model, inputs, weight), labelled


def report(model: Model, rows: int, observed: Observed) -> list[str]:
    weights, labelled = observed
    return [*_drift_lines(model, rows, weights), *_score_lines(model, rows, labelled)]


def _drift_lines(model: Model, rows: int, weights: dict[str, np.ndarray]) -> Iterator[str]:
    if not any(bins.any() for bins in weights.values()):
        yield "There is nothing to measure drift on."
        return
    yield f"Drift of {rows:,} rows against training (population stability index):"
    size = next(iter(weights.values())).sum() if model.weight_kind == "counts" else rows
    table = drift(model, weights, size)
    for column, index, shift in zip(*table.values(), strict=True):
        yield f"  {index:7.4f}  {shift:<8}  {column}"
    if rows < FEW_ROWS:
        yield f"With fewer than {FEW_ROWS} rows, chance alone can look like a shift."


def _score_lines(model: Model, rows: int, labelled: list[Labelled]) -> Iterator[str]:
    name = model.target.name
    if not any(weight.any() for _, _, weight in labelled):
        yield f'No row has a known label in "{name}", so there are no scores.'
        return
    label, scores, weight = joined(labelled)
    others = 0 if model.trials else rows - len(label)
    left_out = f" ({others:,} with no label or an unknown one are left out)" if others else ""
    yield f'Scores on the {rows - others:,} rows labelled in "{name}"{left_out}:'
    right = model.decide(model.family.probabilities(scores)) == label
    scores = scores if model.binary else model.family.log_probabilities(scores)
    found = summary(label, scores, weight) | {"accuracy": np.average(right, weights=weight)}
    for score, value in found.items():
        yield f"  {value:7.4f}  {score}" if np.isfinite(value) else f"  no value  {score}"
