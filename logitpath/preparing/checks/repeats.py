"""Find columns that nearly repeat one another, and levels that mark the very same rows."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import MISSING
from logitpath.preparing.usable import RARE_ROWS
from logitpath.rows.block import Rows, scrambled
from logitpath.rows.moments import Moments, level_starts, level_weights, moments
from logitpath.rows.schema import Schema

NEAR_DUPLICATE = 0.99  # correlation
# Beyond this many columns not every pair is compared, only those that a projection sorts together.
ALL_PAIRS_COLUMNS, NEIGHBOURS = 500, (1, 2, 3, 4)


def near_duplicates(schema: Schema, sample: Blocks[Rows]) -> list[tuple[str, str]]:
    """Levels are ranked by the sum of their rows' positions, which their names cannot change."""
    names = [column.name for column in schema.numbers + schema.categories]
    if schema.sparse and len(names) > ALL_PAIRS_COLUMNS:
        return []
    starts = level_starts([len(column.levels) for column in schema.categories])
    totals = sample.sum(_position_totals, starts)
    ranks = np.argsort(np.lexsort((totals, np.repeat(starts[:-1], np.diff(starts)))))
    values = sample.map(_as_numbers, ranks, starts)
    spread = values.sum(row_moments)
    if len(names) <= ALL_PAIRS_COLUMNS:
        left, right = np.triu_indices(len(names), 1)
        correlation = values.sum(_all_products, spread)[left, right]
    else:
        order = np.argsort(np.abs(values.sum(_projection, spread)).round(9), kind="stable")
        left = np.concatenate([order[:-step] for step in NEIGHBOURS])
        right = np.concatenate([order[step:] for step in NEIGHBOURS])
        correlation = values.sum(_neighbour_products, spread, order)
    close = np.abs(correlation) > NEAR_DUPLICATE
    pairs = np.sort(np.stack([left[close], right[close]], axis=1)).tolist()
    return [(names[first], names[second]) for first, second in sorted(pairs)]


def _position_totals(rows: Rows, starts: np.ndarray) -> np.ndarray:
    return level_weights(rows.codes, np.asarray(rows.position) + 1, starts)


def _as_numbers(rows: Rows, ranks: np.ndarray, starts: np.ndarray) -> Rows:
    numbers = rows.numbers if isinstance(rows.numbers, np.ndarray) else rows.numbers.toarray()
    return replace(rows, numbers=np.hstack([numbers, ranks[rows.codes + (starts[:-1] + 1)]]))


def row_moments(rows: Rows) -> Moments:
    return moments(rows.numbers, np.ones(len(rows)))


def _unit_columns(rows: Rows, spread: Moments) -> np.ndarray:
    length = np.sqrt(np.where(spread.squares > 0, spread.squares, np.inf))
    unit = (rows.numbers - spread.mean) / length
    return np.where(np.isnan(unit), 0, unit)


def _all_products(rows: Rows, spread: Moments) -> np.ndarray:
    unit = _unit_columns(rows, spread)
    return unit.T @ unit


def _projection(rows: Rows, spread: Moments) -> np.ndarray:
    return (scrambled(~np.asarray(rows.position)) / 2.0**64 - 0.5) @ _unit_columns(rows, spread)


def _neighbour_products(rows: Rows, spread: Moments, order: np.ndarray) -> np.ndarray:
    unit = _unit_columns(rows, spread).take(order, axis=1)
    return np.concatenate([np.einsum("ij,ij->j", unit[:, :-s], unit[:, s:]) for s in NEIGHBOURS])


def identical_indicators(schema: Schema, rows: Blocks[Rows]) -> list[list[tuple[str, str]]]:
    """Sets of (column, level) that mark the same rows. A number's one level is its gaps."""
    marks = [(column.name, MISSING) for column in schema.numbers]
    marks += [(column.name, level) for column in schema.categories for level in column.levels]
    sizes = [len(column.levels) for column in schema.categories]
    prints, counts = rows.sum(_marked_rows, np.cumsum([len(schema.numbers), *sizes]))
    sets = defaultdict(list)
    common = (counts >= RARE_ROWS) & (counts < rows.sum(len))
    for index in np.flatnonzero(common).tolist():
        sets[prints[index]].append(marks[index])
    return [alike for alike in sets.values() if len(alike) > 1]


def _marked_rows(rows: Rows, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each mark, a sum that only the same rows would give, and how many rows it has."""
    keys = scrambled(np.asarray(rows.position))
    slots, row = (rows.codes + starts[:-1]).ravel(), np.repeat(keys, rows.codes.shape[1])
    if isinstance(rows.numbers, np.ndarray):
        gappy, column = np.nonzero(np.isnan(rows.numbers))
        slots, row = np.concatenate([slots, column]), np.concatenate([row, keys[gappy]])
    prints = np.zeros(starts[-1], np.uint64)
    np.add.at(prints, slots, row)
    return prints, np.bincount(slots, minlength=starts[-1])
