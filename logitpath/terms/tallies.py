"""Passes that count the rows in bands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from logitpath.columns.gaps import gap_places
from logitpath.columns.values import gap_codes
from logitpath.terms.expression import Expression, evaluate, lookup, places_of, stacked

if TYPE_CHECKING:
    from logitpath.blocks import Blocks
    from logitpath.columns.column import Column
    from logitpath.rows.block import Rows
    from logitpath.rows.schema import Schema
    from logitpath.terms.term import Term


def gaps_seen(
    columns: list[Column], schema: Schema, rows: Blocks[Rows]
) -> list[tuple[list[float], bool]]:
    """For each number, the gap codes that these rows have, and whether they have other gaps."""
    codes = [gap_codes(column) for column in columns]
    found = rows.sum(_gap_counts, schema.positions(columns), list(map(len, codes)))
    return [
        ([code for code, count in zip(own, counts[1:], strict=True) if count], bool(counts[0]))
        for own, counts in zip(codes, found, strict=True)
    ]


def _gap_counts(rows: Rows, positions: list[int], sizes: list[int]) -> tuple[np.ndarray, ...]:
    absent = np.isnan(rows.numbers).T
    return tuple(
        np.bincount(gap_places(rows.numbers[absent[at], at]) + 1, minlength=size + 1)
        for at, size in zip(positions, sizes, strict=True)
    )


def slots(terms: Sequence[Term], schema: Schema) -> list[Expression]:
    """To `evaluate`: each row's band in each term, or for none the number of its bands."""
    places, found = places_of(schema.columns), []
    for term in terms:
        (entry,), size = term.entries(), len(term.names())
        found.append(
            stacked([lookup(entry.key, [s if s >= 0 else size for s in entry.slots])], places)
        )
    return found


def class_counts(terms: Sequence[Term], schema: Schema, rows: Blocks[Rows]) -> Sequence[np.ndarray]:
    """For each term, (bands + 1, classes): the weight in each band, and last in none."""
    sizes = [len(term.names()) + 1 for term in terms]
    return rows.sum(_class_counts, slots(terms, schema), sizes, len(schema.classes))


def _class_counts(
    rows: Rows, keys: list[Expression], sizes: list[int], n_classes: int
) -> tuple[np.ndarray, ...]:
    cells = (evaluate(key, rows)[:, 0] * n_classes + rows.label for key in keys)
    return tuple(
        np.bincount(own, rows.weight, size * n_classes).reshape(size, n_classes).astype(float)
        for own, size in zip(cells, sizes, strict=True)
    )
