"""What each of the user's columns adds to the score.

An effect has k entries: one for two classes, otherwise one for each class. Every feature also
keeps how the training rows were spread over it, as shares of their weight, to measure drift.
"""

from dataclasses import dataclass

import numpy as np

from logitpath.columns.column import Column


@dataclass(frozen=True)
class NumberFeature:
    """Adds `coef` × value, or `missing` where there is no value."""

    column: Column
    coef: np.ndarray  # (k,)
    missing: np.ndarray  # (k,)
    average: np.ndarray  # (k,), what the column adds on average over the training rows
    mean: float
    std: float
    edges: np.ndarray  # (e,); a value equal to an edge belongs to the bin above it
    shares: np.ndarray  # (e + 2,): each bin, then the missing values


@dataclass(frozen=True)
class CategoryFeature:
    """Adds its level's effect, or `average` for a level that training never saw."""

    column: Column
    effects: np.ndarray  # (levels, k), in the order of `column.levels`
    average: np.ndarray  # (k,)
    shares: np.ndarray  # (levels,)


Feature = NumberFeature | CategoryFeature
