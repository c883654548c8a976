"""How far new rows have moved from the training rows: the population stability index."""

import numpy as np

from logitpath.columns.inputs import UNSEEN, Inputs
from logitpath.files import Table
from logitpath.model.model import Model, Spread

# An empty bin would make the index infinite.
SMALLEST_SHARE = 1e-4
# The customary readings of the index.
SHIFTS = ((0.25, "large"), (0.1, "moderate"), (0.0, "small"))
OTHER_UNITS = 25  # times larger or smaller than in training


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
    return next(word for low, word in SHIFTS if index >= low)


def drift(model: Model, weights: dict[str, np.ndarray]) -> Table:
    """`column`, `psi` and `shift`, with the column that moved most first."""
    expected = {name: np.array(spread.shares) for name, spread in model.spreads.items()}
    index = {name: stability_index(expected[name], weights[name]) for name in model.columns}
    names = sorted(index, key=lambda name: -index[name])
    return {
        "column": names,
        "psi": [index[name] for name in names],
        "shift": [shift_of(index[name]) for name in names],
    }


def stability_index(expected: np.ndarray, weights: np.ndarray) -> float:
    return float(stability_parts(expected, weights).sum())


def stability_parts(expected: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(new − old) · ln(new / old), of each bin's shares."""
    old = np.maximum(expected, SMALLEST_SHARE)
    new = np.maximum(weights / weights.sum(), SMALLEST_SHARE)
    return (new - old) * np.log(new / old)


def rescaled_columns(model: Model, numbers: np.ndarray) -> dict[str, str]:
    """A few words on each column whose first values look to be in other units than in training."""
    found = {}
    for feature, values in zip(model.numbers, np.abs(numbers.T), strict=True):
        new, old = np.sort(values[values > 0]), np.abs(model.spreads[feature.name].edges)
        if len(new) >= 5 and len(old) >= 5:
            usual, name = new[len(new) // 2], feature.name
            before = np.sort(old)[len(old) // 2]
            if not before / OTHER_UNITS < usual < before * OTHER_UNITS:
                found[name] = f'"{name}" is near {usual:.3g} here, but {before:.3g} in training'
    return found
