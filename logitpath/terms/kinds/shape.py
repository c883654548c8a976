"""A shape that was learnt from the target, as one design column, so that the fit only sizes it.

With several classes it has up to one column for each class but one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitpath.terms.expression import Expression
from logitpath.terms.kinds.polyline import Polyline
from logitpath.terms.term import Entry, Grid, Term, one_way


@dataclass
class Shape(Term):
    of: Term
    # For each design column, the coefficients of `of` that make it, with mean 0 and SD 1.
    heights: list[list[float]]

    @property
    def learnt(self) -> bool:
        return True

    def names(self) -> list[str]:
        word = "smooth" if isinstance(self.of, Polyline) else "bins"
        name = f"{word}({self.label})"
        return [name + "'" * at for at in range(len(self.heights))]

    def entries(self) -> list[Entry]:
        return [Entry(self.of.effect(each, 0.0), [at]) for at, each in enumerate(self.heights)]

    def effect(self, coef: Sequence[float], average: float) -> Expression:
        heights = np.reshape(self.heights, (len(coef), len(self.of.names())))
        return self.of.effect((np.array(coef) @ heights).tolist(), 0.0)

    def bounds(self, trend: str) -> tuple[list[float], list[float]]:
        """The heights already follow the trend, so they must only not be turned over."""
        return one_way("up", [True] * len(self.heights))

    def grid(self, column: str) -> Grid:
        return self.of.grid(column)
