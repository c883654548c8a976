"""A straight line through a number's natural logarithm."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from logitpath.errors import UserError
from logitpath.terms.curve import Curve, Values
from logitpath.terms.expression import Expression, log, positive
from logitpath.terms.term import one_way

if TYPE_CHECKING:
    from logitpath.blocks import Blocks
    from logitpath.columns.column import Column
    from logitpath.params.settings import Scale
    from logitpath.rows.block import Rows
    from logitpath.rows.schema import Schema


@dataclass
class Logarithm(Curve):
    floor: float  # a power of ten well below all training values; anything lower counts as this

    @classmethod
    def learn(
        cls, columns: list[Column], schema: Schema, rows: Blocks[Rows], settings: Scale
    ) -> list[Logarithm]:
        terms = []
        for column, position in zip(columns, schema.positions(columns), strict=True):
            values = Values.of(rows, position, schema.weight_kind)
            if not len(values.distinct) or values.distinct[0] <= 0:
                raise UserError(
                    f'"{column.name}" has values of 0 or less, which have no logarithm. In '
                    "scale.terms, give it the shape spline or smooth."
                )
            fill = math.exp(np.average(np.log(values.distinct), weights=values.cases))
            floor = 10.0 ** (math.floor(math.log10(values.distinct[0])) - 1)
            terms.append(cls([column.name], [], [], fill, values.has_gaps, floor))
        return terms

    def bounds(self, trend: str) -> tuple[list[float], list[float]]:
        return one_way(trend, [True] + [False] * self.indicator)

    def pieces(self, x: Expression) -> dict[str, Expression]:
        return {f"log({self.label})": log(positive(x + -self.floor) + self.floor)}
