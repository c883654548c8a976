"""Choose the features, and the other columns worth keeping for subgroups."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from logitpath.blocks import Blocks
from logitpath.columns.column import MISSING, Column
from logitpath.errors import UserError
from logitpath.limits import MAX_MAGNITUDE, MAX_SUBGROUPS
from logitpath.preparing.guessing.columns import Table
from logitpath.preparing.personal import IDENTIFIER, RECURRING, identifying
from logitpath.preparing.placing import Placed
from logitpath.preparing.usable import CONSTANT, EMPTY, RESTATES, Extent, summarise, useless_numbers
from logitpath.record import Record
from logitpath.rows.block import Rows


class Chosen(NamedTuple):
    columns: list[Column]
    spare: list[Column]
    rows: Blocks[Rows]  # with only those
    spread: Extent  # of the columns that are numbers


def choose_features(
    table: Table, rows: Blocks[Rows], placed: Placed, restated: list[int], record: Record
) -> Chosen:
    numbers, categories, roles = table.numbers, table.categories, table.roles
    spread, level_counts = summarise(rows, list(categories.values()))
    count, sparse = placed.table_rows, table.sparse_width > 0
    useless = useless_numbers(rows, list(numbers.values()), spread, count, sparse)
    reasons = {index: useless[place] for place, index in enumerate(numbers) if place in useless}
    for (index, column), counts in zip(categories.items(), level_counts, strict=True):
        if np.count_nonzero(counts) == 1:
            reasons[index] = EMPTY if column.levels[counts.argmax()] == MISSING else CONSTANT
        elif index in roles.insisted:  # the others were looked at as they were read
            words = Counter(dict(zip(column.levels, counts.tolist(), strict=True)))
            reasons |= {index: why} if (why := identifying(column.name, words)) else {}
    reasons |= dict.fromkeys(restated, RESTATES)
    optional = roles.candidates - roles.insisted
    table.left_out |= {index: reason for index, reason in reasons.items() if index in optional}
    features = roles.candidates - table.left_out.keys()
    if sparse:  # indices usually start at 1
        table.left_out.pop(1, None)

    _say_left_out(table, record)
    if features <= {roles.offset}:
        raise UserError(
            "No column is left to predict from. See prepare.features and prepare.drop, and "
            "whether the file needs prepare.separator."
        )
    personal = {index for index, reason in reasons.items() if reason in (IDENTIFIER, RECURRING)}
    if named := [categories[index].name for index in sorted(personal & features & {*categories})]:
        record.warn("identifier_kept", columns=named)

    is_number, is_category = (np.isin(list(kind), list(features)) for kind in (numbers, categories))
    if (huge := is_number & (np.fmax(-spread.low, spread.high) > MAX_MAGNITUDE)).any():
        raise UserError(
            f'Column "{list(numbers.values())[huge.argmax()].name}" holds numbers beyond '
            f"{MAX_MAGNITUDE:g}. Rescale it or, if they stand for gaps, use prepare.missing."
        )
    others = np.flatnonzero(~is_number & ~np.isin(list(numbers), list(personal)) & (not sparse))
    others = others[rows.sum(_has_many_values, others) == 0] if len(others) else others
    few = [len(c.levels) <= MAX_SUBGROUPS and i not in personal for i, c in categories.items()]
    other_categories = np.flatnonzero(~is_category & np.array(few, bool))
    places = np.flatnonzero(is_number), np.flatnonzero(is_category), others, other_categories
    spare = [*np.take(list(numbers), others), *np.take(list(categories), other_categories)]
    typed = numbers | categories
    columns = [typed[index] for index in sorted(features & typed.keys())]
    kept = rows.map(_only_selected, places)
    return Chosen(columns, [typed[index] for index in spare], kept, spread.of(places[0]))


def _say_left_out(table: Table, record: Record) -> None:
    by_reason = defaultdict(list)
    for index, reason in sorted(table.left_out.items()):
        by_reason[IDENTIFIER if reason == RECURRING else reason].append(table.names[index])
    for reason, names in sorted(by_reason.items()):
        record.note(f"left_out_{reason}", columns=names)
    recurring = [table.names[i] for i, why in sorted(table.left_out.items()) if why == RECURRING]
    if recurring and table.roles.group is None:
        record.warn("identifier_recurs", columns=recurring)


def _has_many_values(rows: Rows, columns: np.ndarray) -> np.ndarray:
    ordered = np.sort(rows.numbers[:, columns], axis=0)
    return ((ordered[1:] > ordered[:-1]).sum(axis=0) >= MAX_SUBGROUPS).astype(int)


def _only_selected(rows: Rows, places: tuple[np.ndarray, ...]) -> Rows:
    """The places of the numbers and of the codes that are features, then of the spare ones."""

    def columns(array: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        if len(chosen) == array.shape[1]:
            return array
        return array.take(chosen, axis=1) if isinstance(array, np.ndarray) else array[:, chosen]

    numbers, codes, *spare = map(columns, [rows.numbers, rows.codes] * 2, places)
    kept = np.hstack(spare, dtype=float) if any(array.shape[1] for array in spare) else None
    return replace(rows, numbers=numbers, codes=codes, spare=kept)
