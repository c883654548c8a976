"""Straight lines between knots, flat beyond them. Each coefficient is the height at one knot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitpath.columns.values import number_text
from logitpath.terms.expression import Expression, lookup
from logitpath.terms.kinds.bands import Bands
from logitpath.terms.term import NOTHING, Entry, Grid


@dataclass
class Polyline(Bands):
    """Its cuts are the knots."""

    def names(self) -> list[str]:
        return [f"{self.label}@{number_text(knot)}" for knot in self.cuts] + self.gap_names()

    def entries(self) -> list[Entry]:
        """A row lies between two knots, of which one is even and one odd."""
        count, entries = len(self.cuts), []
        gaps = self.gap_slots(count)
        for odd in (0, 1):
            own = [at - (at + odd) % 2 for at in range(count + 1)]
            slots = [at if 0 <= at < count else NOTHING for at in own]
            heights = [float(at % 2 == odd) for at in range(count)]
            value = self._through(heights, [float(odd)] * len(gaps))
            entries.append(
                Entry(value, slots + (gaps if odd else [NOTHING] * len(gaps)), self.key())
            )
        return entries

    def effect(self, coef: Sequence[float], average: float) -> Expression:
        count, by_slot = len(self.cuts), [*coef, 0.0]
        return self._through(coef[:count], [by_slot[slot] for slot in self.gap_slots(count)])

    def grid(self, column: str) -> Grid:
        return Grid(knots=self.cuts, codes=self.codes)

    def _through(self, heights: Sequence[float], of_gaps: list[float]) -> Expression:
        slopes = np.diff(heights) / np.diff(self.cuts)
        starts = heights[:-1] - slopes * self.cuts[:-1]
        base = lookup(self.key(), [heights[0], *starts.tolist(), heights[-1], *of_gaps])
        slope = lookup(self.key(), [0.0, *slopes.tolist(), 0.0, *[0.0] * len(of_gaps)])
        return base + slope * self.filled()
