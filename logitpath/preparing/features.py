"""Choose the features, and the other columns worth keeping for subgroups."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import MISSING
from logitpath.errors import UserError, listed
from logitpath.limits import MAX_MAGNITUDE, MAX_SUBGROUPS
from logitpath.preparing.guessing.columns import Table
from logitpath.preparing.placing import Placed
from logitpath.preparing.usable import CONSTANT, EMPTY, Extent, summarise, useless_numbers
from logitpath.record import Record
from logitpath.rows.block import Rows


class Selection(NamedTuple):
    """Positions in a block's numbers and codes."""

    numbers: np.ndarray
    categories: np.ndarray
    spare_numbers: np.ndarray
    spare_categories: np.ndarray


def choose_features(
    table: Table, rows: Blocks[Rows], placed: Placed, record: Record
) -> tuple[Selection, Extent, list[np.ndarray]]:
    """The features and the spare columns; and the features' extents and level counts."""
    numbers, categories, roles = table.types.numbers, table.types.categories, table.roles
    spread, level_counts = summarise(rows, list(categories.values()))
    count, sparse = placed.table_rows, table.sparse_width > 0
    useless = useless_numbers(rows, list(numbers.values()), spread, count, sparse)
    reasons = {index: useless[place] for place, index in enumerate(numbers) if place in useless}
    for (index, column), counts in zip(categories.items(), level_counts, strict=True):
        if np.count_nonzero(counts) == 1:
            reasons[index] = EMPTY if column.levels[counts.argmax()] == MISSING else CONSTANT
    optional = roles.candidates - roles.insisted
    table.left_out |= {index: reason for index, reason in reasons.items() if index in optional}
    features = roles.candidates - table.left_out.keys()
    if sparse:  # indices usually start at 1
        table.left_out.pop(1, None)

    for reason in sorted(set(table.left_out.values())):
        names = [table.names[i] for i, why in sorted(table.left_out.items()) if why == reason]
        record.note(f"Left out as {reason}: {listed(names)}. prepare.features overrides that.")
    if not features:
        raise UserError(
            "No column is left to predict from. See prepare.features and prepare.drop, and "
            "whether the file needs prepare.separator."
        )

    is_number, is_category = (np.isin(list(kind), list(features)) for kind in (numbers, categories))
    if (huge := is_number & (np.fmax(-spread.low, spread.high) > MAX_MAGNITUDE)).any():
        raise UserError(
            f'Column "{list(numbers.values())[huge.argmax()].name}" holds numbers beyond '
            f"{MAX_MAGNITUDE:g}. Rescale it or, if they stand for gaps, use prepare.missing."
        )
    others = np.flatnonzero(~is_number & (not sparse))
    few_levels = np.array(
        [len(column.levels) <= MAX_SUBGROUPS for column in categories.values()], bool
    )
    selection = Selection(
        np.flatnonzero(is_number),
        np.flatnonzero(is_category),
        others[rows.sum(_has_many_values, others) == 0] if len(others) else others,
        np.flatnonzero(~is_category & few_levels),
    )
    return selection, spread.of(selection.numbers), [level_counts[i] for i in selection.categories]


def _has_many_values(rows: Rows, columns: np.ndarray) -> np.ndarray:
    ordered = np.sort(rows.numbers[:, columns], axis=0)
    return ((ordered[1:] > ordered[:-1]).sum(axis=0) >= MAX_SUBGROUPS).astype(int)


def only_selected(rows: Rows, selection: Selection) -> Rows:
    def columns(array: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        if len(chosen) == array.shape[1]:
            return array
        return array.take(chosen, axis=1) if isinstance(array, np.ndarray) else array[:, chosen]

    numbers, codes, *spare = map(columns, [rows.numbers, rows.codes] * 2, selection)
    kept = np.hstack(spare, dtype=float) if any(array.shape[1] for array in spare) else None
    return replace(rows, numbers=numbers, codes=codes, spare=kept)
