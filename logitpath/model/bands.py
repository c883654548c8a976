"""The bands within which a term's effect stays the same, found from its expression alone."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from logitpath.columns.column import MISSING, Column
from logitpath.columns.gaps import coded_gap, gap_places
from logitpath.columns.inputs import UNSEEN, Inputs
from logitpath.columns.values import gap_codes, number_text, shown
from logitpath.model.model import Model, Part
from logitpath.terms.basis import Basis
from logitpath.terms.expression import Expression, own_codes

ANY_OTHER, ANY_VALUE = "(any other)", "(any value)"


class Band(NamedTuple):
    words: str  # beside the column's name: "rent", "20 to <35"
    phrase: str  # with it: "home=rent", "20≤debt<35"
    example: float  # a value in it, or a level's code


@dataclass(frozen=True)
class Axis:
    """One column of a term. A number whose effect is a line or a curve has a single band."""

    column: Column
    cuts: list[float]
    codes: list[float]  # gaps with an effect of their own
    degree: float  # of the effect within a band: 0 flat, 1 straight, more for a curve

    @cached_property
    def bands(self) -> list[Band]:
        name = self.column.name
        if self.column.kind == "category":
            levels = [*enumerate(self.column.levels), (UNSEEN, ANY_OTHER)]
            return [Band(level, f"{name}={level}", code) for code, level in levels]
        ranges = [self._between(*ends) for ends in pairwise([-math.inf, *self.cuts, math.inf])]
        gaps = {MISSING: math.nan} | {number_text(c): coded_gap(at) for c, at in self._gap_places}
        return ranges + [Band(words, f"{name}={words}", gap) for words, gap in gaps.items()]

    def places(self, cells: np.ndarray) -> np.ndarray:
        """Each cell's position in `bands`."""
        if self.column.kind == "category":
            return cells % len(self.bands)
        places = np.searchsorted(self.cuts, cells, side="right") + np.isnan(cells)
        for later, (_, at) in enumerate(self._gap_places, 1):
            places += later * (gap_places(cells) == at)
        return places

    @property
    def _gap_places(self) -> list[tuple[float, int]]:
        return [(float(code), gap_codes(self.column).index(code)) for code in self.codes]

    def _between(self, low: float, high: float) -> Band:
        name, start, end = self.column.name, shown(self.column, low), shown(self.column, high)
        if not self.cuts:
            return Band("" if self.degree else ANY_VALUE, name, 0.0)
        if low == -math.inf:
            return Band(f"<{end}", f"{name}<{end}", math.nextafter(high, low))
        if high == math.inf:
            return Band(f"≥{start}", f"{name}≥{start}", low)
        return Band(f"{start} to <{end}", f"{start}≤{name}<{end}", low)


class Bands:
    """Of one term: each band of its column or, for a pair, each two."""

    def __init__(self, part: Part, columns: dict[str, Column]) -> None:
        self._part, effect = part, part.term.effect(part.coef[0].tolist(), 0.0)
        self.axes = [_axis(columns[name], effect) for name in part.term.columns]
        self.each = list(product(*(axis.bands for axis in self.axes)))

    @classmethod
    def of(cls, model: Model) -> list["Bands"]:
        columns = {column.name: column for column in model.basis.columns}
        return [cls(part, columns) for part in model.parts()]

    def places(self, cells: dict[str, np.ndarray]) -> np.ndarray:
        """Each row's position in `each`."""
        places = [axis.places(cells[axis.column.name]) for axis in self.axes]
        return np.ravel_multi_index(places, [len(axis.bands) for axis in self.axes])

    def effects(self, shift: float = 0) -> np.ndarray:
        """(bands, k): what the term adds in each, with `shift` added to any number not banded."""
        examples = np.array([[band.example for band in bands] for bands in self.each], float)
        examples += shift * np.array([axis.degree > 0 for axis in self.axes])
        is_number = np.array([axis.column.kind == "number" for axis in self.axes])
        rows = Inputs(examples[:, is_number], examples[:, ~is_number].astype(np.intp))
        basis = Basis([axis.column for axis in self.axes], [self._part.term])
        return basis.added(rows, basis.effects(self._part.coef, self._part.average[None]))


def _axis(column: Column, effect: Expression) -> Axis:
    binned = (node for node in effect.parts() if node.op == "bin" and _is(node.operands[0], column))
    cuts, degree = sorted({cut for node in binned for cut in node.data}), _degree(effect, column)
    codes = own_codes([effect]).get(column.name, [])
    return (
        Axis(column, [], codes, math.inf) if cuts and degree else Axis(column, cuts, codes, degree)
    )


def _is(node: Expression, column: Column) -> bool:
    return node.op == "number" and node.data[0] == column.name


def _degree(node: Expression, column: Column) -> float:
    if node.op == "bin" and _is(node.operands[0], column):
        return 0
    degrees = [_degree(operand, column) for operand in node.operands] or [_is(node, column)]
    if node.op in ("add", "multiply", "number"):
        return max(degrees) if node.op == "add" else sum(degrees)
    return math.inf if any(degrees) else 0
