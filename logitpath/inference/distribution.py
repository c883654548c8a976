"""How the training rows lie over one column, class by class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from logitpath.blocks import Blocks, joined
from logitpath.columns.column import MISSING, Column
from logitpath.rows.block import Rows
from logitpath.rows.schema import Schema
from logitpath.terms.term import FEWEST_ROWS


@dataclass(frozen=True)
class Distribution:
    values: np.ndarray  # the different numbers or level codes, rising, and then each kind of gap
    is_gap: np.ndarray
    cases: np.ndarray  # (values, classes)
    weights: np.ndarray  # differs from `cases` only under sampling weights

    @classmethod
    def of(cls, rows: Blocks[Rows], column: Column, schema: Schema) -> "Distribution":
        (at,) = schema.positions([column])
        parts = rows.collect(_of_block, column.kind, at, len(schema.classes), schema.weight_kind)
        values, cases, weights = parts[0] if len(parts) == 1 else _merged(*joined(parts))
        gap_code = column.levels.index(MISSING) if MISSING in column.levels else np.nan
        return cls(values, np.isnan(values) | (values == gap_code), cases, weights)

    @cached_property
    def known(self) -> "Distribution":
        arrays = self.values, self.is_gap, self.cases, self.weights
        return Distribution(*(array[~self.is_gap] for array in arrays))

    @property
    def is_personal(self) -> np.ndarray:
        """Numbers that too few rows have to be named. A flag's 0 and 1 are no one's."""
        return (self.cases.sum(axis=1) < FEWEST_ROWS) & ~np.isin(self.values, (0, 1))

    def quantiles(self, shares: Any, of: slice = slice(None)) -> np.ndarray:
        """Of some classes, as R's `quantile` gives them for the rows written out."""
        cases, weights = (a[:, of].sum(axis=1) for a in (self.cases, self.weights))
        ends = weights.cumsum() * (cases.sum() / weights.sum())
        ranks = np.multiply(shares, cases.sum() - 1)
        below, above = (
            self.values[np.searchsorted(ends, rounded(ranks) + 1e-6).clip(max=len(ends) - 1)]
            for rounded in (np.floor, np.ceil)
        )
        return below + (above - below) * (ranks % 1)


def cells(rows: Any, kind: str, at: int) -> np.ndarray:
    """One column's numbers, or its codes, as floats."""
    own = (rows.numbers if kind == "number" else rows.codes)[:, at : at + 1]
    return (own if isinstance(own, np.ndarray) else own.toarray())[:, 0] + 0.0


def _of_block(
    rows: Rows, kind: str, at: int, n_classes: int, weight_kind: str | None
) -> tuple[np.ndarray, ...]:
    is_class = rows.label[:, None] == np.arange(n_classes)
    cases, weights = (is_class * each[:, None] for each in (rows.cases(weight_kind), rows.weight))
    return _merged(cells(rows, kind, at), cases, weights)


def _merged(values: np.ndarray, *amounts: np.ndarray) -> tuple[np.ndarray, ...]:
    # By their bits, which tell one gap code from another.
    bits, which = np.unique(values.view(np.int64), return_inverse=True)
    order = np.argsort(bits.view(float), kind="stable")
    sums = (np.array([np.bincount(which, a, len(bits)) for a in each.T]).T for each in amounts)
    return bits.view(float)[order], *(each[order] for each in sums)
