"""What the kinds of term that bend one number share: its values, its gaps, and their scales."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from logitpath.blocks import Blocks, joined
from logitpath.columns.column import MISSING
from logitpath.terms.expression import Expression, gap, number
from logitpath.terms.term import Entry, Term

if TYPE_CHECKING:
    from logitpath.rows.block import Rows


@dataclass
class Curve(Term):
    fill: float  # a gap is taken as this value
    indicator: bool  # and has a coefficient of its own, if training had gaps

    @abstractmethod
    def pieces(self, x: Expression) -> dict[str, Expression]:
        """The curve is a weighted sum of these, by their coefficients' names."""

    def names(self) -> list[str]:
        return [*self._pieces(), *[f"{self.label}={MISSING}"] * self.indicator]

    def entries(self) -> list[Entry]:
        values = [*self._pieces().values(), *[gap(self.label)] * self.indicator]
        return [Entry(value, [slot]) for slot, value in enumerate(values)]

    def _pieces(self) -> dict[str, Expression]:
        return self.pieces(number(self.label, self.fill))


@dataclass(frozen=True)
class Values:
    """One column's different values, rising, and the cases that have each."""

    distinct: np.ndarray
    cases: np.ndarray
    has_gaps: bool

    @classmethod
    def of(cls, rows: Blocks[Rows], position: int, weight_kind: str | None) -> Values:
        return cls.among(*joined(rows.collect(_of_block, position, weight_kind)))

    @classmethod
    def among(cls, values: np.ndarray, cases: np.ndarray) -> Values:
        distinct, cases = _tallied(values, cases)
        known = ~np.isnan(distinct)
        return cls(distinct[known], cases[known], not known.all())

    def within(self, chosen: slice) -> Values:
        return Values(self.distinct[chosen], self.cases[chosen], self.has_gaps)

    def ranked(self, ranks: Sequence[float] | np.ndarray) -> np.ndarray:
        """The values at these places among the sorted cases, from 0; between two, in proportion."""
        below, above = (
            self.distinct[np.searchsorted(self.cases.cumsum(), rounded(ranks), side="right")]
            for rounded in (np.floor, np.ceil)
        )
        return below + (above - below) * np.mod(ranks, 1)

    def quantiles(self, shares: np.ndarray) -> np.ndarray:
        return self.ranked(shares * (self.cases.sum() - 1))


def _of_block(rows: Rows, position: int, weight_kind: str | None) -> tuple[np.ndarray, np.ndarray]:
    return _tallied(rows.numbers[:, position], rows.cases(weight_kind))


def _tallied(values: np.ndarray, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, which = np.unique(values, return_inverse=True)
    return distinct, np.bincount(which, cases, len(distinct))
