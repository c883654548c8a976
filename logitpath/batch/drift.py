"""How far new rows have moved from the training rows: the population stability index."""

from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from logitpath.columns.inputs import UNSEEN, Inputs
from logitpath.files import Table, table_of
from logitpath.model.model import Model, Spread

# An empty bin would make the index infinite.
SMALLEST_SHARE = 1e-4
MODERATE, LARGE = 0.1, 0.25  # the customary readings of the index
UNLIKELY = 0.01  # a p-value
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


def drift(model: Model, weights: dict[str, np.ndarray], size: float) -> Table:
    """`column`, `psi` and `shift`, with the column that moved most first."""
    rows = [
        {"column": n, **moved(model.spreads[n].shares, weights[n], size)} for n in model.columns
    ]
    return table_of(sorted(rows, key=itemgetter("psi"), reverse=True))


def moved(expected: ArrayLike, weights: np.ndarray, size: float) -> dict[str, Any]:
    """`psi` and `shift`, of `size` observations.

    A few have a large index by chance, so a shift must also pass Pearson's test.
    """
    from scipy.special import chdtrc

    before, now = np.asarray(expected), weights / weights.sum()
    index = stability_index(before, now)
    chi2 = size * ((now - before) ** 2 / np.maximum(before, SMALLEST_SHARE)).sum()
    is_chance = chdtrc(np.count_nonzero(before + now) - 1, chi2) > UNLIKELY
    shift = "chance" if is_chance else "large" if index >= LARGE else "moderate"
    return {"psi": index, "shift": shift if index >= MODERATE else "small"}


def stability_index(expected: ArrayLike, weights: np.ndarray) -> float:
    return float(stability_parts(expected, weights).sum())


def stability_parts(expected: ArrayLike, weights: np.ndarray) -> np.ndarray:
    """(new − old) · ln(new / old), of each bin's shares."""
    old = np.maximum(expected, SMALLEST_SHARE)
    new = np.maximum(weights / weights.sum(), SMALLEST_SHARE)
    return (new - old) * np.log(new / old)
