"""What `predict --drift` reports: how far each column has moved and, given labels, the scores."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from logitpath.batch.drift import bin_weights, drift
from logitpath.blocks import joined
from logitpath.columns.column import MISSING, Column
from logitpath.columns.inputs import Inputs
from logitpath.columns.series import codes_of, parse_numbers
from logitpath.errors import UserError
from logitpath.model.model import Model
from logitpath.rows.schema import class_of
from logitpath.training.metrics import summary

NO_LABEL = -1
# With ten bins, chance alone gives an index of about 9 / rows.
FEW_ROWS = 200

Labelled = tuple[np.ndarray, np.ndarray, np.ndarray]  # each row's label, scores and weight
# Each column's weight by bin, and the labelled rows. Those of two batches add up.
Observed = tuple[dict[str, np.ndarray], list[Labelled]]


def observe(model: Model, frame: pl.DataFrame, inputs: Inputs, scores: np.ndarray) -> Observed:
    weight, target, labelled = _row_weights(model, frame), model.target, []
    if target.name in frame.columns:
        classes = [NO_LABEL if v == MISSING else class_of(v, model.classes) for v in target.levels]
        label = np.array([*classes, NO_LABEL], np.int8)[codes_of(frame[target.name], target)]
        known = label != NO_LABEL
        labelled.append((label[known], scores[known], weight[known]))
    return bin_weights(model, inputs, weight), labelled


def report(model: Model, rows: int, observed: Observed) -> list[str]:
    weights, labelled = observed
    return [*_drift_lines(model, rows, weights), *_score_lines(model, rows, labelled)]


def _row_weights(model: Model, frame: pl.DataFrame) -> np.ndarray:
    name = model.weight
    if name is None or name not in frame.columns:
        return np.ones(len(frame))
    commas = any(feature.decimal == "," for feature in model.numbers)
    column = Column(name, "number", decimal="," if commas else ".")
    weight = parse_numbers(frame[name], column)
    if not (np.isfinite(weight) & (weight >= 0)).all():
        raise UserError(f'--drift needs a weight of 0 or more in every row of "{name}".')
    return weight


def _drift_lines(model: Model, rows: int, weights: dict[str, np.ndarray]) -> Iterator[str]:
    if not any(bins.any() for bins in weights.values()):
        yield "There is nothing to measure drift on."
        return
    yield f"Drift of {rows:,} rows against training (population stability index):"
    table = drift(model, weights)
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
    others = rows - len(label)
    left_out = f" ({others:,} with no label or an unknown one are left out)" if others else ""
    yield f'Scores on the {len(label):,} rows labelled in "{name}"{left_out}:'
    right = model.decide(model.family.probabilities(scores)) == label
    scores = scores if model.binary else model.family.log_probabilities(scores)
    found = summary(label, scores, weight) | {"accuracy": np.average(right, weights=weight)}
    for score, value in found.items():
        yield f"  {value:7.4f}  {score}" if np.isfinite(value) else f"  no value  {score}"
