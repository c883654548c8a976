"""What every kind of term provides. To add a kind, write its file and list it in `kinds`."""

from __future__ import annotations

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple

from logitpath.terms.expression import Expression, lookup

if TYPE_CHECKING:
    from logitpath.blocks import Blocks
    from logitpath.columns.column import Column
    from logitpath.params.settings import Scale
    from logitpath.rows.block import Rows
    from logitpath.rows.schema import Schema

# Slots besides the term's own coefficients: add nothing, or the term's average in training.
NOTHING, AVERAGE = -1, -2
MOST_DENSE = 50  # coefficients; a larger term's design columns are kept sparse
FEWEST_ROWS = 5  # what fewer rows share could be traced to a person, so no model stores it


class Entry(NamedTuple):
    """In each row, `value` multiplies the term's coefficient `slots[key]`, or its only slot."""

    value: Expression
    slots: Sequence[int]
    key: Expression | None = None


class Grid(NamedTuple):
    """Where a term's effect changes along one column, for drawing it."""

    cuts: Sequence[float] = ()  # it is flat between these
    knots: Sequence[float] = ()  # it bends at these
    groups: Sequence[Sequence[str]] = ()  # levels that share an effect
    codes: Sequence[float] = ()  # gap codes with an effect of their own


@dataclass
class Term(ABC):
    """Its fields are what the model file stores of it, so they hold plain JSON values."""

    columns: list[str]
    # Of each design column, over the training rows.
    mean: list[float]
    std: list[float]

    @classmethod
    def learn(
        cls, columns: list[Column], schema: Schema, rows: Blocks[Rows], settings: Scale
    ) -> Sequence[Term]:
        """The terms of all the columns of this kind, in as few passes as for one.

        It may leave `mean` and `std` empty, to have them measured.
        """
        raise NotImplementedError

    @abstractmethod
    def names(self) -> list[str]:
        """Of its coefficients."""

    @abstractmethod
    def entries(self) -> list[Entry]:
        """Its basis. No two entries of a row share a slot."""

    @property
    def label(self) -> str:
        return ":".join(self.columns)

    @property
    def sparse(self) -> bool:
        return len(self.mean or self.names()) > MOST_DENSE

    @property
    def pool(self) -> int:
        """The slot that fits the rows which score as AVERAGE."""
        return NOTHING

    @property
    def bending(self) -> Sequence[int]:
        """The coefficients without which it is a straight line."""
        return ()

    @property
    def learnt(self) -> bool:
        """Whether the target chose its shape, so that no test of its coefficients is valid."""
        return False

    def grid(self, column: str) -> Grid:
        return Grid()

    def bounds(self, trend: str) -> tuple[list[float], list[float]]:
        """The least and most of each coefficient, for it to go only up or only down."""
        raise NotImplementedError

    def penalties(self, standardize: bool) -> list[float]:
        """The penalty applies to each coefficient times this."""
        return [std if standardize and std > 0 else 1.0 for std in self.std]

    def effect(self, coef: Sequence[float], average: float) -> Expression:
        """What the term adds to one score: all that an export needs to print."""
        by_slot = [*coef, average, 0.0]
        parts = (e.value * lookup(e.key, [by_slot[s] for s in e.slots]) for e in self.entries())
        return reduce(operator.add, parts)


def one_way(trend: str, is_bound: Sequence[bool]) -> tuple[list[float], list[float]]:
    """Bounds that give some coefficients the sign of the trend. For auto, either sign will do."""
    is_bound = [bound and trend != "auto" for bound in is_bound]
    ends = [0.0 if bound else math.inf for bound in is_bound], [math.inf] * len(is_bound)
    below, above = ends if trend == "up" else ends[::-1]
    return [-end for end in below], above
