"""Which values of a column are worth comparing, found by trying its term on them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from logitpath.columns.column import MISSING, OTHER, Column
from logitpath.columns.gaps import gap_places
from logitpath.columns.inputs import Inputs
from logitpath.columns.values import gap_codes, number_text
from logitpath.inference.coefficients import usual_step
from logitpath.inference.distribution import Distribution
from logitpath.model.bands import Axis, Band
from logitpath.terms.basis import Basis
from logitpath.terms.term import FEWEST_ROWS, Term

MOST_LEVELS = 30
PERCENTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
FILLED = "(filled)"


class Point(NamedTuple):
    """A value of a column, and the rows that it stands for."""

    name: str
    value: float
    members: np.ndarray | None = None  # places in the distribution; None for a point on a curve


@dataclass
class Contrasts:
    column: Column
    term: Term
    distribution: Distribution
    penalized: bool
    side: Term | None = None  # of a learnt pair, which parts values that its own bands do not

    @cached_property
    def shape(self) -> str:
        """One of levels, bands, line, log and curve. A number with two values has levels."""
        values, score = self.distribution.known.values, self._signature[~self.distribution.is_gap]
        if self.column.kind == "category" or len(values) <= 2 or not np.ptp(score):
            return "levels"
        if self.cuts and not self.side:
            return "bands"
        if self.side or self.term.bending or not self.term.mean:
            return "curve"
        if _is_straight(values, score):
            return "line"
        return "log" if values[0] > 0 and _is_straight(np.log(values), score) else "curve"

    @cached_property
    def cuts(self) -> list[float]:
        return list(self.term.grid(self.column.name).cuts)

    @cached_property
    def bands(self) -> list[Band]:
        labelled = replace(self.column, name=self.column.label or self.column.name)
        return Axis(labelled, self.cuts, [], 0).bands[:-1]  # The last is for gaps.

    @cached_property
    def points(self) -> list[Point]:
        """Each level or band, or some percentiles; but no gaps."""
        if self.shape in ("levels", "bands"):
            return self._alike(~self.distribution.is_gap)
        values = np.unique(self.rounded(self.distribution.known.quantiles(PERCENTILES)))
        if len(values) < 2:  # Nearly every row has the same value.
            values = np.unique([*values, *self.rounded(self.ends)])
        return [Point(self.text(value), value) for value in values.tolist()]

    @cached_property
    def gaps(self) -> list[Point]:
        return self._alike(self.distribution.is_gap)

    @cached_property
    def base(self) -> Point:
        """What the others are compared with: the reference level, the first band or the median."""
        if self.shape == "line" and self.gaps and not self.term.learnt:
            mean = self.term.mean[0]  # which fills a gap, so its coefficient means the same
            return Point(self.text(self.rounded(np.array([mean]))[0]), mean)
        if self.shape not in ("levels", "bands"):
            median = self.distribution.known.quantiles(0.5)
            return min(self.points, key=lambda point: abs(point.value - median))
        reference = getattr(self.term, "reference", self.column.reference)
        return min([*self.points, *self.gaps], key=lambda point: point.name != reference)

    @cached_property
    def step(self) -> float:
        """Of a line, what is added; of a logarithm, what multiplies."""
        if self.shape == "line":
            known = self.distribution.known
            measured = float(np.cov(known.values, aweights=known.weights.sum(1), bias=True)) ** 0.5
            std = measured if self.term.learnt else self.term.std[0]
            return self.column.step or usual_step(std, self.penalized)
        return 2.0 if self.shape == "log" else math.nan

    @cached_property
    def ends(self) -> np.ndarray:
        """The range worth drawing. It stops short of the outermost rows, who could be known."""
        known = self.distribution.known
        trimmed = min(4 / max(known.cases.sum() - 1, 1), 0.25)
        for share in (max(0.01, trimmed), trimmed, 0):
            if np.ptp(ends := known.quantiles([share, 1 - share])):
                break
        return ends

    def compared(self) -> Iterator[Point]:
        """The rows of a table of odds ratios. One step from the base has no name."""
        if self.shape in ("line", "log"):
            base, every = self.base.value, np.flatnonzero(~self.distribution.is_gap)
            yield Point("", base + self.step if self.shape == "line" else base * self.step, every)
        else:
            yield from self.points
        yield from self.gaps

    def rounded(self, values: np.ndarray) -> np.ndarray:
        places = 2 - math.floor(math.log10(np.ptp(self.ends)))
        places = min(places, 0) if not (self.distribution.known.values % 1).any() else places
        # A value that is small beside the range keeps two digits.
        own = (max(places, 1 - math.floor(math.log10(abs(v) or 1))) for v in values)
        return np.array([round(v, at) for v, at in zip(values.tolist(), own, strict=True)])

    def text(self, value: float) -> str:
        if self.column.date_format:
            return str(np.datetime64(math.floor(value), "D"))
        return number_text(float(value))

    @cached_property
    def _signature(self) -> np.ndarray:
        """Under arbitrary coefficients, values score alike only if the term cannot part them."""
        if not self.term.mean:  # It has no effect of its own, but may have in a pair.
            return np.arange(len(self.distribution.values), dtype=float)
        sides = [replace(self.side, mean=[0.0] * len(self.side.names()))] if self.side else []
        basis = Basis([self.column], [self.term, *sides])
        coef = np.sqrt(np.arange(len(basis.mean))[None] + math.pi)
        rows = inputs_of([self.column], {self.column.name: self.distribution.values})
        return basis.added(rows, basis.effects(coef))[:, 0]

    def _alike(self, chosen: np.ndarray) -> list[Point]:
        places = np.flatnonzero(chosen)
        _, first, which = np.unique(self._signature[places], return_index=True, return_inverse=True)
        sizes = np.bincount(which, self.distribution.cases[places].sum(axis=1), len(first))
        # A reference level has no coefficient, and is listed however rare it is.
        sizes = np.where(self._signature[places[first]] == 0, np.inf, sizes)
        largest = sorted(np.argsort(-sizes, kind="stable")[:MOST_LEVELS], key=first.__getitem__)
        groups = [places[which == group] for group in largest]
        points = [
            Point(self._name(own, len(first)), self.distribution.values[own[0]], own)
            for own in groups
        ]
        return sorted(points, key=lambda point: point.name == OTHER)

    def _name(self, members: np.ndarray, groups: int) -> str:
        values, name = self.distribution.values[members], self.column.name
        if self.column.kind == "category":
            levels = (self.column.levels[int(code)] for code in values)
            return ", ".join(dict.fromkeys(n if n in self._named else OTHER for n in levels))
        if np.isnan(values[0]):
            places, codes = gap_places(values), gap_codes(self.column)
            is_coded = (groups > 1 or self.term.grid(name).codes) and places.min() >= 0
            return ", ".join(number_text(codes[at]) for at in places) if is_coded else MISSING
        if self.shape == "levels":
            if len(values) == 1 and not self.distribution.is_personal[members[0]]:
                return self.text(values[0])
            return FILLED if groups == 1 else OTHER
        return self.bands[np.searchsorted(self.cuts, values[0], side="right")].phrase

    @cached_property
    def _named(self) -> set[str]:
        """Those that the model names, or that are too common for a person to be known by."""
        if not self.term.mean:
            common = self.distribution.values[self.distribution.cases.sum(axis=1) >= FEWEST_ROWS]
            return {self.column.levels[int(code)] for code in common}
        expressions = (e for entry in self.term.entries() for e in (entry.value, entry.key) if e)
        parts = (part for each in expressions for part in each.parts() if part.op == "level")
        return {MISSING, *(name for part in parts for name in part.data[1])}


def inputs_of(columns: list[Column], values: Mapping[str, Any]) -> Inputs:
    """Rows with these values, which broadcast."""
    table = np.column_stack(np.broadcast_arrays(*(values[column.name] for column in columns)))
    is_number = np.array([column.kind == "number" for column in columns])
    return Inputs(table[:, is_number], table[:, ~is_number].astype(np.int32))


def _is_straight(x: np.ndarray, y: np.ndarray) -> bool:
    return bool(np.abs(np.interp(x, x[[0, -1]], y[[0, -1]]) - y).max() <= 1e-6 * np.ptp(y))
