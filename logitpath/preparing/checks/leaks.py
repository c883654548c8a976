"""Find the columns that give the answer away, by their values or by being blank."""

from typing import Any

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import MISSING
from logitpath.errors import UserError, listed
from logitpath.preparing.checks.repeats import row_moments
from logitpath.preparing.usable import Extent, extent
from logitpath.rows.block import Rows
from logitpath.rows.moments import level_starts
from logitpath.rows.schema import Schema

# The share of the base rate's Brier score that one column must remove, alone and out of sample.
GIVEAWAY_SKILL = 0.8
# Being filled, or being blank, tells when it always means one class, on enough rows for that to
# be beyond chance and to matter.
BEYOND_CHANCE, TELLING_SHARE = 1e-8, 0.05
MOST_BINS, MOST_COUNTS = 30, 10_000_000
GAP, LOWEST, FIRST_BIN = range(3)  # a number's slots


def find_leaks(
    schema: Schema, rows: Blocks[Rows], sample: Blocks[Rows], spread: Extent
) -> dict[str, str]:
    """Each suspect's warning; the target recoded is an error."""
    classes, numbers, categories = len(schema.classes), schema.numbers, schema.categories
    moments = sample.sum(row_moments)
    room = MOST_COUNTS // (max(len(numbers), 1) * classes)
    bins = max(2, min(MOST_BINS, room, int(moments.known.max(initial=0)) // 10))
    sizes = [FIRST_BIN + bins] * len(numbers) + [len(column.levels) for column in categories]
    starts = level_starts(sizes)
    reach = 3 * np.sqrt(moments.squares / np.maximum(moments.known, 1))
    low = np.fmax(spread.low, moments.mean - reach)
    high = np.fmin(spread.high, moments.mean + reach)
    step = np.where(high > low, high - low, 1) / bins
    counts = sample.sum(_class_counts, starts, classes, (spread.low, low, step), bins)

    columns = numbers + categories
    totals = counts[: starts[1]].sum(axis=0)
    by_value = _skill(counts, totals, starts[:-1]) > GIVEAWAY_SKILL
    gap_slots = [GAP] * len(numbers) + [
        len(column.levels) - 1 if MISSING in column.levels[-1:] else -1 for column in categories
    ]
    blank = counts[starts[:-1] + 1 + gap_slots]
    both = np.stack([blank, totals - blank], axis=1)
    skill = _skill(both.reshape(-1, classes), totals, 2 * np.arange(len(columns)))
    by_gaps = (skill > GIVEAWAY_SKILL) | _one_sided(both, totals).any(axis=1)

    # Few rows make the skill uncertain, and then all columns are cheap to look at.
    suspects = np.flatnonzero(by_value | by_gaps | (totals.sum() < 50))
    if copies := [columns[i].name for i in _recoded(rows, suspects, len(numbers), classes)]:
        verb = "are" if copies[1:] else "is"
        raise UserError(
            f'{listed(copies)} {verb} the target "{schema.target}" recoded, '
            "with one value for each class, which a model would only copy. List such columns in "
            "prepare.drop or, if one holds the rows' weights, name it in prepare.weight."
        )
    return {
        columns[index].name: "leak_by_gaps" if by_gaps[index] else "leak_by_value"
        for index in np.flatnonzero(by_value | by_gaps)
        if columns[index].name != schema.offset
    }


def _class_counts(
    rows: Rows, starts: np.ndarray, classes: int, grid: tuple[np.ndarray, ...], bins: int
) -> np.ndarray:
    """(slots, classes): the rows of each class in each column's each bin or level."""
    lowest, low, step = grid
    width, first = len(low), starts[:-1] + 1

    def slots(values: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
        place = np.clip((values - low[columns]) / step[columns], 0, bins - 1) + FIRST_BIN
        place = np.where(values == lowest[columns], LOWEST, np.nan_to_num(place, nan=GAP))
        return place.astype(int) + first[:width][columns]

    def count(slot: np.ndarray, row: Any) -> np.ndarray:
        cells = slot * classes + rows.label[row]
        cases = np.broadcast_to(rows.weight[row], cells.shape).ravel()
        return np.bincount(cells.ravel(), cases, starts[-1] * classes).reshape(-1, classes)

    if isinstance(rows.numbers, np.ndarray):
        both = np.hstack([slots(rows.numbers, slice(None)), rows.codes + first[width:]])
        return count(both, np.s_[:, None])
    stored = rows.numbers.tocoo()
    counts = count(slots(stored.data, stored.col), stored.row)
    zeros = np.bincount(rows.label, rows.weight, classes) - np.add.reduceat(counts, starts[:-1])
    counts[slots(np.zeros(width), slice(None))] += zeros
    return counts


def _skill(counts: np.ndarray, totals: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Of predicting each row's class from the other rows in its slot, and one row of the prior."""
    prior = totals / totals.sum()
    used = np.flatnonzero(counts.any(axis=1))
    within = counts[used]
    size, votes = within.sum(axis=1), within + prior
    # A row of class k is given (votes - eₖ) / size, so it is off by (votes - (size + 1) eₖ) / size.
    errors = size * ((votes**2).sum(axis=1) + (size + 1) ** 2)
    errors = (errors - 2 * (size + 1) * (within * votes).sum(axis=1)) / size**2
    column = np.searchsorted(starts, used, side="right") - 1
    return 1 - np.bincount(column, errors, len(starts)) / (totals.sum() * (1 - prior @ prior))


def _one_sided(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    size = counts.sum(axis=-1)
    chance = (totals / totals.sum())[counts.argmax(axis=-1)] ** size
    pure = counts.max(axis=-1) == size
    return pure & (chance < BEYOND_CHANCE) & (size >= TELLING_SHARE * totals.sum())


def _class_extents(
    rows: Rows, numbers: np.ndarray, categories: np.ndarray, classes: int
) -> tuple[Extent, ...]:
    values = rows.numbers[:, numbers]
    values = values if isinstance(values, np.ndarray) else values.toarray()
    values = np.hstack([np.nan_to_num(values, nan=np.inf), rows.codes[:, categories]])
    return tuple(extent(values[rows.label == k]) for k in range(classes))


def _recoded(rows: Blocks[Rows], suspects: np.ndarray, width: int, classes: int) -> np.ndarray:
    """Those where each class has one value, and no two the same."""
    if not len(suspects):
        return suspects
    numbers, categories = suspects[suspects < width], suspects[suspects >= width] - width
    extents = rows.sum(_class_extents, numbers, categories, classes)
    single = np.all([each.low == each.high for each in extents], axis=0)
    values = np.sort([each.low for each in extents], axis=0)
    return suspects[single & (values[1:] != values[:-1]).all(axis=0)]
