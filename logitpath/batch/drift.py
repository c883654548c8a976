"""How far new rows have moved from the training rows: the population stability index."""

import numpy as np
from numpy.typing import ArrayLike

from logitpath.columns.inputs import UNSEEN, Inputs
from logitpath.files import Table
from logitpath.model.model import Model, Spread

# An empty bin would make the index infinite.
SMALLEST_SHARE = 1e-4
MODERATE, LARGE = 0.1, 0.25  # the customary readings of the index
# With ten bins, chance alone gives an index of about 9 / rows.
FEW_ROWS = 200


def bin_weights(model: Model, inputs: Inputs, weight: np.ndarray) -> dict[str, np.ndarray]:
    """The weight in each column's bins. Batches add up with `blocks.add`."""
    weights = {}
    for number, values in zip(model.numbers, inputs.numbers.T, strict=True):
        weights[number.name] = number_weights(model.spreads[number.name], values, weight)
    for category, codes in zip(model.categories, inputs.codes.T, strict=True):
        weights[category.name] = np.bincount(codes - UNSEEN, weight, len(category.levels) + 1)
    return weights


def number_weights(spread: Spread, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    bins = np.searchsorted(spread.edges, values, side="right") + np.isnan(values)
    return np.bincount(bins, weight, len(spread.shares))


def shift_of(index: float) -> str:
    return "large" if index >= LARGE else "moderate" if index >= MODERATE else "small"


def drift(model: Model, weights: dict[str, np.ndarray]) -> Table:
    """`column`, `psi` and `shift`, with the column that moved most first."""
    index = {n: stability_index(model.spreads[n].shares, weights[n]) for n in model.columns}
    names = sorted(index, key=lambda name: -index[name])
    return {
        "column": names,
        "psi": [index[name] for name in names],
        "shift": [shift_of(index[name]) for name in names],
    }


def stability_index(expected: ArrayLike, weights: np.ndarray) -> float:
    return float(stability_parts(expected, weights).sum())


def stability_parts(expected: ArrayLike, weights: np.ndarray) -> np.ndarray:
    """(new − old) · ln(new / old), of each bin's shares."""
    old = np.maximum(expected, SMALLEST_SHARE)
    new = np.maximum(weights / weights.sum(), SMALLEST_SHARE)
    return (new - old) * np.log(new / old)
