"""A restricted cubic spline, straight beyond its outer knots, with the knots and basis of rms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from logitpath.errors import UserError
from logitpath.terms.curve import Curve, Values
from logitpath.terms.expression import Expression, positive
from logitpath.terms.kinds.linear import Linear
from logitpath.terms.term import Grid, Term

if TYPE_CHECKING:
    from logitpath.blocks import Blocks
    from logitpath.columns.column import Column
    from logitpath.params.settings import Scale
    from logitpath.rows.block import Rows
    from logitpath.rows.schema import Schema

USUAL_KNOTS = 4
CROWDED = 0.05  # the share of the cases from which one value, such as 0, moves the knots
FEW_CASES, OUTER_RANK = 100, 5  # with fewer cases, the outer knots are the fifth from each end


@dataclass
class Spline(Curve):
    knots: list[float]

    @classmethod
    def learn(
        cls, columns: list[Column], schema: Schema, rows: Blocks[Rows], settings: Scale
    ) -> list[Term]:
        terms: list[Term] = []
        for column, position in zip(columns, schema.positions(columns), strict=True):
            values = Values.of(rows, position, schema.weight_kind)
            knots = settings.of(column.name).get("knots", USUAL_KNOTS)
            knots = np.unique(_placed(values, knots) if isinstance(knots, int) else knots).tolist()
            if len(knots) < 3 and not {"shape", "knots"} & {*settings.of(column.name)}:
                terms += Linear.learn([column], schema, rows, settings)
                continue
            if len(knots) < 3 or not len(values.distinct):
                raise UserError(
                    f'"{column.name}" has too few different values for a spline. In scale.terms, '
                    "give it the shape linear or bins, or a list of knots."
                )
            fill = float(np.average(values.distinct, weights=values.cases))
            terms.append(cls([column.name], [], [], fill, values.has_gaps, knots))
        return terms

    def pieces(self, x: Expression) -> dict[str, Expression]:
        *inner, before, last = self.knots
        unit = (last - inner[0]) ** -2  # which gives each piece the units of x

        def cube(knot: float, times: float) -> Expression:
            beyond = positive(x + -knot)
            return beyond * beyond * beyond * (times * unit)

        pieces = {self.label: x}
        for count, knot in enumerate(inner, 1):
            # The other two cubes cancel its square and its cube beyond the last knot.
            reach = (last - knot) / (last - before)
            pieces[self.label + "'" * count] = (
                cube(knot, 1) + cube(before, -reach) + cube(last, reach - 1)
            )
        return pieces

    def grid(self, column: str) -> Grid:
        return Grid(knots=self.knots)

    @property
    def bending(self) -> Sequence[int]:
        return range(1, len(self.knots) - 1)


def _placed(values: Values, count: int) -> np.ndarray:
    """At evenly spaced quantiles; a crowded first or last value puts a knot next to itself."""
    if len(values.distinct) <= count + 2:
        return values.distinct[1:-1]
    outer = 0.1 if count == 3 else 0.05 if count <= 6 else 0.025
    crowded = values.cases >= CROWDED * values.cases.sum()
    first, last = crowded[[0, -1]] & ~crowded[1:-1].any()
    fixed = values.distinct[[1] * int(first) + [-2] * int(last)]
    rest = values.within(slice(2 * first, len(values.distinct) - 2 * last))
    count -= len(fixed)
    if count == 1:
        return np.r_[fixed, rest.quantiles(np.array([0.5]))]
    knots = rest.quantiles(np.linspace(0.5 if count == 2 else outer, 1 - outer, count))
    if len(np.unique(knots)) < min(count, 3):
        knots = rest.quantiles(np.linspace(outer, 1 - outer, 2 * count))
    if OUTER_RANK < (cases := rest.cases.sum()) < FEW_CASES:
        low, high = rest.ranked([OUTER_RANK - 1, cases - OUTER_RANK])
        knots[0] = knots[0] if first else low
        knots[count - 1] = knots[count - 1] if last else high
    return np.r_[fixed, knots]
