"""An interaction: the product of each of one term's design columns with each of another's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from logitpath.errors import UserError
from logitpath.terms.expression import ONE, Expression
from logitpath.terms.term import AVERAGE, NOTHING, Entry, Grid, Term

MOST_COEFFICIENTS = 100_000


@dataclass
class Pair(Term):
    factors: list[Term]

    @classmethod
    def of(cls, first: Term, second: Term) -> Pair:
        """A gap's indicator takes no part: few rows would lie behind each of its products."""
        pair = cls([first.label, second.label], [], [], [_filled(first), _filled(second)])
        if len(first.names()) * len(second.names()) > MOST_COEFFICIENTS:
            raise UserError(
                f"The pair {pair.label} would have over {MOST_COEFFICIENTS:,} coefficients. Take "
                "it out of scale.pairs, or merge some levels."
            )
        return pair

    def names(self) -> list[str]:
        return [":".join(both) for both in product(*(term.names() for term in self.factors))]

    def entries(self) -> list[Entry]:
        width, entries = len(self.factors[1].names()), []
        for one, other in product(*(term.entries() for term in self.factors)):
            slots = [
                a * width + b if min(a, b) >= 0 else NOTHING
                for a, b in product(one.slots, other.slots)
            ]
            entries.append(Entry(one.value * other.value, slots, _joint_key(one, other)))
        # A level that the model does not name leaves the whole pair at its average.
        one, other = (term.entries()[0] for term in self.factors)
        unknown = [
            AVERAGE if AVERAGE in both else NOTHING for both in product(one.slots, other.slots)
        ]
        if AVERAGE in unknown:
            entries.append(Entry(ONE, unknown, _joint_key(one, other)))
        return entries

    def grid(self, column: str) -> Grid:
        return self.factors[self.columns.index(column)].grid(column)

    @property
    def bending(self) -> Sequence[int]:
        first, second = self.factors
        both = product(range(len(first.names())), range(len(second.names())))
        return [at for at, (a, b) in enumerate(both) if a in first.bending or b in second.bending]


def _filled(term: Any) -> Term:
    return replace(term, indicator=False) if getattr(term, "indicator", False) else term


def _joint_key(one: Entry, other: Entry) -> Expression | None:
    if one.key is None or other.key is None:
        return one.key or other.key
    return one.key * len(other.slots) + other.key
