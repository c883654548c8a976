"""A straight line through a number. A gap is filled with the mean, and has an indicator."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from logitpath.columns.column import MISSING, Column
from logitpath.rows.moments import number_moments
from logitpath.terms.expression import gap, number
from logitpath.terms.term import FEWEST_ROWS, Entry, Term, one_way

if TYPE_CHECKING:
    from logitpath.blocks import Blocks
    from logitpath.params.settings import Scale
    from logitpath.rows.block import Rows
    from logitpath.rows.schema import Schema


@dataclass
class Linear(Term):
    slope: bool  # False where the column tells something only by being blank or filled
    indicator: bool  # whether training had gaps

    @classmethod
    def learn(
        cls, columns: list[Column], schema: Schema, rows: Blocks[Rows], settings: Scale
    ) -> list[Linear]:
        found = rows.sum(number_moments, schema.positions(columns))
        terms = []
        described = (array.tolist() for array in vars(found).values())
        for column, known, gaps, mean, squares in zip(columns, *described, strict=True):
            share, std = gaps / (known + gaps), math.sqrt(squares / (known + gaps))
            slope = not gaps or (squares > 0 and known >= FEWEST_ROWS)
            means = [mean] * slope + [share] * (gaps > 0)
            stds = [std] * slope + [math.sqrt(share * (1 - share))] * (gaps > 0)
            terms.append(cls([column.name], means, stds, slope, gaps > 0))
        return terms

    def names(self) -> list[str]:
        return [self.label] * self.slope + [f"{self.label}={MISSING}"] * self.indicator

    def bounds(self, trend: str) -> tuple[list[float], list[float]]:
        return one_way(trend, [True] * self.slope + [False] * self.indicator)

    def entries(self) -> list[Entry]:
        line = [Entry(number(self.label, self.mean[0]), [0])] if self.slope else []
        return [*line, Entry(gap(self.label), [len(line)])] if self.indicator else line
