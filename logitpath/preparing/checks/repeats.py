"""Find columns that nearly repeat one another, and rows that are repeated across the split."""

from typing import Any

import numpy as np

from logitpath.blocks import Blocks, joined
from logitpath.rows.block import TEST, Rows
from logitpath.rows.moments import Moments, level_starts, level_weights, moments
from logitpath.rows.schema import Schema

NEAR_DUPLICATE = 0.99  # correlation
# Beyond this many columns not every pair is compared, only those that a projection sorts together.
ALL_PAIRS_COLUMNS, NEIGHBOURS = 500, 4
MOST_FINGERPRINTS = 1_000_000


def scrambled(keys: np.ndarray) -> np.ndarray:
    """Well-mixed 64-bit numbers, one for each key."""
    mixed = (keys.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(29))


def near_duplicates(schema: Schema, sample: Blocks[Rows]) -> list[tuple[str, str]]:
    """Levels are ranked by the sum of their rows' positions, which their names cannot change."""
    names = [column.name for column in schema.numbers + schema.categories]
    if schema.sparse and len(names) > ALL_PAIRS_COLUMNS:
        return []
    starts = level_starts([len(column.levels) for column in schema.categories])
    totals = sample.sum(_position_totals, starts)
    ranks = np.argsort(np.lexsort((totals, np.repeat(starts[:-1], np.diff(starts)))))
    values = sample.map(_as_numbers, ranks, starts)
    spread = values.sum(_moments)
    if len(names) <= ALL_PAIRS_COLUMNS:
        left, right = np.triu_indices(len(names), 1)
        correlation = values.sum(_all_products, spread)[left, right]
    else:
        order = np.argsort(np.abs(values.sum(_projection, spread)).round(9), kind="stable")
        steps = range(1, NEIGHBOURS + 1)
        left = np.concatenate([order[:-step] for step in steps])
        right = np.concatenate([order[step:] for step in steps])
        correlation = values.sum(_neighbour_products, spread, order)
    close = np.abs(correlation) > NEAR_DUPLICATE
    pairs = np.sort(np.stack([left[close], right[close]], axis=1)).tolist()
    return [(names[first], names[second]) for first, second in sorted(pairs)]


Values = tuple[np.ndarray, np.ndarray]  # (n, columns), and each row's position in the table


def _position_totals(rows: Rows, starts: np.ndarray) -> np.ndarray:
    return level_weights(rows.codes, np.asarray(rows.position) + 1, starts)


def _as_numbers(rows: Rows, ranks: np.ndarray, starts: np.ndarray) -> Values:
    numbers = rows.numbers if isinstance(rows.numbers, np.ndarray) else rows.numbers.toarray()
    return np.hstack([numbers, ranks[rows.codes + (starts[:-1] + 1)]]), np.asarray(rows.position)


def _moments(block: Values) -> Moments:
    return moments(block[0], np.ones(len(block[0])))


def _unit_columns(block: Values, spread: Moments) -> np.ndarray:
    length = np.sqrt(np.where(spread.squares > 0, spread.squares, np.inf))
    unit = (block[0] - spread.mean) / length
    return np.where(np.isnan(unit), 0, unit)


def _all_products(block: Values, spread: Moments) -> np.ndarray:
    unit = _unit_columns(block, spread)
    return unit.T @ unit


def _projection(block: Values, spread: Moments) -> np.ndarray:
    return (scrambled(~block[1]) / 2.0**64 - 0.5) @ _unit_columns(block, spread)


def _neighbour_products(block: Values, spread: Moments, order: np.ndarray) -> np.ndarray:
    unit = _unit_columns(block, spread).take(order, axis=1)
    steps = range(1, NEIGHBOURS + 1)
    return np.concatenate([np.einsum("ij,ij->j", unit[:, :-s], unit[:, s:]) for s in steps])


def repeated_rows(rows: Blocks[Rows], has_test: bool, count: int) -> tuple[int, int]:
    """How many evaluated rows have a twin on the other side, and how many were looked at."""
    prints, fold = joined(rows.collect(_fingerprints, min(1, MOST_FINGERPRINTS / count)))
    evaluated = fold == TEST if has_test else fold >= 0
    ordered = np.sort(prints)
    if not (ordered[1:] == ordered[:-1]).any():
        return 0, int(evaluated.sum())
    side = evaluated.astype(np.int8) if has_test else fold
    _, twins = np.unique(prints, return_inverse=True)
    some_side = np.empty(twins.max() + 1, np.int8)
    some_side[twins] = side
    straddles = np.bincount(twins, side != some_side[twins]) > 0
    return int((straddles[twins] & evaluated).sum()), int(evaluated.sum())


def _fingerprints(rows: Rows, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Equal for rows with the same features and label, so twins are sampled together."""
    prints = patterns(rows.numbers, rows.codes) + scrambled(~rows.label)
    sampled = scrambled(prints) / 2.0**64 <= share
    return prints[sampled], rows.fold[sampled]


def patterns(numbers: Any, codes: np.ndarray) -> np.ndarray:
    """A 64-bit number for each row, equal where rows are."""
    width = numbers.shape[1]
    factors = scrambled(np.arange(width + codes.shape[1])) | np.uint64(1)
    dense = isinstance(numbers, np.ndarray)
    bits = (numbers if dense else numbers.data).view(np.uint64)
    bits = bits ^ (bits >> np.uint64(32))  # a whole number's low bits are all 0
    if dense:
        prints = np.einsum("ij,j->i", bits, factors[:width])
    else:
        running = np.concatenate(
            [np.zeros(1, np.uint64), np.cumsum(bits * factors[numbers.indices])]
        )
        prints = np.diff(running[numbers.indptr])
    return prints + np.einsum("ij,j->i", codes.astype(np.uint64), factors[width:])
