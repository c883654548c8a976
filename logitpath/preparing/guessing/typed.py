"""From a piece's cells to numbers and codes, once each column's type is known."""

from dataclasses import dataclass, field

import numpy as np

from logitpath.columns.column import Column
from logitpath.columns.series import parse_numbers
from logitpath.columns.values import gap_codes, stray_message
from logitpath.errors import UserError
from logitpath.preparing.guessing.cells import Cells


@dataclass
class Types:
    """Columns by their position in the table, in that order."""

    numbers: dict[int, Column] = field(default_factory=dict)
    categories: dict[int, Column] = field(default_factory=dict)
    codes: dict[int, dict[str, int]] = field(default_factory=dict)  # of each word; the target's too


def numbers_of(
    cells: Cells, columns: dict[int, Column], kept: np.ndarray | bool = True
) -> np.ndarray:
    """(columns, rows). A stray word in a kept row is refused."""
    plain, words = cells.plain, cells.words
    indices = np.fromiter(columns, int)
    if np.array_equal(indices, plain.columns) and not any(c.missing for c in columns.values()):
        return plain.values
    numbers = np.empty((len(indices), len(cells.lines)))
    _, into, out_of = np.intersect1d(indices, plain.columns, return_indices=True)
    numbers[into] = plain.values[out_of]

    shared, into, out_of = np.intersect1d(indices, words.columns, return_indices=True)
    with_commas = [index for index in shared.tolist() if columns[index].decimal == ","]
    values = np.where(np.isin(words.column, with_commas), words.comma, words.point)
    for index in shared.tolist():
        if columns[index].date_format:
            span = words.span(index)
            values[span] = parse_numbers(words.text[span], columns[index])
    numbers[into] = values[words.entries[out_of]]

    if (stray := np.isinf(numbers[into]) & kept).any():
        row, place = np.argwhere(stray.T)[0].tolist()
        word = words.text[int(words.entries[out_of[place], row])]
        raise UserError(
            f"{cells.row_name(row)}: {stray_message(columns[shared[place]], word)} Correct it, add "
            "it to prepare.missing, or list the column in prepare.categorical or prepare.drop."
        )
    if columns and (gaps := gap_codes(next(iter(columns.values())))):
        numbers[np.isin(numbers, gaps)] = np.nan
    return numbers


def codes_of(cells: Cells, codes: dict[int, dict[str, int]]) -> np.ndarray:
    """(columns, rows)."""
    words = cells.words
    chosen = np.flatnonzero(np.isin(words.column, list(codes)))
    pairs = zip(words.column[chosen].tolist(), words.text.gather(chosen).to_list(), strict=True)
    by_entry = np.zeros(len(words.column), np.int32)
    by_entry[chosen] = [codes[column][text] for column, text in pairs]
    return by_entry[words.entries[np.searchsorted(words.columns, list(codes))]]
