"""Cut each number column near its training deciles, in one pass of block sums.

The edges are points of a fine grid round the column's mean, so none is a value from a row.
"""

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import Column
from logitpath.model.model import Spread
from logitpath.rows.block import Rows
from logitpath.rows.moments import level_totals, number_moments
from logitpath.rows.schema import Schema

# Every decile lies within three standard deviations of the mean (Cantelli's inequality).
REACH = 3
STEPS_PER_STD = 32
CELLS = 2 * REACH * STEPS_PER_STD + 2
GAP = CELLS
# Shifts the grid off round numbers, where a tie would be settled by rounding.
SHIFT = 0.381966
DECILES = np.arange(1, 10) / 10
CELLS_AT_ONCE = 1 << 16
SHARE_DIGITS = 8


def training_spreads(
    columns: list[Column], schema: Schema, rows: Blocks[Rows]
) -> dict[str, Spread]:
    """`columns` may have fewer levels than the schema's."""
    spreads = {}
    if numbers := [column for column in columns if column.kind == "number"]:
        at = schema.positions(numbers)
        found = rows.sum(number_moments, at)
        bins = _bins(rows, at, found.mean, np.sqrt(found.squares / (found.known + found.gaps)))
        spreads |= {column.name: both for column, both in zip(numbers, bins, strict=True)}
    named = {column.name: set(column.levels) for column in columns if column.kind == "category"}
    categories = [column for column in schema.columns if column.name in named]
    totals = level_totals(categories, schema, rows) if categories else []
    for column, (weights, _) in zip(categories, totals, strict=True):
        is_named, shares = (
            np.isin(column.levels, [*named[column.name]]),
            np.divide(weights, sum(weights)),
        )
        spreads[column.name] = np.empty(0), np.r_[shares[~is_named].sum(), shares[is_named]]
    return {
        name: Spread(edges.tolist(), shares.round(SHARE_DIGITS).tolist())
        for name, (edges, shares) in spreads.items()
    }


def _bins(
    rows: Blocks[Rows], positions: list[int], mean: np.ndarray, std: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each column's edges, and the share of the weight in each bin and then in the gaps."""
    step = np.where(std > 0, std, 1.0) / STEPS_PER_STD
    origin = mean - step * (CELLS / 2 - SHIFT)
    weights = rows.sum(_weights_on_grid, positions, origin, step)
    weights /= weights.sum(axis=1, keepdims=True)
    below = weights[:, :GAP].cumsum(axis=1)
    known = below[:, -1:]
    # Cutting on both sides of a crowded cell, such as the zeros of an amount, gives it a bin.
    crowded = weights[:, 1:GAP] > known / 10
    tenths = np.searchsorted(DECILES, below / np.where(known > 0, known, 1) + 1e-9)
    cut = (np.diff(tenths, prepend=0)[:, :-1] > 0) | crowded
    cut &= (below[:, :-1] > 0) & (below[:, :-1] < known)
    bins = []
    for j in range(len(positions)):
        cells = np.flatnonzero(cut[j])
        levels = below[j, cells]
        distinct = levels != np.concatenate([[0.0], levels[:-1]])
        cells, levels = cells[distinct], levels[distinct]
        totals = np.concatenate([[0.0], levels, known[j]])
        shares = np.append(totals[1:] - totals[:-1], weights[j, GAP])
        bins.append((origin[j] + step[j] * (cells + 1), shares))
    return bins


def _weights_on_grid(
    rows: Rows, positions: list[int], origin: np.ndarray, step: np.ndarray
) -> np.ndarray:
    """(columns, cells + 1): the weight in each cell of each column's grid, then in its gaps."""
    weights = np.zeros((len(positions), CELLS + 1))
    if not isinstance(rows.numbers, np.ndarray):
        stored = rows.numbers[:, positions].tocoo()
        cells = _cells(stored.data, origin[stored.col], step[stored.col])
        np.add.at(weights, (stored.col, cells), rows.weight[stored.row])
        zeros = np.maximum(rows.weight.sum() - weights.sum(axis=1), 0)
        weights[np.arange(len(positions)), _cells(np.zeros_like(step), origin, step)] += zeros
        return weights
    width = max(1, CELLS_AT_ONCE // max(1, len(rows.weight)))
    for first in range(0, len(positions), width):
        part = slice(first, first + width)
        cells = _cells(rows.numbers.T[positions[part]], origin[part, None], step[part, None])
        cells += np.arange(len(cells))[:, None] * (CELLS + 1)
        repeated = np.tile(rows.weight, len(cells))
        sums = np.bincount(cells.ravel(), repeated, weights[part].size)
        weights[part] = sums.reshape(-1, CELLS + 1)
    return weights


def _cells(values: np.ndarray, origin: np.ndarray, step: np.ndarray) -> np.ndarray:
    place = values - origin
    place /= step
    place.clip(0, CELLS - 1, out=place)
    return np.fmin(place, GAP, out=place).astype(np.intp)  # fmin sends NaN to GAP.
