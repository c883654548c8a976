"""Bands of a number, or groups of levels, with a coefficient each. Shapes are made of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from logitpath.columns.column import MISSING
from logitpath.columns.values import number_text
from logitpath.terms.expression import ONE, Expression, bin_of, coded, gap, level, number
from logitpath.terms.term import NOTHING, Entry, Grid, Term


@dataclass
class Bands(Term):
    cuts: list[float]  # a value on a cut belongs to the band above
    codes: list[float]  # the gap codes that training had, each in a band of its own
    gaps: bool  # whether it had other gaps

    def names(self) -> list[str]:
        return self.range_names() + self.gap_names()

    def range_names(self, shown: Callable[[float], str] = number_text) -> list[str]:
        name, cuts = self.label, list(map(shown, self.cuts))
        if not cuts:
            return [name]
        between = (f"{low}≤{name}<{high}" for low, high in pairwise(cuts))
        return [f"{name}<{cuts[0]}", *between, f"{name}≥{cuts[-1]}"]

    def gap_names(self) -> list[str]:
        texts = [MISSING] * self.gaps + list(map(number_text, self.codes))
        return [f"{self.label}={text}" for text in texts]

    def key(self) -> Expression:
        """Counts the ranges, then a plain gap, then each code. A gap starts in the last range."""
        key = bin_of(self.filled(), self.cuts) + gap(self.label)
        for at, code in enumerate(self.codes, 1):
            key += coded(self.label, code) * at
        return key

    def filled(self) -> Expression:
        return number(self.label, self.cuts[-1] if self.cuts else 0.0)

    def gap_slots(self, first: int, unseen: int = NOTHING) -> list[int]:
        own = range(first, first + self.gaps + len(self.codes))
        return [*own] if self.gaps else [unseen, *own]

    def entries(self) -> list[Entry]:
        ranges = len(self.cuts) + 1
        return [Entry(ONE, [*range(ranges), *self.gap_slots(ranges)], self.key())]

    def grid(self, column: str) -> Grid:
        return Grid(cuts=self.cuts, codes=self.codes)


@dataclass
class Groups(Term):
    groups: list[list[str]]

    def names(self) -> list[str]:
        return [f"{self.label}={', '.join(group)}" for group in self.groups]

    def entries(self) -> list[Entry]:
        places = {name: at for at, group in enumerate(self.groups) for name in group}
        key = level(self.label, places, len(self.groups))
        return [Entry(ONE, [*range(len(self.groups)), NOTHING], key)]

    def grid(self, column: str) -> Grid:
        return Grid(groups=self.groups)
