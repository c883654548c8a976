"""An indicator for each level of a category but its reference."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from logitpath.columns.column import MISSING, OTHER, Column
from logitpath.rows.moments import level_totals
from logitpath.terms.expression import ONE, level
from logitpath.terms.term import AVERAGE, FEWEST_ROWS, NOTHING, Entry, Term

if TYPE_CHECKING:
    from logitpath.blocks import Blocks
    from logitpath.params.settings import Scale
    from logitpath.rows.block import Rows
    from logitpath.rows.schema import Schema

FEW_LEVELS = 20  # Up to here each level means something, however rare, and none is pooled.
# A model cannot tell a pooled level from a new one, since it names neither. Both get the pool's
# effect where that rests on this many rows, and otherwise the column's average.
STEADY_POOL = 50


@dataclass
class Levels(Term):
    reference: str | None
    levels: list[str]  # with a coefficient each; OTHER stands for those pooled
    pooled: int = 0  # how many levels
    steady_pool: bool = False

    @classmethod
    def learn(
        cls, columns: list[Column], schema: Schema, rows: Blocks[Rows], settings: Scale
    ) -> list[Levels]:
        totals = level_totals(columns, schema, rows)
        return [cls.of(column, *both) for column, both in zip(columns, totals, strict=True)]

    @classmethod
    def of(cls, column: Column, weights: list[float], counts: list[float]) -> Levels:
        seen = {name: n for name, n in zip(column.levels, counts, strict=True) if n}
        rare = {name for name, n in seen.items() if n < FEWEST_ROWS} - {MISSING, column.reference}
        rare = rare if len(column.levels) > FEW_LEVELS else set()
        total, shares = sum(weights), dict.fromkeys((n for n in seen if n not in rare), 0.0)
        for name, weight in zip(column.levels, weights, strict=True):
            if name in seen:
                fitted_as = OTHER if name in rare else name
                shares[fitted_as] = min(1, shares.get(fitted_as, 0) + weight / total)
        reference = min(shares, key=lambda name: (name != column.reference, name == MISSING))
        del shares[reference]
        std = [math.sqrt(share * (1 - share)) for share in shares.values()]
        steady = sum(seen[name] for name in rare) >= STEADY_POOL
        return cls([column.name], [*shares.values()], std, reference, [*shares], len(rare), steady)

    def names(self) -> list[str]:
        return [f"{self.label}={name}" for name in self.levels]

    @property
    def named(self) -> list[str]:
        """The levels that a model may name."""
        every = ([] if self.reference is None else [self.reference]) + self.levels
        return [name for name in every if not (self.pooled and name == OTHER)]

    def entries(self) -> list[Entry]:
        named = self.levels + ([] if self.reference is None else [self.reference])
        key = level(self.label, {name: at for at, name in enumerate(named)}, len(self.levels) + 1)
        unnamed = self.pool if self.steady_pool else AVERAGE
        return [Entry(ONE, [*range(len(self.levels)), NOTHING, unnamed], key)]

    @property
    def pool(self) -> int:
        return self.levels.index(OTHER) if self.pooled and OTHER in self.levels else NOTHING
